"""Instructions that OpenCL C does not reach, against what AMD's manuals say in numpy."""

import json

import numpy as np
import pytest
from amd_launches import run_text

RANDOM = np.random.default_rng(1)


def results(kloupe, folder, arch, inputs, bodies, lanes=64):
    """Loads the rows of `inputs` into v10 and up. Gives the register that each body names last."""
    wait = "s_wait_idle" if arch == "gfx1201" else "s_waitcnt 0"
    lines = [f".arch {arch}", ".kernel k", f".wave_size {lanes}", ".lds 1024",
             "s_load_dwordx4 s[4:7], s[0:1], 0", "v_lshlrev_b32 v1, 2, v0", wait]
    for row in range(len(inputs)):
        lines += [f"v_or_b32 v3, {row * 256}, v1", f"global_load_dword v{10 + row}, v3, s[4:5]"]
    for row, (body, result) in enumerate(bodies):
        lines += [wait, "v_mov_b32 v2, -1", "s_nop 7", *body.split(";"), wait, *["s_nop 7"] * 3,
                  f"v_or_b32 v3, {row * 256}, v1", f"global_store_dword v3, {result}, s[6:7]"]
    padded = np.zeros((len(inputs), 64), "u4")
    padded[:, :lanes] = [np.ascontiguousarray(row).view("u4").ravel() for row in inputs]
    padded.tofile(folder / "in.bin")
    args = [{"buffer": "uint", "count": padded.size, "file": "in.bin"},
            {"buffer": "uint", "count": 64 * len(bodies), "fill": 0}]
    _, buffers = run_text(kloupe, folder, "\n".join([*lines, "s_endpgm"]), args, size=lanes)
    return np.frombuffer(buffers[1], "u4").reshape(-1, 64)[:, :lanes]


def check(kloupe, folder, arch, inputs, table, lanes=64):
    actual = results(kloupe, folder, arch, inputs, [(body, "v2") for body in table], lanes)
    wrong = [f"{body}: {row[:6]}" for (body, wanted), row in zip(table.items(), actual)
             if not np.array_equal(row, np.broadcast_to(wanted, lanes).astype("u4"))]
    assert not wrong, "\n".join(wrong)


def bits(values):
    return np.asarray(values, "f4").view("u4")


def test_gfx9(kloupe, tmp_path):
    lane, kept = np.arange(64), 0xffffffff
    a, b = RANDOM.integers(0, 1 << 32, (2, 64), "u4")
    x = RANDOM.uniform(-2, 2, 64).astype("f4")
    low, high = (a & 0xffff).astype("i8"), (a >> 16).astype("i8")
    third = np.float32(1 / 3)
    table = {
        "v_mov_b32_dpp v2, v10 row_shr:3": np.where(lane % 16 >= 3, a[lane - 3], kept),
        "v_mov_b32_dpp v2, v10 row_shl:1 bound_ctrl:1": np.where(lane % 16 < 15, np.roll(a, -1), 0),
        "v_mov_b32_dpp v2, v10 row_ror:4": a[lane // 16 * 16 + (lane - 4) % 16],
        "v_mov_b32_dpp v2, v10 quad_perm:[2,2,0,1] bank_mask:5":
            np.where(lane // 4 % 2 == 0, a[lane // 4 * 4 + np.array([2, 2, 0, 1])[lane % 4]], kept),
        "v_add_u32_dpp v2, v10, v11 row_bcast:15 row_mask:10":
            np.where(lane // 16 % 2 == 1, a[lane // 16 * 16 - 1] + b, kept),
        "v_mov_b32_dpp v2, v10 wave_ror:1": np.roll(a, 1),
        "ds_swizzle_b32 v2, v10 offset:swizzle(SWAP,4)": a[lane ^ 4],
        "v_and_b32 v4, 0xfc, v11; ds_bpermute_b32 v2, v4, v10": a[b // 4 % 64],
        "ds_permute_b32 v2, v1, v10 offset:8": np.roll(a, 2),
        "v_readlane_b32 s8, v10, 33; v_writelane_b32 v2, s8, 5": np.where(lane == 5, a[33], kept),
        "v_mbcnt_lo_u32_b32 v2, -1, 0; v_mbcnt_hi_u32_b32 v2, -1, v2": lane,
        "v_add_u32_sdwa v2, sext(v10), v11 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE "
        "src0_sel:BYTE_1 src1_sel:WORD_0":
            ((a >> 8).astype("i1") + (b & 0xffff)) << 16 | 0xffff,
        "v_pk_sub_u16 v2, v10, v10 op_sel:[1,0] op_sel_hi:[0,1] clamp":
            np.maximum(high - low, 0) | np.maximum(low - high, 0) << 16,
        "v_dot4_i32_i8 v2, v10, v11, 7":
            (a.view("i1").astype("i8") * b.view("i1")).reshape(64, 4).sum(1) + 7,
        "v_mul_f32 v2, -|v12|, -1.0 clamp": bits(np.minimum(abs(x), 1)),
        "v_cvt_f16_f32 v4, v12; v_fma_mix_f32 v2, v4, 2.0, v12 op_sel_hi:[1,0,0]":
            bits(x.astype("f2").astype("f8") * 2 + x),
        "s_mov_b32 s8, 1; s_set_gpr_idx_on s8, gpr_idx(SRC0); v_mov_b32 v2, v10; s_set_gpr_idx_off":
            b,
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3; s_nop 2; v_cvt_f32_u32 v2, -1;"
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0": bits(2**32 - 256),
        f"v_mov_b32 v4, {bits(third):#x}; s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1; s_nop 2;"
        "v_mul_f32 v2, 0x40400000, v4; s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0":
            bits(1) + 1,
        "v_mov_b32 v4, 3; v_add_f32 v2, v4, v4": 6,
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0; s_nop 2; v_add_f32 v2, v4, v4": 0,
        "ds_write_b32 v1, v10; ds_max_rtn_u32 v4, v1, v11; ds_read_b32 v2, v1": np.maximum(a, b),
        # A descriptor of 40 bytes: what lies past them reads as zero.
        "s_mov_b64 s[8:9], s[4:5]; s_mov_b32 s10, 40; s_mov_b32 s11, 0x27fac;"
        "buffer_load_dword v2, v1, s[8:11], 0 offen": np.where(lane < 10, a, 0),
        "s_mov_b32 s10, -1; tbuffer_load_format_x v2, v1, s[8:11], 0 "
        "format:[BUF_DATA_FORMAT_8,BUF_NUM_FORMAT_UNORM] offen": bits((a & 255) / 255),
    }
    check(kloupe, tmp_path, "gfx906", [a, b, x], table)


@pytest.mark.parametrize("arch", ["gfx601", "gfx803", "gfx900"])
def test_sines_of_many_turns(kloupe, tmp_path, arch):
    """Before gfx9, an argument past 256 turns gives what 0 does."""
    text = """
        k:
          s_load_dwordx2 s[4:5], s[0:1], 0
          s_mov_b32 s6, -1
          s_mov_b32 s7, 0x27fac
          v_lshlrev_b32 v1, 3, v0
          s_waitcnt lgkmcnt(0)
          buffer_load_dwordx2 v[2:3], v1, s[4:7], 0 offen
          s_waitcnt vmcnt(0)
          v_sin_f32 v2, v2
          v_cos_f32 v3, v3
          buffer_store_dwordx2 v[2:3], v1, s[4:7], 0 offen
          s_endpgm
        """
    turns = {"buffer": "float", "data": [0.25, 0.5, -300.25, 300.5]}
    _, buffers = run_text(kloupe, tmp_path, text, [turns], size=2, arch=arch)
    far = [-1, -1] if arch == "gfx900" else [0, 1]
    assert list(np.frombuffer(buffers[0], "f4")) == [1, -1, *far]


@pytest.mark.parametrize("arch, lanes", [("gfx1100", 32), ("gfx1201", 64)])
def test_rdna(kloupe, tmp_path, arch, lanes):
    lane = np.arange(lanes)
    a, b = RANDOM.integers(0, 1 << 32, (2, lanes), "u4")
    table = {
        "v_mov_b32_dpp v2, v10 dpp8:[7,6,5,4,3,2,1,0]": a[lane ^ 7],
        "v_add3_u32_e64_dpp v2, v10, v11, v11 row_xmask:5": a[lane ^ 5] + 2 * b,
        "v_mov_b32_dpp v2, v10 row_share:3": a[lane // 16 * 16 + 3],
        "s_mov_b32 s8, 0x76543210; s_mov_b32 s9, 0xfedcba98; v_permlanex16_b32 v2, v10, s8, s9":
            a[lane ^ 16],
        "v_permlane64_b32 v2, v10": a[lane ^ 32] if lanes == 64 else 0xffffffff,
        "s_mov_b32 m0, 1; v_movrels_b32 v2, v10": b,
        "v_mov_b32 v4, v11; v_swap_b32 v2, v4": b,
        "v_pack_b32_f16 v2, 1.0, -2.0": 0xc0003c00,
    }
    if lanes == 32:
        table["v_mov_b32 v5, v10; v_dual_mov_b32 v2, v5 :: v_dual_add_nc_u32 v5, v2, v11"] = a
        table["v_dual_mov_b32 v2, v10 :: v_dual_add_nc_u32 v5, v11, v2; v_mov_b32 v2, v5"] = b - 1
    else:
        table["s_mov_b32 s8, 1.0; s_add_f32 s8, s8, 0.5; v_mov_b32 v2, s8"] = bits(1.5)
    check(kloupe, tmp_path, arch, [a, b], table, lanes)


def small(*shape):
    return RANDOM.integers(-4, 5, shape)


def test_mfma(kloupe, tmp_path):
    """Lane l holds row or column l % 32, and four of K. Register r of D is in rows of four."""
    a, b, lane = small(32, 8), small(8, 32), np.arange(64)
    ks = lane[:, None] // 32 * 4 + np.arange(4)
    left, right = a[lane[:, None] % 32, ks].astype("f2"), b[ks, lane[:, None] % 32].astype("f2")
    product = "v_mfma_f32_32x32x8_f16 v[20:35], v[10:11], v[12:13], 1.0"
    actual = results(kloupe, tmp_path, "gfx942",
                     [left[:, :2], left[:, 2:], right[:, :2], right[:, 2:]],
                     [(product, f"v{20 + register}") for register in range(16)])
    for register, row in enumerate(actual):
        rows = register // 4 * 8 + lane // 32 * 4 + register % 4
        assert np.array_equal(row.view("f4"), (a @ b + 1)[rows, lane % 32])


@pytest.mark.parametrize("arch", ["gfx1100", "gfx1201"])
def test_wmma(kloupe, tmp_path, arch):
    a, b, lane = small(16, 16), small(16, 16), np.arange(32)
    held = 16 if arch == "gfx1100" else 8
    ks = (lane[:, None] // 16 * held + np.arange(held)) % 16
    factors = np.hstack([a[lane[:, None] % 16, ks], b[ks, lane[:, None] % 16]]).astype("f2")
    product = (f"v_wmma_f32_16x16x16_f16 v[30:37], v[10:{9 + held // 2}], "
               f"v[{10 + held // 2}:{9 + held}], 0")
    actual = results(kloupe, tmp_path, arch, np.hsplit(factors, held),
                     [(product, f"v{30 + register}") for register in range(8)], 32)
    for register, row in enumerate(actual):
        rows = 2 * register + lane // 16 if arch == "gfx1100" else lane // 16 * 8 + register
        assert np.array_equal(row.view("f4"), (a @ b)[rows, lane % 16])


VECTOR_ADD = {"kernel": "vector_add", "global": [128], "local": [64], "args": [
    {"buffer": "float", "count": 100, "range": [0, 1]},
    {"buffer": "float", "count": 100, "fill": 2},
    {"buffer": "float", "count": 100}, {"value": "uint", "data": [100]}]}


def test_bench_compares_an_edit_with_its_original(kloupe, root, tmp_path):
    text = (root / "examples/vector_add.s").read_text()
    kloupe("asm", root / "examples/vector_add.s", "--format", "catalyst", "-o", tmp_path / "a.bin")
    launch, edited = tmp_path / "a.json", tmp_path / "edited.s"
    launch.write_text(json.dumps({**VECTOR_ADD, "version": 2, "binary": "a.bin"}))
    bare = "\n".join(line for line in text.splitlines() if ".argument" not in line)
    edited.write_text(bare.replace(".device", ";").replace("done:", "s_nop 0\ndone:"))
    report = kloupe.json("bench", launch, "--against", edited)
    assert report["outputs_agree"] and not report["findings"]
    assert (report["baseline_instructions"], report["variant_instructions"]) == (44, 46)

    (tmp_path / "a.cl").write_text("""kernel void vector_add(global float *a, global float *b,
        global float *c, uint n) { size_t i = get_global_id(0); if (i < n) c[i] = a[i] + b[i]; }""")
    launch.write_text(json.dumps({**VECTOR_ADD, "source": "a.cl"}))
    edited.write_text(text.replace("v_add_f32", "v_sub_f32"))
    report = kloupe.json("bench", launch, "--against", edited, status=1)
    assert not report["outputs_agree"] and report["differences"][0]["mismatches"] == 100
    assert report["baseline_instructions"] > 0
