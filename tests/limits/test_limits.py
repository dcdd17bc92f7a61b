"""Past each limit kloupe says so, in little memory. bench/limits.py times the same cases."""

import pytest
from cases import all_cases


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)
def test_refusal(kloupe, tmp_path, case):
    assert case.refuse(kloupe.path, tmp_path).megabytes < (200 if case.late else 100)
