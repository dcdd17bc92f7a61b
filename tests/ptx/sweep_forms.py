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
    # The manual gives 16-bit types only .rn, and ptxas makes nonsense of the others.
    for kinds, roundings in ((FLOATS[:4], [".rn"]), (FLOATS[4:], ROUNDINGS)):
        yield from plain("fma mad", kinds, 3, roundings, flush, maybe(".sat", ".relu"))
    # Products and quotients within a few steps of the least normal number.
    for mode in ROUNDINGS:
        near = ("and.b32 %W, %w0, 0x80000007; add.u32 %W, %W, 0x00800000; "
                "and.b32 %i, %w1, 15; add.u32 %i, %i, 0x3f7ffff4; ")
        yield from (f"{near}{name}{mode}.ftz.f32 %o32, %W, %i" for name in ("mul", "div"))
        yield f"{near}fma{mode}.ftz.f32 %o32, %W, %i, 0.0"
        yield (f"{near}cvt.f64.f32 %L, %W; cvt.f64.f32 %y, %i; mul.f64 %L, %L, %y; "
               f"cvt{mode}.ftz.f32.f64 %o32, %L")
    near = ("and.b32 %W, %w0, 0x80078007; add.u32 %W, %W, 0x04000400; "
            "and.b32 %i, %w1, 0xf000f; add.u32 %i, %i, 0x3bf43bf4; ")
    yield f"{near}mul.ftz.f16x2 %o32, %W, %i"
    yield f"{near}mov.b32 %o32, 0; fma.rn.ftz.f16x2 %o32, %W, %i, %o32"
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
            implied = source in FLOATS and to not in FLOATS
            if not (modifiers[2] and implied and modifiers[0] != ".rzi"):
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


def literal_forms():
    """What a literal means depends on the type that it is used as."""
    literals = ["1", "-1", "0x12345", "0xfffffffffU", "1.5", "-0.1", "1e40", "1e-40", "0f3fc00001",
                "0f7f800001", "0d3ff8000010000001", "0d7ff0000020000001", "3 / 2", "3.0 / 2.0",
                "-7 % 4", "-8 >> 1", "~0 >> 40", "(.s64)~0 >> 40", "0b101", "017", "WARP_SZ", "!5"]
    for text in literals:
        for kind in UNTYPED + ["u16", "s32", "u64", "f32", "f64"]:
            yield f"mov.{kind} {out(kind)}, {text}"
        yield f"cvt.rn.f32.s8 %o32, {text}"
        yield f"cvt.rn.f16.f32 %o16, {text}"
        yield f"add.f16 %o16, %h0, {text}"
        yield f"cvt.rn.f32.f64 %o32, {text}"
        yield f"max.f64 %o64, %d0, {text}"
        yield f"mov.b64 %o64, {{{text}, %w0}}"
        yield f"st.global.v2.b32 [%m], {{%w0, {text}}}; ld.global.b64 %o64, [%m]"
        yield f"mov.pred %op, {text}"
    yield "mad.wide.u16 %o32, %s0, -2, -1"
    yield "mul.wide.s32 %o64, %w0, 0xfffffffe"
    yield "shr.s16 %o16, -2, %n0"
    yield "setp.lt.u16 %op, %s0, -1"


def operand_forms():
    """Registers of other widths and kinds than the instruction's type, and unusual spellings."""
    for kind in ("u8", "s8", "s16", "u32", "s32", "b32"):
        yield f"st.global.b64 [%m], %l1; st.global.{kind} [%m], %l0; ld.global.b64 %o64, [%m]"
        yield f"st.global.b64 [%m], %l0; ld.global.{kind} %o64, [%m+4]"
        yield f"cvt.rn.f64.{kind} %o64, %l0"
    for kind in ("u8", "s8", "s16", "u16", "s32", "u32"):
        yield f"cvt.rzi.{kind}.f32 %o64, %f0"
        yield f"cvt.sat.{kind}.s64 %o64, %l0"
    yield "cvt.rn.f16.f32 %o32, %f0"
    yield "cvt.f32.f16 %o64, %H0"
    yield "cvt.rn.f32.s32 %o64, %l0"
    scoped = {
        ".reg .f32 a": "mov.b32 a, %w0; xor.b32 %W, a, %w1",
        ".reg .f16 a": "mov.b16 a, %h0; mov.b32 %W, {a, a}",
        ".reg .f16x2 a": "mov.b32 a, %H0; add.f16x2 a, a, a; mov.b32 %W, a",
        ".reg .b8 a<4>": "mov.b32 {a0, a1, a2, a3}, %w0; mov.b32 %W, {a2, a0, a3, a3}",
        ".reg .s8 a": "cvt.s8.s32 a, %w0; cvt.u32.s8 %W, a",
        ".reg .v2 .b16 a": "mov.b32 a, %w0; mov.v2.b16 a, {a.y, a.x}; mov.b32 %W, a",
        ".reg .v4 .u8 a": "st.shared.b32 [%k], %w0; ld.shared.v4.u8 a, [%k]; cvt.u32.u8 %W, a.b",
        ".reg .v4 .u32 a": "mov.v4.u32 a, %ntid; mad.lo.u32 %W, a.w, 1000, a.x",
        ".reg .b128 a": "mov.b128 a, {%w0, %w1, %w2, %w3}; mov.b128 {_, _, %W, _}, a",
        ".reg .b32 %w0": "mov.b32 %w0, %w1; { .reg .b32 %w0; mov.b32 %w0, 1; } mov.b32 %W, %w0",
        ".local .u16 a[2][4]": "st.local.u16 a[5], %s0; ld.local.u16 %W, [a+10]",
        ".local .v2 .u32 a[3]": "mov.u32 %W, a[2]; mov.u32 %i, a; sub.u32 %W, %W, %i",
        ".local .u32 a[4]": "and.b32 %i, %w1, 1; st.local.u32 a[%i+2], %w0; mov.u64 %L, a[2]; "
                            "mad.wide.u32 %L, %i, 4, %L; ld.local.u32 %W, [%L]",
        ".const .align 4 .u16 a[5] = {1, -1, 0x12345}": "ld.const.u32 %W, [a+4]",
        ".global .f32 a[2][2] = {{1.0}, {0d4008000000000000, 0f40800000}}": "ld.b32 %W, [a+4]",
        ".global .b32 a[2] = {1.5, 0f40800000}": "ld.global.b32 %W, [a]",
        ".global .v2 .u16 a[2] = {{1, 2}, {3, 4}}": "ld.global.u32 %W, [a+4]",
        ".reg .b32 a": "add.u32 a, %w0+3, %w1+-1; mov.b32 %W, a"}
    yield from (f"{{ {declared}; {body}; }} mov.b32 %o32, %W" for declared, body in scoped.items())
    yield "add.u32 %W, %k, 8; st.shared.b32 [%W+-8], %w0; ld.shared.b32 %o32, [%k+4-4]"
    yield "cvt.u64.u32 %L, %k; cvta.shared.u64 %L, %L; st.b32 [%L], %w0; ld.shared.b32 %o32, [%k]"
    yield "mov.u16 %o16, %tid.x"
    yield "selp.b32 %o32, %w0, %w1, !%p0"
    yield "setp.lt.s32 _|%op, %w0, %w1"
    yield "mov.pred %op, %p0; @%op setp.lt.and.s32 %op, %w0, %w1, %op"
    yield "add.cc.u32 %W, %w0, %w1; @%p0 add.cc.u32 %W, %w2, %w3; addc.u32 %o32, 0, 0"
    yield "add.cc.u64 %L, %l0, %l1; addc.u32 %o32, 0, 0"
    yield "add.s32.sat %o32, %w0, %w1"
    yield "mul.f32.ftz.rz %o32, %f0, %f1"
    yield from (f"{name}.{kind} {out(kind)}, %{letter(kind)}2, {'%w3, ' * (name == 'bfi')}%n0, %n1"
                for name, kind in (("bfe", "u32"), ("bfe", "s32"), ("bfi", "b32")))
    yield "shfl.sync.idx.b32 %o32|%op, %w2, %n0, %w3, -1"
    yield "shfl.sync.up.b32 %o32|%op, %w2, %n0, %w3, -1"
    for name in ("nctaid.y", "ntid.z", "cluster_nctarank", "clusterid.x", "nclusterid.x",
                 "cluster_ctaid.x", "nwarpid", "dynamic_smem_size", "envreg3"):
        yield f"mov.u32 %o32, %{name}"
    yield "mov.pred %op, %is_explicit_cluster"
    yield "mov.u64 %o64, %current_graph_exec"
    # Tensor copies fill in this NaN for what lies outside.
    for kind, relu, slot in product(FLOATS[:4], maybe(".relu"), range(3)):
        bits, names = out(kind)[2:], sources(kind, 3).split(", ")
        own = "%S" if bits == "16" else "%W"
        chosen, names[slot] = names[slot], own
        for nan in ("0x7ff7", "0xfff7") if bits == "16" else ("0x3c007ff7",):
            yield (f"selp.b{bits} {own}, {nan}, {chosen}, %p0; "
                   f"fma.rn.oob{relu}.{kind} {out(kind)}, {', '.join(names)}")


def qualified_forms():
    """Modifiers that leave a thread's own results as they are."""
    policy = "createpolicy.fractional.L2::evict_last.L2::evict_unchanged.b64 %L, 0.5; "
    for words in ("weak.global.cs", "global.lu", "global.cv", "global.nc.L1::no_allocate.L2::256B",
                  "volatile.global.L2::64B", "relaxed.cluster.global.L1::evict_first",
                  "acquire.sys", "mmio.relaxed.sys.global", "global.L1::evict_unchanged"):
        yield f"ld.{words}.b64 %o64, [%in]"
    for words in ("global.wt", "weak.wb", "volatile", "release.cta.global", "mmio.relaxed.sys"):
        yield f"st.{words}.b64 [%m], %l0; ld.global.b64 %o64, [%m]"
    yield policy + "ld.global.L2::cache_hint.b64 %o64, [%in], %L"
    yield policy + ("st.global.L2::cache_hint.b32 [%m], %w0, %L; "
                    "atom.acq_rel.cta.global.add.L2::cache_hint.u32 %o32, [%m], %w1, %L")
    yield "st.shared::cluster.b32 [%k], %w0; atom.shared::cta.add.u32 _, [%k], 1; " \
          "ld.shared::cta.b32 %o32, [%k]"
    for hint in ("prefetch.global.L2::evict_last [%m]", "prefetchu.L1 [%m]", "fence.sc.cluster",
                 "fence.gpu", "membar.cta", "membar.proxy.alias", "fence.proxy.async.global",
                 "fence.mbarrier_init.release.cluster", "fence.acquire.sys", "nanosleep.u32 1",
                 "pmevent.mask 3", "griddepcontrol.wait", "barrier.cta.sync.aligned 3",
                 "bar.cta.sync 4, 128", "cp.async.wait_all", ".pragma \"nounroll\""):
        yield f"{hint}; mov.b32 %o32, %w0"


def candidates():
    families = (integer_forms, bit_forms, video_forms, float_forms, comparison_forms,
                conversion_forms, memory_forms, warp_forms, literal_forms, operand_forms,
                qualified_forms)
    return list(dict.fromkeys(form for family in families for form in family()))
