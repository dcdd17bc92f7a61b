"""The .isa dumps of AMD's driver, as input and as output."""

import re

import pytest

from gcn_words import pack

COMMENT = re.compile(r" *// [0-9A-F]+:(.*)")
SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "both line ends": lambda text: text.replace("\n", "\r\n", 5),
    "crlf written in text mode": lambda text: text.replace("\n", "\r\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text.rstrip(),
    "pasted from a web page": lambda text: text.replace(" ", "\u00a0").replace("\n", "\n\u00a0\n"),
    "spaces collapsed": lambda text: re.sub(" +", " ", text),
}


def words_of(text):
    return pack([int(word, 16) for word in "".join(COMMENT.findall(text)).split()])


def code_lines(text):
    return [line for line in text.splitlines() if COMMENT.search(line) or line.startswith("label_")]


@pytest.fixture
def disasm(kloupe, tmp_path):
    def run(text, *options, status=0):
        (tmp_path / "dump").write_bytes(text.encode())
        return kloupe("disasm", tmp_path / "dump", *options, status=status)

    return run


@pytest.fixture(scope="module")
def real_dumps(shared):
    """Each dump of the corpus, with its GPU."""
    folder = shared / "corpus/amd/listings"
    dumps = [(path.read_text(), "gfx803" if "fiji" in path.name else "gfx700")
             for path in sorted(folder.glob("*.isa"))]
    oldest = (folder / "m2s_vector_add_tahiti.regex.txt").read_text().replace("\\", "")
    assert len(dumps) == 6
    return [*dumps, ("\n".join(code_lines(oldest)), "gfx600")]


def test_the_vendors_lines_are_reproduced_from_their_words(code, real_dumps):
    for text, arch in real_dumps:
        listing = code.listing(arch, words_of(text), "--syntax", "amd").stdout
        assert code_lines(listing) == code_lines(text)


def test_the_vendors_dumps_assemble_to_their_words(code, real_dumps):
    for text, arch in real_dumps:
        assert code.assemble(text, "--arch", arch) == words_of(text)


def test_without_words_the_vendors_dumps_give_code_that_reads_the_same(code, real_dumps):
    for text, arch in real_dumps:
        made = code.assemble(COMMENT.sub("", text), "--arch", arch)
        listing = code.listing(arch, made, "--syntax", "amd").stdout
        plain = [[re.sub(r"label_\w+", "label", COMMENT.sub("", line)) for line in code_lines(side)]
                 for side in (listing, text)]
        assert plain[0] == plain[1]
        assert made == words_of(text) or arch != "gfx803"


def test_our_own_dump_is_reproduced_from_its_words(code, dump):
    listing = code.listing("tahiti", words_of(dump), "--syntax", "amd").stdout
    assert code_lines(listing) == code_lines(dump)
    later = code.listing("tahiti", words_of(dump), "--syntax=amd", "--offset-digits=12").stdout
    assert f"{'  s_endpgm':56}// 000000000054: BF810000" in later


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_dump_reads_the_same_however_it_was_saved(disasm, code, dump, way):
    result = disasm(SAVED_AS[way](dump))
    assert result.stdout.split() == dump.split()
    assert code_lines(result.stdout) == code_lines(dump)
    assert "the dump is complete: 88 bytes" in result.stderr
    assert code.assemble(SAVED_AS[way](dump)) == words_of(dump)


def test_a_clean_dump_is_written_out_unchanged(disasm, dump):
    assert disasm(dump).stdout == dump


def test_a_listing_for_two_gpus_is_not_read_as_one(kloupe, code, compiled):
    both = "".join(kloupe("disasm", compiled(arch)).stdout for arch in ("gfx600", "gfx1100"))
    assert "mixes code for gfx600 and gfx1100" in kloupe("disasm", "-", input=both, status=2).stderr
    assert "mixes code for gfx600 and gfx1100" in code.try_assemble(both, status=2).stderr


def test_utf16_is_named(kloupe, dump, tmp_path):
    (tmp_path / "wide").write_text(dump, encoding="utf-16")
    assert "UTF-16" in kloupe("disasm", tmp_path / "wide", status=2).stderr


def test_resources_come_from_the_dump(kloupe, dump):
    (module,) = kloupe.json("disasm", "-", input=dump)["modules"]
    assert (module["arch"], module["complete"]) == ("gfx600", True)
    assert module["functions"][0]["resources"] == \
        {"vgprs": 5, "sgprs": 14, "lds_bytes": 512, "scratch_bytes": 8}


@pytest.mark.parametrize("ending, line, instructions", [
    ("BF8C1F70\n", 18, 7), ("v_add_f32     v2, v", 19, 7), ("00000028: D206", 19, 7),
    ("00000028: D2060002", 19, 7), ("BF810000\n", 27, 16), ("type(CS)\n", 9, 0)])
def test_a_cut_dump_says_where(kloupe, disasm, dump, ending, line, instructions):
    text = dump[:dump.index(ending) + len(ending)]
    result = disasm(text, status=1)
    assert f"cut at line {line}:" in result.stderr and "is complete" not in result.stderr
    assert code_lines(result.stdout)[:instructions] == code_lines(dump)[:instructions]
    (module,) = kloupe.json("disasm", "-", input=text, status=1)["modules"]
    assert (module["complete"], module["cut_at_line"]) == (False, line)


def test_lines_missing_from_the_middle_are_found(disasm, dump):
    lines = dump.splitlines(keepends=True)
    result = disasm("".join(lines[:18] + lines[20:]), status=1)
    assert "cut at line 18: offset 0x28 should follow, but line 19 has 0x38" in result.stderr
    assert code_lines(result.stdout) == code_lines("".join(lines[:18] + lines[20:]))


def test_lines_missing_before_the_end_are_found_by_the_stated_length(disasm, dump):
    lines = dump.splitlines(keepends=True)
    assert "states 88 bytes" in disasm("".join(lines[:25] + lines[27:]), status=1).stderr


def test_an_edited_line_wins_over_its_old_words(code, dump):
    edited = dump.replace("v_add_f32     v2, v2, v2", "v_sub_f32     v2, v2, v3")
    words = words_of(dump)
    shortened = words[:0x28] + pack([0x08040702]) + words[0x30:]
    assert code.assemble(edited) == shortened.replace(pack([0xBF84FFF3]), pack([0xBF84FFF4]))


def test_words_choose_the_encoding_of_a_line_in_another_spelling(code, dump):
    assert code.assemble(dump.replace("v1, v0, s0 ", "v1, v[0], s0 ")) == words_of(dump)


def test_without_words_only_what_the_text_cannot_say_is_lost(code, dump):
    expected = (words_of(dump)
                .replace(pack([0xBF8C1F70]), pack([0xBF8C0F70]))
                .replace(pack([0x02000100]), pack([0x00000100]))
                .replace(pack([0xD2060002, 0x00020502]), pack([0x06040502]))
                .replace(pack([0xBF84FFF3]), pack([0xBF84FFF4])))
    assert code.assemble(COMMENT.sub("", dump)) == expected


def test_an_unused_address_register_is_kept(code):
    words = pack([0xE0700004, 0x80010207])
    listing = code.listing("gfx600", words, "--syntax", "amd").stdout
    assert "buffer_store_dword  v2, v7, s[4:7], 0 offset:4" in listing
    assert code.assemble(COMMENT.sub("", listing)) == words


def test_dumps_one_after_another_keep_their_own_labels(kloupe, code, dump):
    assert code.assemble(dump + dump) == words_of(dump) * 2
    (module,) = kloupe.json("disasm", "-", input=dump + dump)["modules"]
    assert [function["code_bytes"] for function in module["functions"]] == [88, 88]


def test_a_cut_dump_is_not_assembled(code, dump):
    assert "is cut" in code.try_assemble(dump[:dump.index("  s_nop")], status=1).stderr


@pytest.mark.parametrize("syntax", ["llvm", "amd"])
def test_our_listings_are_input_too(kloupe, compiled, syntax):
    def code_of(document):
        return [(function["name"], [entry["bytes"] for entry in function["instructions"]])
                for function in document["modules"][0]["functions"]]

    listing = kloupe("disasm", compiled("gfx1100"), "--syntax", syntax).stdout
    again = kloupe.json("disasm", "-", input=listing)
    assert again["modules"][0]["arch"] == "gfx1100"
    assert code_of(again) == code_of(kloupe.json("disasm", compiled("gfx1100")))
