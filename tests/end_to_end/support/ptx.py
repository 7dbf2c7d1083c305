"""Runs the integer subset of PTX that the kernels compile to, one thread at a time.

The host build models the carry chains in C++. This runs the inline assembly itself, as nvcc emits it.
"""

import re
import struct

COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
OPERATORS = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^", "shl": "<<", "shr": ">>", "mul": "*"}


class UnknownInstructionError(Exception):
    pass


class Memory:
    """Each buffer has its own range of addresses, and an access must be aligned and inside one."""

    def __init__(self):
        self.buffers = [bytearray()]

    def add(self, content):
        self.buffers.append(bytearray(content))
        return (len(self.buffers) - 1) << 32

    def access(self, function, address, count, *values):
        assert address % (4 * count) == 0
        return function(f"<{count}I", self.buffers[address >> 32], address & 0xFFFFFFFF, *values)

    def load(self, address, count):
        return self.access(struct.unpack_from, address, count)

    def store(self, address, *values):
        self.access(struct.pack_into, address, len(values), *(value & 0xFFFFFFFF for value in values))


def translate(opcode, operands):
    """One instruction as Python. Registers hold unsigned values, and `carry` is the flag."""
    name, *modifiers = opcode.split(".")
    bits = 1 if modifiers[-1] == "pred" else int(modifiers[-1][1:])
    mask = (1 << bits * (2 if "wide" in modifiers else 1)) - 1
    if name == "st":
        return f"memory.store({', '.join(operands)})"
    if name == "ld" and modifiers[0] != "param" and bits == 32:
        return f"{', '.join(operands[:-1])}, = memory.load({operands[-1]}, {len(operands) - 1})"
    if opcode == "ld.global.u64":
        return f"low, high = memory.load({operands[1]}, 2); {operands[0]} = high << 32 | low"

    def value(text):
        unsigned = f"({text} & {(1 << bits) - 1})"
        signed = modifiers[-1][0] == "s"
        return f"(({unsigned} ^ {1 << bits - 1}) - {1 << bits - 1})" if signed else unsigned

    target, a, b, c = [*operands[:1], *map(value, operands[1:]), None, None][:4]
    if name in ("add", "addc", "sub", "subc", "mad", "madc"):
        if name.startswith("mad"):
            a, b = f"({a} * {b} >> {bits if 'hi' in modifiers else 0} & {mask})", c
        sign = "-" if name.startswith("sub") else "+"
        total = f"{a} {sign} {b}" + (f" {sign} carry" if name.endswith("c") else "")
        flag = f"; carry = total >> {bits} & 1" if "cc" in modifiers else ""
        return f"total = {total}; {target} = total & {mask}{flag}"
    if name in OPERATORS and "hi" not in modifiers:
        return f"{target} = ({a} {OPERATORS[name]} {b}) & {mask}"
    if name == "setp" and len(modifiers) == 2:
        return f"{target} = int({a} {COMPARISONS[modifiers[0]]} {b})"
    if name == "selp":
        return f"{target} = ({a} if {operands[3]} else {b}) & {mask}"
    if name in ("max", "min"):
        return f"{target} = {name}({a}, {b}) & {mask}"
    if name == "bfi":
        field = f"(((1 << {operands[4]}) - 1) << {c})"
        return f"{target} = ({a} << {c} & {field} | {b} & ~{field}) & {mask}"
    if opcode == "shf.l.wrap.b32":
        return f"{target} = ({b} << 32 | {a}) << {c} % 32 >> 32 & {mask}"
    if opcode == "shf.r.wrap.b32":
        return f"{target} = ({b} << 32 | {a}) >> {c} % 32 & {mask}"
    if name == "neg":
        return f"{target} = -{a} & {mask}"
    if opcode == "cvt.u32.u64":
        return f"{target} = {a} & 0xFFFFFFFF"
    if opcode == "div.u32":
        return f"{target} = {a} // {b}"
    if name == "not":
        return f"{target} = ~{a} & {mask}"
    if name in ("mov", "cvta") or opcode == "cvt.u64.u32" or opcode.startswith("ld.param"):
        return f"{target} = {a} & {mask}"
    raise UnknownInstructionError(opcode)


def compile_kernel(source, name):
    """A function of (memory, parameters, work item)."""
    body = re.search(rf"\.entry {name}\(.*?\n\{{(.*?)\n\}}\n\s*(//|\.visible|$)", source, re.DOTALL)[1]
    body = re.sub(r"_param_(\d)", r"[\1]", re.sub(r"//.*", "", body).replace("[", "").replace("]", ""))
    lines = [
        "def kernel(memory, parameters, item):",
        f" {name}, ntid_x, ctaid_x, tid_x, label = parameters, 64, item // 64, item % 64, None",
        " while True:",
        "  if label is None:",
    ]
    for statement in re.split(r";|(?<=:)\n", body):
        statement = re.sub(r"(tid|taid)\.x", r"\1_x", re.sub(r"[%{}$]", "", statement)).strip()
        if not statement or statement.startswith("."):
            continue
        if statement.endswith(":"):
            lines += [f"   label = '{statement[:-1]}'", f"  if label == '{statement[:-1]}':"]
            continue
        guard, opcode, operands = re.fullmatch(r"(?:@(\S+)\s+)?(\S+)\s*(.*)", statement, re.DOTALL).groups()
        if opcode == "ret" or opcode.startswith("bra"):
            code = "return" if opcode == "ret" else f"label = '{operands}'; continue"
        else:
            code = translate(opcode, [operand.strip() for operand in operands.split(",")])
        lines.append(f"   if {guard.replace('!', 'not ')}: {code}" if guard else f"   {code}")
    # A copy of a register that is not yet set is harmless on a GPU.
    registers = sorted(set(re.findall(r"mov\.\w+\s+%\w+, %((?:r|rd|rs|p)\d+)", body)))
    lines.insert(2, " " + "; ".join(f"{register} = 0xBAD" for register in registers))
    scope = {}
    exec("\n".join(lines), scope)
    return scope["kernel"]
