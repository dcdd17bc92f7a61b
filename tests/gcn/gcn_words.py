"""Seeded words for the tests of AMD code, and llvm-mc as their oracle."""

import random
import re
import struct

# For each gfx6/gfx7 encoding: its fixed bits, the opcode's shift and width, and its bytes.
ENCODINGS = {
    "SOP2": (0x80000000, 23, 0x60, 4), "SOPK": (0xB0000000, 23, 29, 4),
    "SOP1": (0xBE800000, 8, 256, 4), "SOPC": (0xBF000000, 16, 128, 4),
    "SOPP": (0xBF800000, 16, 128, 4), "SMRD": (0xC0000000, 22, 32, 4),
    "VOP2": (0x00000000, 25, 62, 4), "VOP1": (0x7E000000, 9, 256, 4),
    "VOPC": (0x7C000000, 17, 256, 4), "VOP3": (0xD0000000, 17, 512, 8),
    "VINTRP": (0xC8000000, 16, 4, 4), "DS": (0xD8000000, 18, 256, 8),
    "FLAT": (0xDC000000, 18, 128, 8), "MUBUF": (0xE0000000, 18, 128, 8),
    "MTBUF": (0xE8000000, 16, 8, 8), "MIMG": (0xF0000000, 18, 128, 8), "EXP": (0xF8000000, 0, 1, 8),
}
S_NOP = 0xBF800000
LITERALS = [0, 1, 64, 65, 0xFFFFFFFF, 0xFFFFFFEF, 0x3F800000, 0x3FF00000, 0x3C00, 0xFFFF, 0x100]


def pack(words):
    return struct.pack(f"<{len(words)}I", *words)


def scalar(rng):
    return rng.choice([rng.randrange(0, 88, 4)] * 6 + [rng.randrange(128), 106, 124, 126])


def scalar_source(rng):
    return rng.choice([scalar(rng)] * 3 + [rng.randrange(128, 209), rng.randrange(240, 256), 255])


def source(rng):
    return rng.choice([rng.randrange(256, 512)] * 4 + [scalar_source(rng)])


def rarely(rng, mask, chance=0.2):
    """Each bit of `mask` with the given chance."""
    return sum(1 << bit for bit in range(mask.bit_length())
               if mask >> bit & 1 and rng.random() < chance)


def operand_bits(encoding, rng):
    """Random operands and modifiers, most of them legal, with a literal in the second word."""
    bits = rng.getrandbits
    literal = rng.choice([bits(32), rng.choice(LITERALS)]) << 32
    immediate = rng.choice([bits(16), bits(6), bits(10)])
    descriptor = rng.randrange(24) << 48
    return {
        "SOP2": lambda: literal | scalar(rng) << 16 | scalar_source(rng) << 8 | scalar_source(rng),
        "SOPK": lambda: literal | scalar(rng) << 16 | immediate,
        "SOP1": lambda: literal | scalar(rng) << 16 | scalar_source(rng),
        "SOPC": lambda: literal | scalar_source(rng) << 8 | scalar_source(rng),
        "SOPP": lambda: immediate,
        "SMRD": lambda: (literal | scalar(rng) << 15 | scalar(rng) // 2 << 9
                         | rng.choice([256 | bits(8), scalar(rng), 255])),
        "VOP2": lambda: (literal | rng.choice([scalar(rng), bits(8)]) << 17
                         | rng.choice([scalar(rng), bits(8), 130]) << 9
                         | rng.choice([source(rng), scalar(rng)])),
        "VOP1": lambda: literal | rng.choice([scalar(rng), bits(8)]) << 17 | source(rng),
        "VOPC": lambda: literal | bits(8) << 9 | source(rng),
        "VOP3": lambda: (rng.choice([0, rarely(rng, 0x1F << 59 | 0xF00), scalar(rng) << 8])
                         | rng.choice([source(rng), scalar(rng)]) << 50 | scalar(rng)
                         | rng.choice([source(rng) << 9 | source(rng), bits(18) | 0x20100]) << 32),
        "VINTRP": lambda: bits(8) << 18 | bits(7) << 8 | rng.choice([bits(8), rng.randrange(3)]),
        "DS": lambda: bits(32) << 32 | bits(1) << 17 | immediate,
        "FLAT": lambda: bits(8) << 56 | bits(16) << 32 | bits(2) << 16,
        "MUBUF": lambda: (scalar_source(rng) << 56 | descriptor | bits(16) << 32 | bits(12)
                          | rarely(rng, 3 << 54 | 0x1F000)),
        "MTBUF": lambda: (scalar_source(rng) << 56 | descriptor | bits(16) << 32 | bits(12)
                          | rarely(rng, 3 << 54 | 0xF000) | bits(7) << 19),
        "MIMG": lambda: (rng.randrange(24) << 53 | descriptor | bits(16) << 32
                         | rarely(rng, 0x203F000) | rng.choice([1, 3, 15, bits(4)]) << 8),
        "EXP": lambda: bits(32) << 32 | bits(13),
    }[encoding]()


def every_opcode(seed, samples):
    """Yields (encoding, opcode, 64 bits) for every opcode number, whether it exists or not."""
    rng = random.Random(seed)
    for encoding, (fixed, shift, count, _) in ENCODINGS.items():
        for opcode in range(count):
            for _ in range(samples * (1 if count > 32 else 8)):
                yield encoding, opcode, fixed | opcode << shift | operand_bits(encoding, rng)


def random_words(seed, count):
    """Half of them uniform, half with few bits set below an encoding's, as valid words have."""
    rng = random.Random(seed)
    bits = rng.getrandbits
    return pack([rng.choice([bits(32), bits(32) & (bits(32) & bits(32) | 0xFF800000)])
                 for _ in range(count)])


def llvm_mc(run, arch, lines):
    """For each line, llvm-mc's own spelling and the bytes, or None if it refuses the line."""
    result = run(["llvm-mc-22", "-triple=amdgcn", f"-mcpu={arch}", "-show-encoding"],
                 input="\n".join(lines) + "\n", capture_output=True, text=True)
    refused = {int(n) for n in re.findall(r"^<stdin>:(\d+):\d+: error", result.stderr, re.M)}
    answers = iter(re.findall(r"^\t(.*?) *; encoding: \[(.*)\]", result.stdout, re.M))
    return [None if number in refused else decoded(*next(answers))
            for number in range(1, len(lines) + 1)]


def decoded(text, encoding):
    return text, bytes(int(byte, 16) for byte in encoding.split(","))


def text_of(instruction):
    return f"{instruction['mnemonic']} {instruction['operands']}".strip()
