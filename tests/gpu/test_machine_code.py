"""What the CUDA compiler makes of the P-256 kernels. Nothing is run, so this shows nothing about speed."""

import os
import re
import struct
import subprocess

import pytest

from rig import BUILD, ROOT

NVCC = os.environ.get("V2XAUTH_NVCC", "")
ARCHITECTURES = os.environ.get("V2XAUTH_CUDA_ARCHITECTURES", "").split()
STEPS = ["prepare_scalars", "prepare_keys", "verify_known", "verify_first_seen", "build_tables"]
INSTRUCTIONS_PER_MULTIPLY = 170
# The 64 products of words take an instruction each, so a lower count is a mistake in counting.
WORD_PRODUCTS = 64

pytestmark = pytest.mark.skipif(not NVCC, reason="this build has no CUDA")


def memory_use(report):
    """Bytes of (stack, spill stores, spill loads) by P-256 kernel and architecture."""
    entries = re.findall(
        r"Compiling entry function '(p256_\w+)' for 'sm_(\w+)'\n.*Function properties for \1\n"
        r" *(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads",
        report,
    )
    return {(kernel, architecture): tuple(map(int, sizes)) for kernel, architecture, *sizes in entries}


def wasteful(report):
    return {kernel: sizes for kernel, sizes in memory_use(report).items() if any(sizes)}


def compile_for(architecture, source, cubin, *flags):
    """Compiles as the build does, from the PTX of the oldest architecture, and returns the report."""
    target = f"-gencode=arch=compute_{ARCHITECTURES[0]},code=sm_{architecture}"
    report = cubin.with_suffix(".report")
    keep_report = ["cmake", f"-DREPORT={report}", "-P", ROOT / "cmake/keep_report.cmake", "--"]
    nvcc = [NVCC, f"-I{ROOT}", "--cubin", target, *flags, ROOT / "tests/gpu" / source, "-o", cubin]
    subprocess.run([*keep_report, *nvcc], check=True)
    return report.read_text()


def sections_of(elf):
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    entry_size, count, names_index = struct.unpack_from("<3H", elf, 0x3A)
    headers = [struct.unpack_from("<I20xQQ", elf, table + i * entry_size) for i in range(count)]
    names = elf[headers[names_index][1] :]
    return {names[name : names.index(0, name)].decode(): elf[at : at + size] for name, at, size in headers}


def count_instructions(cubin, kernel):
    """Counts SASS without a disassembler, which not every toolkit has. From sm_70 on, an instruction is 16
    bytes long with its opcode in the low 12 bits, and a kernel is padded with NOPs."""
    nop = 0x918
    code = sections_of(cubin.read_bytes())[f".text.{kernel}"]
    return sum(low & 0xFFF != nop for low, _ in struct.iter_unpack("<QQ", code))


def test_p256_kernels_keep_everything_in_registers():
    report = (BUILD / "gpu/kernels.report").read_text()
    expected = {(f"p256_{step}", architecture) for step in STEPS for architecture in ARCHITECTURES}
    assert memory_use(report).keys() >= expected
    assert wasteful(report) == {}


def test_spills_and_stack_use_are_noticed(tmp_path):
    oldest = ARCHITECTURES[0]
    report = compile_for(oldest, "wasteful_kernels.cu", tmp_path / "wasteful.cubin", "--maxrregcount=32")
    found = wasteful(report)
    assert found.keys() == {("p256_spilling", oldest), ("p256_indexing", oldest)}
    assert all(found["p256_spilling", oldest])
    assert found["p256_indexing", oldest] == (1024, 0, 0)
    assert memory_use(report)["p256_frugal", oldest] == (0, 0, 0)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_field_multiply_takes_few_instructions(architecture, tmp_path):
    cubin = tmp_path / "probe.cubin"
    compile_for(architecture, "multiply_probe.cu", cubin)
    each = (
        count_instructions(cubin, "multiply_10_times") - count_instructions(cubin, "multiply_2_times")
    ) / 8
    print(f"sm_{architecture}: {each:.1f} instructions")
    assert WORD_PRODUCTS < each <= INSTRUCTIONS_PER_MULTIPLY
