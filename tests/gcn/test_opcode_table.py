"""Our gfx6/gfx7 table, against llvm-mc: every opcode, with seeded operands and modifiers."""

from collections import Counter

import pytest

from gcn_words import S_NOP, every_opcode, pack, text_of

GFX6 = {"SOP2": 43, "SOPK": 20, "SOP1": 48, "SOPC": 17, "SOPP": 26, "SMRD": 12, "VOP2": 50,
        "VOP1": 59, "VOPC": 196, "VOP3": 352, "VINTRP": 3, "DS": 131, "MUBUF": 56, "MTBUF": 8,
        "MIMG": 93, "EXP": 1}
GFX7 = {**GFX6, "SMRD": 13, "VOP1": 65, "VOP3": 362, "DS": 139, "FLAT": 46}
UNKNOWN_TO_LLVM = {"s_getreg_regrd_b32", "s_mov_regrd_b32", "s_mov_fed_b32", "v_mov_fed_b32_e32",
                   "v_mov_fed_b32_e64", "v_readlane_b32_e64", "v_writelane_b32_e64",
                   "v_readfirstlane_b32_e64"}
# Where llvm-mc prints another spelling of what it read.
RESPELLED = ("s_setreg_imm32", "s_sendmsg", "v_nop_e64", "v_clrexcp_e64", "ds_swizzle")


def spare_mask(encoding, instruction):
    """The bits that the text has no operand for, worked out from the text alone."""
    text = text_of(instruction)
    count = len(instruction["operands"].split(", ")) if instruction["operands"] else 0
    if encoding == "VOP3":
        has_carry = any(name in text for name in ("_add_i32", "_sub_i32", "_subrev_i32", "c_u32",
                                                  "_subb", "_div_scale", "v_mad_u64", "v_mad_i64"))
        sources = count - 1 - has_carry if count else 0
        reads_carry = any(name in text for name in ("v_cndmask", "v_addc", "v_subb"))
        mask = 0x1F000 if count else 0xFFFFFFFF0001FFFF
        for unused in range(sources, 3):
            mask |= 0x1FF << (32 + 9 * unused)
        for unsigned in range(sources - reads_carry, 3):
            mask |= 1 << (61 + unsigned) | (0 if has_carry else 1 << (8 + unsigned))
        return mask & ~0x7F00 if has_carry else mask
    if encoding in ("MUBUF", "MTBUF"):
        if not count:
            return 0xFFFFFFFF0001FFFF
        return (0xFF << 32 if " off," in f" {text}" else 0) | (0xFF << 40 if " lds" in text else 0)
    if encoding == "DS":
        return 0xFFFFFFFF << 32 | (0x2FFFF if text == "ds_nop" else 0) if count < 4 else 0
    if encoding == "FLAT":
        return 0 if count == 3 else 0xFF << 40 if "load" in text else 0xFF << 56
    if encoding == "MIMG":
        return 0 if count == 4 else 0x1F << 53
    if encoding == "EXP":
        return 0xFFFFFFFF << 32 | 0xA if "off" in text or "compr" in text else 0
    if text.startswith(("s_cbranch_g_fork", "s_setreg_imm32", "s_setpc", "s_rfe",
                        "s_cbranch_join")):
        return 0x7F0000
    special = {"s_getpc_b64": 0xFF, "s_memtime": 0x7FFF, "s_waitcnt": 0xF080}
    if "_f32_f16" in text:
        return 0xFFFF << 48
    return special.get(instruction["mnemonic"], 0 if count else 0x1FFFFFF)


@pytest.mark.parametrize("arch, expected, extra", [
    ("gfx600", GFX6, {"v_qsad_u8", "buffer_atomic_rsub", "buffer_atomic_rsub_x2"}),
    ("gfx704", GFX7, {"ds_condxchg32_rtn_b128"})])
def test_llvm_mc_turns_our_text_into_the_same_bytes(code, oracle, arch, expected, extra):
    samples = list(every_opcode(seed=1, samples=16))
    words = b"".join(pack([bits & 0xFFFFFFFF, bits >> 32, S_NOP]) for _, _, bits in samples)
    by_address = {entry["address"]: entry for entry in code.instructions(arch, words)}
    decoded = [(encoding, opcode, by_address[12 * number])
               for number, (encoding, opcode, _) in enumerate(samples)
               if not by_address[12 * number].get("data")]
    answers = oracle(arch, [text_of(instruction) for _, _, instruction in decoded])

    proved = {}
    for (encoding, opcode, instruction), answer in zip(decoded, answers):
        text = text_of(instruction)
        if answer is None or (encoding == "SMRD" and "lit(" in text):
            continue
        ours = bytes.fromhex(instruction["bytes"])
        assert len(answer[1]) == len(ours), text
        difference = int.from_bytes(ours, "little") ^ int.from_bytes(answer[1], "little")
        assert difference & ~spare_mask(encoding, instruction) == 0, text
        assert answer[0] == text or text.startswith(RESPELLED)
        proved[encoding, opcode] = instruction["mnemonic"]

    assert Counter(encoding for encoding, _ in proved) == expected
    assert {entry["mnemonic"] for _, _, entry in decoded} - set(proved.values()) \
        == UNKNOWN_TO_LLVM | extra


@pytest.mark.parametrize("line", [
    "v_mov_b32_e32 v0, lit(0x1)",
    "v_rcp_f64_e32 v[0:1], lit(0x3ff00000)",
    "s_mov_b64 s[0:1], 0xffffffff",
    "v_add_f32_e64 v0, neg(1.0), -|2.0| clamp mul:2",
    "s_load_dword s0, s[0:1], 0x12345",
    "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)",
    "s_getreg_b32 s0, hwreg(HW_REG_MODE, 4, 2)",
    "ds_swizzle_b32 v0, v1 offset:swizzle(QUAD_PERM,0,1,2,3)",
    "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)",
    "ds_swizzle_b32 v0, v1 offset:swizzle(REVERSE,8)",
    "ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST,4,3)",
    "ds_cmpst_b32 v1, v2, v3 offset:65535 gds",
    "ds_read2_b64 v[4:7], v9 offset0:1 offset1:255",
    "buffer_load_dword v[1:2], v0, s[0:3], 0 offen offset:1 glc slc tfe",
    "buffer_load_dword v0, s[0:3], 0 offen lds",
    "flat_atomic_cmpswap v0, v[1:2], v[3:4] glc slc",
    "image_load v[0:4], v1, s[0:7] dmask:0xf unorm glc slc r128 tfe lwe da",
    "exp param3 v0, v0, v1, v1 done compr vm",
])
def test_what_llvm_mc_assembles_reads_back_the_same(code, oracle, line):
    (answer,) = oracle("gfx704", [line])
    assert [text_of(entry) for entry in code.instructions("gfx704", answer[1])] == [line]


def test_gfx7_instructions_are_data_on_gfx6(code):
    flat_load = pack([0xDC300000, 0x04000004])
    assert code.instructions("gfx704", flat_load)[0]["mnemonic"] == "flat_load_dword"
    assert code.instructions("gfx600", flat_load)[0]["mnemonic"] == ".long"
