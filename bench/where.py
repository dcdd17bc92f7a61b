"""`kloupe where` against llvm-symbolizer, on 10,000 addresses of Debian's debug build of Python."""

import json
import random
import re
import subprocess
from pathlib import Path

from harness import KLOUPE, measure, report, skip

PROGRAM = Path("/usr/bin/python3.11d")
COUNT = 10_000


def addresses() -> list[str]:
    """Places all over the functions of the program, the same on every run."""
    listing = subprocess.run(["llvm-nm-22", "--print-size", PROGRAM], capture_output=True,
                             text=True, check=True).stdout
    functions = [(int(start, 16), int(size, 16))
                 for start, size in re.findall(r"^(\w+) (\w+) [tT] ", listing, re.MULTILINE)]
    generator = random.Random(1)
    chosen = generator.choices(functions, weights=[size for _, size in functions], k=COUNT)
    return [hex(start + generator.randrange(size)) for start, size in chosen]


def main() -> None:
    if not PROGRAM.exists():
        skip("where", "python3.11-dbg is not installed")
        return
    words = addresses()
    ours = measure([KLOUPE, "where", "--json", PROGRAM, *words], runs=7, keep_output=True)
    theirs = measure(["llvm-symbolizer-22", "--output-style=JSON", "-e", PROGRAM, *words], runs=7,
                     keep_output=True)
    agreed = sum(
        [(frame["function"], frame["file"], frame["line"]) for frame in answer["frames"]]
        == [(frame["FunctionName"], frame["FileName"], frame["Line"]) for frame in peer["Symbol"]]
        for answer, peer in zip(json.loads(ours.output)["addresses"], json.loads(theirs.output)))
    report("where: addresses whose frames equal llvm-symbolizer's", 100 * agreed / COUNT, "%",
           f"{agreed} of {COUNT} in {PROGRAM.name}", at_least=100)
    report("where: time over llvm-symbolizer's", ours.seconds / theirs.seconds, "x",
           f"{ours.seconds:.2f} s against {theirs.seconds:.2f} s; CPU {ours.cpu_seconds:.2f} s "
           f"against {theirs.cpu_seconds:.2f} s; {ours.peak_megabytes:.0f} MB against "
           f"{theirs.peak_megabytes:.0f} MB", at_most=1)


main()
