"""Checked kernels against PoCL, which checks nothing, and how the cost of compiling grows."""

import json
import statistics
from pathlib import Path

from engine import KERNELS, RUN_LAUNCH, engine, timed
from harness import INPUTS, KLOUPE, ROOT, measure, report

OTHERS = sorted((ROOT / "bench/kernels/other").glob("*.json"))
TARGETS = {"memory": 0.6, "all": 2.0}


def against_pocl() -> None:
    ratios: dict[str, list[float]] = {checks: [] for checks in TARGETS}
    for launch in KERNELS + OTHERS:
        pocl = timed([*RUN_LAUNCH, "--warm", launch], 3).kernel_seconds
        for checks, found in ratios.items():
            ours = engine(launch, checks, runs=3).kernel_seconds
            found.append(ours / pocl)
            report(f"{launch.stem}, {checks} checks: time against PoCL", found[-1], "x",
                   f"{ours * 1000:.1f} ms against {pocl * 1000:.1f} ms", at_most=5)
    for checks, found in ratios.items():
        for count in (len(KERNELS), len(found)):
            report(f"{checks.capitalize()} checks: time against PoCL",
                   statistics.geometric_mean(found[:count]), "x",
                   f"geometric mean of {count} kernels", at_most=TARGETS[checks])


def unrolled(lines: int, items: int) -> Path:
    body = "".join(f"x = x * {2 * line + 3}u + a[(g + {line}) & 255]; y ^= rotate(x, 7u);\n"
                   for line in range(lines))
    name = f"unrolled{lines}"
    (INPUTS / f"{name}.cl").write_text(
        "kernel void k(global uint *a, global uint *out) {\n"
        f"int g = get_global_id(0); uint x = g, y = 1;\n{body}out[g] = x + y; }}")
    path = INPUTS / f"{name}-{items}.json"
    path.write_text(json.dumps({
        "source": f"{name}.cl", "kernel": "k", "global": [items], "local": [64],
        "args": [{"buffer": "uint", "count": 256, "range": [0, 1]},
                 {"buffer": "uint", "count": items}]}))
    return path


def compiling() -> None:
    short, few, more = (
        measure([KLOUPE, "run", unrolled(lines, items)], 3, {"KLOUPE_CACHE_MB": "0"}).cpu_seconds
        for lines, items in ((100, 4096), (1000, 4096), (1000, 40960)))
    report("Ten times the source: CPU time of a cold run", few / short, "x",
           f"100 and 1,000 unrolled lines: {short:.2f} s and {few:.2f} s", at_most=12)
    report("Ten times the work-items: CPU time of a cold run", more / few, "x",
           f"4,096 and 40,960 on those 1,000 lines: {few:.2f} s and {more:.2f} s", at_most=12)


if __name__ == "__main__":
    against_pocl()
    compiling()
