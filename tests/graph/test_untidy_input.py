"""Hostile names, source files as people save them, and full disks."""

import json
import re
import subprocess

import pytest

from graph_files import HEADER, kernel

NAME = "a\x1b]0;b\x07\x9b\x7f\r</script>"
CONTROLS = re.compile(rb"[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]")
PTX = HEADER + '.file 1 "é d/k.cl"\n' + kernel(".loc 1 1 1\nmembar.gl;\n.loc 1 3 1\nret;")


@pytest.fixture(scope="module")
def hostile(kloupe, tmp_path_factory):
    """A folder with two versions of a faulty kernel that is called NAME."""
    folder = tmp_path_factory.mktemp("hostile")
    quoted = "".join(f"\\{byte:03o}" for byte in NAME.encode())
    for file, register in [("\x1b.co", "v0"), ("other.co", "v2")]:
        kloupe("asm", "-", "--arch", "gfx900", "--format", "hsa", "-o", folder / file,
               input=f'.kernel "{quoted}"\nv_mov_b32 {register}, 0\n')
    return folder


@pytest.mark.parametrize("command, status", [
    ("cfg", 0), ("cfg --calls", 0), ("cfg --json --calls", 0), ("cfg --format dot", 0),
    ("cfg --calls --format svg", 0), ("cfg --kernel none", 2), ("report -o -", 0), ("verify", 1),
    ("verify --json", 1), ("diff other.co", 1), ("diff --json other.co", 1),
    ("disasm --reassemble", 0)])
def test_control_characters_are_escaped(kloupe, hostile, command, status):
    result = kloupe(*command.split(), "\x1b.co", cwd=hostile, text=False, status=status)
    assert b"]0;b" in (result.stdout + result.stderr).replace(b"&#93;", b"]")
    assert not CONTROLS.search(result.stdout + result.stderr)


def test_json_keeps_the_name_whole(kloupe, hostile):
    assert kloupe.json("verify", hostile / "other.co", status=1)["problems"][0]["function"] == NAME
    page = kloupe("report", hostile / "other.co", "-o", "-").stdout
    index = json.loads(re.search('id="index">(.*?)</script>', page)[1])
    assert index["entries"][0]["name"] == NAME


def test_what_a_source_prints_is_escaped(kloupe):
    result = kloupe("asm", "-", "--arch", "gfx900", "-o", "-", input=b'.print "\x1b[1m"\n.byte 7',
                    text=False)
    assert result.stdout == b"\7" and b"\\x1b[1m" in result.stderr


@pytest.mark.parametrize("command", [
    "cfg other.co -o {}/out.svg", "cfg other.co --split -o {}/out.dot", "report other.co -o {}/out",
    "asm {}/k.s --arch gfx900 -o {}/out"])
def test_a_full_disk_leaves_no_file(kloupe, hostile, tmp_path, command):
    (tmp_path / "k.s").write_text(".zero 4096")
    result = subprocess.run(["bash", "-c", 'ulimit -f 1; exec "$@"', "-", kloupe.path,
                             *(word.format(tmp_path) for word in command.split())],
                            cwd=hostile, capture_output=True, text=True)
    assert result.returncode == 2 and "File too large" in result.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["k.s"]


def draw_with_source(kloupe, folder, contents):
    (folder / "é d").mkdir()
    (folder / "é d/k.cl").write_bytes(contents)
    return kloupe("cfg", "-", "--format", "dot", input=PTX, cwd=folder)


@pytest.mark.parametrize("start, end", [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_source_lines_keep_their_numbers(kloupe, tmp_path, start, end):
    dot = draw_with_source(kloupe, tmp_path, f"{start}größe{end}{end}third".encode()).stdout
    assert re.findall(r">(\d: [^<]*)<", dot) == ["1: größe", "3: third"]


def test_a_source_that_cannot_be_shown_is_named(kloupe, tmp_path):
    result = draw_with_source(kloupe, tmp_path, "text".encode("utf-16"))
    assert "é d/k.cl: the text is UTF-16" in result.stderr and ">k.cl:3<" in result.stdout
