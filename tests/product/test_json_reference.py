"""docs/reference/json.md names every field that the commands print."""

import re
import shutil

import pytest

# Their keys come from the input.
FREE_FORM = {"properties", "mnemonics"}


def keys(value):
    if isinstance(value, list):
        return {key for item in value for key in keys(item)}
    if isinstance(value, dict):
        return set(value) | keys([item for key, item in value.items() if key not in FREE_FORM])
    return set()


@pytest.fixture(scope="module")
def folder(kloupe, root, tmp_path_factory):
    made = shutil.copytree(root / "examples", tmp_path_factory.mktemp("json") / "examples")
    kloupe("build", "row_norm.cl", "--arch", "gfx900,gfx906,sm_80", "--options", "-g", "-o", ".",
           cwd=made)
    kloupe("asm", "vector_add.s", "--format", "catalyst", "-o", "add.bin", cwd=made)
    kloupe("asm", "host/hello-linux.s", "--format", "elf", "-o", "hello", cwd=made)
    return made


@pytest.mark.parametrize("words", [
    "info add.bin", "info row_norm.gfx900.co", "info bugs/blur.json",
    "disasm row_norm.gfx900.co --source", "extract add.bin -o parts",
    "cfg row_norm.gfx900.co --calls", "cfg row_norm.sm_80.ptx",
    "diff row_norm.gfx900.co row_norm.gfx906.co", "verify add.bin",
    "build row_norm.cl --arch gfx900", "build particles/fall.cl --arch gfx900", "targets gfx900",
    "layout particles/fall.cl --options -Iparticles/include --host particles/host.hpp",
    "profile transpose/naive.json",
    "run bugs/blur.json", "reduce reproducer/smooth.json -o reduced", "devices",
    "where row_norm.gfx900.co row_norm+8 --code", "map hello", "doctor"])
def test_every_field_is_in_the_reference(kloupe, root, folder, words):
    quoted = re.findall(r"`([^`\n]+)`", (root / "docs/reference/json.md").read_text())
    printed = keys(kloupe.json(*words.split(), cwd=folder, status=(0, 1)))
    assert len(printed) > 2
    assert printed - set(re.findall(r"\w+", " ".join(quoted))) == set()
