"""A profile against a run with all checks: its time, and its memory as the launch grows."""

import json
import shutil

import cuda
from amd_run import build_for
from harness import INPUTS, KLOUPE, ROOT, Command, measure, measure_in_turn, report, skip
from ptx import build_ptx, twin_of

RUNS = 11
BUSY = """kernel void busy(global int *out, int rounds) {
  for (int round = 0; round < rounds; ++round)
    if (get_global_id(0) < 256)
      out[get_global_id(0)] += round;
}"""


def against_all_checks() -> None:
    sources = sorted((ROOT / "bench/kernels").glob("*.json"))
    launches: dict[str, Command] = {each.stem: [each] for each in sources}
    launches |= {f"{each.stem} by GCN's rules": [each, "--arch", "gfx900"] for each in sources}
    if build_ptx():
        launches |= {f"{each.stem} in PTX": [twin_of(each)] for each in sources}
    else:
        skip("profiles of PTX", "nvcc is not installed")
    for gpu in ("gfx803", "gfx1100"):
        launches |= {f"{each.stem} for {gpu}": [build_for(each, gpu)[1]] for each in sources}
    for name, words in launches.items():
        profiled, checked = measure_in_turn(
            [[KLOUPE, "profile", *words], [KLOUPE, "run", words[0]]], RUNS)
        report(f"{name}: time of a profile against a run with all checks",
               profiled.seconds / checked.seconds, "x",
               f"{profiled.seconds * 1000:.0f} ms; {checked.seconds * 1000:.0f} ms", at_most=2)


def peak_megabytes(items: int, rounds: int) -> float:
    (INPUTS / "busy.cl").write_text(BUSY)
    launch = INPUTS / "busy.json"
    launch.write_text(
        json.dumps({
            "source":
            "busy.cl",
            "kernel":
            "busy",
            "global": [items],
            "local": [256],
            "args": [{
                "buffer": "int",
                "count": 256,
                "fill": 0}, {
                    "value": "int",
                    "data": [rounds]}]}))
    return measure([KLOUPE, "profile", launch], 3).peak_megabytes


def memory() -> None:
    small = peak_megabytes(1 << 16, 1)
    for what, large in (("256 times the work-items", peak_megabytes(1 << 24, 1)),
                        ("a loop of 200,000 rounds", peak_megabytes(256, 200_000))):
        report(f"peak memory of a profile with {what}", large / small, "x",
               f"{large:.0f} MB; {small:.0f} MB", at_most=1.1)


def memory_over_launches() -> None:
    if not shutil.which("nvcc"):
        return skip("a profile of many launches", "nvcc is not installed")
    program = cuda.build("small_launches")
    command: Command = [KLOUPE, "profile", "-o", INPUTS / "profile.txt", "--"]
    few, many = (cuda.peak_megabytes(command, program, count)[0] for count in (1000, 100_000))
    report("growth in the peak memory of a profile, from 1,000 CUDA launches to 100,000",
           many - few, " MB", f"{few:.1f} MB and {many:.1f} MB", at_most=2)


if __name__ == "__main__":
    against_all_checks()
    memory()
    memory_over_launches()
