"""Instruction mix, live registers and occupancy of AMD code."""

import random
import re

import pytest

from graph_files import assemble, functions_of

GPUS = ["gfx600", "gfx701", "gfx802", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx90c", "gfx942",
        "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1102", "gfx1150", "gfx1151", "gfx1201",
        "gfx1250", "gfx11-generic"]
RDNA_MODES = [("gfx1010", "+wavefrontsize64"), ("gfx1100", "+wavefrontsize64"),
              ("gfx1030", "+wavefrontsize64,+cumode"), ("gfx1200", "+cumode")]

LOOP = """
    s_load_dwordx2 s[2:3], s[0:1], 0
    v_mov_b32 v1, 0
    v_mov_b32 v9, 7
    s_waitcnt lgkmcnt(0)
again:
    global_load_dword v2, v0, s[2:3]
    s_waitcnt vmcnt(0)
    v_rcp_f32 v3, v2
    v_mac_f32 v1, v3, v2
    s_barrier
    s_cbranch_scc1 again
    ds_write_b32 v1, v1
    s_endpgm
"""


@pytest.fixture(scope="module")
def loop(kloupe, tool, tmp_path_factory):
    arguments = assemble(tool, tmp_path_factory.mktemp("loop"), LOOP)
    return functions_of(kloupe.json("cfg", *arguments))[0]["statistics"]


def test_mix(loop):
    assert {unit: count for unit, count in loop["mix"].items() if count} == {
        "vector": 3, "transcendental": 1, "memory": 3, "wait": 2, "barrier": 1, "control": 2}
    assert {(use["space"], use["access"], use["count"]) for use in loop["memory"]} == {
        ("constant", "load", 1), ("global", "load", 1), ("local", "store", 1)}


def test_registers_stay_live_around_a_loop(loop):
    # v0 and s[2:3] are read at the top of the loop; v9 counts only where it is written.
    assert loop["live_vgprs"] == {"peak": 4, "by_instruction": [1, 2, 3, 2, 3, 3, 4, 4, 2, 2, 1, 0]}
    assert loop["live_sgprs"] == {"peak": 2, "by_instruction": [2] * 10 + [0, 0]}


def test_filler_is_not_called_unreachable_code(kloupe, tool, tmp_path):
    text = "s_branch on\ns_nop 0\ns_nop 0\non: s_branch end\nv_nop\nend: s_endpgm\ns_nop 0\n"
    outline = kloupe("cfg", *assemble(tool, tmp_path, text)).stdout
    assert "6 instructions, 5 blocks (1 unreachable)" in outline
    assert re.search(r"B1 .* alignment\n.*\n +B3 .* unreachable\n", outline)


def kernel_that_needs(name, vgprs, sgprs, lds, group, required):
    sizes = f"{group if required else 1},{group}"
    return f"""
@lds_{name} = internal addrspace(3) global [{lds} x i8] poison
define amdgpu_kernel void @{name}() "amdgpu-flat-work-group-size"="{sizes}"
    {f"!reqd_work_group_size !{{i32 {group}, i32 1, i32 1}}" if required else ""} {{
  call void asm sideeffect "", "~{{v{vgprs - 1}}},~{{s{sgprs - 1}}}"()
  {f"store volatile i8 0, ptr addrspace(3) @lds_{name}" if lds else ""}
  ret void
}}"""


def compile_kernels(tool, folder, gpu, features, needs):
    """The code object, and the occupancy of each kernel according to LLVM."""
    (folder / "k.ll").write_text(
        "".join(kernel_that_needs(f"k{n}", *need) for n, need in enumerate(needs)))
    tool("llc-22", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", f"-mattr={features}", "k.ll",
         "-filetype=obj", "-o", "k.o", "-amdhsa-code-object-version=6",
         "-pass-remarks-output=remarks.yaml", "-pass-remarks-analysis=kernel-resource-usage",
         cwd=folder)
    waves = re.findall(r"- Occupancy: +'(\d+)'", (folder / "remarks.yaml").read_text())
    return folder / "k.o", list(map(int, waves))


def occupancies(kloupe, path):
    return [function["statistics"]["occupancy"]
            for function in functions_of(kloupe.json("cfg", path))]


@pytest.mark.parametrize("gpu, features", [(gpu, "") for gpu in GPUS] + RDNA_MODES)
def test_occupancy_agrees_with_llvm(kloupe, tool, tmp_path, gpu, features):
    chance = random.Random(gpu + features)
    needs = []
    # LLVM does not round LDS up to the pieces in which the hardware hands it out.
    piece = 1280 if gpu == "gfx950" else 2048 if gpu.startswith("gfx125") else 1024
    for number in range(40):
        group = chance.choice([64, 96, 128, 192, 256, 256, 320, 1024])
        most_vgprs = 256 if group <= 256 else 60
        needs.append((chance.randint(1, most_vgprs if number % 3 == 0 else 20),
                      chance.randint(30, 88) if number % 3 == 1 else 20,
                      chance.randint(1, 32768 // piece) * piece if number % 3 == 2 else 0,
                      group, chance.random() < 0.5))
    path, expected = compile_kernels(tool, tmp_path, gpu, features, needs)
    assert len(expected) == len(needs)
    found = [occupancy["waves"] for occupancy in occupancies(kloupe, path)]
    assert list(zip(needs, found)) == list(zip(needs, expected))


def test_the_limiting_resource_is_named(kloupe, tool, tmp_path):
    needs = [(8, 20, 0, 256, True), (100, 20, 0, 256, True), (8, 90, 0, 256, True),
             (8, 20, 20000, 256, True), (8, 20, 0, 1024, True)]
    path, waves = compile_kernels(tool, tmp_path, "gfx900", "", needs)
    assert [(each["waves"], each["limit"]) for each in occupancies(kloupe, path)] == list(
        zip(waves, ["none", "vgprs", "sgprs", "lds", "group-size"]))
    assert "occupancy  3 of 10 waves, limited by LDS" in kloupe("cfg", path).stdout
