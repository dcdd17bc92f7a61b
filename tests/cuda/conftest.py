"""Fixtures for the tests of CUDA programs."""

import json
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def nvcc(tool, tmp_path_factory):
    """Builds a program, by default with PTX alone and the shared runtime."""
    folder = tmp_path_factory.mktemp("nvcc")

    def build(name, *arguments, code="arch=compute_80,code=compute_80", runtime="shared"):
        tool("nvcc", "-std=c++17", "-lineinfo", "-gencode", code, "-cudart", runtime, "-o",
             folder / name, *arguments)
        return folder / name

    return build


@pytest.fixture(scope="session")
def bugs(nvcc):
    return nvcc("bugs", "-g", "-rdc=true", DATA / "bugs.cu", DATA / "unit.cu")


@pytest.fixture
def check(kloupe, tmp_path):
    """Runs `kloupe check`, and gives its process and its report."""

    def run(*command, options=(), status=0, env=None):
        path = tmp_path / "report.json"
        result = kloupe("check", "--report", path, *options, "--", *command, status=status, env=env)
        return result, json.loads(path.read_text())

    return run
