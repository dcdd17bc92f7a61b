"""Kernels from nvcc against their twins in OpenCL C, and how soon a large module is ready."""

import json
import re
import shutil
from pathlib import Path

from engine import KERNELS, engine, median
from harness import INPUTS, KLOUPE, ROOT, measure, report, skip

ROUNDS = 5


def twin_of(launch: Path) -> Path:
    """The same launch of five.ptx, which takes local memory and constants in CUDA's way."""
    twin = json.loads(launch.read_text())
    del twin["source"]
    twin.update(version=2, binary="five.ptx")
    if "local" in twin["args"][-1]:
        twin["shared"] = twin["args"].pop()["local"]
    if launch.stem == "tonemap":
        twin["args"][:1] = [{"value": "float", "data": value} for value in twin["args"][0]["data"]]
    path = INPUTS / f"{launch.stem}-ptx.json"
    path.write_text(json.dumps(twin))
    return path


def build_ptx() -> bool:
    """False if there is no nvcc to do it."""
    if not shutil.which("nvcc"):
        return False
    measure(["nvcc", "-ptx", ROOT / "bench/kernels/five.cu", "-o", INPUTS / "five.ptx"])
    return True


def against_twins() -> None:
    for launch in KERNELS:
        twin = twin_of(launch)
        for checks in ("memory", "all"):
            rounds = [[engine(path, checks, runs=1) for path in (twin, launch)]
                      for _ in range(ROUNDS)]
            ours, theirs = (median(timings).kernel_seconds for timings in zip(*rounds))
            report(f"{launch.stem} in PTX, {checks} checks: time against OpenCL C", ours / theirs,
                   "x", f"{ours * 1000:.0f} ms and {theirs * 1000:.0f} ms", at_most=1.5)


def large_module() -> None:
    """Copies of the five kernels under other names, up to a megabyte."""
    text = (INPUTS / "five.ptx").read_text()
    kernels = "".join(re.findall(r"^\.visible \.entry .*?^}\n", text, re.DOTALL | re.MULTILINE))
    while len(text) < 1 << 20:
        text += re.sub(r"\.entry (\w+)", rf"\g<0>_{len(text)}", kernels)
    (INPUTS / "large.ptx").write_text(text)
    launch = json.loads((INPUTS / "matmul-ptx.json").read_text())
    (INPUTS / "large.json").write_text(json.dumps({**launch, "binary": "large.ptx"}))
    cold = measure([KLOUPE, "run", "--json", INPUTS / "large.json"], env={"KLOUPE_CACHE_MB": "0"},
                   keep_output=True)
    report("A PTX module of 1 MB: time until one kernel runs",
           json.loads(cold.output)["compile_seconds"], " s", "matmul, all checks, no cache",
           at_most=1)


if __name__ == "__main__":
    if build_ptx():
        against_twins()
        large_module()
    else:
        skip("PTX against OpenCL C", "nvcc is not installed")
