"""A kernel made of many small cases, each of which writes its own part of one output buffer.

The kernels take (out, in, objects). `in` holds pools of seeded numbers of each type.
"""
import dataclasses
import functools

import numpy as np

POOL = 16384


def numbers(random, spread):
    return random.standard_normal(POOL) * 2.0**random.randint(-spread, spread + 1, POOL)


@functools.cache
def pools():
    random = np.random.RandomState(16)
    noise = random.randint(0, 256, POOL).astype("u1")
    single = numbers(random, 3).astype("f4")
    edges = np.array([0, 0x8000, 1, 0x83ff, 0x400, 0x3c00, 0xbc01, 0x7bff, 0x155, 0x8020], "u2")
    odd = random.choice(edges, POOL)
    odd[random.randint(0, POOL, 60)] = random.choice([0x7c00, 0xfc00, 0x7e01], 60)
    pairs = random.choice([0b0100, 0b1000, 0b1100, 0b1001, 0b1101, 0b1110], (2, POOL))
    singles = random.choice([0b0100, 0b1110], (2, POOL))
    made = {
        "f16":
        numbers(random, 2).astype("f2"),
        "f32":
        single,
        "tf32":
        numbers(random, 3).astype("f4"),
        "bf16": (numbers(random, 3).astype("f4").view("u4") >> 16).astype("u2"),
        "f64":
        numbers(random, 3),
        "e4m3":
        np.where(noise & 0x70 == 0x70, noise & 0xbf, noise),
        "e5m2":
        np.where(noise & 0x40, noise & 0xc7, noise | 0x20),
        "bits":
        random.randint(0, 256, POOL).astype("u1"),
        "odd16":
        odd,
        "tiny32": (numbers(random, 8) * 2.0**-130).astype("f4"),
        "tinyb16": ((numbers(random, 8) * 2.0**-66).astype("f4").view("u4") >> 16).astype("u2"),
        "huge32":
        (random.choice([2**31 - 1, -2**31], POOL) * random.uniform(.99999, 1, POOL)).astype("i4"),
        "pairs": (pairs[0] | pairs[1] << 4).astype("u1"),
        "singles": (singles[0] | singles[1] << 4).astype("u1"),
        "index":
        np.arange(POOL, dtype="u2"),
        "unit":
        random.uniform(-1.25, 2.25, POOL).astype("f4"),
        "corners":
        np.resize(np.eye(8, 4, dtype="f4"), POOL), }
    return {name: values.tobytes()[:POOL] for name, values in made.items()}


def offset_of(pool):
    names = list(pools())
    return names.index(pool if pool in names else "bits") * POOL


def vector(prefix, count):
    return "{" + ", ".join(f"%{prefix}{index}" for index in range(count)) + "}"


@dataclasses.dataclass
class Sweep:
    name: str
    threads: int = 32
    blocks: int = 1
    lines: list = dataclasses.field(default_factory=list)
    cases: dict = dataclasses.field(default_factory=dict)
    objects: list = dataclasses.field(default_factory=list)
    size: int = 0

    def add(self, *lines):
        self.lines += [line if line.endswith(":") else f"  {line};" for line in lines]

    def reserve(self, case, size):
        assert case not in self.cases, case
        self.cases[case] = (self.size, size)
        self.size += -(-size // 128) * 128
        return self.cases[case][0]

    def load(self, prefix, count, pool, salt=0):
        """Gives each thread `count` registers of its own from a pool."""
        size, base = (8, "%in8") if prefix.startswith("w") else (4, "%in4")
        for index in range(count):
            at = (salt * 5 + len(self.cases) * 3 + index) * self.threads * size % POOL
            self.add(f"ld.global.b{size * 8} %{prefix}{index}, [{base}+{offset_of(pool) + at}]")

    def keep(self, case, prefix, count):
        size, base = (8, "%out8") if prefix.startswith("w") else (4, "%out4")
        start = self.reserve(case, count * self.threads * size)
        for index in range(count):
            self.add(
                f"st.global.b{size * 8} [{base}+{start + index * self.threads * size}], "
                f"%{prefix}{index}"
            )

    def fill_shared(self, pool, size=POOL):
        self.add("bar.sync 0")
        for at in range(0, size, self.threads * 16):
            self.add(f"ld.global.v4.b32 {vector('t', 4)}, [%in16+{offset_of(pool) + at}]",
                     f"st.shared.v4.b32 [%tile16+{at}], {vector('t', 4)}")
        self.add("fence.proxy.async", "bar.sync 0")

    def keep_shared(self, case, size):
        start = self.reserve(case, size)
        for at in range(0, size, self.threads * 16):
            self.add(f"ld.shared.v4.b32 {vector('t', 4)}, [%tile16+{at}]",
                     f"st.global.v4.b32 [%out16+{start + at}], {vector('t', 4)}")

    def text(self, prologue=""):
        scaled = "".join(f"  mad.wide.u32 %{name}{size}, %thread, {size}, %{name};\n"
                         for name in ("in", "out") for size in (4, 8, 16))
        cluster = f" .reqnctapercluster {self.blocks}" if self.blocks > 1 else ""
        return f""".version 8.5
.target sm_90a
.address_size 64
.visible .entry sweep(.param .u64 outputs, .param .u64 inputs, .param .u64 described){cluster} {{
  .shared .align 1024 .b8 tile[{POOL}];
  .shared .align 128 .b8 map[128];
  .shared .align 8 .b64 barrier;
  .reg .b32 %a<8>, %b<8>, %c<128>, %d<8>, %e<1>, %t<4>, %thread, %rank, %tile, %tile16;
  .reg .b64 %wa<8>, %wb<4>, %wc<4>, %wd<4>, %x<4>, %in, %in<17>, %out, %out<17>, %objects;
  .reg .b16 %h<4>;
  .reg .pred %p, %first;
  mov.u32 %thread, %tid.x;
  setp.eq.u32 %first, %thread, 0;
  ld.param.u64 %out, [outputs];
  ld.param.u64 %in, [inputs];
  ld.param.u64 %objects, [described];
  mov.u32 %rank, %ctaid.x;
  mad.wide.u32 %out, %rank, {self.size}, %out;
{scaled}  mov.u32 %tile, tile;
  mad.lo.u32 %tile16, %thread, 16, %tile;
{prologue}""" + "\n".join(self.lines) + "\n  ret;\n}\n"
