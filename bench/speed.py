"""Checked kernels against PoCL, which checks nothing, and how the cost of compiling grows."""

import json
import statistics
import sys
from pathlib import Path

from engine import KERNELS, RUN_LAUNCH, engine, timed
from harness import INPUTS, KLOUPE, ROOT, Command, measure, report, skip

OTHERS = sorted((ROOT / "bench/kernels/other").glob("*.json"))
TARGETS = {"memory": 0.6, "all": 2.0}
NEWER_POCL = Path.home() / ".cache/kloupe-dev/pocl7/etc/OpenCL/vendors"


def against_pocl() -> None:
    ratios: dict[str, list[float]] = {checks: [] for checks in TARGETS}
    newer: dict[str, list[float]] = {checks: [] for checks in TARGETS}
    if not NEWER_POCL.is_dir():
        skip("Time against PoCL 7", "it is not installed")
    for launch in KERNELS + OTHERS:
        command: Command = [*RUN_LAUNCH, "--warm", launch]
        pocl = timed(command, 3).kernel_seconds
        pocl7 = NEWER_POCL.is_dir() and timed(["env", f"OCL_ICD_VENDORS={NEWER_POCL}", *command], 3)
        for checks, found in ratios.items():
            ours = engine(launch, checks).kernel_seconds
            found.append(ours / pocl)
            detail = f"{ours * 1000:.1f} ms against {pocl * 1000:.1f} ms"
            if pocl7:
                newer[checks].append(ours / pocl7.kernel_seconds)
                detail += f"; PoCL 7: {newer[checks][-1]:.2f}x"
            report(f"{launch.stem}, {checks} checks: time against PoCL", found[-1], "x", detail,
                   at_most=5)
    for checks, found in ratios.items():
        for count in (len(KERNELS), len(found)):
            detail = f"geometric mean of {count} kernels"
            if newer[checks]:
                detail += f"; PoCL 7: {statistics.geometric_mean(newer[checks][:count]):.2f}x"
            report(f"{checks.capitalize()} checks: time against PoCL",
                   statistics.geometric_mean(found[:count]), "x", detail, at_most=TARGETS[checks])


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


MANY_KERNELS = """
import sys, pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
source = "".join(f"kernel void k{n}(global int *a) {{ a[get_global_id(0)] = {n}; }}"
                 for n in range(int(sys.argv[1])))
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 256)
for kernel in cl.Program(context, source).build().all_kernels():
    kernel(queue, [64], None, buffer)
queue.finish()
"""


def many_kernels() -> None:
    def cost(count: int) -> float:
        command: Command = [KLOUPE, "check", "--", sys.executable, "-c", MANY_KERNELS, str(count)]
        measure(command)  # Fills the driver's cache.
        return measure(command, 3, {"KLOUPE_CACHE_MB": "0"}).cpu_seconds

    few, many = cost(30), cost(300)
    report("Ten times the kernels in a program: CPU time of a cold `check`", many / few, "x",
           f"30 and 300 kernels, each launched once: {few:.2f} s and {many:.2f} s", at_most=12)


if __name__ == "__main__":
    against_pocl()
    compiling()
    many_kernels()
