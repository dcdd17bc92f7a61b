"""kloupe check on applications in C and Python."""

import json
import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

APP_SOURCE = Path(__file__).parent / "data/app.c"
SCENARIOS = {"buffers": 5, "images": 1, "svm": 1, "nulls": 1, "events": 5, "threads": 40,
             "linked": 1}
HEAD = "kernel void k(global int *out, global int *in, int n) {\n  size_t i = get_global_id(0);\n"
PYTHON_APP = """
import numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void k(global int *p) {\\n p[4] = 1; }").build()
def enqueue():
    program.k(queue, (1,), None, cl.Buffer(context, cl.mem_flags.READ_WRITE, 16))
enqueue()
"""


def marked(marker):
    lines = APP_SOURCE.read_text().splitlines()
    return next(f"app.c:{number}" for number, line in enumerate(lines, 1) if line.endswith(marker))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_application_sees_what_its_driver_would_give(check, tool, app, scenario):
    result = check("--", app, scenario)
    assert result.counts == (SCENARIOS[scenario], 0)
    assert result.report["failed_calls"] == []
    assert result.stdout == tool(app, scenario)


@pytest.mark.parametrize("how", ["layer", "preload"])
def test_python_is_checked_either_way_and_findings_name_its_frames(check, tmp_path, how):
    (tmp_path / "main.py").write_text(PYTHON_APP)
    [finding] = check("--inject", how, "--", sys.executable, "main.py", status=1).report["findings"]
    assert (finding["kind"], finding["line"]) == ("out-of-bounds-write", 2)
    assert f"enqueue at {tmp_path}/main.py:7" in finding["host_stack"]


def test_a_finding_names_the_file_the_launch_and_the_host_stack(check, app, tmp_path):
    (tmp_path / "shift.cl").write_text(HEAD + "  out[i] = in[i + n];\n}\n")
    result = check("--", app, "file", "shift.cl", "", status=1)
    [finding] = result.report["findings"]
    assert (finding["file"], finding["line"], finding["count"]) == ("shift.cl", 3, 3)
    assert finding["launch"] == 1
    assert finding["host_stack"][0].endswith(marked("// ENQUEUE"))
    assert finding["host_stack"][2].endswith(marked("// CALLER"))
    assert finding["host_stack"][-1].startswith("main at ")
    assert marked("// CALLER") in result.stderr and result.stdout == "3\n"


def test_every_way_of_writing_a_buffer_counts_and_copies_carry_unset_bytes(check, app):
    assert check("--", app, "written", 48).counts == (2, 0)
    [finding] = check("--", app, "written", 56, status=1).report["findings"]
    assert (finding["kind"], finding["count"]) == ("uninitialized", 8)
    assert finding["file"].startswith("add-")


def test_what_the_driver_wrote_is_initialized(check, app):
    result = check("--kernel", "u*", "--", app, "written", 48)
    assert result.report["launches"] == {"checked": 1, "skipped": 0, "unselected": 1}


def test_launches_are_numbered_across_child_processes(check, app):
    result = check("--launch", "2,4-5,8-", "--", "sh", "-c", f"{app} repeat 3; {app} repeat 4")
    assert result.report["launches"] == {"checked": 5, "skipped": 0, "unselected": 4}
    assert "the application made 4, of add" in check("--kernel", "x", "--", app, "repeat", 3).stderr


def test_failed_calls_keep_their_errors_and_are_reported_once_with_their_site(check, app):
    result = check("--", app, "invalid")
    assert [(each["error"], each["count"]) for each in result.report["failed_calls"]] == [
        ("CL_INVALID_KERNEL_ARGS", 1), ("CL_INVALID_WORK_GROUP_SIZE", 1),
        ("CL_INVALID_BUFFER_SIZE", 2)]
    assert result.counts == (0, 0)
    assert result.stderr.count("clCreateBuffer failed with CL_INVALID_BUFFER_SIZE") == 1
    assert marked("// FAILS") in result.stderr


def test_a_cached_binary_keeps_its_source_and_an_unknown_one_runs_on_the_driver(check, app,
                                                                                tmp_path):
    command = ("--", app, "cached", "program.bin", "")
    cache = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert check(*command, env=cache).counts == (1, 0)
    assert check(*command, env=cache).counts == (1, 0)
    [entry] = (tmp_path / "cache/kloupe").glob("sources-*/*")
    entry.write_bytes(entry.read_bytes().replace(b"+ n", b"- n"))
    result = check(*command, env=cache, status=2)
    assert result.counts == (0, 1) and f"remove {tmp_path}/program.bin once" in result.stderr
    assert "1 launch of add ran on the driver, unchecked: its program was made from a binary" in (
        result.stderr)


def test_what_the_engine_refuses_runs_on_the_driver(check, app, tmp_path):
    (tmp_path / "k.cl").write_text(HEAD + '  __asm__ volatile("nop");\n  out[i] = n;\n}\n')
    result = check("--", app, "file", "k.cl", "", status=2)
    assert (result.counts, result.stdout) == ((0, 1), "3\n")
    assert "assembly" in result.report["skips"][0]["reason"]


def test_the_source_sees_the_devices_macros(check, tool, app, tmp_path):
    (tmp_path / "k.cl").write_text(HEAD + """  out[i] = __OPENCL_VERSION__;
#if defined(POCL_DEVICE_ADDRESS_BITS) && !defined(__NVPTX__)
  out[i] += 1000 * POCL_DEVICE_ADDRESS_BITS;
#endif
#ifdef cl_khr_fp16
  out[i] += 1;
#endif
}""")
    result = check("--", app, "file", "k.cl", "")
    assert result.counts == (1, 0) and result.stdout.startswith("64")
    assert result.stdout == tool(app, "file", tmp_path / "k.cl", "")


@pytest.mark.parametrize("line_end, mark", [("\r\n", "\ufeff"), ("\r", "")], ids=["windows", "cr"])
def test_headers_are_found_in_untidy_sources(check, app, tmp_path, line_end, mark):
    files = {
        "größe.cl": '// ß\n#include "a.h"\n#include <next.h>\n' + HEAD + "out[i] = A + B + C; }",
        "one/a.h": '#define NAME \\ \n "b ü.h"\n#include NAME // é\n#define A 100',
        "two/b ü.h": "#include <c.h>\n#define B 20",
        "one/c.h": "#define C 3",
        "two/c.h": "#error an angled name does not start in the folder of its file",
        "one/next.h": "#include_next <next.h>",
        "two/next.h": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(mark + text, newline=line_end)
    result = check("--", app, "file", "größe.cl", "-I one -I two")
    assert (result.counts, result.stdout) == ((1, 0), "123\n")


def test_an_apostrophe_in_a_folder_does_not_hide_later_options(check, app, tmp_path):
    for folder in ("o'neil", "inc"):
        (tmp_path / folder).mkdir()
    (tmp_path / "inc/a.h").write_text("#define A 5\n")
    (tmp_path / "k.cl").write_text('#include "a.h"\n' + HEAD + "out[i] = A; }")
    assert check("--", app, "file", "k.cl", "-I o'neil -I inc").counts == (1, 0)


def test_command_buffers_are_named_as_unseen(check, app):
    assert "cl_khr_command_buffer) run on the driver" in check("--", app, "commands").stderr


def test_a_report_that_cannot_be_written_is_an_error(kloupe):
    assert "No space left" in kloupe("check", "--report", "/dev/full", "--", "true",
                                     status=2).stderr


def test_an_empty_build_log_is_replaced_by_our_diagnostics(check, app, bad_driver, tmp_path):
    (tmp_path / "k.cl").write_text(HEAD + "  out[i] = missing;\n}\n")
    command = ("--", app, "file", "k.cl", "")
    assert "k.cl:3:12" in check(*command, env=bad_driver, status=99).stderr
    assert "k.cl:3:12" not in check(*command, status=99).stderr


def test_vendors_debugging_options_work_on_any_driver(check, app, tmp_path):
    (tmp_path / "k.txt").write_text(HEAD + "  out[i] = in[i + n];\n}\n")
    options = '-g -s "my kernels/real.cl" -save-temps=temps/a'
    result = check("--", app, "file", "k.txt", options, status=1)
    assert result.report["findings"][0]["file"] == "my kernels/real.cl"
    saved = {path.suffix: path for path in (tmp_path / "temps").glob("a_0_*")}
    assert saved[".cl"].read_text() == (tmp_path / "k.txt").read_text()
    assert "_pocl_kernel_k" in saved[".isa"].read_text()


def test_temporary_files_are_saved_for_a_program_that_is_only_a_binary(check, tool, app, tmp_path):
    tool(app, "cached", tmp_path / "program.bin", "")
    check("--", app, "cached", "program.bin", "-save-temps", env={"XDG_CACHE_HOME": str(tmp_path)},
          status=2)
    saved = {path.suffix: path for path in tmp_path.glob("_temp_0_*")}
    assert set(saved) == {".bin", ".isa"}
    assert "_pocl_kernel_add" in saved[".isa"].read_text()


def test_the_applications_status_is_passed_on(check, kloupe):
    assert "saw no OpenCL call" in check("--", "sh", "-c", "exit 7", status=7).stderr
    assert "cannot run ./missing" in kloupe("check", "--", "./missing", status=2).stderr
    assert "after --" in kloupe("check", status=2).stderr
    assert "count from 1" in kloupe("check", "--launch", "0", "--", "true", status=2).stderr


def test_findings_outlive_a_crash_of_the_application(check, app):
    result = check("--", app, "ending", "abort", status=1)
    assert "SIGABRT" in result.stderr and len(result.report["findings"]) == 1


def test_a_timeout_says_where_the_kernel_was(check, app):
    result = check("--timeout", 0.2, "--", app, "ending", "spin", status=1)
    assert "launch 2 (spin) timed out" in result.stderr and "while (out[0] != n)" in result.stderr


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("victim, how", [("application", signal.SIGKILL),
                                         ("kloupe", signal.SIGKILL), ("kloupe", signal.SIGINT)])
def test_when_one_side_dies_the_other_ends(kloupe, app, tmp_path, victim, how):
    report = tmp_path / "report.json"
    command = [kloupe.path, "check", "--report", report, "--", app, "ending", "spin"]
    with subprocess.Popen(command, stdout=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as checker:
        application = int(checker.stdout.readline())
        [folder] = tmp_path.glob("kloupe-*")
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700 and (folder / "socket").is_socket()
        time.sleep(0.3)
        os.kill(application if victim == "application" else checker.pid, how)
        status = checker.wait(timeout=120)
    deadline = time.monotonic() + 120
    while is_running(application):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert len(json.loads(report.read_text())["findings"]) == 1
    assert status == (-how if (victim, how) == ("kloupe", signal.SIGKILL) else 1)


def test_the_layer_exports_only_opencl_and_neither_it_nor_the_replayer_needs_llvm(kloupe, tool):
    layer = kloupe.build / "lib/kloupe/libkloupe-layer.so"
    names = tool("nm", "-D", "--defined-only", "--just-symbols", layer).split()
    assert "clInitLayer" in names and all(name.startswith("cl") for name in names)
    for path in (layer, kloupe.build / "bin/kloupe-replay"):
        assert "LLVM" not in tool("ldd", path)


def test_a_sample_of_piglit_conforms(root, tool, tmp_path):
    if not list(Path("/usr/lib").glob("*/piglit")):
        pytest.skip("piglit is not installed")
    output = tool(sys.executable, root / "scripts/conformance.py", "piglit/execute/*", "--sample",
                  8, "--work", tmp_path)
    assert output.count(": passes") >= 6
