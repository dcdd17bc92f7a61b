"""AMD machine code in the debugger: assembly text, and binaries with and without source lines."""

import json
import re
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"


def test_instructions_registers_and_lanes(debug):
    session = debug(
        "lanes.json", "break again work-item 70 hit 2", "run", "print v2", "print s4", "stepi",
        "print v2", "reverse-stepi", "print v2", "print $lane", "print s6", "delete",
        "until #masked", "print/x exec", "break #masked", "reverse-continue", "delete",
        "work-item 2", "print/x exec", "print/x vcc_lo", "stepi",
        "info registers /d v2", "print s[6:7] == -1", "who-wrote v2", "work-item 5",
        "who-wrote v2", "set var v2 = 7", "until #to_memory", "print lds[3]@3", "across v2",
        "continue", "print out[3]@3", "print out[70]")
    assert session.values == ["71", "2", "141", "71", "6", "<unset>", "0x0", "0xf", "0xf", "1",
                              "{500, 13, 12}", "{500, 13, 12}", "211"]
    assert re.search(r"^v2 +0: +500 +500 +500 +500 +\(13\) +\(16\) ", session.text, re.M)
    assert re.search(r"^0-3 +500\n4 +13\n5 +12\n6 +19\n", session.text, re.M)
    assert "[This lane is inactive]" in session.text
    assert session.lines[-5:] == ["unmask", "masked", "masked", "accumulate", "to_memory"]


def test_breakpoints_and_watchpoints(debug):
    session = debug("lanes.json", "break *lanes+12", "break #to_lds if v2 == 100", "run",
                    "info registers", "delete 1", "watch s4", "continue 2", "delete 3", "continue",
                    "delete", "watch lds[65]", "continue", "delete", "watch out[9]", "continue",
                    "delete", "continue", "who-wrote out[100]", "print v0", "break *lanes+2",
                    "disassemble")
    assert "\ts_cbranch_scc1 again\n" in session.text
    assert re.search(r"^exec +0xffffffffffffffff ", session.text, re.M)
    assert not re.search(r"^(v2|s4|scc) ", session.text, re.M)
    assert re.findall(r"New value = (\d+)", session.text) == ["3", "196", "28"]
    assert "33" in session.items and session.values == ["100"]
    assert "no instruction starts at *lanes+2" in session.text


def test_setting_an_unset_scc(debug):
    session = debug("lanes.json", "break *lanes+0", "run", "print scc", "set var scc = 1",
                    "print scc")
    assert session.values == ["<unset>", "1"]


def test_scratch(debug, tmp_path):
    (tmp_path / "k.s").write_text("""\
.arch gfx942
.kernel k
.scratch 12
  scratch_store_dword off, v0, off offset:4
  v_add_u32 v1, 100, v0
  scratch_store_dword off, v1, off offset:4
  scratch_load_dword v2, off, off offset:8
  s_waitcnt vmcnt(0)
  s_endpgm
""")
    (tmp_path / "k.json").write_text(json.dumps(
        {"version": 2, "binary": "k.s", "kernel": "k", "global": [128], "args": []}))
    session = debug(tmp_path / "k.json", "break 4 work-item 70", "run", "print scratch", "stepi",
                    "watch scratch[1]", "continue", "delete", "set var scratch[2] = 9",
                    "until 9", "print v2", "print scratch", "work-item 71", "print scratch",
                    "who-wrote scratch[1]", "print scratch[1]", "print scratch[3]", cwd=tmp_path)
    assert session.values == ["{<unset>, <unset>, <unset>}", "9", "{<unset>, 170, 9}",
                              "{<unset>, 171, <unset>}", "71", "<unset>"]
    assert "New value = 170" in session.text and session.lines[-1] == 6


def test_included_text_is_stepped_in_its_own_file(debug, tmp_path):
    (tmp_path / "body.s").write_text("v_mov_b32 v1, 5\nv_mov_b32 v2, 6\n")
    (tmp_path / "k.s").write_text('.arch gfx1100\n.kernel k\ns_nop 0\n.include "body.s"\n'
                                  "s_endpgm\n")
    (tmp_path / "k.json").write_text(json.dumps(
        {"version": 2, "binary": "k.s", "kernel": "k", "global": [32], "args": []}))
    session = debug(tmp_path / "k.json", "break body.s:2", "run", "print v1", "print/x exec_lo",
                    "step", "print v2", cwd=tmp_path)
    assert session.lines == [2, 5] and session.values == ["5", "0xffffffff", "6"]


def test_a_long_loop_is_the_same_from_every_checkpoint(debug, tmp_path):
    (tmp_path / "lanes.s").write_text(
        (DATA / "lanes.s").read_text().replace("s4, 3", "s4, 40000"))
    (tmp_path / "lanes.json").write_text((DATA / "lanes.json").read_text())
    session = debug(tmp_path / "lanes.json", "break #to_memory work-item 100", "run", "delete",
                    "break again work-item 9 if s4 % 15000 == 1",
                    *["reverse-continue", "print v2"] * 3, "delete", "continue", "print out[127]")
    assert session.values == [str(1 + 9 * (40000 - left)) for left in (1, 15001, 30001)] + [
        str(1 + 127 * 40000)]


CALLS = """\
__attribute__((noinline)) float ratio(float a, float b) {
  return a / b;
}
kernel void k(global float *out) {
  int id = __builtin_amdgcn_workitem_id_x();
  float value = ratio(6, id - 2);
  out[id] = value;
}
"""


@pytest.mark.parametrize("arch", ["gfx803", "gfx942", "gfx1100", "gfx1201"])
def test_calls_and_source_lines_of_a_binary(debug, tool, tmp_path, arch):
    (tmp_path / "k.cl").write_text(CALLS)
    tool("clang-22", "-target", "amdgcn-amd-amdhsa", f"-mcpu={arch}", "-nogpulib", "-O1", "-g",
         "k.cl", "-o", "k.co", cwd=tmp_path)
    (tmp_path / "k.json").write_text(json.dumps(
        {"version": 2, "binary": "k.co", "kernel": "k", "global": [4], "local": [4],
         "args": [{"buffer": "float", "count": 4}]}))
    session = debug(tmp_path / "k.json", "break k.cl:6", "run", "catch nan", "continue",
                    "backtrace", "catch nan off", "finish", "who-wrote v0", "until 7",
                    "continue", "print *arg0@4", cwd=tmp_path)
    assert re.search(r"#0  ratio \(\) at .*k.cl:2\n#1  k \(.*k.cl:6", session.text)
    assert "has just computed" in session.text and "2" in session.items
    assert session.lines[-4:] == [2, 7, 2, 7] and session.values == ["{-3, -6, inf, 6}"]


def test_a_binary_with_no_lines_is_shown_by_its_addresses(kloupe, debug, root, tmp_path):
    kloupe("asm", root / "examples/vector_add.s", "--format", "catalyst", "-o", tmp_path / "k.bin")
    ones = {"buffer": "float", "count": 64, "fill": 1}
    (tmp_path / "k.json").write_text(json.dumps(
        {"version": 2, "binary": "k.bin", "kernel": "vector_add", "global": [64], "local": [64],
         "args": [ones, ones, ones, {"value": "uint", "data": 64}]}))
    session = debug(tmp_path / "k.json", "break *0x54 work-item 3", "run", "print/f v1", "step",
                    "print/f v1", "backtrace")
    assert session.values == ["1", "2"] and session.lines == []
    assert "=> 0x0054 <+84>:\tv_add_f32_e32 v1, v1, v2\n" in session.text
    assert session.text.startswith("Breakpoint 1 at 0x0054.")
    assert session.text.endswith(") at 0x0058\n")
