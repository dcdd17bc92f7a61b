"""`kloupe layout`. Offsets follow from the OpenCL C rules; GCC checks the emitted headers."""

import random

import pytest


@pytest.fixture
def compare(kloupe, tmp_path):
    def run(device, host, *flags, status=1, prelude=""):
        (tmp_path / "k.cl").write_text(
            f"{prelude}typedef struct {{ {device} }} T;\nkernel void k(global T *t) {{}}")
        (tmp_path / "host.h").write_text(host if "struct" in host else f"struct T {{ {host} }};")
        return kloupe.json("layout", tmp_path / "k.cl", "--host", tmp_path / "host.h", *flags,
                           status=status)
    return run


def brief(result):
    return [(each["field"], each["device_offset"], each["host_offset"], each["kind"])
            for each in result["mismatches"]]


def test_types_fields_and_the_byte_map(kloupe, tmp_path):
    (tmp_path / "k.cl").write_text("""
        typedef struct { char tag; float3 at; } Point;
        struct Unused { int x; };
        struct Path { Point points[20]; short count; };
        kernel void k(global struct Path *paths, int2 size, read_only image2d_t image) {}""")
    result = kloupe.json("layout", tmp_path / "k.cl")
    assert [(t["name"], t["size"], t["align"]) for t in result["types"]] == [
        ("Point", 32, 16), ("Path", 656, 16), ("int2", 8, 8)]
    assert [(f["name"], f["offset"], f["size"]) for f in result["types"][0]["fields"]] == [
        ("tag", 0, 1), ("at", 16, 16)]
    assert result["types"][1]["padding"] == [{"offset": 642, "size": 14}]
    assert [each.get("size") for each in result["kernels"][0]["arguments"]] == [656, 8, None]
    text = kloupe("layout", tmp_path / "k.cl").stdout
    assert " 0  a... .... .... ....\n        16  bbbb bbbb bbbb ----\n" in text
    assert "640  bb.. .... .... ....\n" in text and "Unused" not in text
    assert "Unused" in kloupe("layout", tmp_path / "k.cl", "--all").stdout


@pytest.mark.parametrize("device, host, flags, expected", [
    ("float3 p; float m;", "float p[3]; float m;", [],
     [("p", 0, 0, "float3"), ("m", 16, 12, "float3"), ("", 0, 0, "float3")]),
    ("int a; float4 v;", "int a; float v[4];", [],
     [("v", 16, 4, "vector-alignment"), ("", 0, 0, "vector-alignment")]),
    ("float4 v; int a;", "float v[4]; int a;", [], [("", 0, 0, "vector-alignment")]),
    ("char c; int i;", "#pragma pack(1)\nstruct T { char c; int i; };", [],
     [("i", 4, 1, "packing"), ("", 0, 0, "packing")]),
    ("long n;", "long n;", ["--host-target", "x86_64-pc-windows-msvc"],
     [("n", 0, 0, "long"), ("", 0, 0, "long")]),
    ("uint n; uint m;", "#include <cstddef>\nstruct T { std::size_t n; unsigned m; };", [],
     [("n", 0, 0, "size_t"), ("m", 4, 8, "size_t"), ("", 0, 0, "size_t")]),
    ("int on; int n;", "bool on; int n;", [], [("on", 0, 0, "bool")]),
    ("global int *p;", "int *p;", ["--host-target", "win32"],
     [("p", 0, 0, "pointer"), ("", 0, 0, "pointer")]),
    ("int a; double d;", "int a; double d;", ["--host-flags", "-m32 -ffreestanding"],
     [("d", 8, 4, "alignment"), ("", 0, 0, "alignment")]),
    ("int a; int b;", "int b; int a;", [], [("a", 0, 4, "order"), ("b", 4, 0, "order")]),
    ("float x;", "int x;", [], [("x", 0, 0, "type")]),
    ("int a; int b;", "int a; int extra; int b;", [],
     [("b", 4, 8, "extra-field"), ("", 0, 0, "extra-field")]),
    ("int a; int b;", "int a;", [], [("b", 4, None, "missing-field"), ("", 0, 0, "missing-field")]),
    ("long a;", "virtual void f(); long a;", [], [("a", 0, 8, "virtual"), ("", 0, 0, "virtual")]),
])
def test_each_cause(compare, device, host, flags, expected):
    assert brief(compare(device, host, *flags)) == expected


@pytest.mark.parametrize("device, host, flags", [
    ("float3 p; float m;", "#include <CL/cl.h>\nstruct T { cl_float3 p; cl_float m; };", []),
    ("long n; int4 v;", "#include <CL/cl.h>\n#include <cstdint>\n"
     "struct T { std::int64_t n; alignas(16) cl_int4 v; };", ["--host-target", "windows"]),
    ("float3 p; float3 q;", "float p[3]; float pad; float q[3]; float unused;", []),
    ("float4 m[4];", "float m[16];", []),
    ("int a; int b;", "struct Base { int a; }; namespace app { struct T : Base { int b; }; }", []),
    ("int class; float y;", "typedef struct { int class; _Alignas(4) float other; } T;", []),
    ("int a[2];", "int a[N];", ["--host-flags", "-std=c99 -DN=2"]),
])
def test_matching_types_have_no_mismatch(compare, device, host, flags):
    assert len(compare(device, host, *flags, status=0)["compared"]) == 1


def test_array_strides_and_nested_types(compare):
    result = compare("In in[2];", "struct V { float x, y, z; }; struct Inner { V v[3]; };\n"
                     "struct T { Inner in[2]; };", prelude="typedef struct { float3 v[3]; } In;")
    assert [(each["type"], each["field"], each["device_stride"], each["host_stride"], each["kind"])
            for each in result["mismatches"] if each["field"]] == [
        ("In", "v", 16, 12, "float3"), ("T", "in", 48, 36, "float3")]


def test_what_agrees_only_by_luck_is_a_warning(compare):
    result = compare("global int *p; size_t n; bool b;",
                     "int *p; unsigned long n; bool b;", status=0)
    assert [each["kind"] for each in result["warnings"]] == ["pointer", "size_t", "bool"]


def test_pair_joins_types_of_different_names(kloupe, tmp_path):
    (tmp_path / "k.cl").write_text("kernel void k(global float3 *points) {}")
    (tmp_path / "h.hpp").write_text("#include <vector>\nnamespace m { template <class T> "
                                    "struct V { T x, y, z; }; using Vec3 = V<float>; Vec3 v; }")
    arguments = ["layout", tmp_path / "k.cl", "--host", tmp_path / "h.hpp"]
    assert "--pair" in kloupe(*arguments, status=2).stderr
    assert "no type 'Vec4'" in kloupe(*arguments, "--pair", "Vec4=float3", status=2).stderr
    text = kloupe(*arguments, "--pair", "m::Vec3=float3", status=1).stdout
    assert "float3: size and array stride 16 on the device, 12 on the host" in text
    assert "cl_float3" in text


def test_typedefs_and_enums_are_compared_but_local_memory_is_not(kloupe, tmp_path):
    (tmp_path / "k.cl").write_text("""typedef float real; enum Mode { A };
        kernel void k(global real *x, enum Mode mode, local float3 *tile) {}""")
    (tmp_path / "h.h").write_text(
        "using real = double; enum class Mode : char { A }; struct float3 { float x, y, z; };")
    result = kloupe.json("layout", tmp_path / "k.cl", "--host", tmp_path / "h.h", status=1)
    assert [(each["type"], each["host_size"]) for each in result["mismatches"]] == [
        ("real", 8), ("enum Mode", 1)]


def random_records(seed, count):
    rng = random.Random(seed)
    types = "char uchar3 short int int2 long float float3 float4 double double3 half bool".split()
    text = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    for number in range(count):
        fields = [f"{rng.choice(types)} f{index}{rng.choice(['', '', '[3]', '[2][2]'])};"
                  for index in range(rng.randint(1, 5))]
        if rng.random() < 0.2:
            fields.append("union { int u; struct { char v; float2 w; }; };")
        attribute = rng.choice(["", "", "", "__attribute__((packed))",
                                "__attribute__((aligned(64)))"])
        keyword = rng.choice(["struct", "struct", "struct", "union"])
        text += f"typedef {keyword} {attribute} {{ {' '.join(fields)} }} R{number};\n"
        types.append(f"R{number}")
    return text


def test_emitted_headers_hold_on_other_compilers_and_hosts(kloupe, tool, tmp_path):
    (tmp_path / "k.cl").write_text(random_records(seed=1, count=60))
    header = tmp_path / "host.h"
    kloupe("layout", tmp_path / "k.cl", "--emit-host", "-o", header)
    assert header.read_text().count("KLOUPE_ASSERT(sizeof") == 60
    tool("gcc", "-fsyntax-only", "-std=c11", "-xc", header)
    tool("gcc", "-fsyntax-only", "-std=c++11", "-xc++", "-m32", "-ffreestanding", header)
    result = kloupe.json("layout", tmp_path / "k.cl", "--host", header)
    assert len(result["compared"]) == 60
