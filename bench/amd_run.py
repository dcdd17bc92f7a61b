"""AMD machine code against its source, both in the engine with all checks."""

import json
import statistics
from pathlib import Path

from harness import INPUTS, KLOUPE, ROOT, measure, report

RUNS = 11


def kernel_seconds(*launches: Path) -> list[float]:
    """The median for each. They run in turn, so that a slow moment falls on all alike."""
    rounds = [[float(json.loads(measure([KLOUPE, "run", "--json", launch], keep_output=True).output)
                     ["kernel_seconds"]) for launch in launches] for _ in range(RUNS)]
    return [statistics.median(times) for times in zip(*rounds)]


def build_for(path: Path, gpu: str) -> tuple[Path, Path]:
    """The binary of a launch's source, and the same launch of that binary."""
    launch = json.loads(path.read_text())
    source = path.parent / launch.pop("source")
    measure([KLOUPE, "build", source, "--arch", gpu, "--options", launch.pop("options", ""),
             "-o", INPUTS])
    binary, compiled = INPUTS / f"{source.stem}.{gpu}.co", INPUTS / f"{path.stem}.{gpu}.json"
    compiled.write_text(json.dumps({**launch, "version": 2, "binary": binary.name}))
    return binary, compiled


def compare(path: Path, gpu: str) -> None:
    binary, compiled = build_for(path, gpu)
    counted = measure([KLOUPE, "bench", "--json", compiled, "--against", binary], keep_output=True)
    instructions = json.loads(counted.output)["variant_instructions"]
    ours, theirs = kernel_seconds(compiled, path)
    report(f"{path.stem} for {gpu}, all checks: time against its source", ours / theirs, "x",
           f"{ours * 1000:.1f} ms and {theirs * 1000:.1f} ms; "
           f"{instructions / ours / 1e6:.1f} million wave instructions a second", at_most=8)


if __name__ == "__main__":
    for each in sorted((ROOT / "bench/kernels").glob("*.json")):
        for name in ("gfx803", "gfx1100"):
            compare(each, name)
