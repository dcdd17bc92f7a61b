"""Tensor maps that the host makes: in a launch file, in a capture and in a replay."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

PTX = Path(__file__).parent / "data/copy_box.ptx"
SOURCE = np.arange(12 * 24, dtype="f8").reshape(12, 24)
# The source's map ends at column 20, and what lies outside it reads as zero.
COPIED = np.pad(SOURCE[:, :20], [(0, 4), (0, 12)])
CLIENT = """
import ctypes as c, sys
cuda = c.CDLL("libcuda.so.1")
def call(name, *arguments):
    assert getattr(cuda, name)(*arguments) == 0, name
def made(name, *arguments):
    call(name, c.byref(result := c.c_void_p()), *arguments)
    return result
def tensor(width, height, pitch):
    address = made("cuMemAlloc_v2", c.c_size_t(8 * pitch * height))
    data = (c.c_double * (pitch * height))(*range(pitch * height))
    call("cuMemcpyHtoD_v2", address, data, c.c_size_t(c.sizeof(data)))
    call("cuTensorMapEncodeTiled", map_ := c.create_string_buffer(128), 8, 2, address,
         (c.c_uint64 * 2)(width, height), (c.c_uint64 * 1)(8 * pitch), (c.c_int * 2)(16, 8),
         (c.c_int * 2)(1, 1), 0, 3, 0, 0)
    return map_
call("cuInit", 0)
made("cuCtxCreate_v2", 0, 0)
kernel = made("cuModuleGetFunction", made("cuModuleLoad", sys.argv[1].encode()), b"copy_box")
maps = tensor(20, 12, 24), tensor(32, 16, 32)
call("cuLaunchKernel", kernel, 2, 2, 1, 1, 1, 1, 0, None,
     (c.c_void_p * 2)(*map(c.addressof, maps)), None)
"""


def write_launch(folder, source=None, target=None, **keys):
    shape = {"box": [16, 8], "swizzle": 128}
    launch = {"version": 2, "binary": str(PTX), "kernel": "copy_box", "grid": [2, 2], "block": [1],
              "args": [{"tensor_map": {"size": [20, 12], "strides": [192], **shape,
                                       **(source or {})},
                        "buffer": "double", "count": SOURCE.size, "range": [0, 1]},
                       {"tensor_map": {"size": [32, 16], **shape},
                        **(target or {"buffer": "double", "count": 512})}], **keys}
    (folder / "launch.json").write_text(json.dumps(launch))
    return folder / "launch.json"


def copied(kloupe, launch, folder):
    kloupe("run", launch, "--out", folder / "out")
    return np.fromfile(folder / "out/arg1.bin", "f8").reshape(16, 32)


def replay(kloupe, launch, status=0):
    """kloupe's own libcuda stands in for the GPU."""
    return kloupe("check", "--arch", "sm_90", "--checks", "none", "--", kloupe.path, "run", launch,
                  "--device", "0", "--json", status=status).stdout


def test_a_typed_map_describes_its_buffer(kloupe, tmp_path):
    assert np.array_equal(copied(kloupe, write_launch(tmp_path), tmp_path), COPIED)
    got = copied(kloupe, write_launch(tmp_path, {"nan_fill": True}), tmp_path)
    assert np.array_equal(got[:12, :20], SOURCE[:, :20]) and np.isnan(got).sum() == 512 - 240


def test_a_map_can_start_inside_other_memory(kloupe, tmp_path):
    launch = write_launch(tmp_path, target={"memory": 0, "offset": 64},
                          memory=[{"buffer": "double", "count": 520}])
    assert np.array_equal(copied(kloupe, launch, tmp_path), COPIED)


def test_a_tensor_that_outgrows_its_buffer_is_a_finding(kloupe, tmp_path):
    launch = write_launch(tmp_path, {"size": [20, 13]})
    [finding] = kloupe.json("run", launch, status=1)["findings"]
    assert (finding["kind"], finding["line"]) == ("out-of-bounds-read", 21)


@pytest.mark.parametrize("keys, words", [
    ({"size": []}, "size: expected 1 to 5 sizes, found 0"),
    ({"box": [16]}, "box: expected 2 numbers, found 1"),
    ({"box": [16, 0]}, "box[1]: expected an integer from 1 to"),
    ({"box": [32, 8]}, "rows of 256 bytes, and a swizzle of 128"),
    ({"strides": [200]}, "a stride of 200 bytes, which is no multiple of 16"),
    ({"swizzle": 3}, "swizzle: expected 0, 32, 64 or 128"),
    ({"type": "half"}, "FLOAT16"),
    ({"lower": [0]}, "expected 3 to 5 sizes"),
])
def test_a_wrong_map_is_refused(kloupe, tmp_path, keys, words):
    error = kloupe("run", write_launch(tmp_path, keys), status=2).stderr
    assert "args[0].tensor_map" in error and words in error


def test_a_starting_launch_has_maps(kloupe):
    arguments = json.loads(kloupe("info", PTX, "--launch", "copy_box").stdout)["args"]
    assert ["tensor_map" in argument for argument in arguments] == [True, True]


def test_a_capture_keeps_the_maps_and_is_replayed(kloupe, tmp_path):
    kloupe("capture", "--arch", "sm_90", "-o", tmp_path, "--", sys.executable, "-Sc", CLIENT, PTX)
    launch = tmp_path / "0001-copy_box/launch.json"
    document = json.loads(launch.read_text())
    assert document["args"][0]["tensor_map"] == {
        "type": "FLOAT64", "size": [20, 12], "strides": [192], "box": [16, 8],
        "element_strides": [1, 1], "swizzle": 128, "nan_fill": False}
    assert np.array_equal(copied(kloupe, launch, tmp_path), COPIED)
    assert json.loads(replay(kloupe, launch))["outputs_agree"] is True

    # The outputs of memory that no argument shows are compared too.
    document["memory"].append({"buffer": "int", "data": [1], "svm_address": "0x7000000000",
                               "output": "two.bin"})
    (launch.parent / "two.bin").write_bytes(bytes([2, 0, 0, 0]))
    launch.write_text(json.dumps(document))
    [difference] = json.loads(replay(kloupe, launch, status=1))["differences"]
    assert (difference["argument"], difference["address"]) == (None, "0x7000000000")
