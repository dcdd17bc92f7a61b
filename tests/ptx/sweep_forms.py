"""Every form of the scalar and warp instructions that might exist. ptxas decides which do."""

from itertools import product

INTEGERS = ["u16", "s16", "u32", "s32", "u64", "s64"]
UNTYPED = ["b16", "b32", "b64"]
FLOATS = ["f16", "bf16", "f16x2", "bf16x2", "f32", "f64"]
ROUNDINGS = [".rn", ".rz", ".rm", ".rp"]
SIGNS = ["u32", "s32"]
ORDERS = ["eq", "ne", "lt", "le", "gt", "ge"]
LETTERS = {"f16": "h", "bf16": "g", "f16x2": "H", "bf16x2": "G", "f32": "f", "f64": "d",
           "u16x2": "w", "s16x2": "w", "tf32": "f", "e4m3x2": "s", "e5m2x2": "s"}
WIDTHS = {"s": 16, "h": 16, "g": 16, "l": 64, "d": 64}


def letter(kind):
    return LETTERS.get(kind) or {"8": "s", "16": "s", "32": "w", "64": "l"}[kind[1:]]


def out(kind):
    return f"%o{WIDTHS.get(letter(kind), 32)}"


def sources(kind, count):
    return ", ".join(f"%{letter(kind)}{slot}" for slot in range(count))


def plain(names, kinds, count, *choices):
    """Each name with each combination of modifiers, on operands of one type."""
    return [f"{name}{''.join(modifiers)}.{kind} {out(kind)}, {sources(kind, count)}"
            for name in names.split() for kind in kinds for modifiers in product(*choices)]


def maybe(*words):
    return ["", *words]


def integer_forms():
    packed = INTEGERS + ["u16x2", "s16x2"]
    yield from plain("add sub", packed, 2, maybe(".sat"))
    yield from plain("min max", packed, 2, maybe(".relu"))
    yield from plain("mul mul24", INTEGERS, 2, [".lo", ".hi"])
    yield from plain("mad mad24", INTEGERS, 3, [".lo", ".hi"], maybe(".sat"))
    yield from plain("sad", INTEGERS, 3)
    yield from plain("abs neg", INTEGERS, 1)
    for kind in INTEGERS:
        a, b, c, d = sources(kind, 4).split(", ")
        wide = kind[0] + str(min(64, 2 * int(kind[1:])))
        yield f"mul.wide.{kind} {out(wide)}, {a}, {b}"
        yield f"mad.wide.{kind} {out(wide)}, {a}, {b}, %{letter(wide)}2"
        for name in ("div", "rem"):
            yield (f"mov.{kind} {out(kind)}, 0; setp.ne.{kind} %P, {b}, 0; "
                   f"@%P {name}.{kind} {out(kind)}, {a}, {b}")
        for first, second, last in product(
                ["add.cc", "sub.cc"],
                ["addc", "subc", "addc.cc", "subc.cc", "madc.lo", "madc.hi.cc", "mad.lo.cc",
                 "mad.hi.cc"], ["addc", "subc"]):
            chain = (f"{first}.{kind} {out(kind)}, {c}, {d}; {second}.{kind} {out(kind)}, {a}, {b}"
                     + (f", {c}" if "mad" in second else ""))
            yield chain + (f"; {last}.{kind} {out(kind)}, {out(kind)}, {d}" * (".cc" in second))
    for left, right in product(SIGNS, SIGNS):
        for name in ("dp4a", "dp2a.lo", "dp2a.hi"):
            yield f"{name}.{left}.{right} %o32, %w0, %w1, %w2"


def bit_forms():
    yield from plain("and or xor", UNTYPED, 2)
    yield from plain("not cnot brev", UNTYPED, 1)
    yield from plain("prmt", ["b32"], 3)
    yield from (f"{name}.pred %op, %p0, !%p1" for name in ("and", "or", "xor"))
    yield "not.pred %op, %p0"
    for kind in UNTYPED + INTEGERS:
        a, b = sources(kind, 2).split(", ")
        for name in ("shl", "shr"):
            yield from (f"{name}.{kind} {out(kind)}, {a}, {by}" for by in ("%n1", "3", "70"))
        for name in ("popc", "clz", "bfind", "bfind.shiftamt"):
            yield f"{name}.{kind} %o32, {a}"
        # Positions and lengths beyond 255 are not allowed.
        fields = "and.b32 %W, %n0, 255; and.b32 %i, %n1, 255"
        yield f"{fields}; bfe.{kind} {out(kind)}, %{letter(kind)}2, %W, %i"
        yield f"{fields}; bfi.{kind} {out(kind)}, %{letter(kind)}2, {b}, %W, %i"
    for mode in (".clamp", ".wrap"):
        yield from (f"shf.{side}{mode}.b32 %o32, %w0, %w2, %n1" for side in "lr")
        yield from (f"szext{mode}.{kind} %o32, %w0, %n1" for kind in SIGNS)
        yield f"bmsk{mode}.b32 %o32, %n0, %n1"
    yield "and.b32 %W, %n0, 31; and.b32 %i, %n1, 15; sub.s32 %i, %i, 7; fns.b32 %o32, %w2, %W, %i"
    for mode in "f4e b4e rc8 ecl ecr rc16".split():
        yield f"prmt.b32.{mode} %o32, %w0, %w1, %w2"
    for table in (0x00, 0x01, 0x1a, 0x6a, 0x80, 0x96, 0xca, 0xe8, 0xf0, 0xff):
        yield f"lop3.b32 %o32, %w0, %w1, %w2, {table}"
    yield from (f"lop3.{name}.b32 %o32|%op, %w0, %w1, %w2, 0x80, %p0" for name in ("and", "or"))
    yield "mov.b64 %o64, {%s0, %s1, %s2, %s3}"
    yield "mov.b64 {%ohigh, %o32}, %l0"
    yield "mov.b32 {_, %o16}, %w0"


def video_forms():
    signs = [".".join(choice) for choice in product(SIGNS, repeat=3)]
    some = ["u32.u32.u32", "s32.s32.s32", "u32.s32.u32", "s32.u32.u32"]
    scalar = [(name, "") for name in "vadd vsub vabsdiff vmin vmax".split()]
    scalar += [(name, mode) for name in ("vshl", "vshr") for mode in (".clamp", ".wrap")]
    for (name, mode), sign, sat in product(scalar, signs, maybe(".sat")):
        stem, b = f"{name}.{sign}{sat}{mode}", "%n1" if mode else "%w1"
        yield f"{stem} %o32, %w0, {b}"
        if sign in some:
            yield f"{stem} %o32, %w0.h1, {b}.b0"
            yield from (f"{stem}.{op} %o32, %w0, {b}, %w2" for op in ("add", "min", "max"))
            yield from (f"{stem} %o32.{part}, %w0.b3, {b}.h0, %w2" for part in ("b1", "h1"))
            yield f"{stem} %o32.h0, %w0, {b}, %w2"
    for sign, sat, scale in product(signs[4:], maybe(".sat"), maybe(".shr7", ".shr15")):
        yield f"vmad.{sign}.po{sat}{scale} %o32, %w0.h0, %w1.b2, %w2"
        for operands in ("%w0, %w1, %w2", "-%w0.h1, %w1.h0, %w2", "%w0.b1, %w1, -%w2"):
            yield f"vmad.{sign}{sat}{scale} %o32, {operands}"
    selected = {2: "%o32.h1, %w0.h03, %w1.h21, %w2", 4: "%o32.b310, %w0.b0714, %w1.b5362, %w2"}
    for lanes, name, sign, last in product((2, 4), "vadd vsub vavrg vabsdiff vmin vmax".split(),
                                           some, maybe(".sat", ".add")):
        yield f"{name}{lanes}.{sign}{last} %o32, %w0, %w1, %w2"
        if sign == some[2]:
            yield f"{name}{lanes}.{sign}{last} {selected[lanes]}"
    for sign, order in product(("u32.u32", "s32.s32", "s32.u32"), ORDERS):
        yield f"vset.{sign}.{order} %o32, %w0, %w1"
        yield f"vset.{sign}.{order}.max %o32, %w0.b0, %w1.h1, %w2"
        yield f"vset.{sign}.{order} %o32.b2, %w0, %w1, %w2"
        yield f"vset2.{sign}.{order}.add %o32, %w0, %w1, %w2"
        yield f"vset4.{sign}.{order} {selected[4]}"


def float_forms():
    flush = maybe(".ftz")
    yield from plain("add sub mul", FLOATS, 2, maybe(*ROUNDINGS), flush, maybe(".sat"))
    yield from plain("fma mad", FLOATS, 3, ROUNDINGS, flush, maybe(".sat", ".relu"))
    yield from plain("div", FLOATS, 2, [*ROUNDINGS, ".approx", ".full"], flush)
    yield from plain("rcp sqrt", FLOATS, 1, ROUNDINGS, flush)
    yield from plain("rcp sqrt rsqrt sin cos lg2 ex2 tanh", FLOATS, 1, [".approx"], flush)
    yield from plain("abs neg", FLOATS, 1, flush)
    yield from plain("copysign", FLOATS, 2)
    yield from plain("min max", FLOATS, 2, flush, maybe(".NaN"), maybe(".xorsign.abs"))
    for test, kind in product("finite infinite number notanumber normal subnormal".split(), FLOATS):
        yield f"testp.{test}.{kind} %op, {sources(kind, 1)}"


def comparison_forms():
    orders = ORDERS + "lo ls hi hs equ neu ltu leu gtu geu num nan".split()
    for kind in UNTYPED + INTEGERS + FLOATS:
        pair = "%op" if kind in ("f16", "bf16") else "%op|%oq"
        for order, flush in product(orders, maybe(".ftz")):
            yield f"setp.{order}{flush}.{kind} {pair}, {sources(kind, 2)}"
        for combine in ("and", "or", "xor"):
            yield f"setp.ne.{combine}.{kind} {pair}, {sources(kind, 2)}, !%p0"
        for result in ("u16", "u32", "s32", "f32", "f16", "bf16", "f16x2", "bf16x2"):
            yield f"set.ne.{result}.{kind} {out(result)}, {sources(kind, 2)}"
        yield f"set.lt.xor.ftz.u32.{kind} %o32, {sources(kind, 2)}, %p0"
        yield f"selp.{kind} {out(kind)}, {sources(kind, 2)}, %p0"
        yield f"slct.{kind}.s32 {out(kind)}, {sources(kind, 2)}, %w2"
        yield f"slct.ftz.{kind}.f32 {out(kind)}, {sources(kind, 2)}, %f2"
    yield "slct.b32.f32 %o32, %w0, %w1, %f2"


def conversion_forms():
    kinds = ["u8", "s8", *INTEGERS, "f16", "bf16", "f32", "f64"]
    for to, source in product(kinds, kinds):
        for modifiers in product(maybe(*ROUNDINGS, *(mode + "i" for mode in ROUNDINGS)),
                                 maybe(".ftz"), maybe(".sat")):
            # Between floats and integers, .sat is implied.
            if not (modifiers[2] and source in FLOATS and to not in FLOATS and modifiers[0] != ".rzi"):
                yield f"cvt{''.join(modifiers)}.{to}.{source} {out(to)}, {sources(source, 1)}"
    for modifiers in map("".join, product([".rn", ".rz", ".rna"], maybe(".relu"),
                                          maybe(".satfinite"))):
        for to in ("f16", "bf16", "tf32"):
            yield f"cvt{modifiers}.{to}.f32 {out(to)}, %f0"
        for to in ("f16x2", "bf16x2", "e4m3x2", "e5m2x2"):
            yield f"cvt{modifiers}.{to}.f32 {out(to)}, %f0, %f1"
        for small in ("e4m3x2", "e5m2x2"):
            yield f"cvt{modifiers}.{small}.f16x2 %o16, %H0"
            yield f"cvt{modifiers}.f16x2.{small} %o32, %s0"
    yield from (f"cvt.pack.sat.{to}.s32 %o32, %w0, %w1" for to in ("u16", "s16"))
    for to in "u8 s8 u4 s4 u2 s2".split():
        yield f"cvt.pack.sat.{to}.s32.b32 %o32, %w0, %n1, %w2"
    for to, source in (("s8", "s32"), ("u8", "s32"), ("s16", "u32"), ("s32", "s8"), ("u32", "s8")):
        yield f"cvt.{to}.{source} %o32, %w0"


def memory_forms():
    for space, at in ((".global", "[%m]"), (".shared", "[%k]")):
        for kind in ("u8", "s8", "b8", "s16", "u16", "s32", "u32"):
            yield f"st{space}.b64 {at}, %l0; ld{space}.{kind} %o64, {at}"
        yield f"st{space}.v4.b16 {at}, {{%s0, %s1, %s2, %s3}}; ld{space}.v2.s8 {{_, %o32}}, {at}"
        for kind in UNTYPED + INTEGERS + FLOATS:
            a, b, c = sources(kind, 3).split(", ")
            bits = f"b{out(kind)[2:]}"
            around = f"st{space}.{bits} {at}, {a}; {{}}; ld{space}.{bits} {out(kind)}, {at}"
            old = {"b16": "%S", "b32": "%ohigh", "b64": "%L"}[bits]
            for name in "and or xor exch add inc dec min max add.noftz".split():
                yield around.format(f"atom{space}.{name}.{kind} {old}, {at}, {b}")
            yield around.format(f"atom{space}.cas.{kind} {old}, {at}, {b}, {c}")
            yield around.format(f"red.release.gpu{space}.add.{kind} {at}, {b}")
    for name, kind, x in product(("add", "min.noftz", "max.noftz", "add.noftz"),
                                 ("f32", "f16x2", "bf16x2"), "fHG"):
        if letter(kind) == x:
            yield (f"st.global.v2.b32 [%m], {{%{x}0, %{x}2}}; red.global.{name}.v2.{kind} [%m], "
                   f"{{%{x}1, %{x}3}}; ld.global.b64 %o64, [%m]")


def warp_forms():
    for mode in ("up", "down", "bfly", "idx"):
        for limit in ("0", "31", "0x1800", "0x181f", "0x1003"):
            yield f"shfl.sync.{mode}.b32 %o32|%op, %w2, %n0, {limit}, -1"
    for mode in ("all", "any", "uni"):
        yield f"setp.ne.b32 %P, %w1, 1; vote.sync.{mode}.pred %op, %P, -1"
    yield "vote.sync.ballot.b32 %o32, !%p0, -1"
    for kind in ("b32", "b64"):
        yield f"match.any.sync.{kind} %o32, %{letter(kind)}2, -1"
        yield f"match.all.sync.{kind} %o32|%op, %{letter(kind)}1, -1"
    for name, kind in product("add min max and or xor".split(), ("u32", "s32", "b32")):
        yield f"redux.sync.{name}.{kind} %o32, %w2, -1"
    yield "elect.sync %o32|%op, -1"
    yield "bar.red.popc.u32 %o32, 1, %p0"
    yield from (f"setp.ne.b32 %P, %w1, 1; bar.red.{name}.pred %op, 2, %P" for name in ("and", "or"))
    for name in "laneid lanemask_eq lanemask_le lanemask_lt lanemask_ge lanemask_gt".split():
        yield f"mov.u32 %o32, %{name}"


def candidates():
    families = (integer_forms, bit_forms, video_forms, float_forms, comparison_forms,
                conversion_forms, memory_forms, warp_forms)
    return list(dict.fromkeys(form for family in families for form in family()))
