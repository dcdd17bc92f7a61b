"""Other people's binaries, in every container, give the outputs of their sources."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest


def test_public_launches(kloupe, shared, tmp_path):
    paths = sorted(shared.glob("amd-launches/*/launch.json"))
    assert paths
    failures = []
    for path in paths:
        launch, out = json.loads(path.read_text()), tmp_path / path.parent.name
        expect = launch.get("expect", {})
        report = kloupe.json("run", path, "--out", out, status=(0, 1))
        failures += [f"{out.name}: {each['kind']} at {each['address']:#x}: {each['message']}"
                     for each in report["findings"]
                     if not (each["kind"] == "data-race" and expect.get("may_race"))]
        for index, argument in enumerate(launch["args"]):
            if "output" not in argument:
                continue
            within = expect.get("within", {}).get(str(index))
            dtype = {"float": "f4", "double": "f8"}[within["type"]] if within else "u1"
            wanted = np.fromfile(path.parent / argument["output"], dtype)
            actual = np.fromfile(out / f"arg{index}.bin", dtype)
            if not (np.allclose(actual, wanted, within["relative"], within["absolute"], True)
                    if within else np.array_equal(actual, wanted)):
                failures.append(f"{out.name}: argument {index} differs")
    assert not failures, "\n".join(failures)


APPLICATION = """
import sys, numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
program = cl.Program(context, context.devices, [open(sys.argv[1], "rb").read()]).build()
out, host = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * 63), numpy.zeros(63, "u4")
program.k(queue, (64,), (64,), out, numpy.uint32(3))
cl.enqueue_copy(queue, host, out)
print(host.sum())
"""


@pytest.mark.parametrize("arch, suffix", [("gfx803", "co"), ("sm_80", "ptx")])
def test_check_runs_a_program_that_has_no_source(kloupe, tool, tmp_path, arch, suffix):
    (tmp_path / "k.cl").write_text(
        "kernel void k(global uint *out, uint n) { out[get_local_id(0)] = get_local_id(0) * n; }")
    kloupe("build", tmp_path / "k.cl", "--arch", arch, "-o", tmp_path)
    layer = tmp_path / "any_binary.so"
    tool("cc", "-shared", "-fPIC", Path(__file__).parent / "data/any_binary.c", "-o", layer)
    result = kloupe("check", "--report", "report.json", "--", sys.executable, "-c", APPLICATION,
                    f"k.{arch}.{suffix}", cwd=tmp_path, env={"OPENCL_LAYERS": str(layer)}, status=1)
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["launches"]["checked"], report["launches"]["skipped"]) == (1, 0)
    assert [finding["kind"] for finding in report["findings"]] == ["out-of-bounds-write"]
    assert int(result.stdout) == 3 * sum(range(63))
