"""The installed copy and the packages, used by an ordinary user far from the checkout."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

NOBODY = 65534


@pytest.fixture(scope="module")
def home(root, tool):
    """A folder that anyone may use, with the examples and the built example application."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(root / "examples/pipeline", folder, dirs_exist_ok=True)
        folder.chmod(0o777)
        (folder / "scale.cl").write_text("kernel void scale(global float *x) { x[0] = sin(x[1]); }")
        tool("cc", "pipeline.c", "-lOpenCL", "-o", "pipeline", cwd=folder)
        yield folder


@pytest.fixture(scope="module")
def prefix(kloupe, home, tool):
    tool("cmake", "--install", kloupe.build, "--prefix", home / "a prefix")
    return home / "a prefix"


def as_user(home, *command):
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    result = subprocess.run(command, cwd=home, env={"PATH": "/usr/bin", "HOME": str(home)},
                            stdin=subprocess.DEVNULL, capture_output=True, text=True, **user)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def use(program, home):
    as_user(home, program, "build", "scale.cl", "--arch", "gfx601", "-o", "out")
    assert "s_endpgm" in as_user(home, program, "disasm", "out/scale.gfx601.co")
    assert "3 launches" in as_user(home, program, "check", "--", "./pipeline")
    assert "$1 = 51" in as_user(home, program, "debug", "--batch", "-ex", "b weigh work-item 7",
                                "-ex", "run", "-ex", "p value", "--", "./pipeline")


def test_the_installed_copy_works_and_knows_nothing_of_the_checkout(prefix, home, root):
    use(prefix / "bin/kloupe", home)
    for file in ("bin/kloupe", "bin/kloupe-replay", "lib/kloupe/libkloupe-layer.so",
                 "lib/cmake/kloupe/kloupeTargets.cmake", "share/man/man1/kloupe.1"):
        assert f"{root}/".encode() not in (prefix / file).read_bytes()


def test_the_library_builds_its_example_without_llvms_headers(prefix, home, root, tool):
    assert not [header for header in (prefix / "include").rglob("*.h")
                if "llvm/" in header.read_text() or "llvm::" in header.read_text()]
    tool("cmake", "-S", root / "examples/library", "-B", home / "library", "-G", "Ninja",
         f"-DCMAKE_PREFIX_PATH={prefix}")
    tool("cmake", "--build", home / "library")
    (home / "loop.ptx").write_text(".version 7.0\n.target sm_80\n.entry spin() { .reg .pred p;\n"
                                   "again: @p bra again; ret; }")
    assert tool(str(home / "library/count_loops"), home / "loop.ptx") == (
        "spin (sm_80): 2 instructions, 2 blocks, 1 loops\n")


def test_the_packages_have_their_dependencies_and_work(kloupe, home, tool):
    tool("cpack", "--config", kloupe.build / "CPackConfig.cmake", "-B", home / "debs")
    depends = {}
    for package in (home / "debs").glob("*.deb"):
        name = tool("dpkg-deb", "--field", package, "Package").strip()
        depends[name] = tool("dpkg-deb", "--field", package, "Depends")
        tool("dpkg-deb", "--extract", package, home / "unpacked")
    assert set(depends) == {"kloupe", "kloupe-runtime", "kloupe-dev"}
    assert all(name in depends["kloupe"] for name in ("libllvm22", "libclc-22", "kloupe-runtime"))
    assert "libc6" in depends["kloupe-runtime"] and "llvm" not in depends["kloupe-runtime"]
    use(home / "unpacked/usr/bin/kloupe", home)
