"""What info, disasm and extract make of untidy text, hostile names and a disk that fills up."""

import re
import resource
import struct

import amd_files as files
import pytest

PTX = """// A comment.

.version 8.0
.target sm_75
.address_size 64
.entry k()
{

    mystery;
L:  bra L; // é
}
"""
SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "CR CR LF": lambda text: text.replace("\n", "\r\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "final NUL": lambda text: text + "\0",
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
}
HOSTILE = "a\x1b[2J\x07\r\x9b\x7fz"
CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


@pytest.mark.parametrize("how", SAVED)
def test_ptx_however_it_was_saved(kloupe, how):
    clean, saved = (kloupe("disasm", "--json", "-", input=text.encode(), text=False)
                    for text in (PTX, SAVED[how](PTX)))
    assert saved.stdout == clean.stdout and b'"bra"' in clean.stdout
    assert b"line 9: unknown instruction mystery" in saved.stderr


@pytest.mark.parametrize("how", SAVED)
def test_a_cut_listing_however_it_was_saved(kloupe, how):
    text = ("shader main\nasic(SI)\n\n  s_nop 0 // 00000000: BF800000\n"
            "  s_endpgm // 00000008: BF810000\nend\n")
    result = kloupe("disasm", "-", input=SAVED[how](text).encode(), text=False, status=1)
    assert b"cut at line 4: offset 0x4 should follow, but line 5 has 0x8" in result.stderr


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_text_is_named(kloupe, encoding, mark):
    result = kloupe("info", "-", input=(mark + PTX).encode(encoding), text=False, status=2)
    assert f"this is {encoding[:6].upper()} text" in result.stderr.decode()


def with_hostile_names():
    name = HOSTILE.encode()
    entry = struct.pack("<4Q", 1, 56 + len(name), 4, len(name)) + name + b"\xc3\0\0\0"
    return {
        "catalyst": files.catalyst12(names=(HOSTILE, "other")),
        "bundle": b"__CLANG_OFFLOAD_BUNDLE__" + entry,
        "host": files.elf(62, [(HOSTILE, 6, b"\xe8\0\0\0\0\xc3")],
                          [("caller", HOSTILE, 0, 5, 0x12), (HOSTILE, HOSTILE, 5, 1, 0x12)],
                          True, 1),
        "ptx": (f'.version 8.0\n.target sm_\x9b\n.file 1 "\\033\x07"\n.entry k\x9b() {{\n'
                f'.loc 1 1 1\nL\x9b: @p\x9b x\x9b "{HOSTILE}"; bra L\x9b; \x7f }}').encode(),
        "listing": (f"; {HOSTILE}\nshader main\n s_endpgm // 00000000: BF810000\nend\n"
                    f"; {HOSTILE}\n").encode(),
    }


@pytest.mark.parametrize("kind", with_hostile_names())
def test_control_characters_never_reach_the_terminal(kloupe, tmp_path, kind):
    path = files.write(tmp_path, with_hostile_names()[kind], HOSTILE)
    shown = ""
    for command in (["info"], ["info", "--json"], ["disasm", "--source"], ["disasm", "--json"],
                    ["disasm", "--syntax", "amd"], ["disasm", "--reassemble"],
                    ["disasm", "--kernel", "none"], ["extract", "-o", tmp_path / "\x1b"],
                    ["extract", "--json", "-o", tmp_path / "\x1b"]):
        result = kloupe(*command, path, text=False, status=(0, 1, 2))
        shown += (result.stdout + result.stderr).decode()
        assert not CONTROL.search(shown), command
    assert r"a\x1b[2J\x07\x0d\xc2\x9b\x7fz" in shown


def test_extract_leaves_only_whole_files_on_a_full_disk(kloupe, tmp_path):
    path = files.write(tmp_path, files.catalyst12())
    kloupe("extract", path, "-o", tmp_path / "whole")
    result = kloupe("extract", path, "-o", tmp_path / "cut", status=2,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert "scale.cal: cannot write" in result.stderr
    left = {each.name: each.read_bytes() for each in (tmp_path / "cut").iterdir()}
    assert left == {name: (tmp_path / "whole" / name).read_bytes()
                    for name in ("scale.bin", "other.bin", "source.cl", "llvmir.bc", "amdil.il")}
