"""Seeded random kernels without undefined behaviour, for comparing the engine with a driver."""

import random

from engine_launches import counting, ints

PROLOGUE = """
typedef struct { uchar tag; uint cells[3]; uint2 pair; } Record;
constant uint table[4] = {3, 1, 4, 159};
uint blend(uint x, uint y) { return x < y ? x * 31 + y : rotate(x, y) ^ y; }
void bump(uint *cell, uint by) { *cell += by | 1; }
Record retag(Record r, uint x) { r.tag = x; r.cells[x % 3] ^= x; return r; }
uint exchange(local uint *tile, uint x, uint from) {
  barrier(CLK_LOCAL_MEM_FENCE);
  tile[get_local_id(0)] = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  return tile[from % 16];
}
kernel void k(global uint *out, global const uint *in, global uint *total) {
  local uint tile[16];
  uint a = get_global_id(0), b = in[a], c = get_local_id(0), d = get_group_id(0);
  uint grid[2][4] = {{a, b}, {c, d}};
  uint4 v = vload4(c, in);
  uint3 w = v.zyx;
  Record r = {1, {a, b, c}, (uint2)(d, 7)};
  uint *p = &grid[1][0];
"""
EPILOGUE = """
  uint sum = a ^ b * 3 ^ c * 5 ^ d * 7 ^ r.tag ^ r.pair.x ^ r.pair.y ^ w.x ^ w.y * 3 ^ w.z * 5;
  for (int j = 0; j < 8; j++) sum = sum * 33 + grid[j / 4][j % 4] + r.cells[j % 3];
  out[get_global_id(0)] = sum + v.x + v.y * 3 + v.z * 5 + v.w * 7;
}
"""

EXPRESSIONS = [
    "(E + E)", "(E - E)", "(E * E)", "(E ^ E)", "(E & E)", "(E | E)", "(E << E)", "(E >> E)",
    "(uint)((int)E >> E)", "(E / (E | 1))", "(E % (E | 1))", "(E < E ? E : E)", "(uint)(E && E)",
    "(uint)((short)E == (short)E)", "(uint)(char)E", "(uint)((ulong)E * E >> 29)", "min(E, E)",
    "mul_hi(E, E)", "clz(E)", "popcount(E)", "add_sat(E, E)", "bitselect(E, E, E)",
    "(uint)(float)(E & 0xffff)", "blend(E, E)", "in[E % 64]", "table[E & 3]",
    "grid[E & 1][E & 3]", "r.cells[E % 3]", "p[E & 1]", "shuffle(v, (uint2)(E)).y"]
LEAVES = ["a", "b", "c", "d", "v.x", "v.w", "w.z", "r.pair.y", "(uint)r.tag"]
TARGETS = ["a", "b", "c", "d", "v.y", "w.x", "r.pair.x", "grid[E & 1][E & 3]", "r.cells[E % 3]"]
STATEMENTS = [
    "T = E;", "T += E;", "T ^= E;", "v = v.yzwx * E + (uint4)(w, E);", "w.zx = (uint2)(E, E);",
    "v = select(v, v.wzyx, v > E);", "r = retag(r, E);", "bump(&T, E);",
    "p = E & 1 ? &grid[0][2] : r.cells;", "atomic_add(total + (E & 3), E);"]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def expand(self, template, depth):
        if "T" in template:
            addressable = [t for t in TARGETS if "&T" not in template or t[-2:-1] != "."]
            template = template.replace("T", self.random.choice(addressable))
        first, *rest = template.split("E")
        return first + "".join(self.expression(depth) + text for text in rest)

    def expression(self, depth):
        if depth == 0 or self.random.random() < 0.2:
            return self.random.choice([*LEAVES, f"{self.random.getrandbits(32)}u"])
        return self.expand(self.random.choice(EXPRESSIONS), depth - 1)

    def block(self, depth, uniform, length=3):
        return "\n".join(self.statement(depth, uniform) for _ in range(length))

    def statement(self, depth, uniform):
        """Barriers only appear where `uniform` says that the whole group passes."""
        choice = self.random.random() if depth else 1
        test, j = self.expression(1), f"j{depth}"
        if choice < 0.12:
            return (f"if ({test} & 2) {{ {self.block(depth - 1, False)} }} "
                    f"else {{ {self.block(depth - 1, False, 1)} }}")
        if choice < 0.24:
            return (f"for (uint {j} = 0; {j} < 5; {j}++) {{ {self.block(depth - 1, False, 2)} "
                    f"if ({test} % 5 == {j}) break; a += {j}; }}")
        if choice < 0.36:
            return (f"for (uint {j} = 0; {j} <= get_group_id(0) % 4; {j}++) "
                    f"{{ {self.block(depth - 1, uniform)} }}")
        if uniform and self.random.random() < 0.25:
            return self.expand(f"{self.random.choice('abcd')} = exchange(tile, E, E);", 1)
        return self.expand(self.random.choice(STATEMENTS), 2)


def random_kernel(seed):
    return PROLOGUE + Generator(seed).block(2, True, 10) + EPILOGUE


def arguments(items):
    return [ints(items), counting(items, "uint", 12345, 40503), ints(4)]
