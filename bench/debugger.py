"""How soon the debugger reaches a far breakpoint, and how soon it steps back from there."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from engine import OCLGRIND, RUN_LAUNCH, timed
from harness import KLOUPE, ROOT, measure, report

LAUNCH = ROOT / "bench/kernels/tonemap.json"
LONG_GROUP = ROOT / "bench/debugger_kernels/long_group.json"
BREAK = "break 15 if x == width - 1 && y == height - 1"


def session(launch: Path, command: str, stop: int) -> tuple[float, float]:
    """Seconds from the start of the process to the stop, and for one reverse step."""
    start = time.perf_counter()
    with subprocess.Popen([KLOUPE, "debug", launch], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as debugger:
        def until(commands: str, line: int) -> float:
            assert debugger.stdin and debugger.stdout
            print(commands, file=debugger.stdin, flush=True)
            if not any(text.startswith(f"{line}\t") for text in debugger.stdout):
                raise SystemExit(f"the debugger did not stop on line {line}")
            return time.perf_counter()

        stopped = until(f"{command}\nrun", stop)
        return stopped - start, until("reverse-step", stop - 1) - stopped


def medians(launch: Path, command: str, stop: int) -> tuple[float, float]:
    forward, back = zip(*(session(launch, command, stop) for _ in range(5)))
    return statistics.median(forward), statistics.median(back)


def long_groups() -> Iterator[tuple[str, Path]]:
    """The same launch from source, and from compiled code with its lines in their order."""
    yield "OpenCL C", LONG_GROUP
    launch = json.loads(LONG_GROUP.read_text())
    del launch["options"]
    source = LONG_GROUP.with_name(launch.pop("source"))
    for name, arch, suffix in [("PTX", "sm_80", "ptx"), ("AMD code", "gfx1100", "co")]:
        with tempfile.TemporaryDirectory() as folder:
            measure([KLOUPE, "build", source, "--arch", arch, "-O0", "--options",
                     "-g -DSTEPS=100000", "-o", folder])
            path = Path(folder, "launch.json")
            path.write_text(json.dumps(
                {**launch, "version": 2, "binary": f"long_group.{arch}.{suffix}"}))
            yield name, path


def main() -> None:
    forward, back = medians(LAUNCH, BREAK, 15)
    peer = timed([*OCLGRIND, *RUN_LAUNCH, LAUNCH]).kernel_seconds
    report("tonemap: a conditional breakpoint in the last work-item, against Oclgrind's kernel "
           "time", peer / forward, "x", f"{forward:.2f} s, {peer:.1f} s", at_least=20)
    report("a reverse step there, as a share of that run", 100 * back / forward, "%",
           f"{1000 * back:.0f} ms", at_most=10)
    for name, launch in long_groups():
        forward, back = medians(launch, "break long_group.cl:9 work-item 7", 9)
        report(f"a reverse step at the end of one long group of {name}, as a share of its run",
               100 * back / forward, "%", f"{1000 * back:.0f} ms, {forward:.2f} s", at_most=10)


if __name__ == "__main__":
    main()
