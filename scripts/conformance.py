#!/usr/bin/python3
"""Runs other people's OpenCL test suites and applications under `kloupe check`.

A test conforms if it passes wherever it passes on the bare driver, every launch runs in the
engine, and each finding is a known bug of the test. The bare driver is asked only when a test
fails under kloupe, and its verdicts are kept in the work folder. An application must give the
output that it gives on the bare driver, and launch at least one kernel.

The tests under amd/GPU/ are piglit's again, built for that GPU and run as machine code.
"""

import argparse
import fnmatch
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import conformance_amd
import conformance_apps
import piglit_files

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KLOUPE_BUILD", ROOT / "build"))
PYOPENCL = Path("/usr/share/doc/python-pyopencl-doc/examples")
KNOWN = Path(__file__).with_name("conformance_known.tsv")
TIMEOUT_SECONDS = 3600


@dataclass
class Case:
    name: str
    command: list[str]
    is_application: bool = False
    gpu: str = ""  # With one, `command` ends in a file of piglit's, which runs as machine code.

    def passes(self, output: str) -> set[str]:
        """The names of the subtests that passed, and "" if the whole did."""
        if self.name.startswith("piglit/"):
            passed = set(re.findall(r'^PIGLIT: \{"subtest": \{"(.*)" : "pass"', output, re.M))
            return passed | ({""} if 'PIGLIT: {"result": "pass"' in output else set())
        if self.name.startswith("pyopencl/"):
            passed = set(re.findall(r"^PASSED (.*)$", output, re.M))
            whole = passed and not re.search(r"^(FAILED|ERROR) ", output, re.M)
            return passed | ({""} if whole else set())
        plain = re.sub(r"\x1b\[[0-9;]*m", "", output)
        failures = re.findall(r"(\d+) test\(s\) failed", plain)
        return {""} if failures and not any(map(int, failures)) else set()


def piglit_cases() -> Iterator[Case]:
    for name, path in piglit_files.all_files():
        home = next(folder for folder in path.parents if folder.name == "piglit")
        command = [str(home / "bin/cl-program-tester"), str(path)]
        yield Case(f"piglit/{name}", command)
        if not name.startswith("build/"):
            yield from (Case(f"amd/{gpu}/{name}", command, gpu=gpu) for gpu in conformance_amd.GPUS)


def pyopencl_cases() -> Iterator[Case]:
    """One case for each test function, so that a crash or a finding points at one."""
    for path in (PYOPENCL / "test_wrapper.py", PYOPENCL / "test_algorithm.py"):
        text = path.read_text() if path.exists() else ""
        for function in re.findall(r"^def (test_\w+)", text, re.M):
            yield Case(f"pyopencl/{path.stem}/{function}",
                       [sys.executable, "-B", "-m", "pytest", "-q", "-rA", "-c", os.devnull,
                        "-p", "no:cacheprovider", f"{path}::{function}"])


def clblast_cases() -> Iterator[Case]:
    for routine in ("xaxpy", "xdot", "xgemm"):
        if program := shutil.which(f"clblast_test_{routine}"):
            yield Case(f"clblast/{routine}", [program])


def application_cases() -> Iterator[Case]:
    for name in conformance_apps.jobs():
        yield Case(name, [sys.executable, "-B", conformance_apps.__file__, name], True)


def is_known(name: str, what: str) -> bool:
    """Whether the list of examined results has `what`, a finding or a skip, for this test."""
    rows = (line.split("\t") for line in KNOWN.read_text().splitlines() if line[:1] not in "#")
    return any(fnmatch.fnmatch(name, tests) and fnmatch.fnmatch(what, result)
               for tests, result, _ in rows)


def run(command: list[str], log: Path) -> str:
    """Runs in the log's folder, since some tests leave files behind."""
    with log.open("w") as stream:
        try:
            subprocess.run(command, stdin=subprocess.DEVNULL, stdout=stream, cwd=log.parent,
                           stderr=subprocess.STDOUT, timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            stream.write("\ntimed out\n")
    return log.read_text(errors="replace")


def driver_passes(case: Case, folder: Path) -> set[str]:
    verdict = folder / "driver.json"
    if not verdict.exists():
        passed = case.passes(run(case.command, folder / "driver.log"))
        verdict.write_text(json.dumps(sorted(passed)))
    return set(json.loads(verdict.read_text()))


def gives_plain_output(case: Case, folder: Path) -> bool:
    plain = folder / "driver"
    plain.mkdir(exist_ok=True)
    if not (plain / "output.npz").exists():
        run(case.command, plain / "driver.log")
    return conformance_apps.agree(folder, plain)


def judge_machine_code(case: Case, folder: Path) -> tuple[str, list[str], int]:
    results, launches = conformance_amd.try_program(
        BUILD / "bin/kloupe", piglit_files.read(Path(case.command[-1])), case.gpu, folder)
    as_source = case.name.replace(f"amd/{case.gpu}/", "piglit/")
    faults = sorted(result for result in results
                    if not is_known(case.name, result) and not is_known(as_source, result))
    return "WRONG" if faults else "has known results" if results else "passes", faults, launches


def judge(case: Case, work: Path) -> tuple[str, list[str], int]:
    """The verdict, what is wrong, and the number of launches checked."""
    folder = work / case.name
    if case.gpu:
        return judge_machine_code(case, folder)
    folder.mkdir(parents=True, exist_ok=True)
    report_path = folder / "report.json"
    report_path.unlink(missing_ok=True)
    (folder / "output.npz").unlink(missing_ok=True)
    check = [str(BUILD / "bin/kloupe"), "check", "--report", str(report_path), "--"]
    passed = case.passes(run(check + case.command, folder / "kloupe.log"))
    report = json.loads(report_path.read_text()) if report_path.exists() else {}
    if not report.get("complete"):
        return "WRONG", ["kloupe did not finish"], 0

    results = {f"{each['kind']} in {each['kernel']}" for each in report["findings"]}
    results |= {f"skipped {each['kernel']}: {each['reason']}" for each in report["skips"]}
    if case.is_application:
        works = report["launches"]["checked"] > 0 and gives_plain_output(case, folder)
        passed, expected = {""} if works else set(), {""}
    else:
        expected = passed if "" in passed else driver_passes(case, folder)
    results |= {f"fails {name or 'as a whole'}" for name in expected - passed}
    faults = sorted(result for result in results if not is_known(case.name, result))
    verdict = "passes" if "" in passed else "does not pass on the driver either"
    if results:
        verdict = f"{'passes' if '' in passed else 'does not pass'}, with known results"
    return "WRONG" if faults else verdict, faults, report["launches"]["checked"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"],
                        help="globs for the tests' names, such as 'piglit/*' or 'clblast/xdot'")
    parser.add_argument("--sample", type=int, help="run this many, the same ones every time")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--work", type=Path, default=BUILD / "conformance", help="for the logs")
    options = parser.parse_args()

    cases = [case for case in (*piglit_cases(), *pyopencl_cases(), *clblast_cases(),
                               *application_cases())
             if any(fnmatch.fnmatch(case.name, pattern) for pattern in options.patterns)]
    if not cases:
        parser.error("no test matches; are piglit, python-pyopencl-doc and clblast-tests there?")
    # Shuffled, so that a run that is cut short is still a fair sample.
    random.Random(1).shuffle(cases)
    cases = cases[:options.sample]

    totals: Counter[tuple[str, str]] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        judged = pool.map(lambda case: judge(case, options.work.resolve()), cases)
        for case, (verdict, faults, launches) in zip(cases, judged):
            totals[case.name.split("/")[0], verdict] += 1
            print(f"{case.name}: {verdict} ({launches} launches)", *faults[:5], sep="\n    ",
                  flush=True)
    print()
    for (suite, verdict), count in sorted(totals.items()):
        print(f"{suite}: {count} {verdict}")
    return 1 if any(verdict == "WRONG" for _, verdict in totals) else 0


if __name__ == "__main__":
    sys.exit(main())
