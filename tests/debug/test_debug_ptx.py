"""PTX in the debugger: by instructions, by source lines, and with the variables of C++."""

import json
import re
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"
CLANG = ["clang-22", "--cuda-device-only", "--cuda-gpu-arch=sm_80", "-nocudainc", "-nocudalib",
         "-Wno-unknown-cuda-version", "-fno-dwarf-directory-asm", "-S"]
NVCC = ["/usr/local/cuda/bin/nvcc", "-ptx"]


def test_instructions_and_registers(debug):
    session = debug(
        "scale.json", "break LOOP work-item 6 hit 2", "run", "print %r3", "print $r1", "stepi",
        "info registers", "across %r3", "reverse-stepi", "print %r3", "print %tid.x + %ctaid.x",
        "print %r6", "delete", "until #callsite", "info shared", "nexti", "reverse-stepi",
        "backtrace", "reverse-finish", "who-wrote %r3", "print %r1", "set var %r3 = 50",
        "disassemble", "x/1i $pc", "print bias", "continue", "print *arg0@8")
    assert session.values == ["2", "2", "2", "3", "<unset>", "1", "100",
                              "{0, 6, 12, 18, 0, 6, 104, 18}"]
    assert re.search(r"^%r3 +0x4 +4$", session.text, re.M)
    assert re.search(r"^%rd1 .*<param_0>$", session.text, re.M)
    assert re.search(r"^4 +0\n5 +2\n6 +4\n7 +6$", session.text, re.M)
    assert "tile: local b32 [4] = {0, 3, 6, 9}" in session.text
    assert re.search(r"#0  twice \(\) at .*\n#1  scale \(arg0=.*, arg1=3\) at ", session.text)
    assert re.search(r"^LOOP:\n=> line \d+ <\+4>:\tadd.s32 %r3, %r3, %r2$", session.text, re.M)
    assert [line for line in session.lines if isinstance(line, str)] == [
        "add", "add", "callsite", "returned", "callsite", "add"]


def test_breakpoints_watchpoints_and_nans(debug):
    session = debug("scale.json", "break *scale+3", "break twice if %tid.x == 1", "catch nan",
                    "run", "delete 1", "watch %r3", "continue", "delete 3", "continue", "continue",
                    "delete", "rwatch tile[9]", "watch arg0[2]", "continue", "break *999", errors=1)
    assert [line for line in session.lines if isinstance(line, str)] == [
        "zero", "add", "quotient", "twice"]
    assert "Old value = <unset>\nNew value = 12\nWritten by work-item 2 " in session.text
    assert "no instruction starts at *0x3e7" in session.text


@pytest.fixture
def points(tool, tmp_path):
    def build(*command):
        tool(*command, DATA / "points.cu", "-o", tmp_path / "points.ptx")
        (tmp_path / "points.json").write_text(json.dumps({
            "version": 2, "binary": "points.ptx", "kernel": "points", "grid": [2], "block": [4],
            "args": [{"buffer": "float", "count": 8},
                     {"buffer": "float", "count": 8, "range": [0, 1]}]}))
        return tmp_path / "points.json"
    return build


@pytest.mark.parametrize("command", [[*NVCC, "-G"], [*CLANG, "-O0", "-g"]], ids=["nvcc", "clang"])
def test_variables_of_cpp(debug, points, command):
    session = debug(
        points(*command), "break weigh if blockIdx.x == 1 && threadIdx.x == 2", "run", "print p",
        "print by", "next", "print sum", "finish", "print mode", "print in[i]", "print threadIdx",
        "delete", "until #caller", "print tile", "step", "print v", "backtrace", "finish",
        "until #total", "across at", "set var bias = 1000", "next", "print out[i]")
    assert session.values == ["{x = 6, y = 2, tag = 6}", "3", "18", "20", "Twice", "6",
                              "{x = 2, y = 0, z = 0}", "{14, 17, 20, 23}", "2", "1015"]
    assert re.search(r"#0  square \(v=2\) at .*\n#1  points \(out=", session.text)
    assert re.search(r"^4 +0\n5 +1\n6 +4\n7 +9$", session.text, re.M)


@pytest.mark.parametrize("command", [[*NVCC, "-G"], [*CLANG, "-O0", "-g"]], ids=["nvcc", "clang"])
def test_classes_lambdas_and_a_kernel_by_its_plain_name(debug, points, command):
    launch = points(*command)
    launch.write_text(json.dumps({
        "version": 2, "binary": "points.ptx", "kernel": "geo::shapes<1000>", "grid": [1],
        "block": [2], "args": [{"buffer": "int", "count": 2}]}))
    session = debug(launch, "break points.cu:#score kernel shapes if id == 1", "run", "print lean",
                    "print this->sides", "print kind == geo::Kind::Far", "up", "print extra",
                    "print shape.id", "delete", "break #scored", "continue", "info shared",
                    "continue", "print *out@2")
    assert session.values == ["-200", "5", "1", "1000", "1", "{810, 811}"]
    assert "last: local int [2] = {810, 811}" in session.text
    assert "shapes<1000>, work-item 1:" in session.text


@pytest.mark.parametrize("command", [[*NVCC, "-lineinfo"], [*CLANG, "-O2", "-gline-tables-only"]],
                         ids=["nvcc", "clang"])
def test_source_lines_of_optimized_code(debug, points, command):
    session = debug(points(*command), "break points.cu:#inlined work-item 3", "run", "backtrace",
                    "finish", "until #total", "reverse-continue", "disassemble /s")
    assert session.lines[0] == "inlined" and "total" in session.lines
    assert re.search(r"^=> line \d+ <\+\d+>:\t(mul.lo.s32|and.b32)", session.text, re.M)
    assert session.text.count("Breakpoint 1, ") == 2


def test_a_cuda_program_whose_blocks_wait_for_each_other(debug, tool, tmp_path):
    tool(NVCC[0], "-lineinfo", "-arch=compute_80", "-cudart", "shared", DATA / "mirror.cu", "-o",
         tmp_path / "mirror")
    session = debug([tmp_path / "mirror"], "break mirror.cu:#mirrored work-item 1", "run",
                    "print arg1[6]", "who-wrote arg1[6]", "continue", "set var arg1[6] = 99",
                    "continue")
    assert session.values == ["18"] and session.items == ["1", "6", "1"]
    assert session.lines == ["mirrored", "spare", "mirrored"]
    assert "\n21 99\n" in session.text and ", arg2=3) at " in session.text
