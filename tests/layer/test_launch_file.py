"""The launch file, as people type it and as version 1 defined it."""

import json
import struct
from pathlib import Path

import numpy
import pytest

SAMPLE = Path(__file__).parent / "data/version1"
CAPTURE = Path(__file__).parent / "data/capture1"
BASE = {"source": {"text": "kernel void k(global char *p) {}"}, "kernel": "k", "global": [1]}


@pytest.mark.parametrize("where", [(), ("--device", 0)])
def test_a_file_of_version_1_still_runs(kloupe, tmp_path, where):
    kloupe("run", SAMPLE, *where, "--out", tmp_path)
    assert struct.unpack("12i", (tmp_path / "arg0.bin").read_bytes()) == (
        190, 193, 16, 16, 11, 15, 1, 1, -1, -1, -1, -1)


@pytest.mark.parametrize("name, arguments, output, expected", [
    ("0001-k", ["2d image, RGBA FLOAT, 128 bytes, write_only",
                "2d image, RGBA FLOAT, 128 bytes, read_only", "sampler, clamp_to_edge, linear"],
     "arg0.out.bin", struct.pack("f", 6)),
    ("0004-add", ["buffer, 256 bytes, read_write",
                  "buffer, 128 bytes, read_write, shares memory with argument 0",
                  "value, 4 bytes: 01 00 00 00"], "memory0.out.bin", struct.pack("i", 1101)),
    ("0009-k", ["shared virtual memory, 256 bytes, read_write",
                "shared virtual memory, 8 bytes, read_write"], "memory0.out.bin",
     struct.pack("i", 7)),
], ids=["images", "sub-buffers", "svm"])
def test_a_capture_of_version_1_opens_whole(kloupe, tmp_path, name, arguments, output, expected):
    """kloupe 0.1.0 captured these from app.c. Their paths and binaries have been replaced."""
    [listed] = kloupe.json("info", CAPTURE / name)["launches"]
    assert (listed["arguments"], listed["binary_bytes"], listed["outputs"]) == (arguments, 35, True)
    assert listed["device"] == "pthread-haswell" and listed["host_stack"]
    kloupe("run", CAPTURE / name, "--out", tmp_path)
    result = (tmp_path / "arg0.bin").read_bytes()
    assert result == (CAPTURE / name / output).read_bytes() and result.startswith(expected)
    replayed = kloupe.json("run", CAPTURE / name, "--device", 0, "--ulps", 0)
    assert (replayed["compared_with"], replayed["outputs_agree"]) == ("capture", True)


def test_a_whole_capture_is_told_from_one_launch(kloupe):
    assert f"a capture of 3 launches; name one, such as {CAPTURE}/0001-k" in kloupe(
        "run", CAPTURE, status=2).stderr


def npy(header, data):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def test_arrays_from_other_writers_than_numpy(kloupe, tmp_path):
    (tmp_path / "a.json").write_text(
        json.dumps({**BASE, "args": [{"buffer": "uchar", "file": "a.npy"}]}))
    header = "{{'descr':'<u1','fortran_order':{},'shape':(2,2)}}"
    (tmp_path / "a.npy").write_bytes(npy(header.format(False), b"abcd"))
    kloupe("run", tmp_path / "a.json", "--out", tmp_path)
    assert (tmp_path / "arg0.bin").read_bytes() == b"abcd"
    (tmp_path / "a.npy").write_bytes(npy(header.format(True), b"abcd"))
    assert "Fortran order" in kloupe("run", tmp_path / "a.json", status=2).stderr


@pytest.mark.parametrize("argument, expected", [
    ({"buffer": "half", "count": 50, "range": [0.1, 0.37]},
     (0.1 + 0.37 * numpy.arange(50)).astype("f2")),
    ({"buffer": "uchar", "count": 300, "range": [250, 3]},
     (250 + 3 * numpy.arange(300)).astype("u1")),
    ({"buffer": "int", "count": 9, "range": [-2, 0.5]}, (-2 + 0.5 * numpy.arange(9)).astype("i4")),
    ({"buffer": "ulong", "data": [2**64 - 1, "0x10", -2]},
     numpy.array([2**64 - 1, 16, 2**64 - 2], "u8")),
    ({"buffer": "float3", "data": [1, 2, 3, "inf", "-inf", 6]},
     numpy.array([1, 2, 3, 0, numpy.inf, -numpy.inf, 6, 0], "f4")),
    ({"buffer": "short2", "count": 3, "fill": [1, -1]}, numpy.array([1, -1] * 3, "i2")),
    ({"buffer": "double", "file": "ärray.npy"}, numpy.arange(6.0)),
])
def test_contents_equal_numpys(kloupe, tmp_path, argument, expected):
    numpy.save(tmp_path / "ärray.npy", numpy.arange(6.0).reshape(2, 3))
    text = json.dumps({**BASE, "args": [argument]}, indent=1, ensure_ascii=False)
    (tmp_path / "a.json").write_text("\ufeff" + text, newline="\r\n")
    kloupe("run", tmp_path / "a.json", "--out", tmp_path)
    assert (tmp_path / "arg0.bin").read_bytes() == expected.tobytes()


@pytest.mark.parametrize("change, message", [
    ({"version": 3, "new": 1}, "version: this is version 3"),
    ({"globl": [1]}, 'unknown key "globl"; did you mean "global"?'),
    ({"kernel": None}, '"kernel" is missing'),
    ({"global": [4, 0]}, "global[1]: expected a whole number, at least 1, found 0"),
    ({"global": [2**40, 2**40]}, "does not fit in 64 bits"),
    ({"local": [1, 1]}, "local: expected 1 number, found 2"),
    ({"source": "absent.cl"}, "absent.cl"),
    ({"source": "src\\k.cl"}, "write '/' between folders"),
    ({"source": "a.json\0.cl"}, "source: a path cannot hold a NUL"),
    ({"source": "/dev/zero"}, "source: /dev/zero is not a regular file"),
    ({"args": [{"buffer": "int", "file": "/proc/self/pagemap"}]}, "args[0].file: is empty"),
    ({"args": [{"buffer": "int", "count": 3, "fill": [1, 2]}]}, "8 bytes does not divide 12"),
    ({"args": [{"buffer": "flaot", "count": 1}]}, 'args[0].buffer: unknown type "flaot"'),
    ({"args": [{"buffer": "int"}]}, 'args[0]: "count" is missing'),
    ({"args": [{"buffer": "int", "count": 10**12}]}, "past the limit of 1024 MiB"),
    ({"args": [{"buffer": "int", "count": 3, "data": [1]}]}, "but there is room for 3"),
    ({"args": [{"buffer": "int", "count": 1, "fill": 1, "data": [1]}]}, "give one"),
    ({"args": [{"value": "uchar", "data": [1, 256]}]}, "args[0].data[1]: 256 does not fit"),
    ({"args": [{"value": "int", "data": [1.5]}]}, "expected a whole number"),
    ({"args": [{"buffer": "float", "file": "a.npy"}]}, "type '<f8', but float is '<f4'"),
    ({"args": [{"buffer": "int", "count": 1, "written": [[0, 5]]}]}, "ends at byte 5"),
    ({"args": [{"alias": 0}]}, "argument 0 is not an earlier buffer"),
    ({"args": [{"buffer": "int", "count": 2}, {"alias": 0, "offset": 4, "size": 8}]},
     "args[1]: 8 bytes from offset 4 do not fit"),
    ({"args": [{"image": "2d", "size": [1, 1], "order": "RGB"}]}, "no images of order RGB"),
    ({"args": [7]}, "args[0]: expected an object, found 7"),
])
def test_a_mistake_is_named_with_its_place(kloupe, tmp_path, change, message):
    numpy.save(tmp_path / "a.npy", numpy.zeros(2))
    (tmp_path / "a.json").write_text(json.dumps({**BASE, **change}))
    error = kloupe("run", "a.json", cwd=tmp_path, status=2).stderr
    assert "a.json: " in error and message in error


@pytest.mark.parametrize("contents, message", [
    (b'{"kernel": "k",\n "global": [1,}]', "line 2"),
    (b'{"kernel": "k",\r\r "global": [1,}]', "line 3, column 15: syntax error"),
    (b'{"args": [null, {"count": 1, "count": 2}]}', 'args[1].count: "count" is given twice'),
    (b'{"global": [1e999]}', "line 1, column 17: number overflow"),
    (b'{"kernel": "k", "kernel": "j"}', '"kernel" is given twice'),
    (b"[" * 100000, "nested more than 64 deep"),
    ("{}".encode("utf-16"), "UTF-16"),
], ids=["comma", "cr", "twice-inside", "overflow", "twice", "deep", "utf16"])
def test_text_that_is_no_launch_file(kloupe, contents, message):
    assert message.encode() in kloupe("run", "-", input=contents, text=False, status=2).stderr


@pytest.mark.parametrize("command", [("info",), ("bench", "--against", "-w")])
def test_commands_that_take_other_files_too_name_utf16(kloupe, tmp_path, command):
    (tmp_path / "a.json").write_text(json.dumps(BASE), encoding="utf-16")
    assert "a.json: the text is UTF-16" in kloupe(*command, "a.json", cwd=tmp_path, status=2).stderr


def test_info_escapes_control_characters(kloupe, tmp_path):
    name = "a\x1b[2J\a\x9b\rb"
    (tmp_path / "a.json").write_text(json.dumps({
        "source": {"name": name, "text": ""}, "options": name, "kernel": name, "global": [1],
        "device": {"name": name}, "host_stack": [name]}))
    shown = kloupe("info", tmp_path / "a.json", text=False).stdout
    assert shown.count(rb"a\x1b[2J\x07\xc2\x9b\x0db") == 5
    assert kloupe.json("info", tmp_path / "a.json")["launches"][0]["kernel"] == name
