"""Threaded code against the long way, on seeded random programs."""

import json
import random
import re

import numpy as np
import pytest
from amd_launches import SWEEP, run_text

ITEMS, FIRST, COUNT = 128, 8, 8
EDGES = [0, 0x80000000, 1, 0x807fffff, 0x00800000, 0x00800001, 0x3f800000, 0xbf000000, 0x7f7fffff,
         0x7f800000, 24, 0xffffff70, 0x1f800000, 0x20000000, 0x40490fdb]
FLOATS = ["v_add_f32_e64 {d}, {f}, {x}", "v_mul_f32_e64 {d}, {x}, {f}", "v_sub_f32 {d}, {k}, {v}",
          "v_fma_f32 {d}, {f}, {x}, {f}", "v_max_f32_e64 {d}, {f}, {x}", "v_rsq_f32_e64 {d}, {x}",
          "v_ldexp_f32 {d}, {x}, {v}", "v_cvt_i32_f32_e64 {d}, {x}", "v_mul_f32 {d}, {k}, {v}",
          "v_cmp_lt_f32_e64 {mask}, {x}, {f}", "v_cmp_eq_f32_e64 {vcc}, 0, {f}",
          "v_add_f64 {D}, -|{D}|, {X}", "v_mul_f32_e64 {d}, {f}, {x} clamp", "v_fract_f32 {d}, {v}"]
BITS = ["v_mov_b32 {d}, {k}", "v_xor_b32 {d}, {v}, {v}", "v_lshrrev_b32 {d}, 9, {v}",
        "v_cndmask_b32_e64 {d}, {v}, 7, {mask}", "v_lshlrev_b64 {D}, {v}, {X}",
        "v_cmp_gt_i64_e64 {mask}, {X}, {D}", "v_cmp_le_u64_e64 {vcc}, {D}, {X}",
        "v_mad_u64_u32 {D}, {mask}, {v}, {v}, {X}", "v_readfirstlane_b32 {s}, {v}",
        "v_bfe_i32 {d}, {v}, 3, 9", "v_mov_b32_dpp {d}, {v} quad_perm:[1,0,3,2]"]
SCALARS = ["s_add_u32 {s}, {s}, {k}", "s_addc_u32 {s}, {s}, -3", "s_cselect_b32 {s}, {k}, 4",
           "s_lshl_b64 {S}, {S}, 3", "s_xor_b{n} {mask}, {mask}, {vcc}", "s_cmp_lt_i32 {s}, {s}",
           "s_mov_b64 {S}, -5", "s_nop 2", "s_load_dword {s}, s[4:5], 12\n{wait}"]
MEMORY = ["ds_read_b32 {d}, v2 offset:4\nds_read_b32 {d}, v2 offset:{offset}\n{wait}",
          "ds_read2_b32 {D}, v3 offset1:9\nds_read2_b32 {D}, v3 offset0:5 offset1:2\n{wait}",
          "v_mov_b32 v6, v3\nds_read_b32 v6, v6 offset:8\n{wait}\nds_read_b32 {d}, v6\n{wait}",
          "{load}\n{wait}", "s_barrier"]
MASKS = ["s_and_saveexec_b{n} {saved}, {mask}",
         "s_mov_b{n} {saved}, {exec}\nv_cmpx_lt_u32 {cmpx}{v}, {v}"]
MODES = ["s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3",
         "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0"]


class Writer:
    """v1 and v2 hold 4 times the local id, v3 the same for eight lanes, and v[4:5] an address."""

    def __init__(self, seed, gpu):
        self.random = random.Random(seed)
        self.is_old = gpu == "gfx803"
        self.is_dual = gpu == "gfx1100"
        self.is_faulty = seed % 3 == 2
        self.labels = 0

    def __getitem__(self, name):
        choose = self.random.choice
        pair = FIRST + 2 * self.random.randrange(COUNT // 2)
        # Nothing sets v16 or s18.
        is_slip = self.is_faulty and self.random.random() < 0.03
        vector = f"v{16 if is_slip else FIRST + self.random.randrange(COUNT)}"
        scalar = f"s{18 if is_slip else choose([12, 13, 14, 15])}"
        signed = choose(["{}", "{}", "-{}", "|{}|", "-|{}|"]).format
        wide = self.is_old
        return {
            "d": vector, "v": vector, "f": signed(vector), "s": scalar,
            "x": choose([signed(vector), signed(scalar), "0.5", "-4.0", "1"]),
            "k": choose([scalar, hex(choose(EDGES))]), "D": f"v[{pair}:{pair + 1}]",
            "S": choose(["s[12:13]", "s[14:15]"]),
            "X": choose([f"v[{pair}:{pair + 1}]", "s[12:13]", "-2"]), "n": 64 if wide else 32,
            "mask": "s[10:11]" if wide else "s10", "vcc": "vcc" if wide else "vcc_lo",
            "exec": "exec" if wide else "exec_lo", "cmpx": "vcc, " if wide else "",
            "offset": 1024 if is_slip else choose([8, 64]),
            "load": f"flat_load_dword {vector}, v[4:5]" if wide else
                    f"global_load_dword {vector}, v[4:5], off",
            "wait": choose(["s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(1)", ""])
                    if self.is_faulty and self.random.random() < 0.2 else "s_waitcnt 0"}[name]

    def instruction(self, depth):
        choose = self.random.choice
        kinds = [FLOATS] * 6 + [BITS] * 3 + [SCALARS] * 2 + [MEMORY[:-1] if depth else MEMORY]
        if self.is_dual:
            kinds.append(["v_dual_mul_f32 v8, v9, v10 :: v_dual_add_f32 v11, {k}, v13",
                          "v_dual_mov_b32 v12, v16 :: v_dual_fmac_f32 v9, v10, v11"
                          if self.is_faulty else
                          "v_dual_sub_f32 v12, v9, v14 :: v_dual_mov_b32 v9, v12"])
        text = choose(MODES if self.random.random() < 0.02 else choose(kinds)).format_map(self)
        # Which of two NaNs a result takes is left open, so none may stay.
        for kind, result in re.findall(r"(?:add|sub|mul|fmac?)_(f\d\d)\w* (v[\d[:\]]+)", text):
            text += f"\nv_max_{kind} {result}, {'0xff800000' if kind == 'f32' else -4.0}, {result}"
        return text

    def block(self, depth=0):
        lines = []
        for _ in range(self.random.randint(3, 14 - 4 * depth)):
            if depth == 2 or self.random.random() < 0.75:
                lines.append(self.instruction(depth))
                continue
            self.labels += 1
            label, body, own = f"L{self.labels}", self.block(depth + 1), 20 + 2 * depth
            saved = f"s[{own}:{own + 1}]" if self.is_old else f"s{own}"
            narrow = self.random.choice(MASKS).replace("{saved}", saved).format_map(self)
            lines += self.random.choice([
                [narrow, f"s_cbranch_execz {label}", *body, f"{label}:",
                 f"s_mov_b{self['n']} {self['exec']}, {saved}"],
                [f"s_cbranch_{self.random.choice(['scc0', 'scc1', 'vccz', 'vccnz'])} {label}",
                 *body, f"{label}:"],
                [f"s_mov_b32 s{own}, 3", f"{label}:", *body, f"s_sub_u32 s{own}, s{own}, 1",
                 f"s_cbranch_scc0 {label}"]])
        return lines

    def program(self, gpu):
        old = self.is_old
        kind, off = ("flat", "") if old else ("global", ", off")
        advance = ["v_add_u32 v4, vcc, 512, v4" if old else "v_add_nc_u32 v4, 512, v4"]
        address = ["v_or_b32 v4, s4, v1", "v_mov_b32 v5, s5"]
        lines = [f".arch {gpu}", ".kernel k", ".lds 1024", "s_load_dwordx2 s[4:5], s[0:1], 0",
                 "s_mov_b32 m0, -1", "v_and_b32 v0, 255, v0", "v_lshlrev_b32 v1, 2, v0",
                 "v_mov_b32 v2, v1", "v_and_b32 v3, 0x1e0, v1", "ds_write_b32 v1, v1",
                 "ds_write_b32 v1, v3 offset:512", "s_waitcnt 0", "s_barrier",
                 "s_load_dwordx4 s[12:15], s[4:5], 0", *address]
        for index in range(COUNT):
            lines += [f"{kind}_load_dword v{FIRST + index}, v[4:5]{off}", *advance]
        lines += ["s_waitcnt 0", "s_mov_b64 s[10:11], s[14:15]", "s_mov_b64 vcc, s[12:13]",
                  "s_cmp_eq_u32 0, 0", *self.block(), *self.block()]
        # The clock has counted every wait state.
        lines += ["s_memtime s[16:17]" if old else "s_getreg_b32 s16, hwreg(29)", "s_waitcnt 0",
                  "v_mov_b32 v7, s16", *advance]
        for index in range(-1, COUNT):
            lines += [f"{kind}_store_dword v[4:5], v{FIRST + index}{off}", *advance]
        return "\n".join([*lines, "s_endpgm"])


@pytest.mark.parametrize("gpu", ["gfx803", "gfx1030", "gfx1100"])
def test_both_ways_agree(kloupe, tmp_path, gpu):
    seeds = range(200 if SWEEP else 24)
    words = np.random.default_rng(1).choice(EDGES, ITEMS * (2 * COUNT + 2)).tolist()
    (tmp_path / "k.json").write_text(json.dumps(
        {"version": 2, "binary": "k.s", "kernel": "k", "global": [ITEMS], "local": [ITEMS],
         "args": [{"buffer": "uint", "data": words}]}))

    def run(lanes, threaded="1"):
        report = kloupe.json("run", tmp_path / "k.json", "--out", tmp_path, status=(0, 1),
                             env={"KLOUPE_ROWS": lanes, "KLOUPE_THREADED": threaded})
        output = np.fromfile(tmp_path / "arg0.bin", "u4")
        return report["findings"], output.tolist()

    def profile(lanes, threaded="1"):
        return kloupe.json("profile", tmp_path / "k.json", "--checks", "all", status=(0, 1),
                           env={"KLOUPE_ROWS": lanes, "KLOUPE_THREADED": threaded})
    kinds = []
    for seed in seeds:
        text = Writer(seed, gpu).program(gpu)
        (tmp_path / "k.s").write_text(text)
        expected = run("0", threaded="0")
        assert run("8" if seed % 4 else "0") == expected, f"seed {seed}:\n{text}"
        assert profile("8" if seed % 4 else "0") == profile("0", "0"), f"seed {seed}:\n{text}"
        kinds.append({finding["kind"] for finding in expected[0]})
    assert kinds.count(set()) > len(seeds) / 2
    assert {"missing-wait", "uninitialized"} <= set().union(*kinds)


def run_on_words(kloupe, folder, gpu, body, words, status=0):
    """v[2:3] holds the lane's two words, and it stores v4."""
    text = f"""
        .arch {gpu}
        .kernel k
        .lds 256
        s_load_dwordx2 s[4:5], s[0:1], 0
        s_mov_b32 m0, -1
        s_lshl_b32 s6, s2, 9
        v_lshlrev_b32 v0, 3, v0
        s_waitcnt 0
        s_add_u32 s4, s4, s6
        v_or_b32 v0, s4, v0
        v_mov_b32 v1, s5
        flat_load_dwordx2 v[2:3], v[0:1]
        s_waitcnt 0
        {body}
        flat_store_dword v[0:1], v4
        s_endpgm
    """
    report, outputs = run_text(kloupe, folder, text, [{"buffer": "uint", "data": words}],
                               size=len(words) // 2, local=64, status=status)
    return report["findings"], np.frombuffer(outputs[0], "u4")[::2]


def test_a_denormal_that_comes_by_a_branch_is_flushed(kloupe, tmp_path):
    body = """s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0
        s_nop 3
        s_cmp_eq_u32 0, 0
        s_cbranch_scc1 joined
        v_mul_f32 v2, v3, v3
        joined: v_mul_f32 v4, v2, v3"""
    assert not run_on_words(kloupe, tmp_path, "gfx803", body, [1, 0x7f000000] * 64)[1].any()


@pytest.mark.parametrize("body", [
    # Only the branch that is taken passes no wait.
    """flat_load_dword v4, v[0:1]
    s_cmp_eq_u32 0, 0
    s_cbranch_scc1 joined
    s_waitcnt 0
    joined:""",
    # Only the second round comes after a load.
    """s_mov_b32 s8, 1
    again: v_mov_b32 v4, v2
    flat_load_dword v2, v[0:1]
    s_sub_u32 s8, s8, 1
    s_cbranch_scc0 again""",
    # A flat load from LDS needs the other counter.
    """v_mov_b32 v6, 0
    v_mov_b32 v7, 0x10000
    ds_write_b32 v6, v6
    s_waitcnt 0
    flat_load_dword v4, v[6:7]
    s_waitcnt vmcnt(0)"""])
@pytest.mark.parametrize("gpu", ["gfx803", "gfx900"])
def test_no_proof_hides_a_missing_wait(kloupe, tmp_path, monkeypatch, gpu, body):
    monkeypatch.setenv("KLOUPE_ROWS", "8")
    findings, _ = run_on_words(kloupe, tmp_path, gpu, body, [0] * 128, status=1)
    assert [finding["kind"] for finding in findings] == ["missing-wait"]


def test_ldexp_and_rsq_round_once(kloupe, tmp_path):
    generator = np.random.default_rng(2)
    values = generator.integers(0, 0x7f800001, 8192, "u4")
    values[:len(EDGES)] = np.array(EDGES) & 0x7f800001
    exponents = generator.integers(-300, 300, len(values), "i4")
    exponents[-2:] = [-2**31, 2**31 - 1]
    words = np.column_stack([values, exponents.view("u4")]).ravel().tolist()
    wide = values.view("f4").astype("f8")
    with np.errstate(all="ignore"):
        # The reciprocal root takes a denormal for zero.
        wanted = {"v_ldexp_f32 v4, v2, v3": np.ldexp(wide, exponents).astype("f4"),
                  "v_rsq_f32 v4, v2": (np.where(wide < 2.0**-126, 0, wide)**-0.5).astype("f4")}
    for instruction, results in wanted.items():
        body = f"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3\ns_nop 3\n{instruction}"
        output = run_on_words(kloupe, tmp_path, "gfx900", body, words)[1]
        assert np.array_equal(output, results.view("u4")), instruction
