"""Each form of ldmatrix, stmatrix, movmatrix, mma, wmma and wgmma, over seeded operands."""
import itertools
import re

from tensor_sweep import Sweep, offset_of, vector

BITS = {
    "f16": 16,
    "bf16": 16,
    "tf32": 32,
    "f32": 32,
    "s32": 32,
    "f64": 64,
    "e4m3": 8,
    "e5m2": 8,
    "s8": 8,
    "u8": 8,
    "s4": 4,
    "u4": 4,
    "b1": 1}


def sizes(shape):
    return map(int, re.findall(r"\d+", shape))


def registers(elements, kind):
    return max(1, elements * BITS[kind] // (64 if kind == "f64" else 32) // 32)


def moves():
    sweep = Sweep("moves")
    for count, trans in itertools.product((1, 2, 4), ("", ".trans")):
        form = f"sync.aligned.m8n8.x{count}{trans}.shared.b16"
        sweep.fill_shared("index", 1024)
        sweep.add("mul.lo.u32 %e0, %thread, 112", "and.b32 %e0, %e0, 1023",
                  "add.u32 %e0, %e0, %tile", f"ldmatrix.{form} {vector('d', count)}, [%e0]")
        sweep.keep(f"ldmatrix.{form}", "d", count)
        sweep.load("a", count, "bits")
        sweep.add("bar.sync 0", f"stmatrix.{form} [%e0], {vector('a', count)}", "bar.sync 0")
        sweep.keep_shared(f"stmatrix.{form}", 1024)
    sweep.add("movmatrix.sync.aligned.m8n8.trans.b16 %d0, %a0")
    sweep.keep("movmatrix", "d", 1)
    return sweep


def add_mma(sweep, shape, types, layout="row.col", extra="", selector=None, inputs=None):
    (m, n, k), (d, a, b, c) = sizes(shape), types.split(".")[:4]
    copies = 4 if (shape, a) == ("m8n8k4", "f16") else 1
    wide = "w" if a == "f64" else ""
    counts = [
        registers(elements * copies, kind)
        for elements, kind in ((m * n, d), (m * k // (1 if selector is None else 2), a), (k * n, b),
                               (m * n, c))]
    for salt, (name, count, pool) in enumerate(zip("abc", counts[1:], inputs or (a, b, c))):
        sweep.load(wide + name, count, pool, salt)
    operands = [vector(wide + name, count) for name, count in zip("dabc", counts)]
    if selector is not None:
        sweep.load("e", 1, "singles" if a == "tf32" else "pairs")
        operands += ["%e0", str(selector)]
    sparse = "" if selector is None else ".sp::ordered_metadata"
    form = f"mma{sparse}.sync.aligned.{shape}.{layout}{extra}.{types}"
    sweep.add(f"{form} {', '.join(operands)}")
    sweep.keep(f"{form} {selector} {inputs}", wide + "d", counts[0])


def mma():
    sweep = Sweep("mma")
    for layout in ("row.col", "row.row", "col.col", "col.row"):
        for types in ("f16.f16.f16.f16", "f32.f16.f16.f16", "f32.f16.f16.f32"):
            add_mma(sweep, "m8n8k4", types, layout)
    floats = {
        "f16.f16.f16.f16": (8, 16),
        "f32.f16.f16.f32": (8, 16),
        "f32.bf16.bf16.f32": (8, 16),
        "f32.tf32.tf32.f32": (4, 8)}
    for types, (short, long) in floats.items():
        for k in (short, long):
            add_mma(sweep, f"m16n8k{k}", types)
        for k, selector in ((long, 0), (long, 3), (2 * long, 0), (2 * long, 1)):
            add_mma(sweep, f"m16n8k{k}", types, selector=selector)
    for types, inputs in (("f32.f16.f16.f32", "odd16 odd16 f32"), ("f16.f16.f16.f16",
                                                                   "odd16 f16 odd16"),
                          ("f32.f16.f16.f32", "odd16 odd16 tiny32"), ("f32.bf16.bf16.f32",
                                                                      "tinyb16 tinyb16 tiny32"),
                          ("f32.bf16.bf16.f32", "bits bits bits"), ("f16.f16.f16.f16",
                                                                    "bits bits bits")):
        add_mma(sweep, "m16n8k16", types, inputs=inputs.split())
    for a, b in itertools.product(("e4m3", "e5m2"), repeat=2):
        add_mma(sweep, "m16n8k32", f"f32.{a}.{b}.f32")
        add_mma(sweep, "m16n8k64", f"f32.{a}.{b}.f32", selector=0)
    for shape in ("m8n8k4", "m16n8k4", "m16n8k8", "m16n8k16"):
        add_mma(sweep, shape, "f64.f64.f64.f64")
    for rounding in ("rz", "rm", "rp"):
        add_mma(sweep, "m8n8k4", f"f64.f64.f64.f64.{rounding}")
    for bits, k in ((8, 16), (4, 32)):
        for shape, signs in ((f"m8n8k{k}", "su"), (f"m16n8k{k}", "us"), (f"m16n8k{2 * k}", "ss")):
            types = f"s32.{signs[0]}{bits}.{signs[1]}{bits}.s32"
            for extra in ("", ".satfinite"):
                add_mma(sweep, shape, types, extra=extra, inputs=("bits", "bits", "huge32"))
        for depth, selector in ((2 * k, 0), (2 * k, 1), (4 * k, 0)):
            add_mma(sweep, f"m16n8k{depth}", f"s32.u{bits}.s{bits}.s32", selector=selector)
    for shape, operation in itertools.product(("m8n8k128", "m16n8k128", "m16n8k256"),
                                              ("xor", "and")):
        add_mma(sweep, shape, f"s32.b1.b1.s32.{operation}.popc")
    return sweep


def add_wmma(sweep, shape, a, c, d, layouts, extra=""):
    (m, n, k), wide = sizes(shape), "w" if a == "f64" else ""
    name = f"wmma.mma{extra if a == 'b1' else ''}.sync.aligned.{layouts[0]}.{layouts[1]}.{shape}"
    name += f".{d}.{c}" if a == "f16" else f".{d}.{a}.{a}.{c}{'' if a == 'b1' else extra}"
    counts = {"d": registers(m * n, d)}
    for matrix, kind, elements, layout in zip("abc", (a, a, c), (m * k, k * n, m * n), layouts):
        counts[matrix] = 8 if kind == "f16" and matrix != "c" else registers(elements, kind)
        load = f"wmma.load.{matrix}.sync.aligned.{layout}.{shape}.global.{kind}"
        is_strided = layouts[2] == "col" and BITS[kind] != 8
        stride = f", {max(48, 256 // BITS[kind])}" if is_strided else ""
        sweep.add(
            f"{load} {vector(wide + matrix, counts[matrix])}, "
            f"[%in+{offset_of(kind) + 2048 * 'abc'.index(matrix)}]{stride}"
        )
        if load + stride not in sweep.cases:
            sweep.keep(load + stride, wide + matrix, counts[matrix])
    sweep.add(f"{name} " + ", ".join(vector(wide + matrix, counts[matrix]) for matrix in "dabc"))
    start = sweep.reserve(f"{name} {layouts[2]}", m * n * BITS[d] // 8)
    sweep.add(f"wmma.store.d.sync.aligned.{layouts[2]}.{shape}.global.{d} [%out+{start}], " +
              vector(wide + "d", counts["d"]))


def wmma():
    sweep = Sweep("wmma")
    plain, turned = ("row", "col", "row"), ("col", "row", "col")
    for shape in ("m16n16k16", "m32n8k16", "m8n32k16"):
        for a, c, d, layouts in (("f16", "f32", "f32", plain), ("f16", "f16", "f16", turned),
                                 ("f16", "f16", "f32", plain), ("f16", "f32", "f16", turned),
                                 ("bf16", "f32", "f32", plain), ("s8", "s32", "s32", plain),
                                 ("u8", "s32", "s32", turned)):
            add_wmma(sweep, shape, a, c, d, layouts)
    for layouts in (plain, turned):
        add_wmma(sweep, "m16n16k8", "tf32", "f32", "f32", layouts)
        add_wmma(sweep, "m8n8k4", "f64", "f64", "f64", layouts)
    add_wmma(sweep, "m8n8k32", "s4", "s32", "s32", plain, ".satfinite")
    add_wmma(sweep, "m8n8k32", "u4", "s32", "s32", ("row", "col", "col"))
    for operation in (".xor.popc", ".and.popc"):
        add_wmma(sweep, "m8n8k128", "b1", "s32", "s32", plain, operation)
    return sweep


def add_wgmma(sweep, types, n=8, swizzle=0, turn=(0, 0), start=0, base=0, held=False,
              scales=(1, 1, 1), selector=None, steps=None):
    d, a = types.split(".")[:2]
    k = 256 // BITS[a] * (1 if selector is None else 2)
    count = registers(64 * n, d) // 4
    sweep.load("c", count, "huge32" if "satfinite" in types else d)
    leading, stride = steps or ((128, 512) if swizzle == 0 else (2048, 1024))
    for register, at in (("%x0", start), ("%x1", 8192 + start)):
        fields = leading >> 4 << 16 | stride >> 4 << 32 | base << 49 | swizzle << 62
        sweep.add(f"add.u32 %t0, %tile, {at}", "bfe.u32 %t0, %t0, 4, 14",
                  f"cvt.u64.u32 {register}, %t0", f"or.b64 {register}, {register}, {fields:#x}")
    if held:
        sweep.load("a", 4, a)
    operands = [vector("c", count), vector("a", 4) if held else "%x0", "%x1"]
    if selector is not None:
        sweep.load("e", 1, "singles" if a == "tf32" else "pairs")
        operands += ["%e0", selector]
    operands += ["%p", *(scales[1:] if d != "s32" else ()), *(turn[held:] if BITS[a] == 16 else ())]
    form = f"wgmma.mma_async{'' if selector is None else '.sp'}.sync.aligned.m64n{n}k{k}.{types}"
    sweep.add(f"setp.ne.u32 %p, {scales[0]}, 0", "wgmma.fence.sync.aligned",
              f"{form} {', '.join(map(str, operands))}", "wgmma.commit_group.sync.aligned",
              "wgmma.wait_group.sync.aligned 0")
    sweep.keep(f"{form} {swizzle=} {turn=} {start=} {base=} {held=} {scales=} {selector=}", "c",
               count)


def wgmma():
    sweep = Sweep("wgmma", threads=128)
    sweep.fill_shared("f16")
    for swizzle in range(4):
        add_wgmma(sweep, "f32.f16.f16", 16, swizzle)
        add_wgmma(sweep, "f16.f16.f16", 80 if swizzle == 1 else 40, swizzle, (1, 1),
                  steps=(1024, 512) if swizzle > 1 else None)
        add_wgmma(sweep, "f32.f16.f16", 8, swizzle, selector=swizzle % 2)
    add_wgmma(sweep, "f32.f16.f16", swizzle=1, start=96)
    for base in (0, 3):
        add_wgmma(sweep, "f32.f16.f16", swizzle=1, start=384, base=base, steps=(16, 512))
    add_wgmma(sweep, "f32.f16.f16", swizzle=1, turn=(0, 1), selector=0, held=True)
    add_wgmma(sweep, "f32.f16.f16", swizzle=1, turn=(1, 0), selector=1)
    for scales in ((0, 1, 1), (1, -1, 1), (1, -1, -1)):
        add_wgmma(sweep, "f32.f16.f16", held=True, scales=scales)
    for types in ("f32.bf16.bf16", "f32.tf32.tf32", "f32.e4m3.e4m3", "f16.e5m2.e5m2",
                  "f32.e5m2.e4m3", "s32.s8.u8", "s32.u8.s8.satfinite"):
        sweep.fill_shared(types.split(".")[1])
        add_wgmma(sweep, types, swizzle=2)
        add_wgmma(sweep, types, held=True)
        add_wgmma(sweep, types, swizzle=1, selector=0)
    add_wgmma(sweep, "s32.b1.b1.and.popc")
    return sweep
