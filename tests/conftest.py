"""Fixtures for the tests that run the built program."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KLOUPE_BUILD", ROOT / "build"))
DEV_CACHE = Path.home() / ".cache/kloupe-dev"

os.environ["PATH"] += f":{DEV_CACHE}/cuda/bin:/usr/local/cuda/bin"
os.environ.setdefault("POCL_CACHE_DIR", str(DEV_CACHE / "pocl"))


class Kloupe:
    """Runs kloupe and checks its exit status."""

    path = BUILD / "bin/kloupe"
    build = BUILD

    def __call__(self, *arguments, status=0, env=None, text=True, timeout=600, **options):
        """`status` is the expected exit status, or a tuple of them. `env` adds variables."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        result = subprocess.run([self.path, *map(str, arguments)], capture_output=True, text=text,
                                env={**os.environ, **(env or {})}, timeout=timeout, **options)
        allowed = status if isinstance(status, tuple) else (status,)
        assert result.returncode in allowed, f"{result.stdout[-3000:]}\n{result.stderr[-3000:]}"
        return result

    def json(self, command, *arguments, **options):
        document = json.loads(self(command, "--json", *arguments, **options).stdout)
        assert document["schema"] == 1
        return document


# What ./dev does not install: the public test files, and NVIDIA's toolkit.
OPTIONAL = re.compile(r"\.\./shared|CUDA|nvcc|ptxas|nvrtc|libdevice")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_if_wrongly_skipped((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_if_wrongly_skipped((yield).get_result())


def fail_if_wrongly_skipped(report):
    """In CI, a test may not skip for want of something that ./dev installs."""
    if os.environ.get("CI") and report.skipped and isinstance(report.longrepr, tuple):
        if not OPTIONAL.search(report.longrepr[2]):
            report.outcome = "failed"
            report.longrepr = f"./dev installs what this test needs, but: {report.longrepr[2]}"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def kloupe():
    return Kloupe()


@pytest.fixture(scope="session")
def root():
    """The checkout."""
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """The folder of public test files beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "corpus").is_dir():
        pytest.skip("the public test files (../shared) are missing")
    return folder


@pytest.fixture(scope="session")
def toolkit():
    """The folder of the CUDA toolkit, as nvcc tells it: the nvcc on PATH may be only a script."""
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    said = subprocess.run(["nvcc", "--dryrun", "-E", "-x", "cu", os.devnull], check=True,
                          capture_output=True, text=True).stderr
    return Path(re.search(r"^#\$ TOP=(.*)", said, re.MULTILINE)[1]).resolve()


@pytest.fixture(scope="session")
def tool():
    """Runs another program, which must succeed, and gives its output. Skips if it is missing."""

    def run(name, *arguments, text=True, **options):
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed")
        result = subprocess.run([name, *map(str, arguments)], capture_output=True, text=text,
                                **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run
