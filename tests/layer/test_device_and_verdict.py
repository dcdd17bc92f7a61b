"""The engine as the application's device, and what the verdict of `check` means."""

import json
import sys

import pytest

HEAD = "kernel void k(global int *out, global int *in, int n) {\n  size_t i = get_global_id(0);\n"
START = """
import numpy as np, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
def buffer(size): return cl.Buffer(context, cl.mem_flags.READ_WRITE, size)
def read(source, count):
    host = np.empty(count, "i4")
    cl.enqueue_copy(queue, host, source)
    return host.tolist()
"""


def python(folder, text):
    (folder / "main.py").write_text(START + text)
    return "--", sys.executable, "main.py"


def test_macros_and_include_order_are_the_drivers(check, tool, app, tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "a.h").write_text("#define A 1\n")
    (tmp_path / "inc/a.h").write_text("#define A 2\n")
    (tmp_path / "inc/b.h").write_text('#include "a.h"\n#define B A\n#undef A\n')
    (tmp_path / "k.txt").write_text("""#include <b.h>
#include <a.h>
#ifndef __SIZEOF_INT128__
#define __SIZEOF_INT128__ 0
#endif
#define OURS __NVPTX__
#define THEIRS POCL_DEVICE_ADDRESS_BITS
#if OURS || THEIRS != 64 || !defined(GIVEN) || !defined(sin)
#error not the driver's macros
#endif
""" + HEAD + """out[i] = A + 10 * __SIZEOF_INT128__ + 1000 * __OPENCL_C_VERSION__
  + __clang_major__; }""")
    command = (app, "file", "k.txt", "-I inc -DGIVEN")
    result = check("--", *command)
    assert (result.counts, result.stdout) == ((1, 0), tool(*command, cwd=tmp_path))


def test_a_kept_program_is_not_taken_for_one_with_another_header(check, tool, app, tmp_path):
    (tmp_path / "k.txt").write_text('#include "a.h"\nint unused(void) { return 0; }\n'
                                    "int inner(void);\nint outer(void) { return inner(); }\n"
                                    + HEAD + "out[i] = outer(); }\nint inner(void) { return A; }")
    command = (app, "file", "k.txt", "-I .")
    for value in 1, 1, 2:
        (tmp_path / "a.h").write_text(f"#define A {value}\n")
        result = check("--", *command)
        assert (result.counts, result.stdout) == ((1, 0), tool(*command, cwd=tmp_path))


def test_a_kernel_takes_images_of_one_format_after_another(check, tmp_path):
    command = python(tmp_path, """
kernel = cl.Program(context, '''kernel void k(read_only image2d_t in, global int *out) {
  out[0] = read_imageui(in, (int2)(get_image_width(in) - 1, 1)).x; }''').build().k
out = buffer(4)
for element, width in ("u1", 3), ("u1", 5), ("u2", 5), ("u1", 3):
    pixels = np.arange(2 * width, dtype=element).reshape(2, width)
    kernel(queue, (1,), None, cl.image_from_array(context, pixels, 1), out)
    print(*read(out, 1), end=" ")
""")
    assert check(*command).stdout == "5 9 9 5 "


def test_a_store_that_changes_nothing_still_breaks_the_hosts_rules(check, tmp_path):
    findings = check(*python(tmp_path, """
clear = cl.Program(context, "kernel void k(global int *p) { p[get_global_id(0)] = 0; }").build().k
data, other = buffer(64), cl.CommandQueue(context)
clear(queue, (16,), None, data).wait()
clear(queue, (8,), None, data)
clear(other, (8,), None, data, global_offset=(8,)).wait()
clear(other, (2,), None, data, global_offset=(7,)).wait()
queue.finish()
view, _ = cl.enqueue_map_buffer(queue, data, cl.map_flags.READ, 8, (1,), "i4")
clear(queue, (2,), None, data)
clear(queue, (3,), None, data).wait()
"""), status=1).report["findings"]
    assert [(each["kind"], each["launch"], each["count"]) for each in findings] == [
        ("unordered-commands", 4, 1), ("mapped-buffer", 6, 1)]


def test_variables_sub_groups_and_limits_are_those_of_the_program_and_device(check, bad_driver,
                                                                             tmp_path):
    command = python(tmp_path, """
source = '''global int calls = 0;
kernel void k(global int *out) {
  if (get_global_id(0) == 0)
    vstore3((int3)(++calls, get_sub_group_size(), get_local_size(0)), 0, out);
}'''
first, second = (cl.Program(context, source).build().k for _ in range(2))
out = buffer(12)
for kernel in (first, first, second, first):
    kernel(queue, (60,), None, out)
    print(*read(out, 3), end=", ")
""")
    result = check("--launch", "3-", *command, env={**bad_driver, "SUB_GROUP": "6"})
    assert result.stdout == "1 6 12, 2 6 12, 1 6 12, 3 6 12, "
    assert result.report["launches"] == {"checked": 2, "skipped": 0, "unselected": 2}


def test_a_large_buffer_keeps_track_of_its_unset_bytes(check, tmp_path):
    [finding] = check(*python(tmp_path, """
program = cl.Program(context, '''kernel void put(global int *p, int at) { p[at] = 1; }
kernel void use(global int *p, int at) { if (p[at]) p[0] = at; }''').build()
big = buffer(8 << 20)
for at in (5, 1 << 20):
    program.put(queue, (1,), None, big, np.int32(at))
cl.enqueue_fill_buffer(queue, big, np.int32(1), 4 << 19, 4)
for at in (5, 1 << 19, 1 << 20, 6):
    program.use(queue, (1,), None, big, np.int32(at))
"""), status=1).report["findings"]
    assert (finding["kind"], finding["launch"], finding["count"]) == ("uninitialized", 6, 1)


@pytest.mark.parametrize("memory", [
    "host = np.zeros(N, 'i4'); big = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=host)",
    "host = cl.fsvm_empty(context, N, 'i4'); host[:] = 0; big = cl.SVM(host)"], ids=["host", "svm"])
def test_a_kernel_sees_what_the_host_changes_without_a_call(check, tmp_path, memory):
    result = check(*python(tmp_path, f"""
N = 300_001
{memory}
source = 'kernel void k(global int *p, int a, int b) {{ p[a] += p[b] + 1; }}'
step = cl.Program(context, source).build().k
model, generator = np.zeros(N, 'i4'), np.random.default_rng(1)
for a, b, c in generator.choice([0, 16383, 16384, 270_000, N - 1], (60, 3)):
    host[c] = model[c] = generator.integers(2)
    step(queue, (1,), None, big, np.int32(a), np.int32(b)).wait()
    model[a] += model[b] + 1
    assert np.array_equal(host, model)
"""))
    assert result.counts == (60, 0)


def test_compare_names_the_first_launch_that_the_driver_gets_wrong(check, app, bad_driver):
    command = ("--compare", "--", app, "repeat", 3)
    assert check(*command).report["launches"]["compared"] == 4
    [finding] = check(*command, env={**bad_driver, "LOSE_AT": "3"}, status=1).report["findings"]
    assert (finding["kind"], finding["launch"]) == ("driver-mismatch", 3)
    assert "the first is [63]: driver 64, engine 65" in finding["message"]


def test_strict_fails_on_anything_unchecked(check, app):
    assert "no launch was checked" in check("--strict", "--", "true", status=2).stderr
    assert check("--strict", "--", app, "repeat", 1).counts == (2, 0)
    assert "as --strict demands" in check("--strict", "--", "sh", "-c",
                                          f"{app} repeat 1; {app} commands", status=2).stderr


def test_failures_and_pasted_sources_lead_to_the_users_files(check, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/one.cl").write_text("#define STEP 4\n\n")
    (tmp_path / "parts/two.cl").write_text("kernel void k(global int *p) {\n  p[STEP] = 1;\n}\n")
    result = check(*python(tmp_path, """
program = cl.Program(context, open("parts/one.cl").read() + open("parts/two.cl").read()).build()
program.k(queue, (1,), None, buffer(16))
for attempt in (lambda: cl.Kernel(program, "absent"),
                lambda: cl.Program(context, "kernel void k() { oops; }").build()):
    try: attempt()
    except cl.Error: pass
"""), status=1)
    assert f"line 4 came from {tmp_path}/parts/two.cl:2" in result.report["findings"][0]["hints"]
    assert (f"clCreateKernel failed with CL_INVALID_KERNEL_NAME for kernel absent\n"
            f"    from <lambda> at {tmp_path}/main.py:13\n") in result.stderr
    assert f"PROGRAM_FAILURE\n    from <lambda> at {tmp_path}/main.py:14\n" in result.stderr
    assert "undeclared identifier 'oops'" in result.report["failed_calls"][-1]["log"]


def test_text_is_shown_under_line_directives_and_sarif_starts_at_the_repository(kloupe, tmp_path):
    folder = tmp_path / "kernels"
    for made in (folder, tmp_path / ".git"):
        made.mkdir()
    (folder / "k.cl").write_text('void put(global int *p) { p[1] = 1; }\n#line 40 "/gone/f.cl"\n'
                                 "kernel void k(volatile global int *p) {\n  p[2] = 4711;\n"
                                 "  put((global int *)p);\n  for (;;) p[0] = p[0] + 1;\n}\n")
    (folder / "k.json").write_text(json.dumps({
        "source": "k.cl", "kernel": "k", "global": [1],
        "args": [{"buffer": "int", "count": 1, "fill": 0}]}))
    text = kloupe("run", "k.json", "--timeout", 0.3, "--sarif", "k.sarif", cwd=folder, status=1)
    assert "/gone/f.cl:41:8: error" in text.stdout and "41 |   p[2] = 4711;" in text.stdout
    [run] = json.loads((folder / "k.sarif").read_text())["runs"]
    assert [(each["ruleId"], each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
            for each in run["results"]] == [("out-of-bounds-write", "file:///gone/f.cl"),
                                            ("out-of-bounds-write", "kernels/k.cl"),
                                            ("stopped", "file:///gone/f.cl")]
    assert run["invocations"][0]["executionSuccessful"] is False
    assert all(len(rule["help"]["text"]) > len(rule["shortDescription"]["text"])
               for rule in run["tool"]["driver"]["rules"])


def test_a_32_bit_device_is_checked_and_captured(check, kloupe, bad_driver, tmp_path):
    command = python(tmp_path, """
kernel = cl.Program(context, '''typedef struct { global int *p; size_t n; } Span;
kernel void k(global int *out, int n) {
  Span spans[2] = {{out, sizeof spans}, {out + 1, (get_global_id(0) - 1) >> 28}};
  for (int i = 0; i < 2; ++i) spans[i].p[n] = spans[i].n;
}''').build().k
out = buffer(8)
for n in range(2):
    kernel(queue, (1,), None, out, np.int32(n))
    print(*read(out, 2), end=", ")
""")
    narrow = {**bad_driver, "ADDRESS_BITS": "32"}
    result = check(*command, env=narrow, status=1)
    assert (result.counts, result.stdout) == ((2, 0), "16 15, 16 16, ")
    assert [(each["kind"], each["launch"]) for each in result.report["findings"]] == [
        ("out-of-bounds-write", 2)]

    kloupe("capture", "--launch", "1", "-o", "kept", *command, env=narrow, cwd=tmp_path)
    launch = tmp_path / "kept/0001-k/launch.json"
    device = json.loads(launch.read_text())["device"]
    assert device["address_bits"] == 32 and "kloupe" not in str(device["extensions"])
    kloupe("run", launch, "--out", tmp_path)
    assert memoryview((tmp_path / "arg0.bin").read_bytes()).cast("i").tolist() == [16, 15]
