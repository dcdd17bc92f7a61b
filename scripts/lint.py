"""Checks format, lint and types of the given paths, or of the whole tree."""

import os
import subprocess
import sys
from pathlib import Path

from tidy import tidy_all

ROOT = Path(__file__).resolve().parent.parent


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
