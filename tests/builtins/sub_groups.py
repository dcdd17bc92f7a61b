"""Each sub-group function of the Khronos extensions in one kernel, with what it must give."""

import functools

import numpy as np
from sweep import DTYPES, REALS

GROUP = 80  # With sub-groups of 32 or 64, the last is not full.
TYPES = ["char", "ushort", "int", "ulong", "half", "float"]
LOGICAL = {"logical_and": (lambda a, b: bool(a and b), 1),
           "logical_or": (lambda a, b: bool(a or b), 0),
           "logical_xor": (lambda a, b: bool(a) != bool(b), 0)}


class Lanes:
    """What one work-item can see: its lane, the values of all, and which are active."""

    def __init__(self, lane, values, active, most):
        self.lane, self.values, self.active, self.most = lane, values, active, most

    def at(self, lane):
        return self.values[lane] if lane in self.active else None

    def fold(self, combine, identity, chosen):
        return functools.reduce(combine, (self.values[lane] for lane in self.active
                                          if chosen(lane)), identity)

    def mask(self, chosen):
        return sum(1 << lane for lane in range(len(self.values)) if chosen(lane))


def operations_of(type_):
    scalar = np.dtype(DTYPES[type_]).type
    real = type_ in REALS
    low, high = (-np.inf, np.inf) if real else (np.iinfo(scalar).min, np.iinfo(scalar).max)
    operations = {"add": (np.add, scalar(0)), "mul": (np.multiply, scalar(1)),
                  "min": (min, scalar(high)), "max": (max, scalar(low))}
    if not real:
        operations |= {"and": (np.bitwise_and, ~scalar(0)), "or": (np.bitwise_or, scalar(0)),
                       "xor": (np.bitwise_xor, scalar(0))}
    return operations | (LOGICAL if type_ == "int" else {})


def folds(prefix, names, type_):
    forms = {"reduce": lambda lane, own: True, "scan_inclusive": lambda lane, own: lane <= own,
             "scan_exclusive": lambda lane, own: lane < own}
    for name, operation in operations_of(type_).items():
        for form, chosen in forms.items():
            if not names or name in names:
                yield (f"{prefix}{form}_{name}(x)", lambda s, operation=operation, chosen=chosen:
                       s.fold(*operation, lambda lane: chosen(lane, s.lane)))


def uniform_calls(type_):
    yield from folds("sub_group_", ["add", "min", "max"], type_)
    yield f"sub_group_broadcast(({type_}3)(0, 0, x), 2).z", lambda s: s.at(2)
    yield "sub_group_rotate(x, -3)", lambda s: s.at((s.lane - 3) % s.most)
    yield "sub_group_clustered_rotate(x, 5, 4)", lambda s: s.at(s.lane & -4 | (s.lane + 5) % 4)


def divergent_calls(type_):
    yield from folds("sub_group_non_uniform_", [], type_)
    for name, operation in operations_of(type_).items():
        yield (f"sub_group_clustered_reduce_{name}(x, 4)", lambda s, operation=operation:
               s.fold(*operation, lambda lane: lane // 4 == s.lane // 4))
    yield "sub_group_shuffle(x, lane / 3 * 3 + 1)", lambda s: s.at(s.lane // 3 * 3 + 1)
    yield "sub_group_shuffle_xor(x, 3)", lambda s: s.at(s.lane ^ 3)
    yield "sub_group_shuffle_up(x, 3)", lambda s: s.at(s.lane - 3)
    yield "sub_group_shuffle_down(x, 3)", lambda s: s.at(s.lane + 3)
    yield f"sub_group_non_uniform_broadcast(({type_}2)(0, x), 2).y", lambda s: s.at(2)
    yield "sub_group_broadcast_first(x)", lambda s: s.at(1)
    yield "!sub_group_non_uniform_all_equal(x)", lambda s: len({s.at(n) for n in s.active}) > 1
    yield f"!sub_group_non_uniform_all_equal(({type_})(lane % 3 == 0))", lambda s: 0
    if type_ != "int":
        return

    def voters(s):
        return s.mask(lambda lane: lane in s.active and s.values[lane] > 0)

    ballot = "sub_group_ballot(x > 0)"
    yield "!!sub_group_elect()", lambda s: s.lane == 1
    yield "!!sub_group_non_uniform_all(lane % 3)", lambda s: 1
    yield "!!sub_group_non_uniform_all(lane != 2)", lambda s: 0
    yield "!!sub_group_non_uniform_any(lane == 3)", lambda s: 0
    yield "!!sub_group_non_uniform_any(lane == 4)", lambda s: 1
    yield f"as_ulong({ballot}.xy)", voters
    yield f"!!sub_group_inverse_ballot({ballot})", lambda s: voters(s) >> s.lane & 1
    yield f"!!sub_group_ballot_bit_extract({ballot}, 5)", lambda s: voters(s) >> 5 & 1
    yield "sub_group_ballot_bit_count((uint4)-1)", lambda s: len(s.values)
    yield (f"sub_group_ballot_inclusive_scan({ballot})",
           lambda s: (voters(s) % (2 << s.lane)).bit_count())
    yield (f"sub_group_ballot_exclusive_scan({ballot})",
           lambda s: (voters(s) % (1 << s.lane)).bit_count())
    yield "sub_group_ballot_find_lsb((uint4)-4)", lambda s: 2
    yield "sub_group_ballot_find_msb((uint4)-1)", lambda s: len(s.values) - 1
    for name in "eq", "ge", "gt", "le", "lt":
        yield (f"as_ulong(get_sub_group_{name}_mask().xy)", lambda s, name=name:
               s.mask(lambda lane: getattr(lane, f"__{name}__")(s.lane)))


CALLS = [(type_, divergent, text, exact) for type_ in TYPES
         for divergent, calls in enumerate([uniform_calls, divergent_calls])
         for text, exact in calls(type_)]
VALUES = np.random.default_rng(1).choice([-2, -1, 1, 1, 1, 2], GROUP).astype("i4")
VALUES[70] = 0
SOURCE = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global int *values, global double *out) {
  uint i = get_local_id(0), lane = get_sub_group_local_id();
""" + "".join(
    f"  {{ {type_} x = values[i]; if ({'lane % 3' if divergent else 1}) "
    f"out[{number * GROUP} + i] = {text}; }}\n"
    for number, (type_, divergent, text, _) in enumerate(CALLS)) + "}\n"


def faults(output, size):
    """Judges what the kernel left in `out` with sub-groups of this size."""
    results, found = np.frombuffer(output, "f8").reshape(len(CALLS), GROUP), {}
    for (type_, divergent, text, exact), row in zip(CALLS, results):
        for item, got in enumerate(row):
            lane = item % size
            values = VALUES[item - lane:item - lane + size].astype(DTYPES[type_])
            active = [each for each in range(len(values)) if each % 3 or not divergent]
            with np.errstate(all="ignore"):
                right = exact(Lanes(lane, values, active, size)) if lane in active else None
            if right is not None and got != float(right):
                found.setdefault(f"{text} of {type_}", f"{got} in work-item {item}, not {right}")
    return found
