"""Kernels that are out to harm the engine, or that pass a limit while they run."""

import subprocess

import pytest
from engine_launches import ints, run_clean, unset, write_launch

ONE = {"size": [1], "local": [1]}


@pytest.mark.parametrize("before, body, problem", [
    ("", "*(__attribute__((address_space(7))) int *)8 = 1;", "k.cl:2: the engine does not support "
                                                             "address space 7"),
    ('__asm__(".byte 0");', "", "inline assembly"),
    ('void f(void) __asm__("kloupe.marker.d");', "f();", "the symbol kloupe.marker.d"),
    ("__attribute__((overloadable)) int get_global_id(void);", "*p = get_global_id();",
     "the function get_global_id()"),
    ("__attribute__((overloadable)) int atomic_inc(float);", "*p = atomic_inc(1.f);",
     "the function atomic_inc(float)")])
def test_ways_around_the_checks_are_refused(kloupe, tmp_path, before, body, problem):
    launch = write_launch(tmp_path, f"/**/ {before}\nkernel void k(global int *p) {{ {body} }}",
                          [ints(1)])
    assert problem in kloupe("run", launch, status=2).stderr


LARGE = """
    typedef struct { char tag; int a[50000]; global int *back; } Big;
    Big make(global int *p, int n) {
      Big big;
      big.tag = 3, big.back = p;
      for (int i = 0; i < n; ++i) big.a[i] = 2 * i;
      return big;
    }
    Big bump(Big big, int n) { big.a[7] += big.tag; return n ? bump(big, n - 1) : big; }
    kernel void k(global int *p) {
      make(p, 0);
      Big big = bump(make(p, 49999), 1);
      big.back[0] = big.a[7];
      big.back[1] = big.a[LAST];
    }"""


@pytest.mark.parametrize("fields", [ONE, {**ONE, "device": {"address_bits": 32}}], ids=["64", "32"])
def test_large_struct_is_returned_with_its_unset_bits(kloupe, tmp_path, fields):
    out = run_clean(kloupe, tmp_path, LARGE, [unset(2)], options="-DLAST=49998", **fields)
    assert out.tolist() == [20, 99996]
    launch = write_launch(tmp_path, LARGE, [unset(2)], options="-DLAST=49999", **fields)
    found = kloupe.json("run", launch, status=1)["findings"]
    assert [(f["kind"], f["line"]) for f in found] == [("uninitialized", 13)]


def test_long_block_keeps_its_meaning(kloupe, tmp_path):
    out = run_clean(kloupe, tmp_path, """
        #define TEN(x) x x x x x x x x x x
        kernel void k(global int *p) {
          int a[2] = {0, 0}, *q = a;
          TEN(TEN(TEN(++q; ++*q; --q;)))
          int late[1] = {a[1]};
          *p = late[*p];
        }""", [ints(1)], **ONE)
    assert out.tolist() == [1000]


def test_finding_in_a_type_that_doubles_at_each_level(kloupe, tmp_path):
    types = "".join(f"typedef struct {{ S{n} a, b; }} S{n + 1};" for n in range(40))
    launch = write_launch(tmp_path, f"typedef int S0; {types}"
                          "kernel void k(global S40 *p) { ((global int *)p)[1] = 1; }", [ints(1)])
    assert "`p` holds 4 bytes" in kloupe("run", launch, status=1).stdout


def test_shadow_limit_follows_the_limit_on_buffers(kloupe, tmp_path):
    launch = write_launch(tmp_path, "kernel void k(global int *p) { ++p[get_global_id(0)]; }",
                          [ints(1 << 17)])
    small = {"KLOUPE_MAX_MEMORY_MIB": "1"}
    assert "past the limit of 2 MiB" in kloupe("run", launch, status=2, env=small).stderr
    kloupe("run", launch, "--checks", "memory", env=small)
    kloupe("run", launch, env={"KLOUPE_MAX_MEMORY_MIB": "2"})
    (tmp_path / "data").write_bytes(bytes(1 << 19))
    launch.write_text(launch.read_text().replace('"fill": 0', '"file": "data"'))
    kloupe("run", launch, env=small)


def test_kept_printf_text_is_bounded(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global int *p) { while (printf("%4000d", 1) == 0) ++*p; }""",
                          [ints(1)], **ONE)
    errors = kloupe("run", launch, "--json", "-o", "/dev/null", "--out", tmp_path).stderr
    assert "printed more than 64 MiB" in errors
    assert int.from_bytes((tmp_path / "arg0.bin").read_bytes(), "little") == (64 << 20) // 4000


def test_copies_that_nobody_waits_for_are_bounded(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global int *p) {
          local int tile[1];
          for (int i = 0; i < (1 << 18) + 3; ++i) async_work_group_copy(tile, p, 1, 0);
        }""", [ints(1)], **ONE)
    result = kloupe("run", launch, status=1)
    assert "more than 262144 asynchronous copies" in result.stderr
    assert "[missing-wait]" in result.stdout and "3 times in all" in result.stdout


@pytest.mark.parametrize("loop", ["", "for (;;)"])
def test_printf_to_a_full_disk_or_a_closed_pipe(kloupe, tmp_path, loop):
    launch = write_launch(tmp_path, f'kernel void k(global int *p) {{ {loop} printf("a\\n"); }}',
                          [ints(1)])

    def shell(tail):
        script = f'"$0" run "$1" --timeout 100 {tail}'
        return subprocess.run(["sh", "-c", script, kloupe.path, launch],
                              capture_output=True, text=True)

    full = shell(">/dev/full")
    assert full.returncode == 2 and "standard output: cannot write" in full.stderr
    piped = shell("| head -1")
    assert piped.stdout == "a\n" and "error" not in piped.stderr


def test_control_characters_stay_text(kloupe, tmp_path):
    name = "a\x1b[2J\x07\x9b \u00e9.h"
    (tmp_path / name).write_text("void f(global int *p) { p[9] = 1; /* \x1b]0;\x07 \x9b */ }")
    launch = write_launch(tmp_path, f'#include "{name}"\nkernel void k(global int *p) {{ f(p); }}',
                          [ints(1)])
    (tmp_path / "rules\x1b").write_text("data-race\n")
    rules = ["--suppressions", tmp_path / "rules\x1b"]
    for result in (kloupe("run", launch, *rules, status=1),
                   kloupe("run", launch, "--sarif", "-", status=1),
                   kloupe("run", launch, "--json", status=1),
                   kloupe("reduce", launch, *rules, "-o", tmp_path / "out\x1b")):
        assert "out-of-bounds-write" in result.stdout
        assert not set(result.stdout + result.stderr) & set("\x1b\x07\x9b")
    assert not set((tmp_path / "out\x1b/reproduce.c").read_text()) & set("\x1b\x07\x9b")
    assert kloupe.json("run", launch, status=1)["findings"][0]["file"].endswith(name)
