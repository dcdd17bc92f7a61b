"""Coverage for genhtml, the difference of two profiles, and applications."""
import json
import re
import sys

import pytest

APPLICATION = '''
import numpy, pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
program = cl.Program(queue.context, """kernel void fill(global int *a, int n) {
  if (get_global_id(0) < n)
    a[get_global_id(0)] = 1;
}
kernel void idle(global int *a) { a[0] = 2; }""").build()
fill, buffer = cl.Kernel(program, "fill"), cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 256)
for n in (64, 8, 0):
    fill(queue, (64,), (64,), buffer, numpy.int32(n))
queue.finish()
print("done")
'''


def test_run_and_profile_write_the_same_coverage(kloupe, tool, launch_of, marked, tmp_path):
    lines = marked(kloupe.json("profile", launch_of("flow"), "--lcov", tmp_path / "a.info"))
    kloupe("run", launch_of("flow"), "--lcov", tmp_path / "b.info")
    records = (tmp_path / "a.info").read_text().splitlines()
    assert records == (tmp_path / "b.info").read_text().splitlines()
    never = lines["never"]["line"]
    assert {
        f"DA:{never},0", f"DA:{lines['body']['line']},96", f"BRDA:{never - 1},0,0,0",
        f"BRDA:{never - 1},0,1,64"} <= set(records)
    summary = tool("genhtml", "--branch-coverage", "-o", tmp_path / "html", tmp_path / "a.info")
    assert re.search(r"branches\.*: .*\(8 of 9 branches\)", summary)


def test_an_application_is_summed_over_launches_and_processes(kloupe, tool, tmp_path):
    (tmp_path / "app.py").write_text(APPLICATION)
    result = kloupe("profile", "--json", "--lcov", "c.info", "--", "sh", "-c",
                    f"{sys.executable} app.py; {sys.executable} app.py", cwd=tmp_path)
    profile = json.loads(result.stdout)
    assert result.stderr.count("done\n") == 2
    assert [(kernel["name"], kernel["launches"]) for kernel in profile["kernels"]] == [("fill", 6)]
    assert [(line["line"], line["executions"], line["global_sectors"], line["divergent_branches"])
            for line in profile["lines"]] == [(2, 384, 0, 2), (3, 144, 18, 0)]
    tool("genhtml", "-o", "html", "c.info", cwd=tmp_path)
    assert any("get_global_id" in page.read_text()
               for page in (tmp_path / "html").rglob("*.gcov.html"))


def test_check_names_the_kernels_that_never_ran(kloupe, tmp_path):
    (tmp_path / "app.py").write_text(APPLICATION)
    result = kloupe("check", "--lcov", "c.info", "--", sys.executable, "app.py", cwd=tmp_path)
    assert "1 kernel was built and never launched: idle" in result.stderr
    assert "DA:3,72" in (tmp_path / "c.info").read_text()


def test_a_cuda_program_with_tiles_of_several_warps(kloupe, tool, root, tmp_path):
    tool("nvcc", "-arch=sm_90", "-lineinfo", "-cudart", "shared",
         root / "tests/profile/data/tiles.cu", "-o", tmp_path / "app")
    result = kloupe("check", "--arch", "sm_90", "--lcov", "c.info", "--", "./app", cwd=tmp_path)
    assert result.stdout == "131072\n" and "never launched: idle(int*)" in result.stderr
    profile = kloupe.json("profile", "--arch", "sm_90", "--", "./app", cwd=tmp_path)
    assert [(kernel["launches"], kernel["global_bytes_read"]) for kernel in profile["kernels"]] == [
        (2, 2 * 4 * (1024 + 16))]


@pytest.fixture(scope="module")
def saved(kloupe, root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    for name in ("naive", "tiled"):
        kloupe("profile", root / f"examples/transpose/{name}.json", "--json", "-o", folder / name)
    return folder


def test_diff_shows_what_changed(kloupe, saved):
    assert "no differences" in kloupe("diff", "naive", "naive", cwd=saved).stdout
    [kernel] = kloupe.json("diff", "naive", "tiled", cwd=saved, status=1)["kernels"]
    assert {"name": "global_sectors", "old": 73728, "new": 16384} in kernel["counts"]


@pytest.mark.parametrize("old, new, limits, status",
                         [("naive", "tiled", "global_sectors", 0),
                          ("tiled", "naive", "global_sectors", 1),
                          ("tiled", "naive", "global_sectors=350%", 0),
                          ("tiled", "naive", "global_sectors=349", 1),
                          ("naive", "tiled", "global_sectors,local_passes=1000", 1),
                          ("naive", "naive", "any", 0), ("naive", "tiled", "sectors", 2),
                          ("naive", "tiled", "any=lots", 2)])
def test_diff_fails_only_when_a_named_count_grows(kloupe, saved, old, new, limits, status):
    result = kloupe("diff", old, new, "--fail-on", limits, cwd=saved, status=status)
    assert ("grew from" in result.stderr) == (status == 1)


def test_diff_names_what_is_wrong_with_a_profile(kloupe, root, saved):
    (saved / "damaged").write_text(
        (saved / "naive").read_text().replace('"line":3', '"line":"3"'))
    assert "damaged: lines[1].line" in kloupe("diff", "naive", "damaged", cwd=saved,
                                              status=2).stderr
    assert "this is no profile" in kloupe("diff", saved / "naive", root / "README.md",
                                          status=2).stderr
