"""Inputs that are past a limit of docs/reference/limits.md, for the tests and for bench/limits.py.

Each module here holds the cases of one area. A case writes its input into a folder, and gives the
arguments with which kloupe is then run there. A file named `stdin` becomes standard input.

    @case(r"nested more than 16 deep")
    def nested_containers(folder):
        (folder / "deep.bin").write_bytes(...)
        return ["info", "deep.bin"]
"""

import importlib
import os
import pkgutil
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Prepare = Callable[[Path], Sequence[str | Path]]


@dataclass
class Refusal:
    seconds: float
    megabytes: float


@dataclass
class Case:
    name: str
    prepare: Prepare
    message: str
    status: int
    late: str

    def refuse(self, kloupe: Path, folder: Path) -> Refusal:
        """Runs the case, which must end with its status and message."""
        arguments = self.prepare(folder)
        stdin, usage = folder / "stdin", folder / "usage"
        with open(stdin if stdin.exists() else os.devnull, "rb") as source:
            start = time.perf_counter()
            # GNU time starts kloupe, since a child of this process would inherit its peak memory.
            result = subprocess.run(
                ["time", "-q", "-f", "%M", "-o", usage, "timeout", "-sKILL", "120", kloupe,
                 *arguments], cwd=folder, stdin=source, stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT, text=True, errors="replace")
            seconds = time.perf_counter() - start
        if result.returncode != self.status or not re.search(self.message, result.stdout):
            raise AssertionError(f"{self.name}: expected status {self.status} and "
                                 f"'{self.message}', got {result.returncode} and:\n"
                                 f"{result.stdout[-2000:]}")
        return Refusal(seconds, int(usage.read_text()) * 1024 / 1e6)


_cases: list[Case] = []


def case(message: str, status: int = 2, late: str = "") -> Callable[[Prepare], Prepare]:
    """`message` is a regular expression for the output. `late` says why, if it is so, the limit can
    be seen only after real work such as compiling, which alone takes about 100 MB."""

    def register(prepare: Prepare) -> Prepare:
        name = f"{prepare.__module__.rpartition('.')[2]}.{prepare.__name__}"
        _cases.append(Case(name, prepare, message, status, late))
        return prepare

    return register


def all_cases() -> list[Case]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return _cases
