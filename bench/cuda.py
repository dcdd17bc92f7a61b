"""CUDA programs under `check`: against their OpenCL twins, for each launch, and over many."""

import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import INPUTS, KLOUPE, ROOT, Command, measure, report, skip

KERNELS = ("histogram", "matmul", "nbody", "reduce", "tonemap")
CHECK: Command = [KLOUPE, "check", "--"]
ROUNDS = 3


def build(name: str) -> Path:
    program = INPUTS / f"cuda-{name}"
    subprocess.run(["nvcc", "-O2", "-arch=sm_80", "-lineinfo", "-cudart", "shared", "-o", program,
                    ROOT / f"bench/kernels/{name}.cu"], check=True)
    return program


def cold_seconds(command: Command) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return measure([*CHECK, *command],
                       env={"XDG_CACHE_HOME": cache, "POCL_CACHE_DIR": cache}).seconds


def compare_with_twins() -> None:
    five = build("five")
    for name in KERNELS:
        twin: Command = ["/usr/bin/python3", ROOT / "bench/kernels/run_launch.py",
                         ROOT / f"bench/kernels/{name}.json"]
        pairs = [(cold_seconds([five, name]), cold_seconds(twin)) for _ in range(ROUNDS)]
        ours, theirs = (statistics.median(times) for times in zip(*pairs))
        report(f"CUDA {name} under check, over its OpenCL twin, cold", ours / theirs, "x",
               f"{ours:.2f} s and {theirs:.2f} s", at_most=1.5)


def peak_megabytes(command: Command, program: Path, launches: int) -> tuple[float, float]:
    """Of kloupe, read while it still runs, and of the application. How much of libLLVM is
    resident varies from run to run, so kloupe's mapped files are left out."""
    script = '"$@" && grep -E "VmHWM|RssFile" /proc/$PPID/status'
    words = measure([*command, "sh", "-c", script, "sh", program, str(launches), "0", "0"],
                    keep_output=True).output.split()
    return (int(words[3]) - int(words[6])) / 1024, int(words[1]) / 1024


def time_small_launches() -> None:
    program = build("small_launches")
    for what, arguments in (("alone", ["0", "0"]),
                            ("beside 1 GB in 1,000 other allocations", ["1024", "0"]),
                            ("on a buffer of 4 MB", ["0", "4"]),
                            ("in a stream, on a buffer of 1 GB", ["0", "1024", "stream"])):
        times = [float(measure([*CHECK, program, "2000", *arguments],
                               keep_output=True).output.split()[0])
                 for _ in range(ROUNDS)]
        report(f"Small checked CUDA launch, {what}", statistics.median(times), " ms", at_most=0.3)
    for name, few, many in zip(("kloupe", "the application"), peak_megabytes(CHECK, program, 1000),
                               peak_megabytes(CHECK, program, 100_000)):
        report(f"Growth in the peak memory of {name}, from 1,000 CUDA launches to 100,000",
               many - few, " MB", f"{few:.1f} MB and {many:.1f} MB", at_most=2)


def main() -> None:
    if not shutil.which("nvcc"):
        skip("CUDA programs", "nvcc is not installed")
        return
    compare_with_twins()
    time_small_launches()


if __name__ == "__main__":
    main()
