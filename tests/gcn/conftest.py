"""Fixtures for the tests of AMD instructions."""

import shutil
import subprocess
from pathlib import Path

import pytest

from gcn_words import llvm_mc

DATA = Path(__file__).parent / "data"


class Code:
    """Takes bare machine code through kloupe in both directions."""

    def __init__(self, kloupe, folder):
        self.kloupe = kloupe
        self.folder = folder

    def file(self, code):
        path = self.folder / "code.bin"
        path.write_bytes(code)
        return path

    def listing(self, arch, code, *options):
        return self.kloupe("disasm", "--raw", "--arch", arch, self.file(code), *options)

    def instructions(self, arch, code, *options):
        document = self.kloupe.json("disasm", "--raw", "--arch", arch, self.file(code), *options)
        return document["modules"][0]["functions"][0]["instructions"]

    def try_assemble(self, text, *options, status):
        source = self.folder / "source.s"
        source.write_bytes(text.encode() if isinstance(text, str) else text)
        return self.kloupe("asm", source, "-o", self.folder / "out.bin", *options, status=status)

    def assemble(self, text, *options):
        self.try_assemble(text, *options, status=0)
        return (self.folder / "out.bin").read_bytes()


@pytest.fixture
def code(kloupe, tmp_path):
    return Code(kloupe, tmp_path)


@pytest.fixture(scope="session")
def oracle():
    if not shutil.which("llvm-mc-22"):
        pytest.skip("llvm-mc-22 is not installed")
    return lambda arch, lines: llvm_mc(subprocess.run, arch, lines)


@pytest.fixture(scope="session")
def compiled(tool, tmp_path_factory):
    """Compiles data/mixed.cl for a GPU, once, to an object or with "-S" to assembly."""
    folder = tmp_path_factory.mktemp("compiled")

    def compile_for(arch, *options):
        path = folder / f"{arch}{''.join(options)}"
        if not path.exists():
            tool("clang-22", "-x", "cl", "-O2", "-c", "-target", "amdgcn-amd-amdhsa", "-nogpulib",
                 f"-mcpu={arch}", *options, DATA / "mixed.cl", "-o", path)
        return path

    return compile_for


@pytest.fixture(scope="session")
def dump():
    """A dump in the layout of AMD's driver, written for these tests."""
    return (DATA / "scale.isa").read_text()
