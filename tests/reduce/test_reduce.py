"""kloupe reduce: the finding stays, the rest goes, and the host program runs on a real driver."""

import json
import re
import resource
import struct

import pytest


def ints(count, **contents):
    return {"buffer": "int", "count": count, **contents}


@pytest.fixture
def reduce(kloupe, tmp_path):
    """Reduces a launch of kernel k, then deletes the original."""

    class Reduced:
        def __init__(self, files, *options, **launch):
            work, self.folder = tmp_path / "private-project", tmp_path / "out"
            files = {"k.cl": files} if isinstance(files, str) else files
            work.mkdir()
            if "units" not in launch:
                launch["source"] = "k.cl"
            files["launch.json"] = json.dumps({"kernel": "k", **launch})
            for name, text in files.items():
                (work / name).write_bytes(text.encode())
            self.original = kloupe.json("run", work / "launch.json", "--out", tmp_path / "expected",
                                        status=(0, 1))["findings"]
            self.report = kloupe.json("reduce", work / "launch.json", "-o", self.folder, *options)
            for name in files:
                (work / name).unlink()
            self.launch = json.loads((self.folder / "launch.json").read_text())
            self.source = (self.folder / "kernel.cl").read_text()
            self.findings = kloupe.json("run", self.folder / "launch.json",
                                        status=(0, 1))["findings"]

        def faulty_line(self):
            return self.source.splitlines()[self.findings[0]["line"] - 1].strip()

    return Reduced


@pytest.fixture
def build_host(tool, tmp_path):
    def build(folder):
        tool("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", folder / "reproduce.c",
             "-lOpenCL", "-o", tmp_path / "reproduce")
        return tmp_path / "reproduce"

    return build


def test_only_what_the_kernel_uses_remains(reduce):
    header = """
        #pragma OPENCL EXTENSION cl_khr_fp64 : enable
        enum { ONE = 1 }; enum { unused_constant };
        typedef struct Pair { int a, b; } Pair;
        struct unused_struct { int c; };
        constant int table[2] = {ONE, 2}, neighbour = 3;
        constant int unused_table[1] = {4};
        int shift(int);
        // about an unused function
        int unused_function(int v) { return unused_table[v]; }
        int sum(void) { return 0; }
        // about unused macros
        #define NOTHING // unused too
        // about pick
        static int pick(Pair pair) { return table[pair.a]; } // after pick
        #if INT_MAX > 5 && defined(M_PI_F)
        int shift(int v) { Pair pair = {0, v}; return v + pick(pair); }
        #endif"""
    source = """#include "h.h"
        kernel void unused_kernel(global int *p) { p[0] = unused_function(0) + sum(); }
        kernel void k(global int *p) {
          int sum = as_int(FLT_MAX);
          barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll STEP
          for (int i = 0; i < STEP; ++i)
            p[shift(get_global_id(0))] = -NEGATIVE + sum;
        }"""
    reduced = reduce({"h.h": header, "k.cl": source}, args=[ints(8)], local=[1], **{"global": [8]},
                     options="-I . -DSTEP=2 -D NEGATIVE=-1 -cl-mad-enable")
    assert reduced.findings[0]["kind"] == "out-of-bounds-write"
    assert reduced.faulty_line() == "p[shift(get_global_id(0))] = - -1 + sum;"
    assert "unused" not in reduced.source and "sum(" not in reduced.source
    for kept in ("// about pick", "// after pick", "CLK_LOCAL_MEM_FENCE", "as_int(FLT_MAX)",
                 "#pragma unroll 2", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable"):
        assert kept in reduced.source
    assert reduced.launch["options"] == "-cl-mad-enable"


def test_one_group_and_the_bytes_it_reads(reduce):
    reduced = reduce("""kernel void k(global int *in, global int *out, global int *other) {
        int i = get_global_id(0);
        out[i] = 100 / (in[2 * i] - 1000); }""", local=[4], **{"global": [1024]},
                     args=[ints(2048, range=[0, 1]), ints(1024, fill=0), ints(64, fill=7)])
    assert (reduced.launch["global"], reduced.launch["offset"]) == ([4], [500])
    assert reduced.findings[0]["kind"] == "division-by-zero" and "#define" not in reduced.source
    assert [path.read_bytes() for path in reduced.folder.glob("*.bin")] == [
        struct.pack("<4i", 1000, 1002, 1004, 1006)]
    assert reduced.report["after"] == {"source_files": 1, "source_lines": 3, "work_groups": 1,
                                       "input_bytes": 16}


def test_a_lone_group_gets_the_answers_of_the_whole_launch(reduce):
    reduced = reduce("""kernel void k(global int *p) {
        if (get_group_id(0) == 5 && get_group_id(1) == 2 && get_num_groups(1) == 4 &&
            get_global_size(0) == 32 && get_global_offset(1) == 10 && get_global_id(1) == 15 &&
            get_global_linear_id() == 5 * 32 + 21 && get_num_groups(2) == 1)
          p[1] = 0; }""", args=[ints(1)], options="-cl-std=CL2.0", local=[4, 2], offset=[0, 10],
                     **{"global": [32, 8]})
    assert reduced.launch["global"] == [4, 2] and reduced.faulty_line() == "p[1] = 0; }"


def test_a_race_between_distant_groups_needs_two(reduce):
    reduced = reduce("""kernel void k(global int *p) {
        if (get_global_id(0) == 9 && get_global_id(1) == 3) p[0] = 1;
        if (get_global_id(0) == 50 && get_group_id(1) == 7) p[0] = 2; }""", args=[ints(1)],
                     local=[8, 1], offset=[1, 0], **{"global": [64, 8]})
    assert reduced.launch["global"] == [16, 1]
    assert [finding["kind"] for finding in reduced.findings] == ["data-race"]


def test_a_finding_that_needs_several_groups_keeps_just_enough(reduce):
    reduced = reduce("""kernel void k(global int *next, global int *slots) {
        if (get_group_id(0) % 3 == 1) slots[atomic_inc(next)] = 1; }""", local=[1],
                     args=[ints(1, fill=0), ints(3)], **{"global": [11]})
    assert reduced.launch["global"] == [4]
    assert reduced.findings[0]["kind"] == "out-of-bounds-write"


def test_unset_input_stays_unset_and_a_later_finding_can_be_chosen(reduce):
    reduced = reduce("""kernel void k(global int *p, global int *unset) {
        if (get_global_id(0) == 0) p[9] = 0;
        if (get_global_id(0) == 6 && unset[2]) p[0] = 1; }""", "--finding", "2",
                     args=[ints(1), ints(4)], local=[2], **{"global": [8]})
    assert [finding["kind"] for finding in reduced.findings] == ["uninitialized"]


def test_linked_units_become_one_file(reduce):
    header = "typedef struct { int at; } Place; int beyond(Place place);\n"
    reduced = reduce({
        "h.h": header,
        "a.cl": """#include "h.h"
            static int step_size(void) { return 0; }
            kernel void k(global int *p) { Place place = {step_size()}; p[beyond(place)] = 1; }""",
        "b.cl": """#include "h.h"
            static int step_size(void) { return 1; }
            int unused(void) { return 2; }
            int beyond(Place place) { return place.at + step_size(); }"""},
        "--rename", units=[{"source": "a.cl"}, {"source": "b.cl"}], args=[ints(1)],
        **{"global": [1]})
    assert reduced.findings[0]["kind"] == "out-of-bounds-write"
    assert reduced.source.count("typedef") == 1 and reduced.source.count("static") == 2
    assert "step" not in reduced.source and "return 2" not in reduced.source


def test_rename_leaves_none_of_the_users_words(reduce):
    source = """/* secret recipe */ #include "secret.h"\r
        #pragma secret_pragma\r
        kernel __attribute__((reqd_work_group_size(secret_one, 1, 1)))\r
        void secret_kernel(global secret_t *secret_data, int aligned) { // secret, café\r
          float2 v = (float2)(1, 2);\r
          float x = v.x, step = 1;\r
          { float length = 3; x += length; } /* secret\r
          */ x += length(v) + step;\r
          secret_t secret_copy __attribute__((aligned(8))) = {.secret_field = secret_one};\r
          printf("secret %5.2f in %s \\x53\\n", x, __FILE__);\r
          CHECK(secret_copy.secret_field);\r
          goto secret_label;\r
        secret_label:\r
          secret_data[aligned].secret_field = secret_copy.secret_field;\r
        }"""
    header = """#define CHECK(what) if (!(what)) printf(#what)
        enum secret_enum { secret_one = 1 };
        typedef struct secret_tag { int secret_field; } secret_t;"""
    reduced = reduce({"k.cl": source, "secret.h": header}, "--rename", kernel="secret_kernel",
                     args=[ints(1), {"value": "int", "data": [77]}], **{"global": [1]})
    assert reduced.findings[0]["kind"] == "out-of-bounds-write"
    for path in reduced.folder.iterdir():
        assert not re.search(rb"secret|private-project|k\.cl|caf", path.read_bytes()), path
    assert not re.search(r"\bstep\b|int aligned|float x", reduced.source)
    for kept in ".x", "length(", "aligned(8)", r'"xxxxxxx%5.2fxxxx%sxx\n"':
        assert kept in reduced.source
    assert "argument 1: the value 77" in reduced.report["remains"]


def test_rename_says_so_when_the_finding_needs_a_string(reduce):
    reduced = reduce("""constant char key[] = "A";
        kernel void k(global int *p) { if (key[get_global_id(0)] == 65) p[1] = 0; }""", "--rename",
                     args=[ints(1)], **{"global": [1]})
    assert "the text of 1 string" in reduced.report["remains"]


def test_the_host_program_gives_the_engines_results_on_a_driver(reduce, build_host, tool, tmp_path):
    reduced = reduce(r"""kernel void k(global const int *in, global int *out, local int *tile,
            int2 add, global int *none, read_only image2d_t picture, sampler_t sampler,
            write_only image2d_t copy) {
          int2 at = (int2)(get_global_id(0), get_global_id(1));
          tile[get_local_id(0)] = in[3 * at.x];
          barrier(CLK_LOCAL_MEM_FENCE);
          int4 pixel = read_imagei(picture, sampler, at - 1);
          write_imagei(copy, at, pixel);
          out[8 * at.y + at.x] = tile[3 - get_local_id(0)] + add.y + pixel.z + (none == 0);
          if (at.x + at.y == 0) printf("\"what?\?!\"\n"); }""",
                     "--keep-results", "--rename", local=[4, 1], **{"global": [8, 2]}, args=[
                         ints(24, range=[5, 7], access="read_only"), ints(16), {"local": 16},
                         {"value": "int2", "data": [1, 1000]}, None,
                         {"image": "2d", "size": [8, 2], "order": "RGBA", "type": "SIGNED_INT32",
                          "range": [0, 3], "access": "read_only"},
                         {"sampler": {"normalized": False, "addressing": "clamp_to_edge",
                                      "filter": "nearest"}},
                         {"image": "2d", "size": [8, 2], "order": "RGBA", "type": "SIGNED_INT32"}])
    assert reduced.original == reduced.findings == []
    assert "the kernel finished" in tool(build_host(reduced.folder), cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.glob("*.out.bin")) == ["arg1.out.bin",
                                                                        "arg7.out.bin"]
    for argument in "arg1", "arg7":
        assert (tmp_path / f"{argument}.out.bin").read_bytes() == (
            tmp_path / f"expected/{argument}.bin").read_bytes()


def test_the_host_program_has_sub_buffers_and_shared_virtual_memory(reduce, build_host, tool,
                                                                    tmp_path):
    reduced = reduce("""kernel void k(global int *whole, global int *part, global ulong *list) {
          part[0] = whole[1] + *(global int *)list[0]; }""", "--keep-results", **{"global": [1]},
                     memory=[ints(512, range=[0, 1]),
                             {"buffer": "ulong", "count": 1, "data": [0x20008],
                              "svm_address": "0x10000"},
                             ints(4, range=[40, 1], svm_address="0x20000")],
                     args=[{"memory": 0}, {"memory": 0, "offset": 1024, "size": 4}, {"memory": 1}])
    tool(build_host(reduced.folder), cwd=tmp_path)
    assert (tmp_path / "arg1.out.bin").read_bytes() == struct.pack("<i", 43)


def test_a_checked_host_program_has_the_finding(kloupe, build_host, root, tmp_path):
    result = kloupe("reduce", root / "examples/reproducer/smooth.json", "--rename", "-o",
                    tmp_path / "out")
    assert "1024 -> 1" in result.stdout and "argument 0: 260 bytes" in result.stdout
    kloupe("check", "--report", tmp_path / "report.json", "--", build_host(tmp_path / "out"),
           status=1, cwd=tmp_path)
    findings = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert [finding["kind"] for finding in findings] == ["out-of-bounds-read"]


def test_refusals_leave_the_folder_alone(kloupe, root, tmp_path):
    launch = root / "examples/reproducer/smooth.json"
    out = tmp_path / "out"
    assert "has no finding" in kloupe("reduce", launch, "--checks", "none", "-o", out,
                                      status=2).stderr
    assert "has 1 finding" in kloupe("reduce", launch, "--finding", "2", "-o", out, status=2).stderr
    assert not out.exists()
    out.mkdir()
    (out / "kernel.cl").write_text("mine")
    assert "not empty" in kloupe("reduce", launch, "-o", out, status=2).stderr
    assert (out / "kernel.cl").read_text() == "mine"


def test_a_full_disk_leaves_no_folder(kloupe, tmp_path):
    (tmp_path / "k.cl").write_text("kernel void k(global int *p) { p[1] = 0; }")
    (tmp_path / "k.json").write_text(json.dumps(
        {"source": "k.cl", "kernel": "k", "global": [1], "args": [ints(1)]}))
    errors = kloupe("reduce", tmp_path / "k.json", "-o", tmp_path / "out", status=2,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))).stderr
    assert "cannot write" in errors and not (tmp_path / "out").exists()


@pytest.mark.parametrize("flags, problem", [([], "timed out before it had a finding"),
                                            (["--keep-results"], "no results to keep")])
def test_a_launch_that_times_out_is_not_taken_for_finished(kloupe, tmp_path, flags, problem):
    (tmp_path / "k.cl").write_text("kernel void k(global int *p) { for (;;) {} }")
    (tmp_path / "k.json").write_text(json.dumps(
        {"source": "k.cl", "kernel": "k", "global": [1], "args": [ints(1)]}))
    assert problem in kloupe("reduce", tmp_path / "k.json", "-o", tmp_path / "out", "--timeout",
                             "0.05", *flags, status=2).stderr


def test_suppressed_findings_are_passed_over(reduce, tmp_path):
    (tmp_path / "rules").write_text("division-by-zero")
    reduced = reduce("kernel void k(global int *p) {\n int x = 1 / *p;\n p[1] = x;\n}",
                     "--suppressions", tmp_path / "rules", args=[ints(1, fill=0)],
                     **{"global": [1]})
    assert [f["kind"] for f in reduced.report["findings"]] == ["out-of-bounds-write"]


def test_rename_blanks_every_kind_of_escape(reduce):
    reduced = reduce(r"""kernel void k(global int *p) {
        printf("\u00e9\x41-\1017\n"); p[1] = 0; }""",
                     "--rename", args=[ints(1)], **{"global": [1]})
    assert r'printf("xxxxx\n")' in reduced.source


@pytest.mark.parametrize("start, end", [("\ufeff", "\r\n"), ("", "\r")])
def test_saved_forms_of_the_source_give_the_same_reproducer(reduce, start, end):
    code = ["/* two", "   lines \u00e9 */", "kernel void k(global int *p) {", "  // why",
            "  p[1] = 0;", "}"]
    reduced = reduce(start + end.join(["#define A 1 // gone", *code]), args=[ints(1)],
                     **{"global": [1]})
    assert (reduced.folder / "kernel.cl").read_bytes().decode() == "\n".join(code) + "\n"
    assert reduced.report["before"]["source_lines"] == 7


def test_every_public_bug_keeps_its_finding(kloupe, shared, tmp_path):
    launches = sorted((shared / "cases").glob("bug_*.json"))
    assert launches
    for launch in launches:
        report = kloupe.json("reduce", launch, "--rename", "-o", tmp_path / launch.stem)
        expected = json.loads(launch.read_text())["expect"]["findings"]
        assert report["findings"][0]["kind"] in [finding["kind"] for finding in expected]
        assert report["after"]["work_groups"] <= 2, launch.name


def test_a_capture_loses_its_outputs_binary_and_paths(kloupe, build_host, root, tmp_path):
    kloupe("reduce", root / "examples/reproducer/smooth.json", "-o", tmp_path / "application")
    kloupe("capture", "-o", tmp_path / "captured", "--", build_host(tmp_path / "application"),
           cwd=tmp_path)
    [capture] = (tmp_path / "captured").glob("*-smooth")
    assert {"binary", "host_stack"} <= set(json.loads((capture / "launch.json").read_text()))
    report = kloupe.json("reduce", capture, "--rename", "-o", tmp_path / "out")
    assert report["findings"][0]["kind"] == "out-of-bounds-read"
    files = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert sorted(files) == ["arg0.in.bin", "kernel.cl", "launch.json", "reproduce.c"]
    for word in "smooth", "expose", tmp_path.name:
        assert not any(word.encode() in contents for contents in files.values())
