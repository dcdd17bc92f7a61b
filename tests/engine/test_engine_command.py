"""`kloupe run` as a command: its reports, suppressions, errors, stopping, and the code cache."""

import json
import os
import pty
import select
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from engine_launches import ints, unset, value, write_launch

FAULTY = """
    #include "helper.h"
    kernel void k(global float *out, global const float3 *pts) {
      int i = get_global_id(0);
      float never;
      out[i] = first(pts, i) + never;
    }"""
HELPER = "float first(global const float3 *p, int i) {\n\t/* é */ return p[i].x;\n}\n"
SPINNING = """
    kernel void k(global uint *step) {
      if (get_local_id(0) == 5)
        for (uint n = 0; n != 1; n += *step) {}
      barrier(CLK_LOCAL_MEM_FENCE);
    }"""


@pytest.fixture
def faulty(tmp_path):
    (tmp_path / "helper.h").write_text(HELPER)
    return write_launch(tmp_path, FAULTY, [ints(64), ints(192)])


def test_text_reads_like_a_compiler_error(kloupe, faulty):
    result = kloupe("run", "k.json", "--checks", "memory", status=1, cwd=faulty.parent)
    assert result.stdout == (
        "helper.h:2:18: error: reads `pts[48]`, and `pts` holds 48 float3 [out-of-bounds-read]\n"
        "    2 | \t/* é */ return p[i].x;\n"
        "      | \t               ^\n"
        "  in first, called from k at k.cl:5:12\n"
        "  kernel k, work-item 48 (group 3, local id 0); 16 times in all\n"
        "  hint: the buffer's 768 bytes would fit 64 float3 of 12 bytes, "
        "but in OpenCL C each takes 16\n\n")
    assert "1 finding in 64 work-items" in result.stderr


def test_saved_forms_of_the_source_give_the_same_report(kloupe, faulty):
    expected = kloupe("run", faulty, status=1).stdout
    for name in ("k.cl", "helper.h"):
        path = faulty.parent / name
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().rstrip().replace(b"\n", b"\r\n"))
    assert kloupe("run", faulty, status=1).stdout == expected


def test_byte_order_mark_does_not_move_the_caret(kloupe, tmp_path):
    launch = write_launch(tmp_path, "kernel void k(global int *p) { p[9] = 1; } // \x1b", [ints(1)])
    expected = kloupe("run", launch, status=1).stdout
    assert "// \\x1b" in expected
    (tmp_path / "k.cl").write_bytes(b"\xef\xbb\xbf" + (tmp_path / "k.cl").read_bytes())
    assert kloupe("run", launch, status=1).stdout == expected


def test_json_and_sarif(kloupe, faulty):
    report = kloupe.json("run", "k.json", "--sarif", "k.sarif", status=1, cwd=faulty.parent)
    assert report["launches"] == {"checked": 1, "skipped": 0}
    never, bounds = report["findings"]
    assert (never["kind"], never["kernel"], never["count"]) == ("uninitialized", "k", 64)
    assert [(place["file"], place["line"]) for place in never["related"]] == [("k.cl", 4)]
    assert [frame["function"] for frame in bounds["stack"]] == ["first", "k"]
    assert bounds["work_item"] == [48, 0, 0]

    run, = json.loads((faulty.parent / "k.sarif").read_text())["runs"]
    result = run["results"][1]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    assert result["ruleId"] == "out-of-bounds-read"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "helper.h"}, "region": {"startLine": 2, "startColumn": 17}}


@pytest.mark.parametrize("checks, kinds", [
    ("memory", ["out-of-bounds-read"]), ("races,uninitialized", ["uninitialized"]), ("none", [])])
def test_checks_select_findings(kloupe, faulty, checks, kinds):
    found = kloupe.json("run", faulty, "--checks", checks, status=int(bool(kinds)))["findings"]
    assert [finding["kind"] for finding in found] == kinds


@pytest.mark.parametrize("rules, left", [
    ("out-of-bounds-* function=first  # known\n", 1),
    ("\ufeff# é\r\n* file=k.cl line=5", 0),
    ('uninitialized kernel=other\n* file="helper.h" line=3\n', 2)])
def test_suppressions(kloupe, faulty, rules, left):
    (faulty.parent / "rules").write_text(rules)
    result = kloupe("run", faulty, "--json", "--suppressions", faulty.parent / "rules",
                    status=int(left > 0))
    report = json.loads(result.stdout)
    assert (len(report["findings"]), report["suppressed"]) == (left, 2 - left)
    assert ("rules:2: this rule matched nothing" in result.stderr) == (left == 2)


@pytest.mark.parametrize("rule, problem", [
    ("data-rac", "did you mean 'data-race'"), ("* line=x", "line number"), ("* k", "not 'k'")])
def test_wrong_suppression_names_its_line(kloupe, faulty, rule, problem):
    (faulty.parent / "rules").write_text(f"\n{rule}\n")
    errors = kloupe("run", faulty, "--suppressions", faulty.parent / "rules", status=2).stderr
    assert "rules:2: " in errors and problem in errors


GOOD = [ints(64), {"local": 16}, value(1, 2, element="float")]


@pytest.mark.parametrize("args, fields, problem", [
    (GOOD[:2], {}, "args[2], `scale`, is missing"),
    (GOOD + [None], {}, "args[3] is one too many"),
    ([GOOD[1], *GOOD[1:]], {}, "args[0] is local memory, but `global const int *in` takes a buf"),
    ([GOOD[0], GOOD[0], GOOD[2]], {}, "args[1] is a buffer, but `local int *tile` takes local"),
    ([*GOOD[:2], value(1)], {}, "a value of 4 bytes, but `float2 scale` takes a value of 8 bytes"),
    (GOOD, {"local": [24]}, "does not divide the global size [64]"),
    (GOOD, {"options": "-DFIXED"}, "is not the kernel's reqd_work_group_size, [8, 1, 1]")])
def test_wrong_launch_names_the_argument(kloupe, tmp_path, args, fields, problem):
    launch = write_launch(tmp_path, """
        #ifdef FIXED
        __attribute__((reqd_work_group_size(8, 1, 1)))
        #endif
        kernel void k(global const int *in, local int *tile, float2 scale) {}""", args, **fields)
    errors = kloupe("run", launch, status=2).stderr
    assert problem in errors and "k.json" in errors
    assert "k(global const int *in, local int *tile, float2 scale)" in errors


@pytest.mark.parametrize("source, status, problem", [
    ("kernel void k(global int *p) { p[0] = q; }", 1, "k.cl:1:39: error: use of undeclared"),
    ("int f(void); kernel void k(global int *p) { *p = f(); }", 1, "`f`, which is declared but"),
    ("kernel void other(global int *p) {}", 2, "no kernel 'k'; it has other"),
    ("kernel void k(global int *p) { int a[1 << 28]; *p = a[*p]; }", 2, "of private memory")])
def test_unusable_source(kloupe, tmp_path, source, status, problem):
    assert problem in kloupe("run", write_launch(tmp_path, source, [ints(1)]), status=status).stderr


def test_timeout_says_where_the_work_items_are(kloupe, tmp_path):
    launch = write_launch(tmp_path, SPINNING, [ints(1)], size=[16])
    report = kloupe.json("run", launch, "--timeout", "0.2", status=1)
    assert report["outcome"] == "timeout"
    assert [(p["line"], p["work_item"][0], p["count"], p["waiting"])
            for p in report["positions"]] == [(3, 5, 1, False), (4, 0, 5, True)]


def test_progress_and_interrupt_on_a_terminal(kloupe, tmp_path):
    launch = write_launch(tmp_path, SPINNING, [ints(1)], size=[16])
    terminal, child = pty.openpty()
    with subprocess.Popen([kloupe.path, "run", launch, "--timeout", "120"], stderr=child,
                          stdout=subprocess.PIPE, text=True) as process:
        os.close(child)
        assert select.select([terminal], [], [], 100)[0]
        progress = os.read(terminal, 1000)
        process.send_signal(signal.SIGINT)
        output = process.communicate()[0]
    os.close(terminal)
    assert b"0 of 1 work-group" in progress
    assert process.returncode == 130
    assert "work-item 5 (group 0, local id 5) was in this loop" in output


def test_cache_survives_concurrent_use_and_damage(kloupe, faulty, tmp_path):
    def run(_=None):
        return kloupe("run", faulty, status=1, env={"XDG_CACHE_HOME": str(tmp_path)}).stdout

    with ThreadPoolExecutor() as pool:
        expected, = set(pool.map(run, range(4)))
    entry, = tmp_path.glob("kloupe/kernels/llvmcache-*")
    whole, inode = entry.read_bytes(), entry.stat().st_ino
    assert run() == expected and entry.stat().st_ino == inode
    for damaged in (b"", whole[:len(whole) // 2], whole[:200] + bytes(len(whole) - 200)):
        entry.write_bytes(damaged)
        assert run() == expected and entry.read_bytes() == whole


def test_cache_is_bounded_and_optional(kloupe, tmp_path):
    launch = write_launch(tmp_path, "kernel void k(global int *p) { *p = 1; }", [unset(1)])
    old = tmp_path / "kloupe/kernels/llvmcache-old"
    old.parent.mkdir(parents=True)
    old.write_bytes(bytes(2 << 20))
    os.utime(old, (old.stat().st_atime - 60,) * 2)
    kloupe("run", launch, env={"XDG_CACHE_HOME": str(tmp_path), "KLOUPE_CACHE_MB": "1"})
    assert not old.exists() and len(list(old.parent.glob("llvmcache-*"))) == 1
    kloupe("run", launch, env={"XDG_CACHE_HOME": str(tmp_path / "k.cl")})


def test_changed_header_is_not_served_from_the_cache(kloupe, faulty):
    kloupe("run", faulty, "--checks", "memory", status=1)
    (faulty.parent / "helper.h").write_text(HELPER.replace("p[i]", "p[i / 2]"))
    kloupe("run", faulty, "--checks", "memory")
