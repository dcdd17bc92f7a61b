"""One script steps the same kernel as source, as PTX and as machine code."""

import json

import pytest

# PTX keeps no names of parameters, so the source takes the one that the debugger gives.
SOURCE = """\
kernel void k(global int *arg0) {
  local int tile[4];
  int id = get_local_id(0);
  tile[id] = 10 * id;
  barrier(CLK_LOCAL_MEM_FENCE);
  int other = tile[3 - id];
  arg0[get_global_id(0)] = other + 1;
}
"""


@pytest.mark.parametrize("built", [None, "sm_80.ptx", "gfx900.co", "gfx1100.co"])
def test_the_same_commands_step_every_kind_of_kernel(kloupe, debug, tmp_path, built):
    (tmp_path / "k.cl").write_text(SOURCE)
    program = {"source": "k.cl"}
    if built:
        kloupe("build", "k.cl", "--arch", built.split(".")[0], "--options", "-g -O0", "-o", ".",
               cwd=tmp_path)
        program = {"version": 2, "binary": f"k.{built}"}
    (tmp_path / "k.json").write_text(json.dumps(
        {**program, "kernel": "k", "global": [8], "local": [4],
         "args": [{"buffer": "int", "count": 8, "fill": 0}]}))
    session = debug(tmp_path / "k.json", "tbreak k.cl:4 work-item 5", "run", "until 6",
                    "info local-memory", "watch arg0[6]", "continue", "delete", "continue",
                    "print *arg0@8", "who-wrote arg0[1]", "print arg0[1]", "break k.cl:4",
                    "reverse-continue", "delete", "set var arg0[7] = 99", "print arg0[7]",
                    cwd=tmp_path)
    assert session.lines[:2] == [4, 6] and session.lines[-2:] == [7, 4]
    assert session.items[0] == "5"
    assert "arg0[1] was last written by work-item 1," in session.text
    assert "= {0, 10, 20, 30}" in session.text and "New value = 11\n" in session.text
    assert session.values == ["{31, 21, 11, 1, 31, 21, 11, 1}", "0", "99"]
