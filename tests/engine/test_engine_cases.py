"""The kernels of data/cases, each with one bug or none and with the finding that it must give."""

import json
from pathlib import Path

import pytest

CASES = sorted((Path(__file__).parent / "data/cases").glob("*.json"))


@pytest.mark.parametrize("launch", CASES, ids=lambda path: path.stem)
def test_case_gives_its_finding(kloupe, launch):
    expected = json.loads(launch.read_text())["expect"]["findings"]
    found = kloupe.json("run", launch, status=1 if expected else 0)["findings"]
    assert [{"kind": f["kind"], "line": f["line"]} for f in found] == expected
