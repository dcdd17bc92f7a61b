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


@pytest.fixture(scope="module")
def as_user(kloupe, home, root):
    """Runs a command as an ordinary user. Root becomes nobody, and also hides the checkout and the
    build folder where it may mount."""
    wrapper = []
    if os.geteuid() == 0:
        if subprocess.run(["unshare", "--mount", "true"]).returncode == 0:
            hide = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
            wrapper = ["unshare", "--mount", "sh", "-c", hide, "sh", kloupe.build, root]
        wrapper += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

    def run(*command):
        result = subprocess.run([*wrapper, *command], cwd=home, stdin=subprocess.DEVNULL,
                                env={"PATH": "/usr/bin", "HOME": str(home)}, capture_output=True,
                                text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout + result.stderr

    return run


def use(program, as_user):
    as_user(program, "build", "scale.cl", "--arch", "gfx601", "-o", "out")
    assert "s_endpgm" in as_user(program, "disasm", "out/scale.gfx601.co")
    assert "3 launches" in as_user(program, "check", "--", "./pipeline")
    assert "$1 = 51" in as_user(program, "debug", "--batch", "-ex", "b weigh work-item 7",
                                "-ex", "run", "-ex", "p value", "--", "./pipeline")


def test_the_installed_copy_works(prefix, as_user):
    use(prefix / "bin/kloupe", as_user)


def test_the_installed_copy_does_not_name_the_checkout(prefix, root):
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


@pytest.fixture(scope="module")
def packages(kloupe, home, tool):
    tool("cpack", "--config", kloupe.build / "CPackConfig.cmake", "-B", home / "debs")
    return list((home / "debs").glob("*.deb"))


def test_the_packages_have_dependencies_that_apt_can_meet(packages, tool):
    depends = {tool("dpkg-deb", "--field", package, "Package").strip():
               tool("dpkg-deb", "--field", package, "Depends") for package in packages}
    assert set(depends) == {"kloupe", "kloupe-runtime", "kloupe-dev"}
    assert all(name in depends["kloupe"] for name in ("libllvm22", "libclc-22", "kloupe-runtime"))
    assert "libc6" in depends["kloupe-runtime"] and "llvm" not in depends["kloupe-runtime"]
    assert "Inst kloupe " in tool("apt-get", "install", "--simulate", "--reinstall",
                                  "--no-install-recommends", *packages)


def test_the_packages_work(packages, home, tool, as_user):
    for package in packages:
        tool("dpkg-deb", "--extract", package, home / "unpacked")
    use(home / "unpacked/usr/bin/kloupe", as_user)
