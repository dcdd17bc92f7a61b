"""kloupe verify on what needs s_nop, on the finer rules of waits, and on a kernel's start state."""

import re
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"

WIDE_STORE = "global_store_dwordx4 v8, v[4:7], s[0:1];"
MATRIX = "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3];"

# Each has a fault, and none once the marked part is put in.
FAULTS = {
    "gfx601": ["v_readfirstlane_b32 s4, v0;<s_nop 3>s_load_dword s6, s[4:5], 0",
               "v_cmp_eq_u32 vcc, v0, v0;s_nop 0;<s_nop 2>v_div_fmas_f32 v1, v0, v0, v0",
               "s_setreg_b32 hwreg(HW_REG_MODE), s2;<s_nop 1>s_getreg_b32 s3, hwreg(HW_REG_MODE)",
               "ds_read_b32 v2, v0 gds;ds_read_b32 v3, v0;s_waitcnt lgkmcnt(1);"
               "<s_waitcnt lgkmcnt(0)>v_mov_b32 v6, v2"],
    "gfx900": ["v_readfirstlane_b32 s0, v0;<s_nop 4>global_load_dword v1, v0, s[0:1]",
               "v_mov_b32 v1, 0;<s_nop 1>v_mov_b32_dpp v2, v1 row_shr:1",
               "v_cmpx_eq_u32 vcc, v0, v0;<s_nop 4>v_mov_b32_dpp v2, v0 row_shr:1",
               "v_readfirstlane_b32 s4, v0;s_cbranch_scc0 1f;s_nop 7;1: <s_nop 2>"
               "v_readlane_b32 s5, v0, s4",
               "s_mov_b32 m0, 0;<s_nop 0>s_sendmsg sendmsg(MSG_INTERRUPT)",
               WIDE_STORE + "<s_nop 0>v_mov_b32 v5, 0",
               "global_store_dword v0, v0, s[0:1];"
               "flat_load_dword v2, v[0:1];flat_load_dword v3, v[0:1];s_waitcnt vmcnt(1);"
               "<s_waitcnt vmcnt(0)>v_mov_b32 v6, v2",
               "global_load_dword v2, v0, s[0:1];buffer_wbinvl1;s_waitcnt vmcnt(1);"
               "<s_waitcnt vmcnt(0)>v_mov_b32 v6, v2"],
    "gfx90a": [MATRIX + "<s_nop 10>v_accvgpr_read_b32 v4, a2",
               "v_mov_b32 v1, 0;<s_nop 1>" + MATRIX],
    "gfx942": [WIDE_STORE + "<s_nop 1>v_mov_b32 v4, 0",
               MATRIX + "<s_nop 6>global_store_dword v0, a1, s[0:1]",
               "v_rcp_f32 v1, v0;<s_nop 0>v_add_f32 v2, v1, v1",
               "v_cmp_eq_u32 vcc, v0, v0;<s_nop 1>v_cndmask_b32 v1, v0, v0, vcc"],
    "gfx1201": ["global_load_b32 v2, v0, s[0:1];<s_wait_loadcnt 0>global_load_b32 v2, v1, s[0:1]"],
}


def source(gpu, bodies):
    kernels = (f'.kernel k{number}\n.argument p, "global float*"\n{body};s_endpgm\n'
               for number, body in enumerate(bodies))
    return f".arch {gpu}\n" + "".join(kernels).replace(";", "\n")


@pytest.mark.parametrize("gpu", FAULTS)
def test_each_fault_is_found_with_the_least_cure(kloupe, gpu):
    cases = [re.split("[<>]", body) for body in FAULTS[gpu]]
    text = source(gpu, [before + after for before, _, after in cases])
    found = kloupe.json("verify", "-", input=text, status=1)["problems"]
    assert [(each["function"], each["kind"], re.search("put (.*) before", each["reason"])[1])
            for each in found] == [
        (f"k{number}", "missing-nop" if "nop" in cure else "missing-wait", cure)
        for number, (_, cure, _) in enumerate(cases)]
    cured = source(gpu, [f"{before}{cure};{after}" for before, cure, after in cases])
    assert kloupe.json("verify", "-", input=cured)["problems"] == []


def test_registers_that_no_path_sets(kloupe):
    store = "global_store_dword v0, v1, s[0:1]"
    result = kloupe("verify", "-", input=source("gfx900", [
        f"v_mov_b32 v1, v9;{store}",
        "v_add_f32 v1, s3, v0",
        "v_mov_b32 v2, 0;flat_load_dword v1, v[2:3]",
        f"s_cbranch_scc0 1f;v_mov_b32 v1, s2;1: {store}",
        "v_mov_b32 v1, v9"]))
    assert re.findall(r"(k\d): \w+: unset-register: (.*)", result.stderr) == [
        ("k0", "global_store_dword uses v1, a copy of v9, which no path sets"),
        ("k1", "v_add_f32_e32 uses s3, which no path sets"),
        ("k2", "flat_load_dword uses v3, which no path sets")]


def test_reads_past_the_arguments(kloupe):
    found = kloupe.json("verify", "-", status=1, input=source("gfx1100", [
        "s_load_b32 s4, s[0:1], 4",
        "s_mov_b64 s[6:7], s[0:1];s_load_b32 s4, s[6:7], 8",
        "s_load_b64 s[0:1], s[0:1], 0;s_waitcnt lgkmcnt(0);s_load_b32 s4, s[0:1], 64"]))
    assert [(each["function"], each["kind"]) for each in found["problems"]] == [
        ("k1", "past-arguments")]


@pytest.mark.parametrize("gpu", ["gfx908", "gfx90a", "gfx942", "gfx950"])
def test_llvm_leaves_no_hazard_and_needs_its_nops(kloupe, tool, gpu):
    text = tool("clang-22", "-O2", "-target", "amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-nogpulib",
                "-S", DATA / "hazards.cl", "-o-")
    result = kloupe("verify", "-", input=text)
    assert (result.stdout, result.stderr) == ("", "")
    found = kloupe.json("verify", "-", "--kernel", "[a-z]*", input=re.sub(r"\ts_nop.*", "", text),
                        status=1)["problems"]
    assert {(each["function"], each["kind"]) for each in found} == {
        ("matrices", "missing-nop"), ("lanes", "missing-nop")}
