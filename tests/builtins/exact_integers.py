"""What OpenCL C and its extensions say of integer functions and conversions, in wide integers."""

import gmpy2 as mp
import numpy as np
from sweep import BITS, DTYPES, INTEGERS, REALS, WHOLE, Call, limits, with_scalar


def bits_of(type_):
    return 8 * np.dtype(DTYPES[type_]).itemsize


def saturate(value, type_):
    low, high = limits(type_)
    return max(low, min(high, value))


def vector(type_, lanes, names="xyz"):
    return f"({type_}{lanes})({', '.join((names * lanes)[:lanes])})"


def moves_of(type_):
    """What only moves bits. Operands and results are the unsigned integers with those bits."""
    word, bits = BITS[type_], bits_of(type_)
    x, y, z = (f"PASTE(as_{type_}, N, )({name})" for name in "xyz")

    def call(text, exact, **more):
        return Call(f"PASTE(as_{word}, N, )({text})", word, (word,) * 3, exact, **more)

    yield call(f"bitselect({x}, {y}, {z})", lambda x, y, z: x & ~z | y & z)
    for choice in "z", f"PASTE(as_{word[1:]}, N, )(z)":
        yield call(f"select({x}, {y}, {choice})", lambda x, y, z: y if z else x, widths=("",))
        yield call(f"select({x}, {y}, {choice})", lambda x, y, z: y if z >> bits - 1 else x,
                   widths=("4",))
    for lanes, results in (2, 16), (4, 4), (8, 2), (16, 8):
        one, other = (f"as_{type_}{lanes}({vector(word, lanes, names)})" for names in ("xyz", "yx"))
        mask = vector(word, results, "xz")
        yield call(f"shuffle({one}, {mask}).s1", lambda *xs, lanes=lanes: xs[xs[2] % lanes % 3],
                   widths=("",))
        yield call(f"shuffle2({one}, {other}, {mask}).s1", lambda x, y, z, lanes=lanes: [
            *([x, y, z] * lanes)[:lanes], *[y, x] * lanes][z % (2 * lanes)], widths=("",))


def bit_fields(type_):
    bits, word = bits_of(type_), BITS[type_]
    # Any field inside the number, from the one scalar z.
    place = f"z % {bits + 1}, z / {bits + 1} % ({bits + 1} - z % {bits + 1})"

    def call(text, result, exact):
        def at_field(x, y, z):
            offset = z % (bits + 1)
            return exact(x, y, offset, z // (bits + 1) % (bits + 1 - offset))
        return Call(text, result, (type_, type_, "uint"), at_field, scalars="z")

    def field(signed):
        return lambda x, y, offset, count: parts(x >> offset, count, 1, signed)[0] if count else 0

    return [call(f"bitfield_insert(x, y, {place})", type_, lambda x, y, offset, count:
                 x ^ (x ^ y << offset) & (1 << count) - 1 << offset),
            call(f"bitfield_extract_signed(x, {place})", word[1:], field(True)),
            call(f"bitfield_extract_unsigned(x, {place})", word, field(False)),
            Call("bit_reverse(x)", type_, (type_,),
                 lambda x: int(f"{x % (1 << bits):0{bits}b}"[::-1], 2))]


def calls_of(type_):
    bits = bits_of(type_)
    mask = (1 << bits) - 1
    unsigned = "u" + type_.removeprefix("u")
    exact = {
        "add_sat(x, y)": lambda x, y, z: saturate(x + y, type_),
        "sub_sat(x, y)": lambda x, y, z: saturate(x - y, type_),
        "mad_sat(x, y, z)": lambda x, y, z: saturate(x * y + z, type_),
        "hadd(x, y)": lambda x, y, z: x + y >> 1,
        "rhadd(x, y)": lambda x, y, z: x + y + 1 >> 1,
        "mul_hi(x, y)": lambda x, y, z: x * y >> bits,
        "mad_hi(x, y, z)": lambda x, y, z: (x * y >> bits) + z,
        "max(x, y)": lambda x, y, z: max(x, y),
        "min(x, y)": lambda x, y, z: min(x, y),
        "clamp(x, min(y, z), max(y, z))": lambda x, y, z: sorted([x, y, z])[1],
        "clz(x)": lambda x, y, z: bits - (x & mask).bit_length(),
        "ctz(x)": lambda x, y, z: (x & -x).bit_length() - 1 if x else bits,
        "popcount(x)": lambda x, y, z: (x & mask).bit_count(),
        "rotate(x, y)": lambda x, y, z: x << y % bits | (x & mask) >> bits - y % bits,
        "bitselect(x, y, z)": lambda x, y, z: x & ~z | y & z}
    if bits == 32:
        exact["mul24(x >> 8, y >> 8)"] = lambda x, y, z: (x >> 8) * (y >> 8)
        exact["mad24(x >> 8, y >> 8, z)"] = lambda x, y, z: (x >> 8) * (y >> 8) + z
    inputs = (type_,) * 3
    calls = [*(Call(text, type_, inputs, function) for text, function in exact.items()),
             Call("abs(x)", unsigned, inputs, lambda x, y, z: abs(x)),
             Call("abs_diff(x, y)", unsigned, inputs, lambda x, y, z: abs(x - y))]
    calls += [Call(text, type_, inputs, exact[text], **with_scalar("yz"))
              for text in ("max(x, y)", "min(x, y)", "clamp(x, min(y, z), max(y, z))")]
    calls += bit_fields(type_)
    if type_ != unsigned:
        for name, test in ("any", any), ("all", all):
            calls.append(Call(f"{name}(x)", "int", inputs, lambda x, y, z: x < 0, widths=("",)))
            calls += [Call(f"{name}({vector(type_, lanes)})", "int", inputs,
                           lambda *xs, test=test, lanes=lanes: test(x < 0 for x in xs[:lanes]),
                           widths=("",)) for lanes in (2, 3, 4, 8, 16)]
    if bits < 64:
        calls.append(Call("upsample(x, y)", INTEGERS[INTEGERS.index(type_) + 2], (type_, unsigned),
                          lambda x, y: x << bits | y))
    return calls


ROUNDINGS = {"_rte": (mp.RoundToNearest, mp.rint), "_rtz": (mp.RoundToZero, mp.trunc),
             "_rtp": (mp.RoundUp, mp.ceil), "_rtn": (mp.RoundDown, mp.floor)}


def conversions_from(source):
    def call(target, suffix, exact):
        return Call(f"PASTE(convert_{target}, N, {suffix})(x)", target, (source,), exact)

    def to_integer(target, whole):
        return lambda x: 0 if mp.is_nan(x) else saturate(whole(x), target)

    def if_it_fits(target, whole):
        return lambda x: whole(x) if mp.is_finite(x) and saturate(whole(x), target) == whole(x) \
            else None

    def to_real(target, mode):
        context = mp.ieee(bits_of(target))
        context.round = mode
        return lambda x: context.mul(mp.mpfr(x), 1)

    for target in INTEGERS:
        if source in INTEGERS:
            yield call(target, "", lambda x: x)
            yield call(target, "_sat", lambda x, target=target: saturate(x, target))
            for suffix in ROUNDINGS if WHOLE else []:
                yield call(target, suffix, lambda x: x)
                yield call(target, "_sat" + suffix, lambda x, target=target: saturate(x, target))
            continue
        for suffix, (_, whole) in [("", ROUNDINGS["_rtz"]), *ROUNDINGS.items()]:
            yield call(target, suffix, if_it_fits(target, whole))
            yield call(target, "_sat" + suffix, to_integer(target, whole))
    for target in REALS:
        for suffix, (mode, _) in [("", ROUNDINGS["_rte"]), *ROUNDINGS.items()]:
            yield call(target, suffix, to_real(target, mode))
            if target == "half" and source in REALS[1:]:
                for name, widths in ("vstore_half", ("", "4")), ("vstorea_half", ("4",)):
                    yield Call(f"(PASTE({name}, N, {suffix})(x, 0, (half *)&n), *(WIDE(half) *)&n)",
                               target, (source,), to_real(target, mode), widths=widths)
    if source == "half":
        for name, widths in ("vload_half", ("", "4")), ("vloada_half", ("4",)):
            yield Call(f"PASTE({name}, N, )(0, (half *)&x)", "float", (source,), lambda x: x,
                       widths=widths)


def parts(word, bits=8, count=4, signed=False):
    values = [word >> bits * at & (1 << bits) - 1 for at in range(count)]
    return [value - (value >> bits - 1 << bits) * signed for value in values]


def sad(x, y, bits=8, skips_zero=False):
    pairs = zip(parts(x, bits, 32 // bits), parts(y, bits, 32 // bits))
    return sum(abs(a - b) for a, b in pairs if b or not skips_zero)


def quad_sad(skips_zero):
    return lambda x, y, z: sum((sad(x >> 8 * at, y, 8, skips_zero) + start) % 65536 << 16 * at
                               for at, start in enumerate(parts(z, 16)))


def extract(signed):
    return lambda x, y, z: parts(x >> y % 32, z % 32, 1, signed)[0] if z % 32 else 0


def media_calls():
    words = ("uint",) * 3
    exact = {
        "amd_bitalign": lambda x, y, z: (x << 32 | y) >> z % 32,
        "amd_bytealign": lambda x, y, z: (x << 32 | y) >> z % 4 * 8,
        "amd_lerp": lambda x, y, z: sum(a + b + c % 2 >> 1 << 8 * at for at, (a, b, c)
                                        in enumerate(zip(parts(x), parts(y), parts(z)))),
        "amd_sad": lambda x, y, z: z + sad(x, y),
        "amd_sadhi": lambda x, y, z: z + (sad(x, y) << 16),
        "amd_sadw": lambda x, y, z: z + sad(x, y, 16),
        "amd_sadd": lambda x, y, z: z + abs(x - y),
        "amd_msad": lambda x, y, z: z + sad(x, y, skips_zero=True),
        "amd_bfe": extract(False)}
    yield from (Call(f"{name}(x, y, z)", "uint", words, each) for name, each in exact.items())
    yield Call("amd_bfe(x, y, z)", "int", ("int", "uint", "uint"), extract(True))
    yield Call("amd_bfm(x, y)", "uint", words, lambda x, y, z: (1 << x % 32) - 1 << y % 32)
    yield Call("amd_qsad(x, y, z)", "ulong", ("ulong", "uint", "ulong"), quad_sad(False))
    yield Call("amd_mqsad(x, y, z)", "ulong", ("ulong", "uint", "ulong"), quad_sad(True))
    yield Call("amd_sad4((uint4)(x, y, z, x), (uint4)(y, z, x, 0), z)", "uint", words,
               lambda x, y, z: z + sad(x, y) + sad(y, z) + sad(z, x) + sad(x, 0), widths=("",))
    yield Call("amd_pack(convert_float4(as_uchar4(x)))", "uint", words, lambda x, y, z: x,
               widths=("",))
    for at in range(4):
        yield Call(f"amd_unpack{at}(x)", "float", words, lambda x, y, z, at=at: parts(x)[at])
    for type_ in "int", "uint", "float":
        for at, name in enumerate(["min3", "median3", "max3"]):
            yield Call(f"amd_{name}(x, y, z)", type_, (type_,) * 3,
                       lambda *xs, at=at: None if any(x != x for x in xs) else sorted(xs)[at],
                       signed_zero=False)


def dot_product_calls():
    for signs in "uu", "ss", "us", "su":
        result = "uint" if signs == "uu" else "int"
        a, b = (f"as_{'u' * (sign == 'u')}char4({name})" for sign, name in zip(signs, "xy"))

        def dot(x, y, z, signs=signs):
            return sum(a * b for a, b in zip(parts(x, signed=signs[0] == "s"),
                                             parts(y, signed=signs[1] == "s")))

        def accumulate(x, y, z, dot=dot, result=result):
            return saturate(dot(x, y, z) + z, result)

        for text, exact in [(f"dot({a}, {b})", dot), (f"dot_acc_sat({a}, {b}, z)", accumulate),
                            (f"dot_4x8packed_{signs}_{result}(x, y)", dot),
                            (f"dot_acc_sat_4x8packed_{signs}_{result}(x, y, z)", accumulate)]:
            yield Call(text, result, ("uint", "uint", result), exact, widths=("",))
