"""What the layer costs an application: time for each launch, and memory over many."""

import os
import statistics
import subprocess

from harness import INPUTS, KLOUPE, ROOT, Command, measure, report

APP = INPUTS / "layer-app"
CHECK: Command = [KLOUPE, "check", "--"]
UNSELECTED: Command = [KLOUPE, "check", "--kernel", "none", "--"]
ROUNDS = 7


def microseconds(prefix: Command, launches: int) -> float:
    """For three clSetKernelArg calls, a launch of 64 work-items and clFinish."""
    return float(measure([*prefix, APP, "repeat", str(launches)], keep_output=True).output)


def peak_megabytes(launches: int) -> tuple[float, float]:
    """Of kloupe, and of the application alone."""
    usage = INPUTS / "layer-usage"
    application: Command = ["time", "-f", "%M", "-o", usage, APP, "repeat", str(launches)]
    # kloupe's own peak is read while it still runs, since `time` would count its children in.
    script = '"$@" >/dev/null && grep VmHWM /proc/$PPID/status'
    output = measure([*CHECK, "sh", "-c", script, "sh", *application], keep_output=True).output
    return int(output.split()[1]) / 1024, int(usage.read_text()) / 1024


def main() -> None:
    os.environ["POCL_CACHE_DIR"] = str(INPUTS / "pocl")
    subprocess.run(["cc", "-O2", "-pthread", ROOT / "tests/layer/data/app.c", "-o", APP,
                    "-lOpenCL"], check=True)
    microseconds([], 1)
    microseconds(CHECK, 1)

    # PoCL's single-threaded device has no thread wake-ups, whose noise would hide the difference.
    os.environ["POCL_DEVICES"] = "basic"
    pairs = [(microseconds([], 20000), microseconds(UNSELECTED, 20000)) for _ in range(ROUNDS)]
    del os.environ["POCL_DEVICES"]
    report("Unselected launch, added time", statistics.median(b - a for a, b in pairs), " us",
           f"{statistics.median(a for a, _ in pairs):.1f} us on PoCL alone", at_most=5)

    checked = statistics.median(microseconds(CHECK, 1000) for _ in range(ROUNDS))
    report("Small checked launch", checked / 1000, " ms",
           f"{microseconds([], 1000) / 1000:.3f} ms on PoCL alone", at_most=1)

    def beside(prefix: Command) -> float:
        return float(measure([*prefix, APP, "beside", "256"], keep_output=True).output) / 1000

    report("Small checked launch beside 256 MiB of buffers",
           statistics.median(beside(CHECK) for _ in range(3)), " ms",
           f"{beside([]):.3f} ms on PoCL alone", at_most=2)

    for name, few, many in zip(("kloupe", "the application"), peak_megabytes(1000),
                               peak_megabytes(11000)):
        report(f"Peak memory of {name}, 11,000 checked launches over 1,000", many / few, "x",
               f"{many:.1f} MB and {few:.1f} MB", at_most=1.02)


if __name__ == "__main__":
    main()
