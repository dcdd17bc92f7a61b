"""Runs clang-tidy, in the checkout's root.

Most of its time goes on library headers, once for each run. So the files of a room are checked
several at a time, as one that includes them all. A file that passed is not checked again until it,
a header of ours that it includes, or the configuration changes.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

PASSED = Path.home() / ".cache/kloupe-dev/tidy"
INCLUDE_FOLDERS = [Path("src", wing) for wing in ("", "apps", "code", "programs", "run")]
INCLUDE = re.compile(r'^#include "(.+)"', re.M)
LARGEST_BATCH = 16
# The files of a batch count as headers, and .clang-tidy's filter leaves out those of fuzz/.
BATCH_FILTER = r"--header-filter=/(src|tests)/|\.c(pp)?$"

PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\} // namespace$", re.M | re.S)
DECLARED_NAME = re.compile(r"^(?:template <.*?> )?\w[^\n=({\[;]*?(\w+)"
                           r"(?: final)?(?: :| =| \{|[({\[;])", re.M)
# These two checks look only at the main file, and can only find fault with such a line.
MAIN_FILE_CHECKS = "--checks=-*,misc-unused-alias-decls,misc-unused-using-decls"
ALIAS = re.compile(r"\b(using [\w:]+::|namespace \w+ =)")


def with_headers(file: Path, found: set[Path]) -> set[Path]:
    found.add(file)
    for name in INCLUDE.findall(file.read_text()):
        for folder in (file.parent, *INCLUDE_FOLDERS):
            header = folder / name
            if header.is_file() and header not in found:
                with_headers(header, found)
    return found


def stamp_of(file: Path) -> Path:
    inputs = [Path(".clang-tidy"), *sorted(with_headers(file, set()))]
    return PASSED / hashlib.sha256(b"\0".join(path.read_bytes() for path in inputs)).hexdigest()


def complaints(*arguments: str | Path) -> str:
    result = subprocess.run(["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", *arguments],
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return "" if result.returncode == 0 else result.stdout or "clang-tidy failed\n"


@dataclass
class Batch:
    flags: tuple[str, ...]
    files: list[Path] = field(default_factory=list)
    private_names: set[str] = field(default_factory=set)

    def check_alone(self, file: Path, *options: str) -> None:
        if output := complaints(*options, file, "--", *self.flags):
            print(output, end="", flush=True)
        else:
            stamp_of(file).touch()

    def check(self) -> None:
        """A file that is blamed, perhaps only for clashing with another, is checked alone."""
        files = self.files
        while len(files) > 1:
            with tempfile.NamedTemporaryFile("w", suffix=files[0].suffix) as unit:
                print(*(f'#include "{file.resolve()}"' for file in files), sep="\n", file=unit,
                      flush=True)
                output = complaints(BATCH_FILTER, unit.name, "--", *self.flags, "-ferror-limit=0")
            if not output:
                for file in files:
                    if ALIAS.search(file.read_text()):
                        self.check_alone(file, MAIN_FILE_CHECKS)
                    else:
                        stamp_of(file).touch()
                return
            blamed = [file for file in files
                      if re.search(re.escape(str(file)) + r":\d+:\d+: error", output)] or files
            for file in blamed:
                self.check_alone(file)
            files = [file for file in files if file not in blamed]
        for file in files:
            self.check_alone(file)


def batches_of(files: list[Path], flags: dict[Path, tuple[str, ...]]) -> list[Batch]:
    """Files go together if they are compiled alike, and share no private name."""
    alike: dict[tuple[str, ...], list[Batch]] = defaultdict(list)
    for file in files:
        names = set(DECLARED_NAME.findall("\n".join(PRIVATE_PART.findall(file.read_text()))))
        batches = alike[flags[file.resolve()]]
        batch = next((batch for batch in batches if len(batch.files) < LARGEST_BATCH
                      and batch.private_names.isdisjoint(names)), None)
        if not batch:
            batch = Batch(flags[file.resolve()])
            batches.append(batch)
        batch.files.append(file)
        batch.private_names |= names
    return [batch for batches in alike.values() for batch in batches]


def tidy_all(files: list[Path]) -> bool:
    flags = {}
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"])] = tuple(words[1:words.index("-o")])
    PASSED.mkdir(parents=True, exist_ok=True)
    due = [file for file in files if file.resolve() in flags and not stamp_of(file).exists()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(Batch.check, batches_of(due, flags)))
    return all(stamp_of(file).exists() for file in due)
