"""Kernels that have one bug if BUG is 1 and none if it is 0. `// <- KIND` marks the finding."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from engine_pocl import run_on_pocl

CASES = sorted((Path(__file__).parent / "data/own-cases").glob("*.json"))
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)


def variant(case, bug, folder):
    launch = json.loads(case.read_text())
    launch["source"] = str(case.with_suffix(".cl"))
    launch["options"] = f"-DBUG={bug} {launch.get('options', '')}"
    (folder / "launch.json").write_text(json.dumps(launch))
    return launch


@each_case
def test_the_bug_is_found(kloupe, case, tmp_path):
    (kind, line), = [(match[1], number) for number, text in
                     enumerate(case.with_suffix(".cl").read_text().splitlines(), 1)
                     if (match := re.search(r"// <- (\S+)", text))]
    variant(case, 1, tmp_path)
    findings = kloupe.json("run", tmp_path / "launch.json", status=1)["findings"]
    # Reading before another work-item's write is also reading what is not yet set.
    if kind == "data-race":
        findings = [each for each in findings if each["kind"] != "uninitialized"]
    assert {each["kind"] for each in findings} == {kind}
    assert line in [place["line"] for each in findings
                    for place in [each, *(each["related"] if kind == "data-race" else [])]]


@each_case
def test_the_twin_is_clean_and_agrees_with_pocl(kloupe, case, tmp_path):
    launch = variant(case, 0, tmp_path)
    assert kloupe.json("run", tmp_path / "launch.json", "--out", tmp_path)["findings"] == []
    if "CL2.0" in launch["options"] or None in launch["args"]:  # Beyond the oracle.
        return
    for number, expected in run_on_pocl(tmp_path / "launch.json").items():
        np.testing.assert_array_equal(np.fromfile(tmp_path / f"arg{number}.bin", expected.dtype),
                                      expected)
