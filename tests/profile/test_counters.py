"""Requests, sectors and passes of PTX against the counters that Nsight Compute read on a GPU."""
import json
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"
ROWS = [
    line.split("\t") for line in (DATA / "counters.tsv").read_text().splitlines() if line[0] != "#"]
FIELDS = ("global_requests", "global_sectors", "local_requests", "local_passes")
# These also count an instruction whose guard is false in every lane.
IDLE_SHARED_INSTRUCTIONS = {"reduction": [24, 12]}


@pytest.fixture(scope="module")
def ptx(tool, tmp_path_factory):
    path = tmp_path_factory.mktemp("counters") / "counters.ptx"
    tool("nvcc", "-arch=sm_90", "-ptx", "-lineinfo", DATA / "counters.cu", "-o", path)
    return path


def profile_of(kloupe, ptx, kernel, grid, block, second):
    launch = ptx.with_name(f"{kernel}.json")
    launch.write_text(
        json.dumps({
            "version": 2,
            "binary": ptx.name,
            "kernel": kernel,
            "grid": [grid],
            "block": [block],
            "args": [{
                "buffer": "float",
                "count": 8192,
                "fill": 0}, second]}))
    return kloupe.json("profile", launch, "--checks", "none")


def loads_and_stores(profile):
    return [
        sum(each[field] for each in profile["instructions"]
            if f"{name}." in each["text"].split("[")[0]) for field in FIELDS
        for name in ("ld", "st")]


@pytest.mark.parametrize("row", [row for row in ROWS if len(row) == 9], ids=lambda row: row[0])
def test_counts_equal_the_gpus(kloupe, ptx, row):
    counts = loads_and_stores(
        profile_of(kloupe, ptx, row[0], 2, 64, {
            "buffer": "float",
            "count": 8192,
            "fill": 0}))
    for index, idle in enumerate(IDLE_SHARED_INSTRUCTIONS.get(row[0], [])):
        counts[4 + index] += idle
    assert counts == list(map(int, row[1:]))


def test_advice_names_the_cuda_line(kloupe, ptx):
    profile = profile_of(kloupe, ptx, "transpose_tiled", 2, 64, {
        "buffer": "float",
        "count": 8192,
        "fill": 0})
    [advice] = profile["advice"]
    assert "tile[x][y]" in (DATA / "counters.cu").read_text().splitlines()[advice["line"] - 1]
    assert advice["cure"] == "if that is a row of 32 elements, make it 33"


def test_float_atomics_and_named_barriers_are_counted(kloupe, tmp_path):
    (tmp_path / "k.ptx").write_text(""".version 8.0\n.target sm_80\n.address_size 64
        .entry k(.param .u64 out, .param .u64 unused) { .reg .b64 %at; ld.param.u64 %at, [out];
        red.add.f32 [%at], 1.0; bar.sync 1, 64; ret; }""")
    [kernel] = profile_of(kloupe, tmp_path / "k.ptx", "k", 1, 64, None)["kernels"]
    assert [kernel[field] for field in ("atomics", "contended_atomics", "global_sectors",
                                        "barriers", "not_counted")] == [64, 62, 2, 2, []]


def test_patterns_of_lanes_equal_the_gpus(kloupe, tmp_path):
    """The pattern kernels of counters.cu, here with a line for each of their accesses."""
    patterns = [row for row in ROWS if len(row) == 10]
    types = {"pattern4": "float", "pattern8": "float2", "pattern16": "float4"}
    body = "".join(f"""  mine = at[{32 * index} + get_local_id(0)];
  if (mine >= 0) {{ {types[row[0]]} value = ((global {types[row[0]]} *)out)[mine];
    ((local {types[row[0]]} *)tile)[mine] = value;
    value = ((local {types[row[0]]} *)tile)[mine]; }}\n""" for index, row in enumerate(patterns))
    (tmp_path / "k.cl").write_text(
        f"kernel void k(global float *out, global int *at) {{ "
        f"local float4 tile[256]; int mine;\n{body}}}"
    )
    (tmp_path / "k.json").write_text(
        json.dumps({
            "source":
            "k.cl",
            "kernel":
            "k",
            "global": [32],
            "local": [32],
            "args": [{
                "buffer": "float",
                "count": 1024,
                "fill": 0}, {
                    "buffer": "int",
                    "data": [int(word) for row in patterns for word in row[9].split()]}]}))
    lines = {
        line["line"]: line
        for line in kloupe.json("profile", tmp_path / "k.json", "--checks", "none")["lines"]}
    assert [[
        lines[4 * index + 2]["global_sectors"] + lines[4 * index + 3]["global_sectors"],
        lines[4 * index + 5]["local_passes"], lines[4 * index + 4]["local_passes"]]
            for index in range(len(patterns))] == [[int(row[3]),
                                                    int(row[7]),
                                                    int(row[8])] for row in patterns]
