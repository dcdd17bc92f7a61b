"""kloupe verify on GCN and RDNA code: silent on what compilers make, and finds planted faults."""

import re
from pathlib import Path

import pytest

ASSORTED = Path(__file__).parent / "data/assorted.cl"
GPUS = ["gfx600", "gfx704", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx1010", "gfx1100", "gfx1201"]


@pytest.fixture
def assemble(tool, tmp_path):
    def run(text, gpu):
        (tmp_path / "k.s").write_text(text)
        tool("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-filetype=obj", "k.s",
             "-o", "k.o", cwd=tmp_path)
        return tmp_path / "k.o"

    return run


def kernel(body, name="k", vgprs=16, sgprs=16, extra=""):
    return f"""
.text
.globl {name}
.p2align 8
.type {name},@function
{name}:
{body.replace(";", chr(10))}
.size {name}, . - {name}
.rodata
.p2align 6
.amdhsa_kernel {name}
.amdhsa_next_free_vgpr {vgprs}
.amdhsa_next_free_sgpr {sgprs}
{extra}
.end_amdhsa_kernel
"""


def problems(kloupe, path, *arguments):
    found = kloupe.json("verify", path, *arguments, status=(0, 1))["problems"]
    return [(problem["kind"], problem["address"], problem["reason"]) for problem in found]


LOAD = "global_load_dword {}, v0, s[0:1];".format
USE = "v_mov_b32 v9, {};".format
MUBUF = "buffer_load_dword v1, off, s[0:3], 0;"
STORE = "global_store_dword v0, v0, s[0:1];"

# Each has a fault, and none once the marked part is put in.
WAITS = [
    ("gfx900", LOAD("v1") + "<s_waitcnt vmcnt(0)>" + USE("v1")),
    ("gfx900", LOAD("v1") + "s_waitcnt lgkmcnt(0);<s_waitcnt vmcnt(0)>" + USE("v1")),
    ("gfx900", LOAD("v1") + LOAD("v2") + "s_waitcnt vmcnt(2);<s_waitcnt vmcnt(1)>" + USE("v1")),
    ("gfx900", LOAD("v1") + LOAD("v2") + "s_waitcnt vmcnt(1);" + USE("v1")
     + "<s_waitcnt vmcnt(0)>" + USE("v2")),
    ("gfx900", LOAD("v1") + "<s_waitcnt vmcnt(0)>v_mov_b32 v1, 0;"),
    ("gfx900", LOAD("v1") + LOAD("v1") + "<s_waitcnt vmcnt(0)>" + USE("v1")),
    ("gfx900", LOAD("v0") + "<s_waitcnt vmcnt(0)>" + LOAD("v0")),
    ("gfx900", "global_load_dwordx4 v[4:7], v0, s[0:1];<s_waitcnt vmcnt(0)>" + USE("v7")),
    ("gfx900", LOAD("v1") + STORE + "<s_waitcnt vmcnt(1)>" + USE("v1")),
    ("gfx1030", LOAD("v1") + STORE + "s_waitcnt vmcnt(1);<s_waitcnt vmcnt(0)>" + USE("v1")),
    ("gfx900", "global_atomic_add v1, v0, v2, s[0:1] glc;<s_waitcnt vmcnt(0)>" + USE("v1")),
    # One path issues a second load and the other does not.
    ("gfx900", LOAD("v1") + "s_cbranch_scc0 1f;" + LOAD("v2")
     + "1: s_waitcnt vmcnt(1);<s_waitcnt vmcnt(0)>" + USE("v1")),
    # The load of one round is used by the next.
    ("gfx900", "1: <s_waitcnt vmcnt(0)>" + USE("v1") + LOAD("v1") + "s_cbranch_scc0 1b;"),
    # Scalar loads finish in any order.
    ("gfx601", "s_load_dword s4, s[0:1], 0;s_load_dword s5, s[0:1], 1;s_waitcnt lgkmcnt(1);"
     "<s_waitcnt lgkmcnt(0)>" + USE("s4")),
    ("gfx601", "ds_read_b32 v1, v0;s_load_dword s4, s[0:1], 0;s_waitcnt lgkmcnt(1);"
     "<s_waitcnt lgkmcnt(0)>" + USE("v1")),
    ("gfx601", "ds_read_b32 v1, v0;ds_read_b32 v2, v0;<s_waitcnt lgkmcnt(1)>" + USE("v1")),
    ("gfx601", "s_load_dwordx4 s[0:3], s[4:5], 0;<s_waitcnt lgkmcnt(0)>" + MUBUF),
    ("gfx601", "s_load_dwordx2 vcc, s[4:5], 0;<s_waitcnt lgkmcnt(0)>" + USE("vcc_hi")),
    ("gfx601", MUBUF + "<s_waitcnt vmcnt(0)>v_mac_f32 v1, v2, v3;"),
    ("gfx601", MUBUF + "s_andn2_b64 exec, s[4:5], exec;v_mov_b32 v1, 0;s_mov_b64 exec, s[4:5];"
     "<s_waitcnt vmcnt(0)>" + USE("v1")),
    ("gfx803", "flat_load_dword v1, v[2:3];<s_waitcnt vmcnt(0)>" + USE("v1")),
    ("gfx1100", "ds_load_b32 v1, v0;<s_waitcnt lgkmcnt(0)>"
     "v_dual_mov_b32 v4, v2 :: v_dual_mov_b32 v5, v1;"),
    ("gfx1201", "global_load_b32 v1, v0, s[0:1];s_wait_dscnt 0;<s_wait_loadcnt 0>" + USE("v1")),
    ("gfx1201", "s_load_b32 s4, s[0:1], 0;s_wait_dscnt 0;<s_wait_kmcnt 0>" + USE("s4")),
]


@pytest.mark.parametrize("gpu, body", WAITS)
def test_a_missing_wait_is_found_and_its_cure_is_named(kloupe, assemble, gpu, body):
    before, cure, after = re.split("[<>]", body)
    found = problems(kloupe, assemble(kernel(f"{before};{after};s_endpgm"), gpu))
    assert [kind for kind, _, _ in found] == ["missing-wait"]
    assert f"put {cure} before it" in found[0][2]
    assert problems(kloupe, assemble(kernel(f"{before};{cure};{after};s_endpgm"), gpu)) == []


FAULTS = [
    ("s_nop 0;.long 0xffffffff;s_endpgm", "undecodable", 4, "0xffffffff is no gfx"),
    ("s_nop 0;s_cbranch_scc0 100;s_endpgm", "branch-outside", 4, "goes to 0x198"),
    ("s_cbranch_scc0 -3;s_endpgm", "branch-outside", 0, "goes to -0x8"),
    ("s_cbranch_scc0 1;s_endpgm", "branch-outside", 0, "goes to 0x8"),
    ("s_cbranch_scc0 1;s_mov_b32 s0, 0x12345;s_endpgm", "branch-into-instruction", 0,
     "inside the s_mov_b32 at 0x4"),
    ("s_cbranch_scc0 1f;s_endpgm;1: v_mov_b32 v0, 0", "missing-endpgm", 8, "after v_mov_b32"),
    ("s_cbranch_scc0 1f;s_endpgm;1: s_nop 0;s_branch 1b", "endless-loop", 12, "back to 0x8"),
    ("s_nop 0;v_mov_b32 v16, 0;s_endpgm", "too-many-registers", 4, "uses v16"),
    ("v_add_f64 v[0:1], v[15:16], v[2:3];s_endpgm", "too-many-registers", 0, "declares 16 VGPRs"),
]


@pytest.mark.parametrize("gpu", ["gfx601", "gfx803", "gfx1100"])
@pytest.mark.parametrize("body, kind, address, reason", FAULTS)
def test_planted_fault(kloupe, assemble, gpu, body, kind, address, reason):
    [found] = problems(kloupe, assemble(kernel(body), gpu))
    assert found[:2] == (kind, address)
    assert reason in found[2]


def test_too_many_sgprs(kloupe, assemble):
    [found] = problems(kloupe, assemble(kernel("s_mov_b64 s[40:41], 0;s_endpgm"), "gfx900"))
    assert found[0] == "too-many-registers" and "uses s41" in found[2]


def test_vcc_needs_room_among_the_sgprs(kloupe, assemble):
    body = "v_cmp_eq_u32 vcc, s15, v0;s_endpgm"
    [found] = problems(kloupe, assemble(
        kernel(body, extra=".amdhsa_reserve_vcc 0\n.amdhsa_reserve_flat_scratch 0"), "gfx704"))
    assert "makes 18 SGPRs, but the kernel declares 16" in found[2]
    assert problems(kloupe, assemble(kernel(body), "gfx704")) == []


def test_a_branch_into_the_next_kernel_leaves_the_code(kloupe, assemble):
    path = assemble(kernel("s_cbranch_scc0 63;s_endpgm") + kernel("s_endpgm", "next"), "gfx900")
    result = kloupe("verify", path, status=1)
    assert result.stdout == (f"{path}: k: 0x0: branch-outside: s_cbranch_scc0 goes to 0x100, "
                             "outside the code from 0x0 to 0x8\n")
    assert kloupe("verify", path, "--kernel", "next").stdout == ""


def test_data_that_no_path_reaches_is_only_noted(kloupe, assemble):
    result = kloupe("verify", assemble(kernel("s_endpgm;.long 0xffffffff"), "gfx900"))
    assert result.stdout == "" and "1 undecodable word that no path reaches" in result.stderr


def test_code_without_checks_is_not_called_sound(kloupe):
    text = ".version 8.0\n.target sm_80\n.entry k() { ret; }"
    assert "no checks for ptx" in kloupe("verify", "-", input=text, status=2).stderr


@pytest.mark.parametrize("gpu", GPUS)
def test_compiled_code_is_sound_until_its_waits_are_removed(kloupe, tool, assemble, gpu):
    text = tool("clang-22", "-x", "cl", f"-cl-std=CL{'1.2' if gpu == 'gfx600' else '2.0'}", "-O2",
                "-target", "amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-nogpulib", "-S", ASSORTED, "-o-")
    result = kloupe("verify", assemble(text, gpu))
    assert (result.stdout, result.stderr) == ("", "")

    without_waits = re.sub(r"\ts_wait\w*cnt\b.*", "\ts_nop 0", text)
    found = kloupe.json("verify", assemble(without_waits, gpu), status=1)["problems"]
    assert {problem["kind"] for problem in found} == {"missing-wait"}
    assert {problem["function"] for problem in found} >= set(
        re.findall(r"\.amdhsa_kernel (\w+)", text))


def test_public_binaries_are_sound(kloupe, shared):
    folder = shared / "corpus/amd"
    rows = [row.split("\t") for row in (folder / "expected.tsv").read_text().splitlines()[1:]]
    found = {}
    for name in sorted({row[0] for row in rows} - {row[0] for row in rows if "regex" in row[0]}):
        arch = ["--arch", "gfx601"] if name.startswith("gallium") else []
        found[name] = [kind for kind, _, _ in problems(kloupe, folder / name, *arch)]
    assert len(found) > 40
    # This one is written by hand, and its second kernel does lack an s_endpgm.
    assert {name: kinds for name, kinds in found.items() if kinds} == {
        "gallium/clrx_gallium1.clo": ["missing-endpgm"]}
