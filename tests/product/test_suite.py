"""Rules for the tests and the source themselves."""

import os
import re
import shutil
import subprocess
import sys

import pytest


@pytest.mark.parametrize("reason, status", [("piglit is not installed", 1),
                                            ("the public test files (../shared) are missing", 0)])
def test_ci_allows_no_skip_for_what_dev_installs(root, tmp_path, reason, status):
    shutil.copy(root / "tests/conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(f"import pytest\ndef test_it(): pytest.skip({reason!r})")
    result = subprocess.run([sys.executable, "-B", "-m", "pytest"], cwd=tmp_path, text=True,
                            env={**os.environ, "CI": "true"}, capture_output=True)
    assert result.returncode == status, result.stdout


@pytest.mark.parametrize("room, allowed", [
    ("kernel", {"findings", "launch", "model", "support"}),
    ("device", {"findings", "kernel", "launch", "support"}),
    ("jit", {"device", "findings", "kernel", "launch", "support"})])
def test_the_device_knows_no_front_end_and_no_compiler(root, room, allowed):
    used = {name for file in (root / "src/run" / room).rglob("*.*")
            for name in re.findall(r'^#include "(\w+)/', file.read_text(), re.MULTILINE)}
    assert room in used and used - {room} <= allowed
