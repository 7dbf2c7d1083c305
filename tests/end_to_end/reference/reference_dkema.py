"""The DKEMA tag of docs/reference/envelope.md."""

import hmac
import struct

WORD = (1 << 64) - 1


def rc4_schedule(key):
    table, j = bytearray(range(256)), 0
    for i in range(256):
        j = (j + table[i] + key[i % len(key)]) % 256
        table[i], table[j] = table[j], table[i]
    return table


def rc4_output(key, count):
    table, output, j = rc4_schedule(key), bytearray(), 0
    for step in range(1, count + 1):
        i = step % 256
        j = (j + table[i]) % 256
        table[i], table[j] = table[j], table[i]
        output.append(table[(table[i] + table[j]) % 256])
    return output


def mix(z):
    z = (z + 0x9E3779B97F4A7C15) & WORD
    z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & WORD
    z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & WORD
    return z ^ (z >> 31)


def rotated_left(word, count):
    return ((word << count) | (word >> (64 - count))) & WORD


def dkema_tag(secret, nonce, message):
    derived = hmac.digest(secret, b"\x01" + nonce, "sha512")
    table = rc4_schedule(derived[:16])
    key_words = struct.unpack("<64Q", rc4_output(derived[32:], 512))

    def g(word):
        return mix(int.from_bytes(word.to_bytes(8, "little").translate(table), "little"))

    def y(i, word):
        return g(rotated_left(word ^ mix(key_words[i % 64] ^ i), table[i % 256] % 64))

    total = [0, 0, 0, 0]
    for block, words in enumerate(struct.iter_unpack("<4Q", message + bytes(-len(message) % 32))):
        ys = [y(4 * block + j, word) for j, word in enumerate(words)]
        t = g(ys[0] ^ ys[1] ^ ys[2] ^ ys[3])
        total = [total[j] ^ ys[j] ^ t for j in range(4)]
    length = len(message).to_bytes(8, "big")
    return hmac.digest(secret, b"\x02" + nonce + length + struct.pack("<4Q", *total), "sha256")
