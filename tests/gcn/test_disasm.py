"""kloupe disasm on AMD code."""

import csv
import hashlib
import re

import pytest

from gcn_words import S_NOP, pack, random_words, text_of

S_ENDPGM = 0xBF810000
LATER_GPUS = ["gfx803", "gfx906", "gfx942", "gfx1030", "gfx1100", "gfx1201"]


def functions_of(document):
    return [function for module in document["modules"] for function in module["functions"]]


def test_corpus_mnemonics_match_the_independent_answers(kloupe, shared):
    corpus = shared / "corpus/amd"
    with open(corpus / "expected.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    listings = {}
    for row in rows:
        if row["file"] not in listings:
            arch = ["--arch", "gfx601"] if row["gpu"].startswith("not recorded") else []
            document = kloupe.json("disasm", corpus / row["file"], *arch)
            listings[row["file"]] = {entry["name"]: entry for entry in functions_of(document)}
        function = listings[row["file"]][row["kernel"]]
        mnemonics = [re.sub("_(e32|e64|sdwa|dpp)$", "", entry["mnemonic"])
                     for entry in function["instructions"]]
        if row["gpu"].startswith(("bonaire", "gfx7")):
            # These rows keep CLRX's name for an opcode that llvm-mc takes on gfx7 only as _vol.
            mnemonics = [name.replace("wbinvl1_vol", "wbinvl1_sc") for name in mnemonics]
        found = (len(mnemonics), hashlib.sha256("\n".join(mnemonics).encode()).hexdigest(),
                 function["padding_bytes"] // 4)
        assert found == (int(row["instructions"]), row["mnemonics_sha256"],
                         int(row["zero_words_not_counted"])), row
    assert len(rows) > 100


@pytest.mark.parametrize("arch, options", [(arch, []) for arch in LATER_GPUS]
                         + [("gfx1030", ["-mwavefrontsize64"])])
def test_later_gpus_read_as_llvm_objdump_reads_them(kloupe, tool, compiled, arch, options):
    path = compiled(arch, *options)
    ours = {entry["address"]: text_of(entry)
            for function in functions_of(kloupe.json("disasm", path))
            for entry in function["instructions"]}
    wave = ["--mattr=+wavefrontsize64"] if options else []
    theirs = {int(address, 16): text for text, address in re.findall(
        r"^\t(.*?) *// ([0-9A-F]+):", tool("llvm-objdump-22", "-d", *wave, path), re.M)}
    assert len(ours) > 100
    assert ours.items() <= theirs.items()


@pytest.mark.parametrize("arch", ["gfx600", "gfx704", "gfx1100"])
def test_a_listing_with_labels_is_input_for_llvm_mc(kloupe, tool, compiled, tmp_path, arch):
    path = compiled(arch)
    listing = kloupe("disasm", path, "--kernel", "sum").stdout
    assert re.search(r"^(\.L\w+):$(?s:.*)s_cbranch_\w+ \1 ", listing, re.M)
    tool("llvm-mc-22", "-triple=amdgcn", f"-mcpu={arch}", "-filetype=obj", "-o", tmp_path / "o",
         input=listing)
    tool("llvm-objcopy-22", "-O", "binary", "-j", ".text", tmp_path / "o", tmp_path / "text")
    (function,) = functions_of(kloupe.json("disasm", path, "--kernel", "sum"))
    assert (tmp_path / "text").read_bytes().hex() == \
        "".join(entry["bytes"] for entry in function["instructions"])


@pytest.mark.parametrize("arch, line", [
    ("gfx1100", "v_dual_fmaak_f32 v0, v1, v2, 0xd8000000 :: v_dual_mov_b32 v3, v4"),
    ("gfx1100", "v_dual_mov_b32 v3, v4 :: v_dual_fmamk_f32 v0, v1, 0xd8000000, v2"),
    ("gfx1150", "s_fmaak_f32 s0, s1, s2, 0xd8000000")])
def test_a_constant_is_not_taken_for_the_start_of_an_instruction(kloupe, arch, line):
    text = f".arch {arch}\n.kernel k\n{line}\ns_branch end\nend:\ns_endpgm\n"
    assert "s_branch .L" in kloupe("disasm", "-", input=text).stdout


def test_json_has_the_agreed_shape(code):
    assert code.instructions("Cape Verde", pack([0xBF820000, S_ENDPGM])) == [
        {"address": 0, "bytes": "000082bf", "mnemonic": "s_branch", "operands": "0",
         "targets": [4]},
        {"address": 4, "bytes": "000081bf", "mnemonic": "s_endpgm", "operands": "",
         "label": ".L0_4"}]


@pytest.mark.parametrize("arch", ["gfx601", "gfx803"])
def test_a_branch_into_an_instruction_or_out_of_the_code_keeps_its_number(code, arch):
    literal = [0x7E0002FF, 0xBF82FFFD]
    listing = code.listing(arch, pack([0xBF820001, *literal, 0xBF820100, S_ENDPGM])).stdout
    assert re.findall(r"s_branch (\S+)", listing) == ["1", "256"]
    assert ".L" not in listing


@pytest.mark.parametrize("arch", ["gfx601", "gfx803", "gfx1201"])
def test_decoding_goes_on_after_a_word_that_is_no_instruction(code, arch):
    result = code.listing(arch, pack([S_NOP, 0xFFFFFFFF, S_NOP]) + b"\x07")
    assert re.findall(r"^  (\S+ \S+)", result.stdout, re.M) == \
        ["s_nop 0", ".long 0xffffffff", "s_nop 0", ".byte 0x07"]
    assert f"0xffffffff at address 0x4 is no {arch} instruction" in result.stderr


@pytest.mark.parametrize("arch, words", [
    ("gfx803", [0x2DBCA8F9, 0x86131F2F]),
    ("gfx803", [0x065A84FF]),
    ("gfx803", [0xD0238111, 0x065A84FF, 1]),
    ("gfx803", [0xE0500000, 0xFF000000, 1]),
    ("gfx90a", [0xD0FA08FF, 0x00654A02, 1]),
    ("gfx1201", [0xBEB752FF, 1]),
    ("gfx950", [0xD3AE0000, 0x444D842B]),
    ("gfx1250", [0xCC33103C, 0x1848204B]),
    ("gfx1250", [0xCC350000, 0x4401FF9B, 0xCC330400, 0x04020120, 1]),
])
def test_words_that_crash_llvm_are_data(code, arch, words):
    assert code.instructions(arch, pack(words))[0]["mnemonic"] == ".long"


@pytest.mark.parametrize("arch, mnemonic", [("gfx803", "v_madak_f16"), ("gfx1030", "v_fmaak_f16")])
@pytest.mark.parametrize("constant", ["0x80", "0xf2", "0xff"])
def test_a_16_bit_constant_is_not_taken_for_an_operand_code(code, oracle, arch, mnemonic, constant):
    line = f"{mnemonic} v0, v1, v2, {constant}"
    assert text_of(code.instructions(arch, oracle(arch, [line])[0][1])[0]) == line


@pytest.mark.parametrize("arch", ["gfx600", "gfx950", "gfx1010", "gfx1250", *LATER_GPUS])
def test_every_byte_of_random_words_is_listed(code, arch):
    words = random_words(arch, 10_000)
    printed = re.findall(r"// [0-9A-F]+:(.*)", code.listing(arch, words).stdout)
    assert pack([int(word, 16) for word in "".join(printed).split()]) == words


def test_unused_fields_that_llvm_refuses_are_ignored(code):
    with_spare_source = pack([0xD2850001, 0x02000100])
    assert text_of(code.instructions("gfx803", with_spare_source)[0]) == "v_mul_lo_u32 v1, v0, s0"


def test_zeros_after_the_end_are_padding_and_zeros_before_it_are_code(code):
    listing = code.listing("gfx601", pack([0, S_ENDPGM, 0, 0])).stdout
    assert re.findall(r"^  (\S+)", listing, re.M) == ["v_cndmask_b32_e32", "s_endpgm", ".zero"]
    assert ".zero 8" in listing


def test_source_lines_stand_before_their_code(kloupe, compiled):
    listing = kloupe("disasm", compiled("gfx601", "-g"), "--source", "--kernel", "sum").stdout
    assert re.search(r"; mixed.cl:11: \w+_s_barrier\(\);\n(  s_waitcnt.*\n)*  s_barrier", listing)
    assert "no line table" in kloupe("disasm", compiled("gfx600"), "--source").stderr


def test_code_for_no_named_gpu_is_not_guessed(kloupe, code):
    result = kloupe("disasm", "--raw", code.file(pack([S_ENDPGM])), status=2)
    assert "--arch" in result.stderr and result.stdout == ""


@pytest.mark.parametrize("arch, words", [
    ("gfx1250", [0xD0310000, 0, 0x7C7C1810]), ("gfx600", [0xD3FE0000, 0x7E000280]),
    ("gfx803", [0x7E01FEFF, 0x7E000280]), ("gfx1030", [0xD7FF0000, 0xFF, 0x7E000280]),
    ("gfx900", [0xD9E00000, 0x7E000280]), ("gfx1201", [0xEE3FC000, 0x7E000280, 0x7E000280])])
def test_no_instruction_is_invented_from_the_rest_of_an_unknown_one(code, arch, words):
    listed = code.instructions(arch, pack([*words, 0xBF800000]))
    assert [each["mnemonic"] for each in listed] == [".long"] * len(words) + ["s_nop"]


@pytest.mark.parametrize("arch", ["gfx600", "gfx803"])
def test_a_literal_that_no_operand_takes_gets_a_warning(code, arch):
    assert "v_nop" in code.listing(arch, pack([0x7E0000FF, S_NOP, S_ENDPGM])).stderr


@pytest.mark.parametrize("arch", ["gfx704", "gfx803", "gfx942"])
def test_a_listing_made_on_threads_is_the_same(code, arch):
    """--source keeps to one thread, and adds nothing where there is no line table."""
    words = random_words("long", 5000) * 30 + pack([S_ENDPGM] * 2 + [0] * 40_000)
    assert code.listing(arch, words).stdout == code.listing(arch, words, "--source").stdout
