"""What every benchmark uses. A benchmark is a script that prints rows with `report`."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KLOUPE = ROOT / "build/bin/kloupe"
# Generated inputs are kept here between runs.
INPUTS = ROOT / "build/bench"
INPUTS.mkdir(parents=True, exist_ok=True)

os.environ["PATH"] += f":{Path.home()}/.cache/kloupe-dev/cuda/bin:/usr/local/cuda/bin"

Command = Sequence[str | Path]


@dataclass
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: str


def measure(command: Command, runs: int = 1, env: Mapping[str, str] | None = None,
            keep_output: bool = False, statuses: Sequence[int] = (0,)) -> Measurement:
    """The medians over `runs` whole processes. Output is discarded unless it is to be kept."""
    return medians([run_once(command, env or {}, keep_output, statuses) for _ in range(runs)])


def measure_in_turn(commands: Sequence[Command], runs: int) -> list[Measurement]:
    """For commands of like speed, which a drift in the machine's must not tell apart."""
    rounds = [[run_once(command, {}, False, (0,)) for command in commands] for _ in range(runs)]
    return [medians(samples) for samples in zip(*rounds)]


def medians(samples: Sequence[Measurement]) -> Measurement:
    return Measurement(statistics.median(sample.seconds for sample in samples),
                       statistics.median(sample.cpu_seconds for sample in samples),
                       statistics.median(sample.peak_megabytes for sample in samples),
                       samples[-1].output)


def run_once(command: Command, env: Mapping[str, str], keep_output: bool,
             statuses: Sequence[int]) -> Measurement:
    # GNU time starts the command, since a child of this process would inherit its peak memory.
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        result = subprocess.run(["time", "-q", "-f", "%U %S %M", "-o", usage.name, *command],
                                env={**os.environ, **env}, text=True, stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
                                stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
        if result.returncode not in statuses:
            raise SystemExit(f"{command} exited with {result.returncode}:\n{result.stderr}")
        user, system, kilobytes = map(float, usage.read().split())
    return Measurement(seconds, user + system, kilobytes / 1024, result.stdout or "")


def report(what: str, value: float, unit: str, detail: str = "", at_least: float | None = None,
           at_most: float | None = None) -> None:
    """Prints one row of a Markdown table: the figure, its target and what it came from."""
    target = ""
    if at_least is not None:
        target = f"at least {at_least:g}{unit}: {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        target = f"at most {at_most:g}{unit}: {'met' if value <= at_most else 'MISSED'}"
    figure = f"{value:.0f}" if value >= 100 else f"{value:.3g}"
    print(f"| {what} | {figure}{unit} | {target} | {detail} |", flush=True)


def skip(what: str, reason: str) -> None:
    print(f"| {what} | not measured | | {reason} |", flush=True)
