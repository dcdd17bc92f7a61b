"""Other people's binaries, in every container, give the outputs of their sources."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from amd_launches import as_binary, build, run, run_text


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


def counting(element, count):
    return {"buffer": element, "count": count, "range": [1, 1]}


def zeros(element, count):
    return {"buffer": element, "count": count, "fill": 0}


def number(value):
    return {"value": "uint", "data": [value]}


def listing(element, array):
    return {"buffer": element, "data": array.ravel().tolist()}


ONE_UP = np.arange(1, 513)
LEFT, RIGHT = np.random.default_rng(1).integers(-9, 10, (2, 64, 64))
PRODUCT = (LEFT @ RIGHT).astype("f4")
IMAGE = np.random.default_rng(2).integers(0, 256, (16, 32, 4))
BOX_FILTER = "../../amd-launches/binaries/sdk25_BoxFilter_tahiti.bin"


def product(*local):
    """Each work-item makes 4 by 4 elements."""
    return {"global": [16, 16], "local": [8, 8], "args": [
        listing("float", LEFT), listing("float", RIGHT), zeros("float", 4096), number(64), *local]}


def summed_area(kernel, element, axis, turn):
    """Each pixel and the one that lies 2 to the power of `turn` before it."""
    before = np.roll(IMAGE, 2**turn, axis)
    before.swapaxes(0, axis)[:2**turn] = 0
    return (BOX_FILTER, {"kernel": kernel, "global": [32, 16], "local": [16, 8], "args": [
        listing(element, IMAGE), zeros("uint4", 512), number(turn), number(2), number(32)]},
        1, (IMAGE + before).astype("u4"))


# A file, a launch, and what an argument then holds, as the names and the code say.
CORPUS = {
    "arguments with constant buffers of their own": (
        "catalyst12/clrx_prginfo1_12_10.clo",
        {"kernel": "constchanger2", "global": [64], "args": [
            counting("uint", 512), {"buffer": "uint", "count": 512, "fill": 3}, zeros("uint", 512),
            zeros("uint", 512)]}, 2, (3 * ONE_UP).astype("u4")),
    "Catalyst 2.0, with an offset": (
        "catalyst20/clrx_enqueue-15_7.clo",
        {"kernel": "sqrtKernel", "global": [256], "offset": [256], "local": [64],
         "args": [counting("float", 512)]},
        0, np.where(ONE_UP > 256, np.sqrt(ONE_UP), ONE_UP).astype("f4")),
    "Gallium, with a pointer after an int": (
        "gallium/clrx_gallium_vectoradd_64bit.clo",
        {"kernel": "vectorAdd", "arch": "gfx601", "global": [512], "local": [64], "args": [
            {"value": "uint", "data": [512]}, counting("float", 512), counting("float", 512),
            zeros("float", 512)]}, 3, (2 * ONE_UP).astype("f4")),
    "HSA version 2, with vectors by value": (
        "rocm/rocprofiler_8314_gfx8_SimpleConvolution.hsaco",
        {"kernel": "SimpleConvolution", "global": [512], "local": [256], "args": [
            zeros("uint", 512), counting("uint", 512), {"buffer": "float", "data": [2]},
            {"value": "uint2", "data": [32, 16]}, {"value": "uint2", "data": [1, 1]}]},
        0, (2 * ONE_UP).astype("u4")),
    "gfx1010, with hidden offsets": (
        "rocm/clrx_two_kernels_llvm10.hsaco",
        {"kernel": "sample_kernel2", "global": [64], "offset": [3], "local": [32],
         "args": [counting("uint", 512), zeros("uint", 72)]},
        1, np.r_[[0] * 8, ONE_UP[10:74]].astype("u4")),
    "two dimensions, with an offset": (
        "catalyst12/miaow_unit_test_tahiti.bin",
        {"kernel": "MADD", "global": [32, 8], "offset": [0, 8], "local": [16, 4], "args": [
            zeros("int", 512), counting("int", 512), counting("int", 512), number(32), number(16)]},
        0, np.where(ONE_UP > 256, 2 * ONE_UP, 0).astype("i4")),
    "Catalyst 2.0 in 32 bits, with two local arguments": (
        "catalyst20/clrx_locals_32.clo",
        {"kernel": "kernelArgs3", "global": [64], "local": [64],
         "args": [counting("uint", 1), zeros("uint", 1), {"local": 256}, {"local": 256}]},
        1, np.array([3], "u4")),
    "Gallium, with a local argument": (
        "gallium/clrx_gallium_MatrixMultiplication.clo",
        {"kernel": "mmmKernel_local", "arch": "gfx601", **product({"local": 4096})}, 2, PRODUCT),
    "Catalyst, with two local arguments": (
        "../../amd-launches/binaries/sdk25_MatrixMultiplication_tahiti.bin",
        {"kernel": "mmmKernel_local2", **product({"local": 4096}, {"local": 4096})}, 2, PRODUCT),
    "bytes in and out": (
        BOX_FILTER, {"kernel": "box_filter_horizontal", "global": [32, 16], "local": [16, 8],
                     "args": [listing("uchar4", IMAGE), zeros("uchar4", 512), number(5)]},
        1, np.pad(sum(IMAGE[:, at:28 + at] for at in range(5)) // 5,
                  [(0, 0), (2, 2), (0, 0)]).astype("u1")),
    "Catalyst's pow, for bytes": summed_area("horizontalSAT0", "uchar4", 1, 0),
    "Catalyst's pow, across": summed_area("horizontalSAT", "uint4", 1, 2),
    "Catalyst's pow, down": summed_area("verticalSAT", "uint4", 0, 1)}


@pytest.mark.parametrize("name", CORPUS)
def test_corpus_kernel(kloupe, shared, tmp_path, name):
    path, launch, index, wanted = CORPUS[name]
    _, buffers = run(kloupe, tmp_path, as_binary(launch, shared / "corpus/amd" / path))
    assert buffers[index] == wanted.tobytes()


def test_a_kernel_that_reads_past_its_private_array(kloupe, shared, tmp_path):
    """It fills 667 words of scratch, of 668, and then adds up 84 vectors of eight."""
    report, _ = run(kloupe, tmp_path, as_binary(
        {"kernel": "testkernel1", "global": [64], "args": [number(64), zeros("uint8", 64)]},
        shared / "corpus/amd/catalyst20/clrx_scratch.clo"), status=1)
    unset, *past = report["findings"]
    assert unset["kind"] == "uninitialized" and "from scratch" in unset["message"]
    assert [each["message"] for each in past] == [
        f"reads 4 bytes at byte {4 * word} of scratch, and each work-item has 2672 bytes"
        for word in range(668, 672)]


def test_a_launch_to_start_from_has_the_types_that_the_file_names(kloupe, tmp_path):
    (tmp_path / "k.cl").write_text(
        "kernel void k(global uchar4 *out, float x, ulong n, uint2 v) { out->x = x + n + v.y; }")
    path = build(kloupe, tmp_path, tmp_path / "k.cl", ["gfx900"])["gfx900"]
    kloupe("info", path, "--launch", "k", "-o", tmp_path / "k.json")
    launch = json.loads((tmp_path / "k.json").read_text())
    assert [each.get("buffer") or each["value"] for each in launch["args"]] == [
        "uchar", "float", "ulong", "uint"]
    assert run(kloupe, tmp_path, launch)[1][0][0] == 3


def test_a_required_group_size_is_the_default_and_no_other_shape_runs(kloupe, tmp_path):
    (tmp_path / "k.cl").write_text("__attribute__((reqd_work_group_size(4, 2, 1)))\n"
                                   "kernel void k(global uint *out) { *out = get_num_groups(0); }")
    launch = as_binary({"kernel": "k", "global": [24, 2], "args": [zeros("uint", 1)]},
                       build(kloupe, tmp_path, tmp_path / "k.cl", ["gfx900"])["gfx900"])
    assert run(kloupe, tmp_path, launch)[1][0][0] == 6
    (tmp_path / "k.json").write_text(json.dumps({**launch, "local": [8, 1]}))
    assert "reqd_work_group_size, [4, 2, 1]" in kloupe("run", tmp_path / "k.json", status=2).stderr


@pytest.mark.parametrize("file, kernel, says", [
    ("clrx_simplecopy-kattrs-248203.clo", "copy", "no findings in 42 work-items"),
    ("clrx_ExtractPrimes_Kernels.clo", "extract_primes_kernel", "does not support printf"),
    ("clrx_test3-15_7.clo", "Piper", "does not support images"),
    ("clrx_atomics-gpupro.clo", "atomicTest", "at byte 400 of `.hsadata_global_agent`")])
def test_catalyst_20_from_the_launch_to_start_from(kloupe, shared, tmp_path, file, kernel, says):
    """They have a required group size, `size_t`, a struct of no known size, and a short array."""
    kloupe("info", shared / "corpus/amd/catalyst20" / file, "--launch", kernel, "-o",
           tmp_path / "k.json")
    result = kloupe("run", tmp_path / "k.json", status=(0, 1, 2))
    assert says in result.stdout + result.stderr


def test_catalysts_printf_is_refused_and_not_skipped(kloupe, shared, tmp_path):
    (tmp_path / "k.json").write_text(json.dumps(as_binary(
        {"kernel": "kernelPrintf", "global": [64], "args": [counting("uint", 64)]},
        shared / "corpus/amd/catalyst12/clrx_prginfo8_14_12_64.clo")))
    assert "does not support printf" in kloupe("run", tmp_path / "k.json", status=2).stderr


def test_catalyst_spreads_small_vectors(kloupe, tmp_path):
    """As AMD's runtime does, with four elements in each 16 bytes of constant buffer 1."""
    _, buffers = run_text(kloupe, tmp_path, """
        .arch gfx601
        .device "Cape Verde"
        .kernel k
          .argument bytes, "uchar8"
          .argument out, "global uint*"
          s_buffer_load_dword s0, s[8:11], 4
          s_buffer_load_dword s1, s[8:11], 8
          s_load_dwordx4 s[16:19], s[2:3], 0x50
          s_waitcnt lgkmcnt(0)
          v_mov_b32 v1, s0
          buffer_store_dword v1, off, s[16:19], s1
          s_endpgm
        """, [{"value": "uchar8", "data": list(range(8))}, zeros("uint", 1)], size=1)
    assert list(buffers[1]) == [4, 5, 6, 7]


MESA = """
kernel void k(char step, global uint *out, uint n, local uint *tile) {
  uint id = __builtin_amdgcn_workitem_id_x(), table[100];
  for (uint i = 0; i < 100; ++i)
    table[i] = i * id + n;
  *(volatile local uint *)(tile + id) = table[id * step % 100];
  constant uint *hidden = (constant uint *)__builtin_amdgcn_implicitarg_ptr();
  out[id] = *(volatile local uint *)(tile + id) + hidden[0] + hidden[1];
}"""


@pytest.mark.parametrize("target", ["amdgcn-mesa-mesa3d", "amdgcn--"])
def test_an_object_for_mesa_or_for_no_runtime(kloupe, tool, tmp_path, target):
    """It describes no arguments. They are followed by the dimensions and the global offset."""
    (tmp_path / "k.cl").write_text(MESA)
    tool("clang-22", "-target", target, "-mcpu=gfx803", "-nogpulib", "-O2", "-c", "k.cl", "-o",
         "k.o", cwd=tmp_path)
    ids = np.arange(64)
    _, buffers = run(kloupe, tmp_path, as_binary(
        {"kernel": "k", "global": [64], "offset": [500], "args": [
            {"value": "char", "data": [3]}, zeros("uint", 64), number(7), {"local": 256}]}, "k.o"))
    assert np.array_equal(np.frombuffer(buffers[1], "u4"), ids * 3 % 100 * ids + 7 + 1 + 500)


HIP = """
struct Scale { char shift; double factor; };
__attribute__((constant)) int table[4] = {1, 2, 3, 4};
extern "C" __attribute__((global)) void k(float *out, float *total, Scale scale) {
  extern __attribute__((shared)) float tile[];
  int own = __builtin_amdgcn_workitem_id_x(), size = __builtin_amdgcn_workgroup_size_x();
  int id = __builtin_amdgcn_workgroup_id_x() * size + own;
  tile[own] = id;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  out[id] = tile[size - 1 - own] * scale.factor + scale.shift + table[own % 4];
  __hip_atomic_fetch_add(total, 1.0f, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}"""


def test_a_hip_bundle(kloupe, tool, tmp_path):
    """gfx803 makes a loop of the atomic, and gfx942 gets its arguments in registers."""
    gpus, ids = ["gfx803", "gfx942"], np.arange(256)
    (tmp_path / "k.hip").write_text(HIP)
    tool("clang-22", "k.hip", "-O2", "-nogpulib", "-nogpuinc", "--cuda-device-only",
         f"--offload-arch={','.join(gpus)}", "-mllvm", "-amdgpu-kernarg-preload-count=8",
         "-o", "k.hipfb", cwd=tmp_path)
    scale = {"struct": [{"value": "char", "data": [-1]}, {"value": "double", "data": [2]}]}
    for gpu in gpus:
        _, buffers = run(kloupe, tmp_path, {
            "version": 2, "binary": "k.hipfb", "arch": gpu, "kernel": "k", "grid": [2],
            "block": [128], "shared": 512, "args": [zeros("float", 256), zeros("float", 1), scale]})
        assert np.array_equal(np.frombuffer(buffers[0], "f4"), 2 * (ids ^ 127) + ids % 4)
        assert np.frombuffer(buffers[1], "f4") == 256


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
    session = kloupe("debug", "--batch", "-ex", "break k work-item 2", "-ex", "run", "-ex", "stepi",
                     "-ex", "continue", "-ex", "print ((uint *)arg0)[2] + arg1", "--",
                     sys.executable, "-c", APPLICATION, f"k.{arch}.{suffix}", cwd=tmp_path,
                     env={"OPENCL_LAYERS": str(layer)}, status=1).stdout
    assert "k, work-item 2:" in session and "[out-of-bounds-write]" in session
    assert "$1 = 9\n" in session
