"""What compilers write, as input: assembly text, and objects for Mesa, PAL and no runtime."""

import re

import pytest

KERNEL = """
@lds = addrspace(3) global [1024 x i32] poison
define CONVENTION void @k(i32 %i) {
  %array = alloca [64 x i32], addrspace(5)
  %private = getelementptr i32, ptr addrspace(5) %array, i32 %i
  store volatile i32 1, ptr addrspace(5) %private
  store volatile i32 1, ptr addrspace(3) @lds
  call void asm sideeffect "v_mov_b32 v39, 0", "~{v39}"()
  ret void
}"""

VERSION_2 = """
.hsa_code_object_version 2,1
.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
.hsatext
.p2align 8
.globl idle
.amdgpu_hsa_kernel idle
idle:
  .amd_kernel_code_t
    enable_sgpr_kernarg_segment_ptr = 1
    user_sgpr_count = 2
    kernarg_segment_byte_size = 8
    wavefront_sgpr_count = 8
    workitem_vgpr_count = 3
  .end_amd_kernel_code_t
  v_mov_b32 v0, 2.0
  s_endpgm
.amd_amdgpu_hsa_metadata
  Version: [1, 0]
  Kernels:
    - Name: idle
      Args:
        - {Name: out, Size: 8, Align: 8, ValueKind: GlobalBuffer}
.end_amd_amdgpu_hsa_metadata
"""


def only_function(document):
    [module] = document["modules"]
    [function] = module["functions"]
    return function


@pytest.mark.parametrize("system, gpu, lanes", [
    ("mesa-mesa3d", "gfx1100", 32), ("mesa-mesa3d", "gfx1030", 64), ("mesa-mesa3d", "gfx900", 64),
    ("-", "gfx1030", 32), ("-", "gfx1201", 32), ("-", "gfx1250", 32), ("-", "gfx803", 64),
    ("-amdpal", "gfx1100", 32), ("-amdpal", "gfx1100", 64), ("amd-amdhsa", "gfx1250", 32)])
def test_objects_for_every_runtime(kloupe, tool, tmp_path, system, gpu, lanes):
    text = KERNEL.replace("CONVENTION", "amdgpu_cs" if "pal" in system else "amdgpu_kernel")
    tool("llc-22", f"-mtriple=amdgcn-{system}", f"-mcpu={gpu}", f"-mattr=+wavefrontsize{lanes}",
         "-filetype=obj", "-o", tmp_path / "k.o", input=text)
    resources = only_function(kloupe.json("info", tmp_path / "k.o"))["resources"]
    assert (resources["wave_size"], resources["lds_bytes"]) == (lanes, 4096)
    assert 40 <= resources["vgprs"] <= 48 and 256 <= resources["scratch_bytes"] <= 288
    assert kloupe("verify", tmp_path / "k.o").stdout == ""


def test_assembly_reads_as_its_object_does(kloupe, tool, root, tmp_path):
    for output, stage in (("k.amdgcn", "-S"), ("k.o", "-c")):
        tool("clang-22", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O2", "-g",
             "-cl-std=CL2.0", stage, root / "tests/verify/data/assorted.cl",
             "-o", tmp_path / output)
    text, binary = tmp_path / "k.amdgcn", tmp_path / "k.o"
    for command in ("info", "cfg"):
        assert kloupe.json(command, text)["modules"][0]["functions"] == \
            kloupe.json(command, binary)["modules"][0]["functions"]
    assert "assorted.cl:" in kloupe("cfg", text).stdout
    assert "no differences" in kloupe("diff", text, binary).stdout
    assert kloupe("verify", text).stdout == ""
    untidy = b"\xef\xbb\xbf" + text.read_bytes().replace(b"\n", b"\r\n")
    assert b"no differences" in kloupe("diff", "-", binary, input=untidy, text=False).stdout


def test_faulty_assembly_is_refused_with_its_line(kloupe):
    result = kloupe("info", "-", input=".arch gfx900\nv_nonsense v0\ns_endpgm\n", status=2)
    assert "-:2:1: error" in result.stderr


def test_code_object_version_2_source(kloupe, tool, tmp_path):
    kloupe("asm", "-", "-o", tmp_path / "k.co", input=VERSION_2)
    document = kloupe.json("info", tmp_path / "k.co")
    assert document["modules"][0]["arch"] == "gfx803"
    assert document["properties"]["code_object_version"] == "2"
    function = only_function(document)
    assert function["kernel"] and function["code_bytes"] == 8
    assert (function["resources"]["vgprs"], function["arguments"][0]["name"]) == (3, "out")
    notes = tool("llvm-readelf-22", "--notes", tmp_path / "k.co")
    assert "[Major: 2, Minor: 1]" in notes and "Major: 8, Minor: 0, Stepping: 3" in notes


def test_the_gpu_may_be_named_in_an_include(kloupe, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/outer.inc").write_text('.include "inner.inc"\n')
    (tmp_path / "lib/inner.inc").write_text(".arch gfx1100\n")
    kloupe("asm", "-", "-I", tmp_path / "lib", "-o", tmp_path / "k.bin",
           input='.include "outer.inc"\ns_endpgm\n')
    assert (tmp_path / "k.bin").read_bytes() == bytes.fromhex("0000b0bf")


def test_raw_code_says_what_it_drops(kloupe, tmp_path):
    result = kloupe("asm", "-", "-o", tmp_path / "k.co",
                    input='.arch gfx942\n.kernel k\n.argument p, "int"\n.lds 64\ns_endpgm\n')
    assert "no place for .argument, .lds" in result.stderr


def test_vgprs_and_agprs_are_counted_as_clang_counts_them(kloupe, tool):
    text = tool("clang-22", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O2",
                "-S", "-xcl", "-", "-o-", input='kernel void k() { __asm__("" ::: "v99", "a19"); }')
    vgprs, agprs = re.search(r"; NumVgprs: (\d+)\n; NumAgprs: (\d+)", text).groups()
    assert f"{vgprs} VGPRs, {agprs} AGPRs" in kloupe("info", "-", input=text).stdout


def test_code_with_no_line_is_not_put_under_the_line_before(kloupe, tool, root):
    text = tool("clang-22", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx900", "-nogpulib", "-O2",
                "-g", "-cl-std=CL2.0", "-S", root / "tests/amd/data/kernels.cl", "-o-")
    text = text.replace("\ts_endpgm", "\t.loc 0 7\n\ts_nop 1\n\t.loc 0 0\n\ts_endpgm", 1)
    listing = kloupe("disasm", "-", "--source", input=text).stdout
    assert re.search(r"kernels.cl:7.*\n.*s_nop 1.*\n; \(no source line\)\n.*s_endpgm", listing)
