"""Checks format, lint and types of the given paths, or of the whole tree.

clang-tidy is slow, so a file that passed is not checked again until it, a header of ours that it
includes, or the configuration changes.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path.home() / ".cache/kloupe-dev/tidy"
INCLUDE_FOLDERS = [Path("src", wing) for wing in ("", "apps", "code", "programs", "run")]
INCLUDE = re.compile(rb'^#include "(.+)"', re.MULTILINE)


def run(*command: str | Path) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode != 0:
        print(result.stdout, end="", flush=True)
    return result.returncode == 0


def project_files(paths: list[str]) -> list[Path]:
    """Source files, without test data and examples, which may be odd on purpose."""
    listing = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *paths], text=True)
    files = [Path(name) for name in listing.split("\0") if name]
    return [file for file in files if file.is_file() and "data" not in file.parts]


def with_headers(file: Path, found: set[Path]) -> set[Path]:
    found.add(file)
    for name in INCLUDE.findall(file.read_bytes()):
        for folder in (file.parent, *INCLUDE_FOLDERS):
            header = folder / name.decode()
            if header.is_file() and header not in found:
                with_headers(header, found)
    return found


def tidy(file: Path) -> bool:
    inputs = [Path(".clang-tidy"), *sorted(with_headers(file, set()))]
    stamp = PASSED / hashlib.sha256(b"\0".join(path.read_bytes() for path in inputs)).hexdigest()
    if not stamp.exists() and run("clang-tidy-22", "--quiet", "-p", "build", file):
        stamp.touch()
    return stamp.exists()


def tidy_all(files: list[Path]) -> bool:
    database = json.loads(Path("build/compile_commands.json").read_text())
    compiled = {Path(entry["file"]) for entry in database}
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(list(pool.map(tidy, [file for file in files if ROOT / file in compiled])))


def main() -> int:
    os.chdir(ROOT)
    files = project_files(sys.argv[1:])
    native = [file for file in files if file.suffix in (".c", ".cpp", ".h")]
    python = [file for file in files if file.suffix == ".py"]
    typed = [file for file in python if file.parts[0] != "tests"]
    shell = [file for file in files if file.suffix == ".sh" or str(file) in ("dev", ".ci/run")]
    script = [file for file in files if file.suffix in (".js", ".mjs", ".cjs")]
    passed = {
        "clang-format": not native or run("clang-format-22", "--dry-run", "--Werror", *native),
        "flake8": not python or run(sys.executable, "-m", "flake8", *python),
        "mypy": not typed or run(sys.executable, "-m", "mypy", *typed),
        "shellcheck": not shell or run("shellcheck", "-x", *shell),
        "eslint and tsc": not script or run("npm", "run", "--silent", "lint"),
        "clang-tidy": tidy_all(native),
    }
    failed = [name for name, ok in passed.items() if not ok]
    print(f"lint: {', '.join(failed)} failed" if failed else f"lint: {len(files)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
