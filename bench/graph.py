"""Drawing huge functions: each must take under 10 s, where plain dot does not finish."""

import random
import shutil
import subprocess
from pathlib import Path

from harness import INPUTS, KLOUPE, measure, report, skip

BLOCKS = 3000
DOT_PATIENCE = 30


def write_kernel(name: str, targets: list[str]) -> Path:
    """Block n falls through to the next, or branches to targets[n]."""
    body = "".join(f"L{n}:\nld.global.u32 %r2, [%rd1+{4 * n}];\nsetp.eq.u32 %p1, %r2, %r1;\n"
                   f"@%p1 bra {target};\n" for n, target in enumerate(targets))
    path = INPUTS / f"graph-{name}.ptx"
    path.write_text(".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k()\n{\n"
                    ".reg .pred %p<2>;\n.reg .b32 %r<3>;\n.reg .b64 %rd<2>;\n"
                    f"mov.u32 %r1, %tid.x;\n{body}ret;\nERROR:\ntrap;\n}}\n")
    return path


def plain_dot() -> str:
    """How dot does on the bare shape of the function with a shared exit."""
    edges = "".join(f"{n} -> {n + 1}; {n} -> error;" for n in range(BLOCKS - 2))
    try:
        subprocess.run(["dot", "-Tsvg"], input=f"digraph {{{edges}}}", text=True, check=True,
                       stdout=subprocess.DEVNULL, timeout=DOT_PATIENCE)
    except subprocess.TimeoutExpired:
        return f"plain dot had not finished after {DOT_PATIENCE} s"
    return f"plain dot finished within {DOT_PATIENCE} s"


def main() -> None:
    checks = range(BLOCKS - 2)
    chance = random.Random(1)
    shared_exit = write_kernel("exit", ["ERROR" for _ in checks])
    tangle = write_kernel("tangle", [f"L{chance.choice(checks)}" for _ in checks])
    for what, path, command, extension in [
            ("sharing an error exit, as SVG", shared_exit, "cfg", "svg"),
            ("sharing an error exit, as PNG", shared_exit, "cfg", "png"),
            ("sharing an error exit, as a report", shared_exit, "report", "html"),
            ("that branch at random, as SVG", tangle, "cfg", "svg")]:
        result = measure([KLOUPE, command, path, "-o", path.with_suffix(f".{extension}")], runs=3)
        report(f"{BLOCKS:,} blocks {what}", result.seconds, " s",
               f"{result.cpu_seconds:.2f} s of CPU, {result.peak_megabytes:.0f} MB", at_most=10)
    if shutil.which("dot"):
        print(f"| The same blocks without folding | | | {plain_dot()} |")
    else:
        skip("The same blocks without folding", "dot is not installed")


if __name__ == "__main__":
    main()
