"""The driver API and the libraries' exports. Nothing here needs nvcc."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

CLIENT = Path(__file__).parent / "data/driver.py"


def client(scenario):
    return sys.executable, "-S", CLIENT, scenario


def exports(tool, library):
    rows = [line.split() for line in tool("nm", "-D", "--defined-only", library).splitlines()]
    return {name.split("@")[0] for _, kind, name in rows if kind != "A"}


def test_each_context_has_its_own_module_and_variables(check):
    result, report = check(*client("contexts"))
    assert result.stdout == "5 7 9 11\n100 102 104 106\n201\n"
    assert report["launches"]["checked"] == 2


def test_a_finding_names_the_line_of_ptx_and_of_python(check):
    [finding] = check(*client("overrun"), status=1)[1]["findings"]
    assert (finding["kind"], finding["line"], finding["work_item"]) == ("out-of-bounds-write", 19,
                                                                        [4, 0, 0])
    assert [frame.split()[0] for frame in finding["host_stack"][:3]] == ["call", "fill", "overrun"]


def test_processes_share_device_memory(check):
    assert check(*client("shared_between_processes"))[0].stdout == "5 7 9 11\n"


def test_a_shareable_handle_leads_to_the_same_bytes(check):
    assert check(*client("shareable_handle"), options=["--leaks"])[0].stdout == "5 7 9 11\n"


def test_a_kernel_as_numba_writes_it_is_selected_and_waits_for_its_grid(check):
    result, report = check(*client("grid_barrier"), options=["--kernel", "mirror"])
    assert (result.stdout, report["launches"]["checked"]) == ("3 2 1 0\n", 1)


def test_a_stored_pointer_leads_to_the_present_bytes_of_registered_memory(check):
    assert check(*client("stored_host_pointer"))[0].stdout == "41\n42\n"


def test_entry_points_are_found_by_version(check):
    assert check(*client("entry_points"))[0].stdout.split("\n") == [
        "cuMemAlloc_v2", "cuCtxCreate_v2", "cuCtxCreate_v4", "cuMemAdvise",
        "cuMemcpyHtoD_v2_ptds", "", ""]


@pytest.mark.parametrize("scenario, printed, message", [
    ("cubin", "209\n", "load PTX in place of a cubin"),
    ("damaged", "218 True\n", "cannot load a module")])
def test_a_module_that_cannot_run_is_refused(check, scenario, printed, message):
    result, _ = check(*client(scenario), status=2)
    assert result.stdout == printed and message in result.stderr


def test_calls_fail_cleanly_once_kloupe_is_gone(kloupe, tmp_path):
    result = kloupe("check", "--", *client("orphaned"), status=-9, env={"TMPDIR": str(tmp_path)})
    assert result.stdout == "46\n" and "kloupe cannot be reached" in result.stderr


def test_a_closed_library_is_named(check, tool, kloupe, tmp_path):
    (tmp_path / "library.c").write_text(
        "int cuGetExportTable(void *, void *);\n"
        "int create(void) { return !cuGetExportTable(0, 0); }\n")
    library = tmp_path / "libcublas.so.13"
    tool("cc", "-shared", "-fPIC", "-o", library, tmp_path / "library.c",
         kloupe.build / "lib/kloupe/cuda/libcuda.so.1")
    result, _ = check(sys.executable, "-Sc", f"import ctypes; ctypes.CDLL('{library}').create()",
                      status=2)
    assert "libcublas.so.13 is a closed library" in result.stderr


def test_an_editor_stops_in_a_cuda_kernel(kloupe):
    program, *arguments = map(str, client("contexts"))
    target = {"program": program, "args": arguments, "stopOnEntry": True, "arch": "sm_75"}
    with subprocess.Popen([kloupe.path, "dap"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as adapter:
        for name, given in ("initialize", {}), ("launch", target), ("configurationDone", {}):
            body = json.dumps({"seq": 1, "type": "request", "command": name, "arguments": given})
            adapter.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        adapter.stdin.flush()
        event = None
        while event not in ("stopped", "terminated"):
            length = int(adapter.stdout.readline().split()[1])
            event = json.loads(adapter.stdout.read(2 + length)).get("event")
    assert event == "stopped"


def test_real_cuda_leaves_the_search_path_alone(kloupe):
    command = ["--", "sh", "-c", "echo $LD_LIBRARY_PATH"]
    env = {"LD_LIBRARY_PATH": "/own"}
    assert kloupe("check", *command, env=env).stdout.endswith("/lib/kloupe/cuda:/own\n")
    assert kloupe("check", "--real-cuda", *command, env=env).stdout == "/own\n"
    assert "sm_75, sm_80" in kloupe("check", "--arch", "sm_1", *command, status=2).stderr


def test_the_libraries_need_no_llvm_and_export_all_their_code(kloupe, tool):
    folder = kloupe.build / "lib/kloupe/cuda"
    assert "LLVM" not in tool("ldd", folder / "libcudart.so.13")
    own = exports(tool, folder / "libcuda.so.1")
    public = own.union(*(exports(tool, folder / f"libcudart.so.{version}") for version in (12, 13)))
    bodies = {name.removeprefix("kloupe_") for name in own if name.startswith("kloupe_")}
    for body in bodies - {"unsupported", "cudaInitModule"}:
        assert re.sub("_in12|_ptsz", "", body) in public
    for name in public:
        if name.endswith(("_ptsz", "_ptds")) and name[:-5] in bodies:
            assert name[:-5] + "_ptsz" in bodies


@pytest.mark.parametrize("ours, theirs", [("libcuda.so.1", "stubs/libcuda.so"),
                                          ("libcudart.so.13", "libcudart.so.13")])
def test_every_name_of_the_toolkit_is_there(kloupe, tool, toolkit, ours, theirs):
    library = toolkit / "lib64" / theirs
    if not library.exists():
        pytest.skip("the CUDA 13 toolkit is missing")
    assert exports(tool, library) <= exports(tool, kloupe.build / "lib/kloupe/cuda" / ours)


def test_run_ptx_agrees_with_the_h100(check, shared):
    launch = shared / "ptx-launches/triton_softmax/launch.json"
    assert check(sys.executable, shared / "tools/run_ptx.py",
                 launch)[0].stdout == f"{launch} agrees\n"
