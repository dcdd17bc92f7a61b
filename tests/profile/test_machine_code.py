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


def build(kloupe, tmp_path, arch, options):
    (tmp_path / "k.cl").write_text(SOURCE)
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


def test_advice_names_the_instruction_if_there_are_no_lines(kloupe, tmp_path):
    build(kloupe, tmp_path, "gfx900", "")
    text = kloupe("profile", "k.json", cwd=tmp_path).stdout
    assert re.search(r"bank-conflict: writes.*\n *0x\w+ \| ds_write_b32", text)
    assert re.search(r"coverage: +\d+ of \d+ instructions ran", text)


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
