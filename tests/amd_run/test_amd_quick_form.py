"""The quick form, which screens for races, against the exact check, on seeded random programs."""

import json
import random

import numpy as np
import pytest
from amd_launches import SWEEP, run_text

ITEMS, GROUPS = 128, 4
# v1 is the local id and v2 the global one. Each leaves the index of a dword in v3.
PLACES = ["v_mov_b32 v3, {id}"] * 6 + [
    "v_xor_b32 v3, 1, {id}", "v_xor_b32 v3, 64, {id}", "v_xor_b32 v3, 128, {id}",
    "v_lshrrev_b32 v3, 1, {id}", "v_lshlrev_b32 v3, 1, {id}", "v_add_u32 v3, 1, {id}",
    "v_and_b32 v3, 63, {id}"]
LOCAL = ["ds_read_b32 v4, v3", "ds_read_b32 v4, v3", "ds_write_b32 v3, v2", "ds_add_u32 v3, v2",
         "ds_read2_b32 v[4:5], v3 offset1:1", "ds_write_b8 v3, v2 offset:1", "ds_max_u32 v3, v2"]
GLOBAL = ["global_load_dword v4, v3, {base}"] * 3 + [
    "global_store_dword v3, v2, {base}", "global_store_dword v3, v2, {base}",
    "global_atomic_add v3, v2, {base}", "global_load_ubyte v4, v3, {base}",
    "global_store_short v3, v2, {base}"]
# Who takes part: all, some lanes, one wave, or some groups.
GUARDS = [""] * 4 + ["v_cmpx_gt_u32 vcc, 70, v1", "v_cmpx_le_u32 vcc, 64, v1",
                     "v_cmpx_gt_u32 vcc, 128, v2", "v_cmpx_le_u32 vcc, 384, v2"]


def random_program(seed):
    choose = random.Random(seed).choice
    lines = [".arch gfx900", ".kernel k", ".lds 1100", "s_load_dwordx4 s[4:7], s[0:1], 0",
             "v_mov_b32 v1, v0", "v_lshl_add_u32 v2, s2, 7, v0", "s_waitcnt 0"]
    prefers_local = choose([True, False])
    for _ in range(choose([2, 3, 4, 5])):
        is_local = choose([prefers_local] * 4 + [not prefers_local])
        access = choose(LOCAL if is_local else GLOBAL)
        lines += [choose(GUARDS), choose(PLACES).format(id="v1" if is_local else "v2"),
                  "v_lshlrev_b32 v3, 2, v3",
                  access.format(base=choose(["s[4:5]"] * 3 + ["s[6:7]"])),
                  "s_mov_b64 exec, -1", "s_waitcnt 0", choose(["s_barrier", "", ""])]
    return "\n".join([*lines, "s_endpgm"])


def test_both_forms_agree(kloupe, tmp_path):
    seeds = range(400 if SWEEP else 40)
    buffer = {"buffer": "uint", "count": 2 * ITEMS * GROUPS, "fill": 7}
    (tmp_path / "k.json").write_text(json.dumps(
        {"version": 2, "binary": "k.s", "kernel": "k", "global": [ITEMS * GROUPS], "local": [ITEMS],
         "args": [buffer, buffer]}))

    def run(lanes):
        report = kloupe.json("run", tmp_path / "k.json", "--out", tmp_path, "--checks",
                             "memory,races", env={"KLOUPE_ROWS": lanes}, status=(0, 1))
        outputs = [(tmp_path / f"arg{index}.bin").read_bytes() for index in (0, 1)]
        return report["row_lanes"], report["findings"], outputs
    racing = proved = 0
    for seed in seeds:
        (tmp_path / "k.s").write_text(random_program(seed))
        (lanes, *quick), (_, *exact) = run("8"), run("0")
        assert quick == exact, random_program(seed)
        racing += bool(exact[0])
        proved += lanes == 8
    assert racing > len(seeds) / 8 and proved > len(seeds) / 4


@pytest.mark.parametrize("stride", [0, 1, 2])
@pytest.mark.parametrize("fault", [None, "out-of-bounds-read", "uninitialized"])
def test_eight_lanes_at_a_time(kloupe, tmp_path, stride, fault):
    """Each eight lanes read one dword of LDS, or eight in a row, or eight apart."""
    firsts = np.random.default_rng(stride).integers(0, 48, 8)
    places = np.repeat(firsts, 8) + np.tile(np.arange(8), 8) * stride
    if fault:
        # Only the last lane leaves what has been written, or the LDS itself.
        places[56:] += (64 if fault == "uninitialized" else 128) - places[63]
    text = """
        .arch gfx900
        .kernel k
        .lds 512
        s_load_dwordx2 s[4:5], s[0:1], 0
        v_lshlrev_b32 v1, 2, v0
        v_mul_u32_u24 v2, 3, v0
        s_waitcnt 0
        global_load_dword v3, v1, s[4:5]
        ds_write_b32 v1, v2
        s_waitcnt 0
        ds_read_b32 v3, v3
        s_waitcnt 0
        v_add_u32 v3, 1, v3
        global_store_dword v1, v3, s[4:5]
        s_endpgm
    """
    args = [{"buffer": "uint", "data": (4 * places).tolist()}]
    report, outputs = run_text(kloupe, tmp_path, text, args, status=1 if fault else 0)
    if fault:
        assert fault in [finding["kind"] for finding in report["findings"]]
    else:
        assert np.frombuffer(outputs[0], "u4").tolist() == (3 * places + 1).tolist()
