"""The engine against Oclgrind and PoCL, on the kernels of bench/kernels and on every core."""

import json
import os
import shutil
import signal
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import INPUTS, KLOUPE, ROOT, Command, Measurement, measure, report, skip

KERNELS = sorted((ROOT / "bench/kernels").glob("*.json"))
RUN_LAUNCH: Command = [sys.executable, ROOT / "bench/kernels/run_launch.py"]
OCLGRIND: Command = ["oclgrind", "--num-threads", str(len(os.sched_getaffinity(0)))]
RUNS = 5


@dataclass
class Timing:
    kernel_seconds: float
    process: Measurement


def timed(command: Command, runs: int = 1) -> Timing:
    """The run with the median kernel time. kloupe's cache is off, so each of its runs is cold."""
    timings = []
    for _ in range(runs):
        process = measure(command, env={"KLOUPE_CACHE_MB": "0"}, keep_output=True)
        timings.append(Timing(json.loads(process.output)["kernel_seconds"], process))
    return median(timings)


def median(timings: Sequence[Timing]) -> Timing:
    return sorted(timings, key=lambda timing: timing.kernel_seconds)[len(timings) // 2]


def engine(launch: Path, checks: str, runs: int = RUNS) -> Timing:
    return timed([KLOUPE, "run", "--json", "--checks", checks, launch], runs)


def oclgrind_with_checks(launch: Path) -> tuple[Timing, str]:
    """With both checks, or with races alone where its other check crashes or gives up."""
    log = INPUTS / "oclgrind.log"
    process = measure([*OCLGRIND, "--log", log, "--data-races", "--uninitialized", *RUN_LAUNCH,
                       launch], keep_output=True, statuses=(0, 128 + signal.SIGSEGV))
    if process.output and "FATAL ERROR" not in log.read_text():
        return Timing(json.loads(process.output)["kernel_seconds"], process), "Oclgrind"
    return (timed([*OCLGRIND, "--data-races", *RUN_LAUNCH, launch]),
            "Oclgrind (races only: --uninitialized fails on this kernel)")


def against_peers() -> None:
    ratios: dict[str, list[float]] = {"memory": [], "all": [], "peak": [], "cold": [], "pocl": []}
    for launch in KERNELS:
        ours, ours_all = engine(launch, "memory"), engine(launch, "all")
        pocl = timed([*RUN_LAUNCH, "--warm", launch], 3)
        peer = timed([*OCLGRIND, *RUN_LAUNCH, launch])
        peer_all, peer_name = oclgrind_with_checks(launch)
        ratios["memory"].append(peer.kernel_seconds / ours.kernel_seconds)
        ratios["all"].append(peer_all.kernel_seconds / ours_all.kernel_seconds)
        ratios["peak"].append(ours_all.process.peak_megabytes / peer_all.process.peak_megabytes)
        ratios["cold"].append(peer.kernel_seconds / ours.process.seconds)
        ratios["pocl"].append(ours.kernel_seconds / pocl.kernel_seconds)
        report(f"{launch.stem}, memory checks: speed against Oclgrind", ratios["memory"][-1], "x",
               f"{ours.kernel_seconds * 1000:.0f} ms ({ours.process.seconds * 1000:.0f} ms cold "
               f"process); Oclgrind {peer.kernel_seconds:.1f} s; "
               f"PoCL {pocl.kernel_seconds * 1000:.0f} ms", at_least=100)
        report(f"{launch.stem}, all checks: speed against Oclgrind", ratios["all"][-1], "x",
               f"{ours_all.kernel_seconds * 1000:.0f} ms, {ours_all.process.peak_megabytes:.0f} MB;"
               f" {peer_name} {peer_all.kernel_seconds:.1f} s, "
               f"{peer_all.process.peak_megabytes:.0f} MB")

    mean = {name: statistics.geometric_mean(values) for name, values in ratios.items()}
    detail = f"geometric mean of {len(KERNELS)} kernels"
    report("Memory checks: speed against Oclgrind", mean["memory"], "x", detail, at_least=300)
    report("Memory checks: time against PoCL", mean["pocl"], "x", detail)
    report("All checks: speed against Oclgrind", mean["all"], "x", detail, at_least=100)
    report("All checks: peak memory against Oclgrind", mean["peak"], "x", detail, at_most=0.5)
    report("Cold process: speed against Oclgrind's kernel time", mean["cold"], "x", detail,
           at_least=40)


def reduce_launch(items: int, buffer_items: int) -> Path:
    """The reduction over a buffer that the work-items go round if it is the smaller."""
    source = (ROOT / "bench/kernels/reduce.cl").read_text()
    (INPUTS / "scaling.cl").write_text(
        source.replace("get_global_id(0)", "(get_global_id(0) % COUNT)"))
    path = INPUTS / "scaling.json"
    path.write_text(json.dumps({
        "source": "scaling.cl", "kernel": "reduce", "options": f"-DCOUNT={buffer_items}",
        "global": [items], "local": [256],
        "args": [{"buffer": "int", "count": buffer_items, "range": [0, 1]},
                 {"buffer": "int", "count": items // 256}, {"local": 1024}]}))
    return path


def scaling() -> None:
    items = 1 << 20
    # In turn, since the machine's speed drifts by more than the target allows.
    rounds = [[engine(reduce_launch(size, size), "all", runs=1) for size in (items, 10 * items)]
              for _ in range(11)]
    small, large = map(median, zip(*rounds))
    same_buffers = engine(reduce_launch(10 * items, items), "all")
    report("Ten times the work-items: time", large.kernel_seconds / small.kernel_seconds, "x",
           f"reduce, all checks: {small.kernel_seconds * 1000:.0f} ms and "
           f"{large.kernel_seconds * 1000:.0f} ms", at_most=11)
    report("Ten times the work-items on the same input: peak memory",
           same_buffers.process.peak_megabytes / small.process.peak_megabytes, "x",
           f"{small.process.peak_megabytes:.0f} MB and "
           f"{same_buffers.process.peak_megabytes:.0f} MB", at_most=1.05)


if __name__ == "__main__":
    if shutil.which("oclgrind"):
        against_peers()
    else:
        skip("The engine against Oclgrind", "oclgrind is not installed")
    scaling()
