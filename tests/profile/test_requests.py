"""The costs of seeded random requests, against the manual's rules applied to sets of bytes."""
import json
import random
from collections import Counter

import pytest

ITEMS, SECOND, CELLS = 64, 1 << 20, 40000
SOURCE = """kernel void k(global const int *table, global T *a, global T *b, int rounds) {
  local T tile[512];
  local int bins[512];
  for (int round = 0; round < rounds; ++round) {
    int at = table[round * 64 + get_local_id(0)];
    if (at < 0) continue;
    T x = (at >> 20 ? b : a)[at & 0xfffff]; // global
    x += tile[at & 511]; // local
    atomic_inc(bins + (at & 511)); // atomic
  }
}"""


def make_rounds(seed):
    """Each has a cell for each work-item, or -1. Most are like the one before, or almost."""
    rng = random.Random(seed)
    rounds = []
    for _ in range(40):
        stride, reach = rng.choice([0, 1, 1, 2, 3, 32, 33, 500]), rng.choice([4, 100, 32000])
        cells = rng.choice([[stride * item for item in range(ITEMS)],
                            [stride * (ITEMS - item) for item in range(ITEMS)],
                            [rng.randrange(reach) for _ in range(ITEMS)],
                            [rng.randrange(reach) + rng.choice([0, SECOND]) for _ in range(ITEMS)]])
        share = rng.choice([1, 1, 0.6, 0.05])
        active = [rng.random() < share for _ in range(ITEMS)]
        for _ in range(4):
            shift = rng.choice([0, 1, 64, rng.randrange(4000)])
            rounds.append([cell + shift if on else -1 for cell, on in zip(cells, active)])
            item = rng.randrange(ITEMS)
            cells[item] += rng.random() < 0.2
            active[item] ^= rng.random() < 0.2
    return rounds


def bytes_of(cells, size):
    return {cell * size + byte for cell in cells if cell >= 0 for byte in range(size)}


def passes(cells, size, shares):
    def deepest(some):
        some = [cell & 511 for cell in some if cell >= 0]
        words = {byte // 4 for byte in bytes_of(some, size)} if shares else some
        return max(Counter(word % 32 for word in words).values(), default=0)
    together = 128 // max(size, 4)
    return max(sum(deepest(cells[first:first + together])
                   for first in range(half, half + 32, together)) for half in (0, 32))


@pytest.mark.parametrize("rows", ["0", "16"])
@pytest.mark.parametrize("arch, lanes, sector, line, element, size", [
    ("sm_90", 32, 32, 128, "char", 1), ("sm_90", 32, 32, 128, "int", 4),
    ("gfx1100", 32, 128, 128, "int4", 16), ("gfx900", 64, 64, 64, "long", 8)])
def test_random_requests(kloupe, marked, tmp_path, rows, arch, lanes, sector, line, element, size):
    rounds = make_rounds(size)
    (tmp_path / "k.cl").write_text(f"typedef {element} T;\n{SOURCE}")
    cells = {"buffer": "uchar", "count": CELLS * size, "fill": 0}
    (tmp_path / "k.json").write_text(json.dumps({
        "source": "k.cl", "kernel": "k", "global": [ITEMS], "local": [ITEMS],
        "args": [{"buffer": "int", "data": sum(rounds, [])}, cells, cells,
                 {"value": "int", "data": len(rounds)}]}))
    profile = kloupe.json("profile", tmp_path / "k.json", "--arch", arch, env={"KLOUPE_ROWS": rows})

    warps = [each[first:first + lanes] for each in rounds for first in range(0, ITEMS, lanes)]
    warps = [warp for warp in warps if max(warp) >= 0]
    touched = [bytes_of(warp, size) for warp in warps]
    bins = [[cell & 511 for cell in warp if cell >= 0] for warp in warps]
    wanted = {
        "global": {
            "global_requests": len(warps),
            "global_sectors": sum(len({byte // sector for byte in each}) for each in touched),
            "global_cache_lines": sum(len({byte // line for byte in each}) for each in touched),
            "fewest_global_sectors": sum(-(-len(each) // sector) for each in touched)},
        "local": {"local_passes": sum(passes(warp, size, True) for warp in warps)},
        "atomic": {"local_passes": sum(passes(warp, 4, False) for warp in warps),
                   "contended_atomics": sum(len(each) - len(set(each)) for each in bins)}}
    lines = marked(profile)
    assert {name: {field: lines[name][field] for field in fields}
            for name, fields in wanted.items()} == wanted
    table = 4 * ITEMS * len(rounds)
    assert profile["kernels"][0]["distinct_bytes"] == table + len(set().union(*touched))
