"""AMD machine code against its source, both in the engine with all checks."""

import json
import statistics
from pathlib import Path

from harness import INPUTS, KLOUPE, ROOT, measure, report

RUNS = 5


def kernel_seconds(launch: Path) -> float:
    return statistics.median(
        float(json.loads(measure([KLOUPE, "run", "--json", launch], keep_output=True).output)
              ["kernel_seconds"]) for _ in range(RUNS))


def compare(path: Path, gpu: str) -> None:
    launch = json.loads(path.read_text())
    source = path.parent / launch.pop("source")
    measure([KLOUPE, "build", source, "--arch", gpu, "--options", launch.pop("options", ""),
             "-o", INPUTS])
    binary, compiled = INPUTS / f"{source.stem}.{gpu}.co", INPUTS / f"{path.stem}.{gpu}.json"
    compiled.write_text(json.dumps({**launch, "version": 2, "binary": binary.name}))
    counted = measure([KLOUPE, "bench", "--json", compiled, "--against", binary], keep_output=True)
    instructions = json.loads(counted.output)["variant_instructions"]
    ours, theirs = kernel_seconds(compiled), kernel_seconds(path)
    report(f"{path.stem} for {gpu}, all checks: time against its source", ours / theirs, "x",
           f"{ours * 1000:.0f} ms and {theirs * 1000:.0f} ms; "
           f"{instructions / ours / 1e6:.1f} million wave instructions a second", at_most=8)


if __name__ == "__main__":
    for each in sorted((ROOT / "bench/kernels").glob("*.json")):
        for name in ("gfx803", "gfx1100"):
            compare(each, name)
