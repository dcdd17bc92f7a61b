"""kloupe asm on bare AMD code, and the way back from disasm --reassemble."""

import pytest

from gcn_words import S_NOP, every_opcode, pack, random_words

S_ENDPGM = 0xBF810000


def instruction_lines(source):
    return [line.strip() for line in source.splitlines() if line.startswith("  ")]


@pytest.mark.parametrize("arch", ["gfx600", "gfx704", "gfx803", "gfx942", "gfx1010", "gfx1100",
                                  "gfx1201"])
def test_random_words_come_back(code, arch):
    words = random_words(arch, 6000) + b"\x01\x02\x03"
    source = code.listing(arch, words, "--reassemble").stdout
    assert code.assemble(source) == words
    assert sum(not line.startswith(".") for line in instruction_lines(source)) > 2000


@pytest.mark.parametrize("arch", ["gfx600", "gfx704"])
def test_whatever_our_table_decodes_needs_no_data_word(code, arch):
    words = b"".join(pack([bits & 0xFFFFFFFF, bits >> 32, S_NOP])
                     for _, _, bits in every_opcode(seed=2, samples=3))
    source = code.listing(arch, words, "--reassemble").stdout
    assert code.assemble(source) == words
    assert "not legal" not in source


@pytest.mark.parametrize("arch, words, line", [
    ("gfx600", [0xBF8C1F70], "s_waitcnt vmcnt(0) spare_bits(12)"),
    ("gfx600", [0xD2D20001, 0x02000100], "v_mul_lo_u32 v1, v0, s0 spare_bits(57)"),
    ("gfx803", [0xD2850001, 0x02000100], "v_mul_lo_u32 v1, v0, s0 spare_bits(57)"),
    ("gfx600", [0xD2060002, 0x00020502], "v_add_f32_e64 v2, v2, v2"),
    ("gfx600", [0xBE8103FF, 3], "s_mov_b32 s1, lit(0x3)"),
    ("gfx1100", [0xBE8100FF, 3], "s_mov_b32 s1, lit(0x3)"),
    ("gfx704", [0xC00000FF, 4], "s_load_dword s0, s[0:1], lit(0x4) unchecked"),
    ("gfx600", [0xD2060000, 0x00000401], "v_add_f32_e64 v0, s1, s2 unchecked"),
    ("gfx600", [0xBE803501], "s_mov_fed_b32 s0, s1"),
    ("gfx803", [0xD1400000, 0], "v_nop_e64"),
    ("gfx803", [0x53BD26F3], "v_mul_lo_u16_e32 v222, -1.0, v147"),
])
def test_odd_encodings_are_kept_readably(code, arch, words, line):
    assert instruction_lines(code.listing(arch, pack(words), "--reassemble").stdout) == [line]
    assert code.assemble(line, "--arch", arch) == pack(words)


def test_a_branch_that_llvm_would_pad_keeps_its_distance(code):
    words = pack([0xBF82003F] + [S_NOP] * 0x40)
    assert code.assemble(code.listing("gfx1010", words, "--reassemble").stdout) == words


def test_branches_follow_an_edit(code):
    source = code.listing("gfx601", pack([0xBF820001, S_NOP, S_ENDPGM]), "--reassemble").stdout
    assert code.assemble(source.replace("s_nop 0", "s_nop 0\ns_nop 1")) == \
        pack([0xBF820002, S_NOP, S_NOP + 1, S_ENDPGM])


def test_labels_expressions_macros_includes_and_repetition(code, tmp_path):
    (tmp_path / "library").mkdir()
    macro = "\ufeff.macro wait n ; größe\r\n\u00a0s_waitcnt vmcnt(\\n) spare_bits(12)\r\n.endm"
    (tmp_path / "wait.inc").write_bytes(macro.encode())
    (tmp_path / "library/base.inc").write_text(".set base, 2\n")
    source = """.arch "Cape Verde"
        .include "wait.inc"
        .include "base.inc"
        top: .rept TIMES
          wait base-1
        .endr
        .irp n, 0, 1
          v_mov_b32 v[base + \\n], 1 << \\n
        .endr
        s_cbranch_scc1 top
    """
    assert code.assemble(source, "-I", tmp_path / "library", "-D", "TIMES=2") == \
        pack([0xBF8C1F71, 0xBF8C1F71, 0x7E040281, 0x7E060282, 0xBF85FFFB])


@pytest.mark.parametrize("line, column, message", [
    ("flat_load_dword v0, v[0:1]", 1, "instruction not supported on gfx600"),
    ("v_mov_b32 v0, v300", 15, "register index is out of range"),
    ("v_mov_b32 v0, v300 spare_bits(3)", 15, "register index is out of range"),
    ("v_add_f32 v0, s1, s2", 19, "constant bus"),
    ("s_branch nowhere", 10, "undefined label 'nowhere'"),
    ("s_mov_b32 s0, nowhere", 1, "'nowhere' is not defined"),
    ("s_nop 0 spare_bits(32)", 1, "no bit 32"),
    ("s_nop 0 spare_bits(x)", 1, "list of bit numbers"),
    ("s_mov_b32 s0, v1 unchecked", 1, "'v1' cannot be operand 2"),
    (".arch sm_90", 1, "'sm_90' is no GCN"),
    ('.include "/dev/zero"', 10, "ould not find"),
    (".rept 1 << 40\ns_nop 0\n.endr", 1, "expands to more than 256 MiB"),
    (".fill 1 << 30, 4", 1, "expands to more than 256 MiB"),
])
def test_an_error_has_its_line_and_a_caret(code, tmp_path, line, column, message):
    result = code.try_assemble(f"s_nop 0\n{line}\ns_endpgm\n", "--arch", "tahiti", status=1)
    heading, shown, caret = result.stderr.splitlines()
    assert f"source.s:2:{column}: " in heading and message in heading
    assert (shown, caret) == (line.splitlines()[0], "^".rjust(column))
    assert not (tmp_path / "out.bin").exists()


def test_errors_stop_after_twenty(code):
    stderr = code.try_assemble("bad\n" * 1000, "--arch", "gfx803", status=1).stderr
    assert stderr.count("invalid instruction") == 20 and "too many errors" in stderr


def test_a_file_that_includes_itself_is_refused(code):
    source = '.include "source.s"\n' + "; padding\n" * 100
    assert "include itself" in code.try_assemble(source, "--arch", "gfx803", status=1).stderr


def test_the_gpu_is_never_guessed(code):
    assert "--arch" in code.try_assemble("s_endpgm", status=2).stderr


def test_the_users_gpu_replaces_the_sources(code):
    assert code.assemble(".arch gfx600\ns_endpgm", "--arch", "gfx1100") == pack([0xBFB00000])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named(code, tmp_path, encoding):
    text = "s_endpgm\ns_endpgm\n".encode(encoding)
    assert "UTF-16" in code.try_assemble(text, "--arch", "gfx900", status=2).stderr
    (tmp_path / "wide.inc").write_bytes(text)
    stderr = code.try_assemble('.include "wide.inc"', "--arch", "gfx900", status=1).stderr
    assert "wide.inc" in stderr and "UTF-16" in stderr


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_line_numbers_hold_for_any_line_end(code, end):
    source = end.join(["\ufeff.arch gfx900 ; größe", "", "", "bad"])
    assert "source.s:4:1: " in code.try_assemble(source, status=1).stderr


def test_a_coloured_resource_is_not_passed_over(code, dump):
    coloured = dump.replace("NumSgprs", "\x1b[32mNumSgprs")
    assert "colour codes" in code.try_assemble(coloured, status=1).stderr


def test_a_long_expansion_within_the_limit_is_assembled_once(code):
    source = ".set n, 0\n.rept 200\n.rept 100\n.short n\n.set n, n + 1\n.endr\n.endr\n.warning"
    stderr = code.try_assemble(source, "--arch", "gfx900", status=0).stderr
    assert stderr.count("warning:") == 1
    assert (code.folder / "out.bin").read_bytes() == \
        b"".join(n.to_bytes(2, "little") for n in range(20_000))


def test_a_count_or_the_option_allows_a_large_expansion(code):
    assert code.assemble(".zero 17 << 20", "--arch", "gfx900") == bytes(17 << 20)
    # Twelve MiB of text, which only a count, or the option, may ask for.
    wide = ".macro wide\n.byte 7" + " " * 900 + "+ 0\n.endm\n"
    counted = wide + ".rept 140\n.rept 100\nwide\n.endr\n.endr\n"
    assert code.assemble(counted, "--arch", "gfx900") == b"\7" * 14000
    listed = wide + f".irpc a, {'a' * 140}\n.irpc b, {'b' * 100}\nwide\n.endr\n.endr\n"
    assert "more than 8 MiB" in code.try_assemble(listed, "--arch", "gfx900", status=1).stderr
    assert code.assemble(listed, "--arch", "gfx900", "--no-limits") == b"\7" * 14000


def test_only_bytes_in_the_file_count_as_filling(code):
    source = "".join(f".org {n << 12}\n" for n in range(200)) + ".bss\n.zero 1 << 30"
    assert code.assemble(source, "--arch", "gfx900") == bytes(199 << 12)


def test_warnings_stop_after_a_hundred(code):
    stderr = code.try_assemble('.warning "x"\n' * 500, "--arch", "gfx803", status=0).stderr
    assert stderr.count(":1: x\n") == 100 and "too many warnings" in stderr


@pytest.mark.parametrize("container", ["hsa", "catalyst"])
@pytest.mark.parametrize("name", ["", r"a\0b"])
def test_a_name_that_no_symbol_can_have(code, container, name):
    result = code.try_assemble(f'.kernel "{name}"\ns_endpgm\n', "--arch", "gfx701", "--format",
                               container, status=2)
    assert "it must not be empty or hold a NUL" in result.stderr


def test_a_second_literal_is_not_dropped(kloupe, tmp_path):
    result = kloupe("asm", "-", "--arch", "gfx600", "-o", tmp_path / "k.bin", status=1,
                    input="s_add_u32 s0, 0x1234, 0x5678 unchecked\n")
    assert "0x1234 would be dropped" in result.stderr
