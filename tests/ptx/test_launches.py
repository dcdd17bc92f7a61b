"""Launch files of PTX: version 2, those that `info` and `reduce` write, and other people's PTX."""

import json
import re
import subprocess

import numpy as np

from ptx_runs import kernel, write_launch
from instruction_sweep import DATA


def test_version_2_keeps_running_and_is_written_whole(kloupe, tmp_path):
    kloupe("reduce", DATA / "version2", "--keep-results", "-o", tmp_path / "copy")
    for launch in (DATA / "version2", tmp_path / "copy"):
        kloupe("run", launch, "--out", tmp_path)
        assert np.fromfile(tmp_path / "arg0.bin", "u4").tolist() == [24, 25, 24, 25]
    written = json.loads((tmp_path / "copy/launch.json").read_text())
    assert (written["version"], written["grid"], written["cooperative"]) == (2, [4], True)


def test_reduce_keeps_one_block_and_what_it_needs(kloupe, tool, tmp_path):
    text = kernel("""mov.u32 %r1, %ctaid.x; mad.wide.u32 %rd0, %r1, 128, %own; // a remark
        ld.global.u32 %r2, [%rd0]; call (%r0), secret, (%r2); st.global.u32 [%rd0+4], %r0;""",
                  """.func (.reg .u32 y) secret(.reg .u32 x) { add.u32 y, x, 1; ret; }
        .func unrelated() { ret; }""")
    launch = write_launch(tmp_path, text, grid=[8])
    document = kloupe.json("reduce", launch, "--checks", "memory", "--rename", "-o", tmp_path / "r")
    assert (document["after"]["work_groups"], document["after"]["input_bytes"]) == (1, 4)
    assert not re.search("secret|unrelated|remark", (tmp_path / "r/kernel.ptx").read_text())
    findings = kloupe.json("run", tmp_path / "r", "--checks", "memory", status=1)["findings"]
    assert [finding["kind"] for finding in findings] == ["out-of-bounds-write"]
    tool("ptxas", "-arch=sm_90", "r/kernel.ptx", cwd=tmp_path)


def starting_launch(kloupe, path, name):
    launch = path.parent / "launches/launch.json"
    launch.parent.mkdir()
    kloupe("info", path, "--launch", name, "-o", launch)
    kloupe("run", launch)
    return [(kind, argument[kind]) for argument in json.loads(launch.read_text())["args"]
            for kind in ("buffer", "value", "local", "image") if kind in argument]


def test_info_reads_the_types_of_a_launch_from_a_mangled_name(kloupe, tmp_path):
    name = "_Z5scalePKdmPif"
    (tmp_path / "k.ptx").write_text(f""".version 8.0\n.target sm_80\n.address_size 64
        .entry {name}(.param .b64 a, .param .b64 b, .param .b64 c, .param .b32 d) {{ ret; }}""")
    assert starting_launch(kloupe, tmp_path / "k.ptx", "scale") == [
        ("buffer", "double"), ("value", "ulong"), ("buffer", "int"), ("value", "float")]
    launch = tmp_path / "launches/launch.json"
    launch.write_text(launch.read_text().replace(name, "scale"))
    kloupe("run", launch)
    assert f"it has {name}" in kloupe("info", tmp_path / "k.ptx", "--launch", "x", status=2).stderr


def test_info_writes_a_launch_of_opencl_c(kloupe, tmp_path):
    (tmp_path / "k.cl").write_text("""typedef struct { int a; char b[5]; } Pair;
        kernel void k(global short *out, local int *room, float3 v, Pair pair,
                      image2d_array_t layers, sampler_t sampler) {
          out[get_global_id(0)] = v.z; }""")
    assert starting_launch(kloupe, tmp_path / "k.cl", "k") == [
        ("buffer", "short"), ("local", 4096), ("value", "float"), ("image", "2d_array")]


def test_public_ptx_is_lifted_or_refused_by_name(kloupe, tool, shared, tmp_path):
    """The first kernel of each file that ptxas accepts."""
    tool("ptxas", "--version")
    lifted = 0
    for path in sorted(shared.glob("corpus/ptx/*.ptx")):
        text = path.read_text(errors="replace")
        name = re.search(r"\.entry\s+([\w$]+)", text)
        target = re.search(r"\.target\s+sm_(\w+)", text)
        arch = target[1] if target and target[1].endswith("a") else "90"
        if not name or len(text) > 40_000 or subprocess.run(
                ["ptxas", "-O0", "-c", f"-arch=sm_{arch}", path, "-o", tmp_path / "o"],
                capture_output=True).returncode:
            continue
        kloupe("info", path, "--launch", name[1], "-o", tmp_path / "launch.json")
        result = kloupe("run", tmp_path, "--checks", "memory", "--timeout", 1, status=(0, 1, 2))
        lifted += result.returncode != 2
        assert result.returncode != 2 or re.search(
            r"\.ptx:\d+: (the engine does not support|no module defines)", result.stderr)
    assert lifted > 0
