"""What the engine finds in hand-written code, each beside a twin that is right."""

import re
import struct

import numpy as np
import pytest
from amd_launches import as_binary, build, run, run_text

IN = {"buffer": "uint", "count": 128, "range": [0, 1]}
OUT = {"buffer": "uint", "count": 128, "fill": 0}
# s[4:5] is `in`, s[6:7] is `out`, s2 is the group, and v1 is 4 times the local id.
KERNEL = """.arch {arch}
.kernel k
  .argument in, "global uint*"
  .argument out, "global uint*"
  s_load_dwordx4 s[4:7], s[0:1], 0
  v_lshlrev_b32 v1, 2, v0
  {first_wait}
{body}
  s_endpgm
.end_kernel
"""
LOAD = "global_load_dword v2, v1, s[4:5]"
STORE = "global_store_dword v1, v2, s[6:7]"


def kernel(body, arch="gfx900"):
    first_wait = "s_wait_kmcnt 0" if arch == "gfx1201" else "s_waitcnt lgkmcnt(0)"
    return KERNEL.format(arch=arch, first_wait=first_wait, body="\n".join(body))


# A line "BAD | GOOD" differs between the twins. "<-" marks the finding, and "<=" the related line.
CASES = {
    "load used early": ("missing-wait", "put `s_waitcnt vmcnt(1)` before it", [
        LOAD + " ; <=", "global_load_dword v3, v1, s[4:5]", " | s_waitcnt vmcnt(1)",
        "v_add_u32 v2, 1, v2 ; <-", STORE]),
    "only the lanes that load": ("missing-wait", "overwrites v2", [
        "s_mov_b64 exec, 0xff", LOAD + " ; <=", "s_mov_b64 exec, 0x180 | s_mov_b64 exec, 0x100",
        "v_mov_b32 v2, 0 ; <-"]),
    "only the first lane that is on": ("missing-wait", "reads v1", [
        "s_mov_b64 exec, 2", "global_load_dword v1, v1, s[4:5] ; <=",
        " | s_mov_b64 exec, 1", "v_readfirstlane_b32 s8, v1 ; <-"]),
    "scalar loads out of order": ("missing-wait", "lgkmcnt(0)", [
        "s_load_dword s8, s[4:5], 0 ; <=", "s_load_dword s9, s[4:5], 4",
        "s_waitcnt lgkmcnt(1) | s_waitcnt lgkmcnt(0)", "v_mov_b32 v2, s8 ; <-"]),
    "loads overtake on gfx12": ("missing-wait", "s_wait_loadcnt 0", [
        LOAD + " ; <=", " | s_wait_loadcnt 0", LOAD + " ; <-"], "gfx1201"),
    "a wait on a path not taken": ("missing-wait", "reads s8", [
        "s_load_dword s8, s[4:5], 0 ; <=", "s_cmp_eq_u32 s2, 0 | s_cmp_eq_u32 s2, 1",
        "s_cbranch_scc1 after", "s_waitcnt lgkmcnt(0)", "after:", "v_mov_b32 v2, s8 ; <-"]),
    "a register that m0 chooses": ("missing-wait", "reads v3", [
        "s_mov_b32 m0, 1", "global_load_dword v3, v1, s[4:5] ; <=", " | s_waitcnt vmcnt(0)",
        "v_movrels_b32 v4, v2 ; <-"], "gfx1030"),
    "a scalar register that m0 chooses": ("missing-wait", "reads s9", [
        "s_mov_b32 m0, 1", "s_load_dword s9, s[4:5], 0 ; <=", "s_nop 0 | s_waitcnt lgkmcnt(0)",
        "s_movrels_b32 s10, s8 ; <-"]),
    "a register that the mode indexes": ("missing-wait", "overwrites v3", [
        "global_load_dword v3, v1, s[4:5] ; <=", " | s_waitcnt vmcnt(0)",
        "s_set_gpr_idx_on 1, gpr_idx(DST)", "v_mov_b32 v2, v0 ; <-", "s_set_gpr_idx_off"]),
    "barrier before the write": ("missing-wait", "before ds_write_b32 has written LDS", [
        ".lds 512", "ds_write_b32 v1, v0 ; <=", " | s_waitcnt lgkmcnt(0)", "s_barrier ; <-"]),
    "race between waves": ("data-race", "`LDS", [
        ".lds 512", "ds_write_b32 v1, v0 ; <-", "s_waitcnt lgkmcnt(0)", " | s_barrier",
        "v_xor_b32 v3, 256, v1", "ds_read_b32 v2, v3 ; <=", "s_waitcnt lgkmcnt(0)"]),
    "lanes store different values": ("data-race", "`out[0]`", [
        "v_cmp_gt_u32 vcc, 2, v0", "s_and_b64 exec, exec, vcc", "v_mov_b32 v1, 0",
        "v_mov_b32 v2, v0 | v_mov_b32 v2, 7", STORE + " ; <-"]),
    "past a buffer": ("out-of-bounds-read", "`in[128]`, and `in` holds 128 uint", [
        f"{LOAD} offset:4 ; <- | {LOAD}"]),
    "past LDS": ("out-of-bounds-write", "`LDS` holds 508 bytes", [
        ".lds 508 | .lds 512", "ds_write_b32 v1, v0 ; <-"]),
    "past scratch": ("out-of-bounds-write", "at byte 16 of scratch", [
        ".scratch 16 | .scratch 20", "scratch_store_dword off, v0, off offset:16 ; <-"], "gfx942"),
    "past the arguments": ("out-of-bounds-read", "byte 16 of the arguments", [
        "s_load_dword s8, s[0:1], 16 ; <- | s_load_dword s8, s[0:1], 12"]),
    "m0 limits LDS": ("out-of-bounds-write", "m0 limits it to 0x100", [
        ".lds 512", "s_movk_i32 m0, 0x100 | s_mov_b32 m0, -1", "ds_write_b32 v1, v0 ; <-"],
        "gfx803"),
    "LDS ignores the low bits": ("misaligned", "multiple of 4, and this one is 2 past", [
        ".lds 1024", "s_mov_b32 m0, -1", "ds_read_b32 v2, v1 offset:2 ; <- | ds_read_b32 v2, v1"],
        "gfx803"),
    "and three of them for two dwords": ("misaligned", "multiple of 8, and this one is 4 past", [
        ".lds 2048", "s_mov_b32 m0, -1", "v_lshlrev_b32 v2, 3, v0",
        "ds_write_b64 v2, v[0:1] offset:4 ; <- | ds_write_b64 v2, v[0:1] offset:8"], "gfx803"),
    "unset register stored": ("uninitialized", "from v9", [
        "v_mov_b32 v2, v9 | v_mov_b32 v2, v0", "v_mov_b32 v3, v9", STORE + " ; <-"]),
    "unset bits in a branch": ("uninitialized", "from s20", [
        "s_and_b32 s8, s20, 0xff00", "s_and_b32 s8, s8, 0x100 | s_and_b32 s8, s8, 0xff",
        "s_cbranch_scc1 done ; <-", "done:"]),
    "unset LDS in a sum": ("uninitialized", "from `LDS`", [
        ".lds 512", " | ds_write_b32 v1, v0", "ds_read_b32 v2, v1 ; <=", "s_waitcnt lgkmcnt(0)",
        "v_add_u32 v2, 1, v2", STORE + " ; <-"]),
    "hazard": ("hazard", "s_nop", [
        "v_readfirstlane_b32 s8, v0 ; <=", " | s_nop 3", "v_readlane_b32 s9, v1, s8 ; <-"]),
    "hazard on a path not taken": ("hazard", "s_nop", [
        "s_cmp_eq_u32 s2, 0 | s_cmp_eq_u32 s2, 1", "v_readfirstlane_b32 s8, v0 ; <=",
        "s_cbranch_scc1 soon", "s_nop 3", "soon:", "v_readlane_b32 s9, v1, s8 ; <-"]),
    "undeclared register": ("undeclared-register", "uses v4, but the kernel declares 4 VGPRs", [
        ".vgprs 4 | .vgprs 5", "v_mov_b32 v4, 0 ; <-"]),
    "inside a macro": ("out-of-bounds-write", "`out[128]`", [
        ".macro put at", "global_store_dword v1, v0, s[6:7] offset:\\at", ".endm",
        "put 4 ; <- | put 0"]),
    "trap": ("assertion", "s_trap", ["s_trap 2 ; <- | s_nop 0"]),
}


@pytest.mark.parametrize("name", CASES)
def test_twins(kloupe, tmp_path, name):
    kind, says, body, *arch = CASES[name]
    bad, good = (kernel([line.split(" | ")[side] for line in body], *arch) for side in (0, -1))
    report, _ = run_text(kloupe, tmp_path, bad, [IN, OUT], size=128, status=1)
    [finding] = report["findings"]
    marked = {mark: number for number, line in enumerate(bad.splitlines(), 1)
              for mark in ("<-", "<=") if mark in line}
    assert (finding["kind"], finding["line"]) == (kind, marked["<-"])
    assert finding["file"].endswith("k.s") and finding["address"] % 4 == 0
    assert says in finding["message"]
    if "<=" in marked:
        assert finding["related"][0]["line"] == marked["<="]
    run_text(kloupe, tmp_path, good, [IN, OUT], size=128)


def test_a_barrier_needs_no_wait_in_a_group_of_one_wave(kloupe, tmp_path):
    """A wave's own LDS operations finish in order, and there is no other wave to look."""
    text = kernel([".lds 512", "ds_write_b32 v1, v0", "s_barrier"])
    run_text(kloupe, tmp_path, text, [IN, OUT], size=128, local=64)
    run_text(kloupe, tmp_path, text, [IN, OUT], size=65, status=1)


@pytest.mark.parametrize("wait, is_enough", [
    ("expcnt(0)", True), ("vmcnt(0)", True), ("expcnt(1)", False), ("lgkmcnt(0)", False)])
def test_gfx6_has_read_a_stores_data_once_the_store_is_done(kloupe, tmp_path, wait, is_enough):
    body = ["s_load_dwordx2 s[4:5], s[0:1], 0", "s_mov_b32 s6, -1", "s_mov_b32 s7, 0x27fac",
            "v_lshlrev_b32 v1, 2, v0", "s_waitcnt lgkmcnt(0)",
            "buffer_store_dword v0, v1, s[4:7], 0 offen", f"s_waitcnt {wait}", "v_mov_b32 v0, 0"]
    report, _ = run_text(kloupe, tmp_path, "\n".join(["k:", *body, "s_endpgm"]), [OUT],
                         arch="gfx601", status=int(not is_enough))
    assert is_enough or "put `s_waitcnt expcnt(0)`" in report["findings"][0]["message"]


def test_an_include_is_found_beside_the_text(kloupe, tmp_path):
    (tmp_path / "load.inc").write_text(f"{LOAD} offset:4\n")
    report, _ = run_text(kloupe, tmp_path, kernel(['.include "load.inc"']), [IN, OUT], size=128,
                         status=1)
    assert [each["kind"] for each in report["findings"]] == ["out-of-bounds-read"]


def test_a_finding_names_its_lane(kloupe, tmp_path):
    report, _ = run_text(kloupe, tmp_path, kernel([f"{LOAD} offset:40"]), [IN, OUT], size=128,
                         status=1)
    [finding] = report["findings"]
    assert (finding["work_item"][0], finding["count"]) == (118, 10)


def test_a_finding_in_a_binary_has_the_source_line(kloupe, tmp_path):
    source = tmp_path / "k.cl"
    source.write_text("kernel void k(global uint *in, global uint *out) {\n"
                      "  size_t i = get_global_id(0);\n  out[i + 1] = in[i];\n}\n")
    path = build(kloupe, tmp_path, source, ["gfx1100"], "-g")["gfx1100"]
    launch = as_binary({"kernel": "k", "global": [128], "args": [IN, OUT]}, path)
    [finding] = run(kloupe, tmp_path, launch, status=1)[0]["findings"]
    [function] = [each for each in kloupe.json("disasm", path)["modules"][0]["functions"]
                  if each["name"] == "k"]
    [store] = [each for each in function["instructions"] if "store" in each["mnemonic"]]
    assert (finding["kind"], finding["line"]) == ("out-of-bounds-write", 3)
    assert finding["address"] == store["address"]


def test_endless_code_stops_at_the_timeout(kloupe, tmp_path):
    report, _ = run_text(kloupe, tmp_path, kernel(["again:", "s_branch again"]), [IN, OUT],
                         "--timeout", "0.2", status=1)
    assert report["outcome"] == "timeout" and report["positions"][0]["line"] == 9


def test_a_wave_may_wait_for_a_later_one(kloupe, tmp_path):
    body = ["v_mov_b32 v3, 0", "v_mov_b32 v4, 5", "s_mov_b64 exec, 1", "s_cmp_eq_u32 s2, 0",
            "s_cbranch_scc0 last", "again:", "global_load_dword v2, v3, s[6:7] glc",
            "s_waitcnt vmcnt(0)", "v_cmp_eq_u32 vcc, 0, v2", "s_cbranch_vccnz again",
            STORE + " offset:4", "s_endpgm", "last:", "global_atomic_add v3, v4, s[6:7]"]
    _, buffers = run_text(kloupe, tmp_path, kernel(body), [IN, OUT], size=128, local=64)
    assert struct.unpack("2I", buffers[1][:8]) == (5, 5)


@pytest.mark.parametrize("line, says", [
    ("image_load v[2:5], v1, s[8:15] dmask:0xf", "image instructions: `image_load .* address 0x"),
    ("ds_read_b32 v2, v1 gds", "GDS: `ds_read_b32")])
def test_what_cannot_run_is_refused_when_reached(kloupe, tmp_path, line, says):
    run_text(kloupe, tmp_path, kernel(["s_endpgm", line]), [IN, OUT])
    (tmp_path / "k.s").write_text(kernel([line]))
    assert re.search(says, kloupe("run", tmp_path / "launch.json", status=2).stderr)


def test_code_without_a_description_takes_the_arguments_of_the_launch(kloupe, tmp_path):
    text = """
        k:
          s_load_dword s8, s[0:1], 0
          s_load_dwordx2 s[4:5], s[0:1], 8
          v_lshlrev_b32 v1, 2, v0
          s_waitcnt lgkmcnt(0)
          v_mul_lo_u32 v2, v0, s8
          global_store_dword v1, v2, s[4:5]
          s_endpgm
        """
    _, buffers = run_text(kloupe, tmp_path, text, [{"value": "uint", "data": [3]}, OUT],
                          arch="gfx906")
    assert np.array_equal(np.frombuffer(buffers[1], "u4")[:64], 3 * np.arange(64))
