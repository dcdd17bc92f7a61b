"""The kernels of the instruction sweep, and their operands.

A form is a line of PTX. Each thread runs it on operands of its own, and keeps the registers that
start with %o as one 64-bit answer. An operand's letter says what it holds:

    s w l   integers of 16, 32 and 64 bits      n   small integers
    h g     f16 and bf16                        H G two of those
    f d     f32 and f64                         p   a predicate

%m and %k point to 8 bytes of global and of shared memory that the thread has to itself.
"""

import random
import re
import struct
import zlib
from pathlib import Path

import numpy as np

DATA = Path(__file__).parent / "data"
THREADS = 2048
BLOCK = 128
SLOTS = 4
FORMS_PER_KERNEL = 60
BITS = {"s": 16, "w": 32, "l": 64, "n": 32, "h": 16, "g": 16, "H": 32, "G": 32, "f": 32, "d": 64,
        "p": 32}
FRACTION_BITS = {"h": 10, "g": 7, "f": 23, "d": 52}


def integer_edges(bits):
    top = 1 << bits
    edges = [0, 1, 2, 3, 127, 128, 255, 256, 0x7fff, 0x8000, 0xffff, 0x10000, 0x7fffff, 0x800000,
             0xffffff, 0x1000001, 0x7fffffff, 0x80000000, 0xffffffff, 0x807f80ff, 0x7fff8000,
             (1 << 53) + 1, 65519, 65520, top // 2 - 1, top // 2, top // 2 + 1, -129, -128, -2, -1]
    return [edge % top for edge in edges]


def float_edges(bits, fraction):
    infinity = (1 << bits - 1) - (1 << fraction)
    one = infinity >> 1 & infinity
    unit = 1 << fraction
    edges = [0, 1, unit - 1, unit, unit + 1, one - unit, one - 1, one, one + 1, one + unit // 2,
             one + unit + unit // 4, infinity - unit, infinity - 1, infinity, infinity + 1,
             infinity + unit // 2 + 5]
    return edges + [edge | 1 << bits - 1 for edge in edges]


def random_float(generator, bits, fraction):
    """Mostly near 1 or near the limits of narrower types, and often on a tie for one of them."""
    exponents = (1 << bits - 1 - fraction) - 1
    spread = [3, 3, 10, 20, 34, 66, 150, exponents][generator.getrandbits(3)]
    exponent = exponents // 2 + generator.getrandbits(16) % (2 * spread + 1) - spread
    digits = generator.getrandbits(fraction)
    if generator.getrandbits(1):
        dropped = fraction - [1, 2, 3, 4, 8, 11, 11, 24][generator.getrandbits(3)]
        digits = digits >> dropped << dropped if dropped > 0 else digits
    return (generator.getrandbits(1) << bits - 1 | exponent % exponents << fraction | digits)


def column(kind, slot):
    """Every pair of edges in the first two slots, and then random values."""
    generator = random.Random(f"{kind}{slot}")
    bits = BITS[kind]
    if kind in "HG":
        low = column(kind.lower(), slot)
        return [first | second << 16 for first, second in zip(low, reversed(low))]
    if kind == "p":
        return [generator.getrandbits(1) for _ in range(THREADS)]
    if kind == "n":
        edges = [0, 1, 4, 7, 8, 15, 16, 17, 24, 30, 31, 32, 33, 63, 64, 65, 255, 256, 257,
                 1 << 16, 1 << 31, (1 << 32) - 2, (1 << 32) - 1]
        rest = [generator.getrandbits(6) for _ in range(THREADS)]
    elif kind in FRACTION_BITS:
        edges = float_edges(bits, FRACTION_BITS[kind])
        rest = [random_float(generator, bits, FRACTION_BITS[kind]) for _ in range(THREADS)]
    else:
        edges = integer_edges(bits)
        rest = [generator.getrandbits(bits) >> (generator.getrandbits(6) % bits if item % 2 else 0)
                for item in range(THREADS)]
    count = len(edges)
    picks = [item % count if slot == 0 else item // count if slot == 1
             else generator.getrandbits(16) % count for item in range(count * count)]
    return [edges[pick] for pick in picks] + rest[count * count:]


def operands():
    """As the kernels take them: by kind, slot and thread."""
    return np.array([[column(kind, slot) for slot in range(SLOTS)] for kind in BITS], "u8")


def keep_answer(form, place):
    pack = ["mov.b64 %x, 0;"]
    for name in sorted(set(re.findall(r"%o\w+", form))):
        if name in ("%op", "%oq"):
            pack.append(f"selp.b64 %y, {1 << (32 if name == '%op' else 33)}, 0, {name};")
        elif name == "%ohigh":
            pack.append("mov.b64 %y, {0, %ohigh};")
        else:
            pack.append(f"cvt.u64.u{name[2:]} %y, {name};")
        pack.append("or.b64 %x, %x, %y;")
    return " ".join(pack) + f" st.global.b64 [%out+{place * THREADS * 8}], %x;"


def kernel(name, forms):
    lines = [f".entry {name}(.param .u64 operands, .param .u64 answers) {{",
             f".shared .align 8 .b8 scratch[{BLOCK * 8}];",
             ".reg .b64 %in, %out, %m, %x, %y, %o64, %L; .reg .b32 %k, %i, %j, %o32, %ohigh, %W;",
             ".reg .b16 %o16, %S; .reg .pred %op, %oq, %P;",
             f"mov.u32 %i, %tid.x; mov.u32 %j, %ctaid.x; mad.lo.u32 %j, %j, {BLOCK}, %i;",
             "mov.u32 %k, scratch; mad.lo.u32 %k, %i, 8, %k;",
             "ld.param.u64 %in, [operands]; mad.wide.u32 %in, %j, 8, %in;",
             "ld.param.u64 %out, [answers]; mad.wide.u32 %out, %j, 8, %out;"]
    for kind, slot in sorted(set(re.findall(rf"%([{''.join(BITS)}])(\d)", " ".join(forms)))):
        place = f"[%in+{(list(BITS).index(kind) * SLOTS + int(slot)) * THREADS * 8}]"
        if kind == "p":
            lines.append(f".reg .pred %p{slot}; ld.global.b32 %W, {place}; "
                         f"setp.ne.b32 %p{slot}, %W, 0;")
        else:
            lines.append(f".reg .b{BITS[kind]} %{kind}{slot}; "
                         f"ld.global.b{BITS[kind]} %{kind}{slot}, {place};")
    for place, form in enumerate(forms):
        memory = f"add.u64 %m, %out, {place * THREADS * 8}; " if "%m" in form else ""
        lines.append(f"{memory}{form}; {keep_answer(form, place)} // form")
    return "\n".join(lines) + "\nret;\n}\n"


HEADER = ".version 8.7\n.target sm_90\n.address_size 64\n"


def batches(forms):
    return [forms[first:first + FORMS_PER_KERNEL]
            for first in range(0, len(forms), FORMS_PER_KERNEL)]


def is_approximate(form):
    return ".approx" in form or ".full" in form


def checksum(form, answers):
    """Which NaN double-precision arithmetic gives is not specified, so all count as one."""
    computes = re.search(r"\b(?!selp|slct|mov|copysign|cvt\S*\.[su]64)\w+\S*\.f64", form)
    if computes and "%o64" in form:
        answers = np.where(np.isnan(answers.view("f8")), np.uint64(0x7ff8 << 48), answers)
    return struct.pack(">I", zlib.crc32(answers.astype("u8").tobytes())).hex()


def save(answers):
    """Of an exact form, a checksum is enough."""
    (DATA / "sweep.tsv").write_text("".join(f"{checksum(form, row)}\t{form}\n"
                                            for form, row in answers.items()
                                            if not is_approximate(form)))
    np.savez_compressed(DATA / "sweep_approximate.npz",
                        **{form: row for form, row in answers.items() if is_approximate(form)})
