"""kloupe capture, and replaying and timing launches on a device."""

import json
import resource
import shutil
import struct
import subprocess

import pytest

HEAD = "kernel void k(global int *out, global int *in, int n) {\n  size_t i = get_global_id(0);\n"
SCALE = """kernel void scale(global float *data) {
  float x = data[get_global_id(0)];
  for (int i = 0; i < ROUNDS; ++i) x = x * 0.5f + 1;
  data[get_global_id(0)] = x;
}
"""


@pytest.fixture
def capture(kloupe, tmp_path):
    def run(*arguments, **options):
        result = kloupe("capture", "-o", "out", *arguments, cwd=tmp_path, **options)
        result.folders = sorted((tmp_path / "out").iterdir())
        return result

    return run


@pytest.fixture
def scale(tmp_path):
    (tmp_path / "scale.cl").write_text(SCALE)
    (tmp_path / "scale.json").write_text(json.dumps({
        "source": "scale.cl", "options": "-DROUNDS=40", "kernel": "scale", "global": [4096],
        "args": [{"buffer": "float", "count": 4096, "range": [0, 1]}]}))
    return tmp_path / "scale.json"


@pytest.mark.parametrize("scenario, launch", [("buffers", 3), ("images", 1), ("svm", 1),
                                              ("nulls", 1), ("events", 3), ("linked", 1),
                                              ("threads", 20)])
def test_a_capture_gives_the_drivers_outputs_on_the_device_and_in_the_engine(
        capture, kloupe, app, scenario, launch):
    [folder] = capture("--launch", launch, "--", app, scenario).folders
    for reference in ("capture", "engine"):
        result = kloupe.json("run", folder, "--device", 0, "--compare", reference)
        assert (result["compared_with"], result["outputs_agree"]) == (reference, True)


def test_a_capture_holds_the_headers_of_build_time_and_moves_anywhere(capture, kloupe, app,
                                                                      tmp_path):
    sources = tmp_path / "sources"
    (sources / "inc/deep").mkdir(parents=True)
    (sources / "inc/deep/a.h").write_text('#pragma once\n#include "../b.h"\n#define A 100\n')
    (sources / "inc/b.h").write_text("#define B 20\n")
    (sources / "c.h").write_text("#define C 3\n")
    (sources / "k.cl").write_text(f"""#define QUOTE(x) #x
#define PATH(x) QUOTE(x)
#include PATH(FOLDER/a.h)
/* #include "absent.h" */ #include "{sources}/c.h"
{HEAD} out[i] = A + B + C + in[i]; }}""")
    result = capture("--", app, "file", "sources/k.cl", "-I sources/inc -DFOLDER=deep",
                     "sources/inc/b.h")
    assert result.stdout == "123\n" and result.folders[0].name == "0001-k"
    moved = shutil.move(result.folders[0], tmp_path / "else where")
    shutil.rmtree(sources)
    for index, where in enumerate([(), ("--device", 0), ("--device", 0, "--binary")]):
        kloupe("run", moved / "launch.json", *where, "--out", tmp_path / str(index))
        assert (tmp_path / f"{index}/arg0.bin").read_bytes() == struct.pack("64i", *range(123, 187))


def test_equal_data_is_stored_once_and_info_lists_the_launches(capture, kloupe, app, tmp_path):
    first, second, third = capture("--", app, "repeat", 2).folders
    assert (second / "memory0.out.bin").samefile(third / "memory0.in.bin")
    assert (first / "program.bin").samefile(third / "program.bin")
    listed = kloupe.json("info", tmp_path / "out")["launches"]
    assert [(each["launch"], each["kernel"], each["outputs"]) for each in listed] == [
        (1, "add", True), (2, "add", True), (3, "add", True)]
    assert "shares memory with argument 0" in kloupe("info", first).stdout
    assert "already there" in capture("--", app, "repeat", 1, status=2).stderr


def test_a_crash_of_the_driver_leaves_the_guilty_launch(capture, kloupe, app, bad_driver):
    result = capture("--", app, "repeat", 5, env={**bad_driver, "CRASH_AT": "2"}, status=134)
    assert [folder.name for folder in result.folders] == ["0001-add", "0002-add"]
    assert "0002-add holds a launch that the driver did not finish" in result.stderr
    assert kloupe.json("run", result.folders[1])["findings"] == []


def test_a_full_disk_is_an_error_and_leaves_earlier_launches_whole(capture, kloupe, tmp_path):
    (tmp_path / "main.py").write_text("""
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
import numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void k(global int *p) { p[0] = 1; }").build()
for count in (4, 1 << 20):
    data = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numpy.ones(count))
    program.k(queue, (1,), None, data)
""")
    limit = (1 << 20, resource.RLIM_INFINITY)
    result = capture("--", "/usr/bin/python3", "main.py", status=2,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert "cannot capture launch 2 (k)" in result.stderr and "File too large" in result.stderr
    [folder] = result.folders
    assert kloupe.json("run", folder, "--device", 0)["outputs_agree"]


def test_the_replayer_captures_and_replays_alone(kloupe, app, tmp_path):
    for path in ("bin/kloupe-replay", "lib/kloupe/libkloupe-layer.so"):
        (tmp_path / "a b" / path).parent.mkdir(parents=True)
        shutil.copy(kloupe.build / path, tmp_path / "a b" / path)
    replayer = tmp_path / "a b/bin/kloupe-replay"
    subprocess.run([replayer, "capture", "--inject", "preload", "-o", tmp_path / "out", "--", app,
                    "repeat", "1"], check=True)
    assert b"match the capture's" in subprocess.check_output(
        [replayer, "run", tmp_path / "out/0002-add"])


def test_differences_give_the_first_the_count_and_the_ulps(kloupe, scale, tmp_path):
    expected = [0x40000000] * 4096  # 2.0
    expected[5] += 3
    expected[9] += 1000
    expected[20] -= 100
    (tmp_path / "expected.bin").write_bytes(struct.pack("4096I", *expected))
    launch = json.loads(scale.read_text())
    launch["args"][0]["output"] = "expected.bin"
    scale.write_text(json.dumps(launch))
    [difference] = kloupe.json("run", scale, "--device", 0, status=1)["differences"]
    assert [difference[key] for key in ("first", "count", "mismatches", "max_ulps", "actual")] == [
        9, 3, 2, 1000, "2"]
    assert "by at most 1000 ULPs, which is allowed" in kloupe(
        "run", scale, "--device", 0, "--ulps", 1000).stdout


def test_devices_are_listed_and_a_wrong_number_is_refused(kloupe, scale, tmp_path):
    devices = kloupe.json("devices")["devices"]
    assert any(device["platform"] == "Portable Computing Language" for device in devices)
    assert "there is no device" in kloupe("run", scale, "--device", len(devices), status=2).stderr
    assert kloupe.json("devices", env={"OCL_ICD_VENDORS": str(tmp_path)})["devices"] == []


def test_bench_takes_options_sources_and_binaries(kloupe, capture, app, scale, tmp_path):
    result = kloupe.json("bench", scale, "--against", "-DROUNDS=41 -w", "--rounds", 9)
    assert (result["outputs_agree"], result["rounds"]) == (True, 9)
    assert result["interval"][0] <= result["ratio"] <= result["interval"][1]

    (tmp_path / "wrong.cl").write_text(SCALE.replace("+ 1", "+ 2"))
    wrong = kloupe("bench", scale, "--against", tmp_path / "wrong.cl", status=1).stdout
    assert "4096 of 4096 float elements differ" in wrong and "nothing was timed" in wrong
    (tmp_path / "broken.cl").write_text("kernel void scale(")
    assert "cannot build" in kloupe("bench", scale, "--against", tmp_path / "broken.cl",
                                    status=1).stderr

    [folder] = capture("--launch", 2, "--", app, "repeat", 1).folders
    assert "the outputs agree" in kloupe("bench", folder, "--against", folder / "program.bin",
                                         "--rounds", 8).stdout


def on_device(kloupe, folder, source, *options, **rest):
    (folder / "a.json").write_text(json.dumps(
        {"source": source, "options": "-I inc", "kernel": "k", "global": [1],
         "args": [{"buffer": "int", "count": 1}]}))
    return kloupe("run", folder / "a.json", "--device", 0, *options, **rest)


def test_the_device_gets_the_header_that_the_engine_took(kloupe, tmp_path):
    for folder, value in (("src", 1), ("inc", 2)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.h").write_text(f"#define A {value}\n")
    (tmp_path / "src/k.cl").write_text('#include "a.h"\nkernel void k(global int *p) { *p = A; }')
    on_device(kloupe, tmp_path, "src/k.cl", "--out", tmp_path)
    assert (tmp_path / "arg0.bin").read_bytes() == struct.pack("i", 1)


def test_a_buffer_is_not_passed_for_a_value(kloupe, tmp_path):
    assert "argument 0 of k: the launch gives a buffer or an image, but the kernel" in on_device(
        kloupe, tmp_path, {"text": "kernel void k(long n) {}"}, "--compare", "none",
        status=2).stderr


def test_a_timeout_holds_on_the_device(kloupe, tmp_path):
    source = {"text": "kernel void k(volatile global int *p) { while (*p == 0) {} }"}
    assert "timed out on the device after 0.2 s" in on_device(
        kloupe, tmp_path, source, "--compare", "none", "--timeout", 0.2, status=1).stderr


def test_what_a_kernel_prints_on_the_device_is_escaped(kloupe, tmp_path):
    source = {"text": 'kernel void k(global int *p) { printf("%c[2J\\n", 27); }'}
    result = on_device(kloupe, tmp_path, source, "--compare", "none", "--json")
    assert "\\x1b[2J" in result.stderr and "\x1b" not in result.stderr + result.stdout


def test_the_replayers_results_go_to_a_file_or_report_a_full_disk(kloupe, scale, tmp_path):
    for command in (("devices",), ("bench", scale, "--against", "-w", "--rounds", 8)):
        assert kloupe(*command, "--json", "-o", tmp_path / "out").stdout == ""
        assert json.loads((tmp_path / "out").read_text())["schema"] == 1
        assert "No space left" in kloupe(*command, "-o", "/dev/full", status=2).stderr
