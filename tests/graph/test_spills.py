"""Spills and occupancy against what the compilers say, and the kernels of a CUDA program."""

import re
import subprocess
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"


def line_of(name, marker):
    return 1 + [marker in line for line in (DATA / name).read_text().splitlines()].index(True)


def function_of(kloupe, command, *arguments, **options):
    [function] = [function for module in kloupe.json(command, *arguments, **options)["modules"]
                  for function in module["functions"] if module["format"] != "elf"]
    return function


@pytest.mark.parametrize("gpu", ["gfx803", "gfx906", "gfx1100"])
def test_amd_spills_are_those_that_clang_marks(kloupe, tool, gpu):
    text = tool("clang-22", "-target", "amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-nogpulib", "-O2",
                "-g", "-S", DATA / "spilling.cl", "-o-")
    body = text[text.index("\nhorner:"):text.index(".Lfunc_end0")]
    marked = ["Folded" in line for line in re.findall(r"^\t[a-z].*", body, re.M)]
    code = function_of(kloupe, "disasm", "-", "--kernel", "horner", input=text)["instructions"]
    graph = function_of(kloupe, "cfg", "-", "--kernel", "horner", input=text)
    spills = graph["statistics"]["spills"]
    assert spills["addresses"] == [each["address"] for each, mark in zip(code, marked) if mark]
    assert len(spills["addresses"]) > 20 and spills["array_accesses"] >= 3
    worst = f"spilling.cl:{line_of('spilling.cl', '// reloads')}: 0 stores"
    for command in ("cfg", "info"):
        assert re.search(rf"spills at:? +{worst}.*in a loop; up to \d+ VGPRs live",
                         kloupe(command, "-", input=text).stdout)


def test_the_next_step_is_just_enough(kloupe):
    def occupancy(vgprs, lds, *options):
        text = f".arch gfx900\n.kernel k\n.vgprs {vgprs}\n.lds {lds}\n.group_size 256\ns_endpgm\n"
        return function_of(kloupe, "info", "-", *options, input=text)["occupancy"]

    assert occupancy(65, 0)["next_step"] == {"waves": 4, "vgprs": 64}
    # Three groups of 21,600 bytes would fit, but LDS comes in pieces of 512.
    assert occupancy(8, 21600)["next_step"] == {"waves": 3, "lds_bytes": 21504}
    assert occupancy(8, 600, "--dynamic-local", 21000)["waves"] == 2
    assert occupancy(8, 21600, "--group-size", 1024)["waves"] == 8


@pytest.fixture(scope="module")
def app(tool, tmp_path_factory):
    """A CUDA program, and what ptxas said of it."""
    tool("nvcc", "--version")
    path = tmp_path_factory.mktemp("cuda") / "app"
    said = subprocess.run(["nvcc", "-O3", "-lineinfo", "-arch=sm_90", "-Xptxas", "-v",
                           DATA / "spilling.cu", "-o", path], capture_output=True, text=True,
                          check=True)
    return path, said.stderr


def test_cubin_spills_are_those_that_ptxas_counts(kloupe, tool, app):
    path, said = app
    stores, loads = max(re.findall(r"(\d+) bytes spill stores, (\d+) bytes spill loads", said))
    wanted = f"{stores} bytes of spill stores, {loads} bytes of spill loads"
    assert wanted in kloupe("info", path).stdout
    tool("nvdisasm", "--version")
    document = kloupe.json("cfg", path, "--kernel", "horner<48, true>")
    [statistics] = [module["functions"][0]["statistics"] for module in document["modules"]
                    if module["format"] == "cubin"]
    worst = max(statistics["spills"]["lines"], key=lambda line: line["reloads"])
    assert worst["line"] == line_of("spilling.cu", "// reloads") and worst["loop_depth"] == 1
    assert statistics["spills"]["array_accesses"] >= 2
    assert 24 <= worst["most_live"] <= statistics["live_registers"]["peak"] <= 32


def test_info_starts_with_the_kernels(kloupe, app):
    lines = kloupe("info", app[0], "--sort", "spills").stdout.splitlines()
    assert lines[0].split() == "Target Registers Shared Stack Spills Occupancy Code Kernel".split()
    assert lines[1].endswith("void horner<48, true>(float const*, float*, int)")
    assert "40/64 (lds)" in kloupe("info", app[0], "--sort", "occupancy").stdout.splitlines()[1]
    text = kloupe("info", app[0]).stdout
    assert text.index("Occupancy") < text.rindex("  kernel ") < text.index("function main:")


def test_where_answers_for_the_kernel_and_not_its_stub(kloupe, app):
    first, second = kloupe.json("where", app[0], "tiled+0x20", "main")["addresses"]
    assert first["frames"][-1]["file"].endswith("spilling.cu") and first["frames"][-1]["line"] > 20
    assert second["symbol"] == "main"


def test_where_reads_the_report_of_compute_sanitizer(kloupe, app):
    report = """========= Invalid __global__ read of size 4 bytes
=========     at void horner<(int)48, (bool)1>(const float *, float *, int)+0x300
=========     by thread (0,0,0) in block (0,0,0)
=========         Host Frame: main [0x8a5e] in app
=========     at 0x20 in tiled(float *)
========= ERROR SUMMARY: 2 errors
"""
    answers = kloupe.json("where", app[0], "-", input=report)["addresses"]
    assert [(each["frames"][-1]["function"].split("(")[0], each["basis"]) for each in answers] == [
        ("void horner<48, true>", "debug-info"), ("tiled", "debug-info")]


def test_a_reported_kernel_may_have_const_in_its_name(kloupe, tool, tmp_path):
    (tmp_path / "k.cu").write_text("__global__ void reconstruct(const int *a, int *b) { *b = *a; }")
    tool("nvcc", "-arch=sm_90", "-lineinfo", "-cubin", tmp_path / "k.cu", "-o", tmp_path / "k")
    report = "=========     at reconstruct(const int *, int *)+0x20\n"
    [answer] = kloupe.json("where", tmp_path / "k", "-", input=report)["addresses"]
    assert answer["frames"][-1]["line"] == 1
