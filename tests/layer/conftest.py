"""An OpenCL application to run under the layer, and a driver that misbehaves."""

import json
import os
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def app(tool, tmp_path_factory):
    program = tmp_path_factory.mktemp("app") / "app"
    compiler = os.environ.get("CC", "cc").split()  # A sanitized layer needs a sanitized program.
    tool(*compiler, "-g", "-pthread", DATA / "app.c", "-o", program, "-lOpenCL")
    return program


@pytest.fixture(scope="session")
def bad_driver(tool, tmp_path_factory):
    """The environment that puts it below our layer."""
    library = tmp_path_factory.mktemp("driver") / "bad_driver.so"
    tool("cc", "-shared", "-fPIC", DATA / "bad_driver.c", "-o", library)
    return {"OPENCL_LAYERS": str(library)}


@pytest.fixture
def check(kloupe, tmp_path):
    """Runs `kloupe check` in tmp_path. The result has the report as `report`."""

    def run(*arguments, **options):
        result = kloupe("check", "--report", "report.json", *arguments, cwd=tmp_path, **options)
        result.report = json.loads((tmp_path / "report.json").read_text())
        launches = result.report["launches"]
        result.counts = launches["checked"], launches["skipped"]
        return result

    return run
