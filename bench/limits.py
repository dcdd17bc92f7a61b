"""The time and memory in which kloupe refuses an input that is past a limit."""

import sys
import tempfile
from pathlib import Path

from harness import KLOUPE, ROOT, report

sys.path.append(str(ROOT / "tests/limits"))
from cases import Case, Refusal, all_cases  # noqa: E402


def refuse(case: Case) -> Refusal:
    with tempfile.TemporaryDirectory() as folder:
        return case.refuse(KLOUPE, Path(folder))


def report_worst(cases: list[Case], kind: str) -> None:
    refusals = {case.name: refuse(case) for case in cases}
    slowest = max(refusals, key=lambda name: refusals[name].seconds)
    largest = max(refusals, key=lambda name: refusals[name].megabytes)
    report(f"Slowest of {len(cases)} {kind}", refusals[slowest].seconds, " s", slowest, at_most=1)
    report("Largest of them", refusals[largest].megabytes, " MB", largest, at_most=100)


everything = all_cases()
report_worst([case for case in everything if not case.late], "refusals")
if late := [case for case in everything if case.late]:
    report_worst(late, "refusals that follow real work")
