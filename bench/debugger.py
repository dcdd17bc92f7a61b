"""How soon the debugger reaches a far breakpoint, and how soon it steps back from there."""

import statistics
import subprocess
import time

from engine import OCLGRIND, RUN_LAUNCH, timed
from harness import KLOUPE, ROOT, report

LAUNCH = ROOT / "bench/kernels/tonemap.json"
BREAK = "break 15 if x == width - 1 && y == height - 1"


def session() -> tuple[float, float]:
    """Seconds from the start of the process to the stop, and for one reverse step."""
    start = time.perf_counter()
    with subprocess.Popen([KLOUPE, "debug", LAUNCH], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as debugger:
        def until(commands: str, line: int) -> float:
            assert debugger.stdin and debugger.stdout
            print(commands, file=debugger.stdin, flush=True)
            if not any(text.startswith(f"{line}\t") for text in debugger.stdout):
                raise SystemExit(f"the debugger did not stop on line {line}")
            return time.perf_counter()

        stopped = until(f"{BREAK}\nrun", 15)
        return stopped - start, until("reverse-step", 14) - stopped


def main() -> None:
    sessions = [session() for _ in range(5)]
    forward = statistics.median(times[0] for times in sessions)
    back = statistics.median(times[1] for times in sessions)
    peer = timed([*OCLGRIND, *RUN_LAUNCH, LAUNCH]).kernel_seconds
    report("tonemap: a conditional breakpoint in the last work-item, against Oclgrind's kernel "
           "time", peer / forward, "x", f"{forward:.2f} s, {peer:.1f} s", at_least=20)
    report("a reverse step there, as a share of that run", 100 * back / forward, "%",
           f"{1000 * back:.0f} ms", at_most=10)


if __name__ == "__main__":
    main()
