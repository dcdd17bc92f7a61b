"""Textures of each shape, format, addressing and filter, and surfaces, at seeded coordinates."""
import dataclasses
import itertools

from tensor_sweep import Sweep, vector

FORMATS = {
    "u8": (1, 1),
    "u16": (2, 2),
    "u32": (3, 4),
    "s8": (8, 1),
    "s16": (9, 2),
    "s32": (10, 4),
    "f16": (16, 2),
    "f32": (32, 4)}
WRAP, CLAMP, MIRROR, BORDER = range(4)


@dataclasses.dataclass
class Texture:
    """Its texels are the start of the pool of its format, level after level."""
    format: str = "f32"
    channels: int = 1
    sizes: tuple = (8, 5)
    addressing: int = CLAMP
    linear: int = 0
    normalized: int = 0
    integer: int = 0
    srgb: int = 0
    layers: int = 0
    cube: int = 0
    levels: int = 1
    blend: int = 0
    memory: str = "array"
    pool: str = ""
    border: tuple = (0.25, 0.5, 0.75, 1.0)

    def texel(self):
        return FORMATS[self.format][1] * self.channels

    def shapes(self):
        """(offset, width, height, depth, slices) of each level."""
        offset = 0
        for level in range(self.levels):
            width, height, depth = (max(1, size >> level) for size in (*self.sizes, 1, 1)[:3])
            slices = depth * max(1, self.layers) * (6 if self.cube else 1)
            yield offset, width, height, depth, slices
            offset += width * height * slices * self.texel()


def handle(sweep, texture):
    sweep.add(f"ld.global.u64 %x0, [%objects+{8 * len(sweep.objects)}]")
    sweep.objects.append(texture)


def coordinates(sweep, texture, whole, pool="unit"):
    """From well before the texture to well past it."""
    count = 3 if texture.cube else len(texture.sizes)
    sweep.load("a", 4, pool)
    for axis in range(count):
        if texture.cube:
            sweep.add(f"sub.f32 %a{axis}, %a{axis}, 0.5")
        elif not texture.normalized:
            sweep.add(
                f"fma.rn.f32 %a{axis}, %a{axis}, {texture.sizes[axis] * 0.5}, "
                f"{texture.sizes[axis] * 0.25}"
            )
        if whole:
            sweep.add(f"cvt.rmi.s32.f32 %a{axis}, %a{axis}")
    names = ["%e0"] * bool(texture.layers) + [f"%a{axis}" for axis in range(count)]
    if texture.layers:
        sweep.add(f"rem.u32 %e0, %thread, {texture.layers + 1}")
    geometry = "a" * bool(texture.layers) + ("cube" if texture.cube else f"{count}d")
    return geometry, "[%x0, {" + ", ".join(names + ["%a3"] * (len(names) == 3)) + "}]"


def add_fetch(sweep, texture, name="tex", whole=False, rest="", pool="unit"):
    handle(sweep, texture)
    geometry, address = coordinates(sweep, texture, whole, pool)
    if "%b" in rest:
        sweep.load("b", 4, "unit", 1)
        sweep.add(*(f"mul.f32 %b{index}, %b{index}, {2.0 if 'level' in name else 0.15}"
                    for index in range(4)))
    kind = f"{texture.format[0]}32" if texture.integer else "f32"
    form = f"{name}.{geometry}.v4.{kind}.{'s32' if whole else 'f32'}"
    sweep.add(f"{form} {vector('d', 4)}, {address}{rest}")
    sweep.keep(f"{form}{rest} {texture} {pool}", "d", 4)


def textures():
    sweep = Sweep("textures")
    for addressing, linear, normalized in itertools.product(range(4), (0, 1), (0, 1)):
        add_fetch(sweep, Texture(addressing=addressing, linear=linear, normalized=normalized))
    for name in FORMATS:
        add_fetch(sweep, Texture(name, 2, integer=name[0] != "f", addressing=BORDER))
        if name[1:] != "32":
            add_fetch(sweep, Texture(name, 4, addressing=BORDER))
            add_fetch(sweep, Texture(name, 4, linear=1))
    add_fetch(sweep, Texture("u8", 4, srgb=1))
    for sizes, layers, linear in itertools.product(((9, ), (8, 5), (4, 3, 5)), (0, 3), (0, 1)):
        if not (layers and len(sizes) == 3):
            add_fetch(sweep, Texture(channels=4, sizes=sizes, layers=layers, linear=linear))
    for addressing in (CLAMP, BORDER):
        add_fetch(sweep, Texture(channels=2, addressing=addressing, linear=1), whole=True)
        add_fetch(sweep, Texture(sizes=(9, ), addressing=addressing, memory="linear"), whole=True)
    add_fetch(sweep, Texture("u8", 4, sizes=(9, ), memory="linear"), whole=True)
    add_fetch(sweep, Texture(channels=2, linear=1, memory="pitched"))
    add_fetch(sweep, Texture(channels=2, linear=1), rest=", {-2, 1}")
    for layers, linear in itertools.product((0, 2), (0, 1)):
        add_fetch(sweep, Texture(sizes=(4, 4), cube=1, layers=layers, linear=linear, normalized=1))
    for linear, blend in itertools.product((0, 1), repeat=2):
        mipmap = Texture(sizes=(16, 8), levels=4, linear=linear, blend=blend, normalized=1)
        add_fetch(sweep, mipmap, "tex.level", rest=", %b0")
    add_fetch(sweep, dataclasses.replace(mipmap, linear=0, blend=0), "tex.grad",
              rest=", {%b0, %b1}, {%b2, %b3}")
    for sizes, addressing in itertools.product(((2, ), (2, 2), (2, 2, 2)), (WRAP, MIRROR)):
        add_fetch(
            sweep,
            Texture(channels=4, sizes=sizes, linear=1, normalized=1, addressing=addressing,
                    pool="corners"))
    for addressing in range(4):
        add_fetch(sweep, Texture(addressing=addressing, normalized=1), pool="bits")
    for component in "rgba":
        add_fetch(sweep, Texture(channels=4, addressing=BORDER if component == "g" else CLAMP),
                  f"tld4.{component}")
    for texture in (Texture(sizes=(4, 3, 5)), Texture(sizes=(9, ), layers=3), mipmap):
        handle(sweep, texture)
        queries = ("width", "height", "depth")
        sweep.add(*(f"txq.{query}.b32 %d{index}, [%x0]" for index, query in enumerate(queries)))
        sweep.keep(f"txq {texture}", "d", 3)
    return sweep


def surfaces():
    sweep = Sweep("surfaces")
    shapes = ((9, ), 0), ((9, ), 3), ((8, 5), 0), ((8, 5), 2), ((4, 3, 5), 0)
    for (sizes, layers), mode in itertools.product(shapes, ("clamp", "zero")):
        surface = Texture("u32", 2, sizes, layers=layers, memory="surface")
        handle(sweep, surface)
        geometry, address = coordinates(sweep, surface, True)
        sweep.add("shl.b32 %a0, %a0, 3",
                  f"suld.b.{geometry}.v2.b32.{mode} {vector('d', 2)}, {address}")
        sweep.keep(f"suld {mode} {surface}", "d", 2)
    for name, channels, store in (("u32", 1, "sust.b.2d.b32.zero"), ("u32", 1,
                                                                     "sured.b.add.2d.u32.zero"),
                                  ("s32", 1, "sured.b.min.2d.s32.zero"),
                                  ("s32", 1, "sured.p.max.2d.b32.zero"), ("u8", 4,
                                                                          "sust.p.2d.v4.b32.zero"),
                                  ("s16", 2, "sust.p.2d.v2.b32.zero"), ("f16", 2,
                                                                        "sust.p.2d.v2.b32.zero")):
        handle(sweep, Texture(name, channels, (7, 4), memory="surface"))
        sweep.load("b", 4, "f32" if name == "f16" else "bits")
        if channels > 1 and name != "f16":
            sweep.add(*(f"shr.s32 %b{index}, %b{index}, {31 - 8 * FORMATS[name][1]}"
                        for index in range(channels)))
        sweep.add(
            "and.b32 %a0, %thread, 7", "shr.u32 %a1, %thread, 3", "shl.b32 %a2, %a0, 2",
            f"{store} [%x0, {{{'%a0' if '.p.' in store else '%a2'}, %a1}}], "
            f"{vector('b', channels) if channels > 1 else '%b0'}",
            "fence.sc.gpu", "bar.sync 0", "suld.b.2d.cg.b32.zero {%d0}, [%x0, {%a2, %a1}]",
            "suq.width.b32 %d1, [%x0]", "suq.height.b32 %d2, [%x0]")
        sweep.keep(f"{store} {name}", "d", 3)
    return sweep
