"""Runs builtins in one kernel, over edge values and seeded random ones, and judges the results.

Each call is made on scalars, on vectors of four, and by turns on one other width. SWEEP_WHOLE=1
gives it every width, and SWEEP_VALUES sets how many values it gets.
"""

import collections
import itertools
import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import gmpy2
import numpy as np
from gmpy2 import mpfr

COUNT = int(os.environ.get("SWEEP_VALUES", 1280))
WHOLE = os.environ.get("SWEEP_WHOLE") == "1"
RARE_WIDTHS = ("2", "3", "8", "16")
DTYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
          "long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}
REALS = ["half", "float", "double"]
INTEGERS = [name for name in DTYPES if name not in REALS]
# The unsigned integer of each type's size.
BITS = {name: INTEGERS[2 * "1248".index(code[1]) + 1] for name, code in DTYPES.items()}
PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define PASTE_(a, b, c) a##b##c
#define PASTE(a, b, c) PASTE_(a, b, c)
#define WIDE(type) PASTE(type, N, )
#define vload(i, pointer) (pointer)[i]
#define vstore(value, i, pointer) (pointer)[i] = value
"""


@dataclass
class Call:
    """`text` is an expression in x, y and z, whose types are `inputs`. N is the width, or nothing.

    `exact` gives the true result, or None where the specification allows any.
    """

    text: str
    result: str
    inputs: tuple[str, ...]
    exact: Callable
    ulps: float = 0
    signed_zero: bool = True
    widths: tuple[str, ...] = ("", "4")
    # A comparison's true is -1 in a vector.
    is_truth: bool = False
    # Gives the absolute error that is allowed, where terms can cancel.
    slack: Callable | None = None
    # The operands that are one scalar for all lanes, such as "yz".
    scalars: str = ""

    def __str__(self):
        return f"{self.text} of {', '.join(self.inputs)}"


def with_scalar(names):
    """The options of a Call for the overload that takes these operands as scalars."""
    return {"scalars": names, "widths": ("4",)}


def limits(type_):
    info = np.iinfo(DTYPES[type_])
    return int(info.min), int(info.max)


def edges(type_):
    if type_ == "exponent":
        return [0, 1, -1, 2, -2, 3, -3, 4, 5, 10, -11, 127, -149, 300, -1074, 2**31 - 1, -2**31]
    if type_ in INTEGERS:
        low, high = limits(type_)
        half = 1 << (high.bit_length() // 2)
        return [0, 1, 2, 3, high, high - 1, high // 2, high // 2 + 1, half, half - 1, 31,
                *([-1, -2, -3, low, low + 1, -half] if low else [])]
    info = np.finfo(DTYPES[type_])
    sizes = [0, info.smallest_subnormal, info.tiny - info.smallest_subnormal, info.tiny, 0.5,
             1 - info.epsneg, 1, 1 + info.eps, 1.5, 2, 2.5, 3, 1 / info.eps + 1, info.max, np.inf]
    return [*map(float, sizes), *(-float(size) for size in sizes), np.nan]


def random_values(type_, generator, count):
    if type_ == "exponent":
        return generator.integers(-40, 40, count).astype("i4")
    dtype = np.dtype(DTYPES[type_])
    any_bits = np.frombuffer(generator.bytes(count * dtype.itemsize), dtype)
    if type_ in INTEGERS:
        shifts = generator.integers(0, 8 * dtype.itemsize, count).astype(dtype)
        return np.where(generator.random(count) < 0.5, any_bits, any_bits >> shifts)
    # Near one, where most functions are at work; and near the limits of each integer type.
    kinds = [np.where(np.isnan(any_bits), np.nan, any_bits), generator.uniform(-1, 1, count),
             generator.normal(0, 4, count), generator.normal(0, 60, count),
             generator.choice([-1, 1], count) * 2.0 ** generator.choice([7, 8, 15, 16, 31, 32, 63,
                                                                         64], count)
             + generator.integers(-3, 4, count) / 2]
    return np.choose(generator.choice(5, count, p=[0.3, 0.2, 0.2, 0.2, 0.1]), kinds).astype(dtype)


def columns_for(inputs):
    """Every pair of edges for the first two operands, and then random values."""
    generator = np.random.default_rng(1)
    rows = list(itertools.product(*map(edges, inputs[:2])))
    with np.errstate(all="ignore"):
        columns = [random_values(type_, generator, COUNT).copy() for type_ in inputs]
    for index, column in enumerate(columns):
        last = edges(inputs[index])
        column[:len(rows)] = [row[index] if index < 2 else last[generator.integers(len(last))]
                              for row in rows]
    return columns


def ulps_apart(got, exact, type_):
    info = np.finfo(DTYPES[type_])
    if np.isnan(got) or gmpy2.is_nan(exact):
        return 0 if np.isnan(got) and gmpy2.is_nan(exact) else np.inf
    if gmpy2.is_infinite(exact):
        return 0 if got == exact else np.inf
    past_largest = mpfr(2) ** int(info.maxexp)
    exact = max(-past_largest, min(past_largest, exact))
    value = gmpy2.copy_sign(past_largest, mpfr(got)) if np.isinf(got) else mpfr(got)
    exponent = max(gmpy2.get_exp(exact) - 1 if exact else -9999, int(info.minexp))
    return abs(value - exact) / mpfr(2) ** (min(exponent, int(info.maxexp) - 1) - int(info.nmant))


def is_right(call, row, got, exact, width):
    if exact is None:
        return True
    if call.result in INTEGERS:
        exact = -int(exact) if call.is_truth and width else int(exact)
        return (got - exact) % (1 << 8 * np.dtype(DTYPES[call.result]).itemsize) == 0
    exact = mpfr(exact)
    if call.slack:
        return abs(got - exact) <= call.slack(*map(mpfr, row))
    if exact == 0 and call.signed_zero:
        return got == 0 and np.signbit(got) == gmpy2.is_signed(exact)
    return ulps_apart(got, exact, call.result) <= max(call.ulps, 0.5)


def widths_of(call, turn):
    if "4" not in call.widths:
        return call.widths
    return (*call.widths, *(RARE_WIDTHS if WHOLE else [RARE_WIDTHS[turn % len(RARE_WIDTHS)]]))


def rows_for(call, columns, width):
    """The operands of each lane. A scalar operand is the one of the vector's first lane."""
    lanes = int(width or 1)
    return list(zip(*((column[::lanes].repeat(lanes) if name in call.scalars else column)
                      [:COUNT // lanes * lanes].tolist() for name, column in zip("xyz", columns))))


class Sweep:
    """The kernel k(input, output), for COUNT / 4 work-items."""

    size = COUNT // 4

    def __init__(self, calls):
        self.columns, self.input, self.places = {}, b"", []
        starts, bodies = {}, collections.defaultdict(str)
        self.output_bytes = 0
        for call in calls:
            if call.inputs not in starts:
                self.columns[call.inputs], starts[call.inputs] = columns_for(call.inputs), []
                for column in self.columns[call.inputs]:
                    starts[call.inputs].append(len(self.input))
                    self.input += column.tobytes()
            types = [type_.replace("exponent", "int") for type_ in call.inputs]
            for width in widths_of(call, zlib.crc32(str(call).encode())):
                operands = "".join(
                    f"{type_} {name} = ((global {type_} *)(input + {start}))[i * {width or 1}]; "
                    if name in call.scalars else
                    f"{type_}{width} {name} = vload{width}(i, (global {type_} *)(input+{start})); "
                    for name, type_, start in zip("xyz", types, starts[call.inputs]))
                bodies[width] += (
                    f"{{ {operands}WIDE(int) n; WIDE({types[0]}) part; "
                    f"WIDE({call.result}) result = {call.text}; vstore{width}(result, i, "
                    f"(global {call.result} *)(output + {self.output_bytes})); }}\n")
                self.places.append((call, width, self.output_bytes))
                self.output_bytes += 8 * COUNT
        loops = "".join(
            f"#define N {width}\n#pragma nounroll\nfor (size_t i = get_global_id(0); "
            f"i < {COUNT // int(width or 1)}; i += {self.size}) {{\n{body}}}\n#undef N\n"
            for width, body in bodies.items())
        self.source = (
            f"{PRELUDE}kernel void k(global uchar *input, global uchar *output) {{\n{loops}}}\n")

    def faults(self, output):
        """One line for each call that is wrong somewhere."""
        faults = []
        with gmpy2.local_context(precision=160):
            for call, places in itertools.groupby(self.places, lambda place: place[0]):
                first = None
                for _, width, start in places:
                    rows = rows_for(call, self.columns[call.inputs], width)
                    results = np.frombuffer(output, DTYPES[call.result], len(rows), start)
                    if first and first.startswith(results.tobytes()):
                        continue
                    if wrong := list(misses(call, rows, results.tolist(), width)):
                        shown = "; ".join(f"{row} gives {got}, not {float(exact):.17g}"
                                          for row, got, exact in wrong[::1 + len(wrong) // 6])
                        faults.append(f"{call} (N={width}) is wrong {len(wrong)} times: {shown}")
                    # Another width that gives the same bits needs no second look.
                    if not call.scalars and (width or not call.is_truth):
                        first = first or results.tobytes()
        return faults


def misses(call, rows, results, width):
    for row, got in zip(rows, results):
        exact = call.exact(*(mpfr(x) if isinstance(x, float) else x for x in row))
        if not is_right(call, row, got, exact, width):
            yield row, got, exact
