"""The launch file, as people type it and as version 1 defined it."""

import json
import struct
from pathlib import Path

import numpy
import pytest

SAMPLE = Path(__file__).parent / "data/version1"
BASE = {"source": {"text": "kernel void k(global char *p) {}"}, "kernel": "k", "global": [1]}


@pytest.mark.parametrize("where", [(), ("--device", 0)])
def test_a_file_of_version_1_still_runs(kloupe, tmp_path, where):
    kloupe("run", SAMPLE, *where, "--out", tmp_path)
    assert struct.unpack("12i", (tmp_path / "arg0.bin").read_bytes()) == (
        190, 193, 16, 16, 11, 15, 1, 1, -1, -1, -1, -1)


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
    ({"version": 2, "new": 1}, "version: this is version 2"),
    ({"globl": [1]}, 'unknown key "globl"; did you mean "global"?'),
    ({"kernel": None}, '"kernel" is missing'),
    ({"global": [4, 0]}, "global[1]: expected a whole number, at least 1, found 0"),
    ({"global": [2**40, 2**40]}, "does not fit in 64 bits"),
    ({"local": [1, 1]}, "local: expected 1 number, found 2"),
    ({"source": "absent.cl"}, "absent.cl"),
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
    (b'{"kernel": "k",\n "global": [1,]}', "line 2"),
    (b'{"kernel": "k", "kernel": "j"}', '"kernel" is given twice'),
    (b"[" * 100000, "nested more than 64 deep"),
    ("{}".encode("utf-16"), "UTF-16"),
], ids=["comma", "twice", "deep", "utf16"])
def test_text_that_is_no_launch_file(kloupe, contents, message):
    assert message.encode() in kloupe("run", "-", input=contents, text=False, status=2).stderr
