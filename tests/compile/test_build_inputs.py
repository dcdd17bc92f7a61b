"""What `kloupe build` takes: options as people type them, launches, CUDA, and cards by name."""

import json
import re

import pytest

STORE = '#include "v.h"\nkernel void k(global int *out) { *out = V + W; }\n'


@pytest.fixture
def source(tmp_path):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers/v.h").write_text("#define V 1200\n")
    (tmp_path / "k.cl").write_text(STORE)
    return tmp_path / "k.cl"


def test_options_on_the_command_line(kloupe, source, tmp_path):
    def ptx(*flags):
        kloupe("build", source, "--arch", "sm_52", "-I", tmp_path / "my headers", *flags,
               "--options=", "-o", tmp_path)
        return (tmp_path / "k.sm_52.ptx").read_text()

    assert "1234" in ptx("-DW=34") and ".local" not in ptx("-D", "W", "-O2")
    assert ".local" in ptx("-DW", "-O0")
    assert "1207" in ptx("--options", "-Xclang -DW=7 -fno-strict-aliasing -ffp-contract=off -m64")
    assert kloupe.json("layout", source, f"-I{tmp_path}/my headers", "-DW")["kernels"]


def test_options_reach_the_back_end(kloupe, tool, tmp_path):
    source = tmp_path / "k.cl"
    source.write_text("kernel void k(global int *p) { for (int i = 0; i < 16; i++) p[p[i]]++; }")

    def listing(options):
        return kloupe("disasm", source, "--arch", "gfx1030", "--options", options).stdout

    assert "s_cbranch" not in listing("")
    assert "s_cbranch" in listing("-fno-unroll-loops")
    assert "s_cbranch" in listing("-mllvm -unroll-threshold=0 -mllvm -unroll-max-count=1")
    for options, mode in ("", 1), ("-mcumode", 0):
        kloupe("build", source, "--arch", "gfx1030", f"--options={options}", "-o", tmp_path)
        assert f"workgroup_processor_mode: {mode}" in tool(
            "llvm-readelf-22", "--notes", tmp_path / "k.gfx1030.co")
    assert "-no-such-thing" in kloupe("build", source, "--options", "-mllvm -no-such-thing",
                                      status=1).stderr


def test_a_launch_or_its_folder_is_a_source(kloupe, source, tmp_path):
    launch = {"source": "k.cl", "kernel": "k", "global": [1],
              "options": '-I "my headers" -DW=1 -vendor-only -Xclang -dependency-file -Xclang d',
              "args": [{"buffer": "int", "count": 1}]}
    (tmp_path / "launch.json").write_text(json.dumps(launch))
    for path, flags, stored in [(tmp_path, [], "1201"),
                                (tmp_path / "launch.json", ["-DW=5"], "1205")]:
        result = kloupe("build", path, "--arch", "sm_52", *flags, "-o", tmp_path, cwd=tmp_path)
        assert stored in (tmp_path / "launch.sm_52.ptx").read_text()
        assert "warning: unknown option '-vendor-only'" in result.stderr
        assert "are left out" in result.stderr and not (tmp_path / "d").exists()


def test_asm_as_nvidia_takes_it(kloupe, tmp_path):
    (tmp_path / "lane.h").write_text(
        '#define LANE(x) asm volatile("mov.u32 %0, %laneid;" : "=r"(x))')
    (tmp_path / "k.cl").write_text(r"""#include "lane.h"
        kernel void k(global uint *out) {
          uint a, b;
          LANE(a);
          asm("{ .reg .u32 t; mov.u32 t, %%smid;" "mov.u32 %0, %tid.x; }" : "=r"(b));
          printf("%ld", (long)(*out = a + b));
        }""")
    kloupe("build", tmp_path / "k.cl", "--arch", "sm_90", "-o", tmp_path)
    ptx = (tmp_path / "k.sm_90.ptx").read_text()
    assert re.findall(r"%+(?:laneid|smid|tid)", ptx) == ["%laneid", "%smid", "%tid"]
    assert ", ".join(str(byte) for byte in b"%lld") in ptx


def test_cuda_builds_to_ptx(kloupe, tool, root, tmp_path):
    tool("nvcc", "--version")
    source = root / "tests/compile/data/saxpy.cu"
    row, = kloupe.json("build", source, "-o", tmp_path)["kernels"]
    assert (row["name"], row["arch"]) == ("_Z5saxpyIfEvPKT_PS0_", "sm_90")
    ptx = (tmp_path / "saxpy.sm_90.ptx").read_text()
    assert "shfl.sync.down" in ptx and "__nv_sinf" not in ptx and "f32 scale" in ptx
    assert "only for NVIDIA" in kloupe("build", source, "--arch", "gfx900", status=1).stderr


def test_cuda_with_a_script_for_ptxas(kloupe, toolkit, root, tmp_path):
    script = tmp_path / "bin/ptxas"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nexec "{toolkit}/bin/ptxas" "$@"\n')
    script.chmod(0o755)
    kloupe("build", root / "tests/compile/data/saxpy.cu", "-o", tmp_path,
           env={"PATH": str(script.parent), "CUDA_PATH": str(toolkit)})
    assert (tmp_path / "saxpy.sm_90.cubin").read_bytes().startswith(b"\x7fELF")


def test_cuda_without_a_toolkit(kloupe, root, tmp_path):
    result = kloupe("build", root / "tests/compile/data/saxpy.cu", status=1,
                    env={"PATH": str(tmp_path), "CUDA_PATH": str(tmp_path)})
    assert "set CUDA_PATH" in result.stderr


def test_cards_by_name(kloupe, source, tmp_path):
    cards = {"ATI Radeon HD 5670": "redwood", "RX 7900 XTX": "gfx1100", "rx7800xt": "gfx1101",
             "AMD Instinct MI300X": "gfx942", "Radeon PRO W6800": "gfx1030", "HD 7870 XT": "gfx600",
             "HD 7870": "gfx601", "GeForce RTX 4090": "sm_89", "NVIDIA H100 80GB HBM3": "sm_90",
             "Tesla V100-SXM2-16GB": "sm_70", "3060 Ti": "sm_86", "RTX 6000": "sm_75",
             "RTX PRO 6000 Blackwell": "sm_120", "GTX 1080 Ti": "sm_61",
             "Radeon AI PRO R9700": "gfx1201", "Tesla K40m": "sm_35"}
    listed = kloupe.json("targets", ",".join(cards))["targets"]
    assert [each["name"] for each in listed] == list(cards.values())
    listed = kloupe.json("targets", "RTX 4000 SFF Ada,RTX PRO 6000 Blackwell Workstation Edition")
    assert [each["name"] for each in listed["targets"]] == ["sm_89", "sm_120"]
    assert "is sm_20" in kloupe("targets", "GTX 580", status=2).stderr
    assert "did you mean 'RTX 4090'" in kloupe("targets", "RTZ 4090", status=2).stderr

    source.write_text("kernel void k() {}")
    kloupe("build", source, "--arch", "H100,RX 580", "-o", tmp_path)
    assert kloupe.json("disasm", tmp_path / "k.sm_90.ptx", "--arch", "H200")["modules"]
    assert kloupe.json("disasm", tmp_path / "k.gfx803.co", "--arch", "RX 480")["modules"]


@pytest.mark.parametrize("arch, read, write", [
    ("gfx601", "image_sample_lz", "image_store"), ("gfx90a", "image_sample ", "image_store"),
    ("gfx1201", "image_sample_lz", "image_store"), ("sm_90", "tex.2d.v4.f32.s32", "sust.p.2d")])
def test_images(kloupe, root, tmp_path, arch, read, write):
    source = root / "tests/compile/data/images.cl"
    listing = kloupe("disasm", source, "--arch", arch, "--kernel", "blur").stdout
    assert listing.count(read) == (3 if arch == "sm_90" else 2) and listing.count(write) == 1


def test_a_gpu_without_images_says_so(kloupe, source):
    source.write_text("kernel void k(write_only image2d_t out) { write_imagef(out, 0, 1); }")
    result = kloupe("build", source, "--arch", "MI300X", status=1)
    assert "gfx942 has no images" in result.stderr
