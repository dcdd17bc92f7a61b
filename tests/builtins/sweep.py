"""Runs builtins in one kernel, over edge values and seeded random ones, and judges the results.

Each call is made on scalars and on vectors of four. SWEEP_VALUES sets how many values it gets.
"""

import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass

import gmpy2
import numpy as np
from gmpy2 import mpfr

COUNT = int(os.environ.get("SWEEP_VALUES", 1280))
DTYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
          "long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}
REALS = ["half", "float", "double"]
INTEGERS = [name for name in DTYPES if name not in REALS]
PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define PASTE_(a, b, c) a##b##c
#define PASTE(a, b, c) PASTE_(a, b, c)
#define WIDE(type) PASTE(type, N, )
"""


@dataclass
class Call:
    """`text` is an expression in x, y and z, whose types are `inputs`. N is 4 or nothing.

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

    def __str__(self):
        return f"{self.text} of {', '.join(self.inputs)}"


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


def is_right(call, got, exact, width):
    if exact is None:
        return True
    if call.result in INTEGERS:
        exact = -int(exact) if call.is_truth and width else int(exact)
        return (got - exact) % (1 << 8 * np.dtype(DTYPES[call.result]).itemsize) == 0
    exact = mpfr(exact)
    if exact == 0 and call.signed_zero:
        return got == 0 and np.signbit(got) == gmpy2.is_signed(exact)
    return ulps_apart(got, exact, call.result) <= max(call.ulps, 0.5)


class Sweep:
    """The kernel k(input, output), for COUNT / 4 work-items."""

    size = COUNT // 4

    def __init__(self, calls):
        self.calls, self.columns, self.input, self.places = calls, {}, b"", []
        starts, bodies = {}, {"": "", "4": ""}
        self.output_bytes = 0
        for call in calls:
            if call.inputs not in starts:
                self.columns[call.inputs], starts[call.inputs] = columns_for(call.inputs), []
                for column in self.columns[call.inputs]:
                    starts[call.inputs].append(len(self.input))
                    self.input += column.tobytes()
            types = [type_.replace("exponent", "int") for type_ in call.inputs]
            for width in call.widths:
                operands = "".join(
                    f"{type_}{width} {name} = ((global {type_}{width} *)(input + {start}))[i]; "
                    for name, type_, start in zip("xyz", types, starts[call.inputs]))
                bodies[width] += (
                    f"{{ {operands}WIDE(int) n; WIDE({types[0]}) part; ((global WIDE({call.result})"
                    f" *)(output + {self.output_bytes}))[i] = {call.text}; }}\n")
                self.places.append((call, width, self.output_bytes))
                self.output_bytes += 8 * COUNT
        self.source = (
            f"{PRELUDE}kernel void k(global uchar *input, global uchar *output) {{\n"
            f"size_t i = get_global_id(0);\n#define N 4\n{bodies['4']}#undef N\n#define N\n"
            f"#pragma nounroll\nfor (i = 4 * i; i < 4 * get_global_id(0) + 4; i++) {{\n"
            f"{bodies['']}}}\n}}\n")

    def faults(self, output):
        """One line for each call that is wrong somewhere."""
        faults, known = [], {}
        with gmpy2.local_context(precision=160):
            for call, width, start in self.places:
                rows = list(zip(*(column.tolist() for column in self.columns[call.inputs])))
                if id(call) not in known:
                    known = {id(call): [call.exact(*(mpfr(x) if isinstance(x, float) else x
                                                     for x in row)) for row in rows]}
                    judged = {}
                results = np.frombuffer(output, DTYPES[call.result], COUNT, start)
                key = (results.tobytes(), call.is_truth and width)
                if key not in judged:
                    judged[key] = [(row, got, exact) for row, got, exact
                                   in zip(rows, results.tolist(), known[id(call)])
                                   if not is_right(call, got, exact, width)]
                if wrong := judged[key]:
                    shown = "; ".join(f"{row} gives {got}, not {float(exact):.17g}"
                                      for row, got, exact in wrong[::1 + len(wrong) // 6])
                    faults.append(f"{call} (N={width}) is wrong {len(wrong)} times: {shown}")
        return faults
