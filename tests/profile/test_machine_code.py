"""Counts of AMD machine code, against those worked out by hand."""
import json
import re

import pytest

SOURCE = """kernel void k(global float *out, global float *in, int rounds) {
  local float tile[64][32];
  const int i = get_local_id(0);
  tile[i][0] = in[i]; // column
  barrier(CLK_LOCAL_MEM_FENCE); // barrier
  float sum = tile[rounds][0]; // broadcast
  if (i % 4 == 1) // split
    sum = fma(sum, sum, in[64 * i]); // strided
  if (rounds > 5) // uniform
    atomic_inc((global int *)out + 100); // never
  out[i] = sum;
}"""


def build(kloupe, tmp_path, arch, options, source=SOURCE):
    (tmp_path / "k.cl").write_text(source)
    kloupe("build", "k.cl", "--arch", arch, "--options", options, "-o", ".", cwd=tmp_path)
    (tmp_path / "k.json").write_text(json.dumps({
        "version": 2, "binary": f"k.{arch}.co", "kernel": "k", "global": [64], "local": [64],
        "args": [{"buffer": "float", "count": 128}, {"buffer": "float", "count": 4096, "fill": 1},
                 {"value": "int", "data": 3}]}))


@pytest.mark.parametrize("arch, waves, sectors", [("gfx601", 1, 4), ("gfx942", 1, 2),
                                                  ("gfx1100", 2, 2)])
def test_counts_by_line(kloupe, marked, tmp_path, arch, waves, sectors):
    build(kloupe, tmp_path, arch, "-g")
    profile = kloupe.json("profile", "k.json", "--lcov", "k.info", cwd=tmp_path)
    lines = marked(profile)
    wanted = {
        "column": {"executions": 64, "global_requests": waves, "global_sectors": sectors,
                   "local_requests": waves, "local_passes": 32 * waves},
        "broadcast": {"local_requests": waves, "local_passes": waves},
        "split": {"divergent_branches": waves, "ways": [[16, 48]]},
        "strided": {"executions": 16, "global_sectors": 16, "float_operations": 32},
        "uniform": {"branches": waves, "divergent_branches": 0},
        "never": {"executions": 0}}
    assert {name: {field: lines[name][field] for field in fields}
            for name, fields in wanted.items()} == wanted
    assert profile["kernels"][0]["rules"]["arch"] == arch
    assert profile["kernels"][0]["distinct_bytes"] == 2 * 256 + 16 * 4
    assert any(each["text"] == "s_endpgm" and each["warp_executions"] == waves
               for each in profile["instructions"])
    assert "DA:10,0" in (tmp_path / "k.info").read_text().splitlines()


@pytest.mark.parametrize("threaded", ["0", "1"])
def test_each_instruction_counts_once_whichever_way_it_takes(kloupe, tmp_path, threaded):
    """Rounding down has no threaded code, and neither has an unset source."""
    steps = [("v_mov_b32 v1, 0", 64, 1, 0),
             ("s_mov_b32 s4, 2", 64, 1, 0),
             ("again: v_add_f32 v1, v1, v9", 64 + 10 + 10, 3, 0),
             ("v_cmpx_gt_u32 vcc, 10, v0", 64 + 10 + 10, 3, 1),
             ("s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s4", 30, 3, 0),
             ("s_nop 3", 30, 3, 0),
             ("s_sub_u32 s4, s4, 1", 30, 3, 0),
             ("s_cbranch_scc0 again", 30, 3, 0),
             ("v_cmpx_gt_u32 vcc, 0, v0", 10, 1, 0),
             ("s_trap 2", 0, 1, 0),
             ("s_endpgm", 0, 0, 0)]
    (tmp_path / "k.s").write_text("\n".join([".arch gfx900", ".kernel k", *(s[0] for s in steps)]))
    (tmp_path / "k.json").write_text(json.dumps(
        {"version": 2, "binary": "k.s", "kernel": "k", "global": [64], "local": [64], "args": []}))
    profile = kloupe.json("profile", tmp_path / "k.json", "--checks", "all", status=1,
                          env={"KLOUPE_THREADED": threaded})
    assert [(each["executions"], each["warp_executions"], each["divergent_branches"])
            for each in profile["instructions"]] == [step[1:] for step in steps]


def test_advice_names_the_instruction_if_there_are_no_lines(kloupe, tmp_path):
    build(kloupe, tmp_path, "gfx900", "")
    text = kloupe("profile", "k.json", cwd=tmp_path).stdout
    assert re.search(r"bank-conflict: writes.*\n *0x\w+ \| ds_write_b32", text)
    assert re.search(r"coverage: +\d+ of \d+ instructions ran", text)


def test_advice_for_an_unrolled_loop_is_given_once(kloupe, tmp_path):
    build(kloupe, tmp_path, "gfx900", "", """
        kernel void k(global float *out, volatile global float *in, int rounds) {
          for (int i = 0; i < 8; ++i) in[get_local_id(0) * 64 + i] = i;
          out[get_local_id(0) * 2] = rounds;
        }""")
    text = kloupe("profile", "k.json", "--top", 2, cwd=tmp_path).stdout
    assert re.search(r"to `in`.*\n.*\n  and the same at 7 later instructions\n", text)
    assert "to `out`" in text and "more like these" not in text


def test_public_binaries_are_counted_and_keep_their_outputs(kloupe, shared, tmp_path):
    for name in ("sdk25_Reduction", "gallium_DCT", "mgpusim_bitonicsort_v6"):
        launch = shared / "amd-launches" / name
        [kernel] = kloupe.json("profile", launch)["kernels"]
        assert 0 < kernel["fewest_global_sectors"] <= kernel["global_sectors"]
        outputs = []
        for options in ([], ["--lcov", tmp_path / "k.info"]):
            kloupe("run", launch, "--out", tmp_path, *options)
            outputs.append((tmp_path / "arg0.bin").read_bytes())
        assert outputs[0] == outputs[1]
