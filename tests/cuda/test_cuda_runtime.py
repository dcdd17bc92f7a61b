"""Programs that nvcc builds, under `check`, `capture` and `debug`."""

import csv
import json
import re
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"
MARKED = {name: (kind, number)
          for number, line in enumerate((DATA / "bugs.cu").read_text().splitlines(), 1)
          for name, kind in re.findall(r"(?://|,) ([a-z-]+): ([a-z-]+)", line)}
RECORDED = dict(re.findall(r"^== (\S+)\n(.*?)(?=^== |\Z)", (DATA / "api.sm_90.txt").read_text(),
                           re.M | re.S))
CORRECT = ["unset-copy", "checked", "streams", "default-stream", "halves", "early-read",
           "early-write", "managed", "early-free", "branches", "last-word", "last-read", "polled"]


@pytest.fixture(scope="module")
def api(nvcc):
    return nvcc("api", "-nodlink", DATA / "api.cu")


def places(report):
    return [(finding["kind"], finding["line"]) for finding in report["findings"]]


@pytest.mark.parametrize("section", RECORDED)
def test_the_api_answers_as_nvidias_does(check, api, section):
    is_wrong = section in ("wrong-memory", "processes")
    result, _ = check(api, section, options=["--arch", "sm_90"], status=int(is_wrong))
    assert result.stdout == RECORDED[section]


@pytest.mark.parametrize("name", MARKED)
def test_a_bug_is_found_at_its_line(check, bugs, name):
    _, report = check(bugs, name, options=["--leaks"] * (name == "leak"), status=1)
    assert set(places(report)) == {MARKED[name]}


@pytest.mark.parametrize("name", CORRECT)
def test_its_correct_twin_passes(check, bugs, name):
    assert check(bugs, f"ok-{name}")[1]["findings"] == []


def test_a_finding_names_the_allocation_the_free_and_the_launch(check, bugs):
    [finding] = check(bugs, "stale", status=1)[1]["findings"]
    lines = (DATA / "bugs.cu").read_text().splitlines()

    def line_in(text):
        return lines[int(re.search(r"bugs\.cu:(\d+)", text)[1]) - 1]

    allocated, freed = finding["hints"][-2:]
    assert "cudaMalloc(" in line_in(allocated) and "cudaFree(" in line_in(freed)
    assert "consume<<<" in line_in(finding["host_stack"][0])


def test_a_race_between_streams_names_both_kernels(check, bugs):
    [finding] = check(bugs, "streams", status=1)[1]["findings"]
    assert "kernel produce in stream 1" in finding["message"]
    assert finding["related"][0]["line"] == MARKED["stale"][1]


@pytest.mark.parametrize("name, byte", [("last-word", 8 * 2**15 - 8), ("last-read", 4 * 2**15 - 4)])
def test_both_forms_of_a_kernel_track_the_same_bytes(check, bugs, name, byte):
    exact, quick = (check(bugs, name, status=1,
                          env={"KLOUPE_ROWS": rows})[1]["findings"] for rows in "08")
    assert exact == quick and f"writes byte {byte} of" in quick[0]["message"]


def test_unset_bytes_name_their_allocation(check, bugs):
    [finding] = check(bugs, "unset-copy", status=1)[1]["findings"]
    assert "allocated by cudaMalloc" in finding["hints"][-1]


def test_a_kernel_that_waits_for_the_host_is_refused_and_not_accused(check, bugs):
    result, report = check(bugs, "awaited", status=2)
    assert report["findings"] == [] and "it waits for the host" in result.stderr


def test_checks_none_only_runs_and_kernel_selects(check, bugs):
    assert check(bugs, "streams", options=["--checks", "none"])[1]["findings"] == []
    result, report = check(bugs, "ok-list", options=["--kernel", "walk"])
    assert result.stdout == "0 506 507 9\n"
    assert (report["launches"]["checked"], report["launches"]["unselected"]) == (1, 1)


def test_kernels_that_kernels_launch_run_in_their_streams_order(check, bugs):
    result, report = check(bugs, "ok-children")
    assert (result.stdout, report["launches"]["checked"]) == ("12345\n", 5)


def test_a_static_kernel_is_selected_by_its_name(check, bugs):
    assert check(bugs, "ok-halves", options=["--kernel", "count"])[1]["launches"]["checked"] == 2


def test_what_is_lacking_is_named_once(check, bugs):
    result, report = check(bugs, "lacking")
    assert result.stdout == "cudaErrorNotSupported\n" * 2
    assert result.stderr.count("cudaLogsCurrent") == 1
    assert report["cuda"]["unsupported"] == ["cudaLogsCurrent"]


def test_a_capture_keeps_pointers_and_variables(kloupe, bugs, tmp_path):
    kloupe("capture", "--kernel", "walk", "-o", tmp_path, "--", bugs, "ok-list")
    capture = tmp_path / "0002-walk"
    assert kloupe.json("run", capture, "--out", tmp_path / "out")["findings"] == []
    assert list(memoryview((tmp_path / "out/arg0.bin").read_bytes()).cast("i"))[:4] == [0, 506, 507,
                                                                                        9]
    # The replayer's driver is kloupe's own here, which gives each allocation another address.
    replayed = kloupe("check", "--", kloupe.build / "bin/kloupe-replay", "run", capture, "--json")
    assert json.loads(replayed.stdout)["outputs_agree"] is True


def test_a_cooperative_launch_is_captured(kloupe, api, tmp_path):
    kloupe("capture", "--arch", "sm_90", "--kernel", "mirror", "-o", tmp_path, "--", api,
           "launches")
    [capture] = tmp_path.glob("*-mirror")
    assert kloupe.json("run", capture, "--out", tmp_path / "out")["findings"] == []
    assert memoryview((tmp_path / "out/arg0.bin").read_bytes()).cast("i")[0] == 255


def test_the_debugger_stops_in_a_kernel_and_the_program_goes_on(kloupe, bugs):
    line = next(number for number, text in enumerate((DATA / "bugs.cu").read_text().splitlines(), 1)
                if "sum + threadIdx.x" in text)
    result = kloupe("debug", "--batch", "-ex", f"break bugs.cu:{line} work-item 1", "-ex", "run",
                    "-ex", "continue", "--", bugs, "ok-list")
    assert "sum + threadIdx.x" in result.stdout and "0 506 507 9\n" in result.stdout


@pytest.mark.parametrize("build, cure", [
    ({"runtime": "static"}, "nvcc -cudart shared"),
    ({"code": "arch=compute_80,code=sm_80"}, "code=compute_80"),
    ({"code": "arch=compute_90,code=compute_90"}, "--arch sm_90")])
def test_what_cannot_run_gets_its_cure_and_fails(check, nvcc, tmp_path, build, cure):
    source = tmp_path / "careless.cu"
    source.write_text("__global__ void idle() {}\n"
                      "int main() { idle<<<1, 1>>>(), idle<<<1, 1>>>(); }\n")
    result, report = check(nvcc("careless", "-nodlink", source, **build), status=2)
    assert result.stderr.count(cure) == 1 and len(report["cuda"]["refusals"]) == 1


@pytest.mark.parametrize("name", ["bug_race_two_streams", "ok_symbols_and_printf"])
def test_public_cases(check, nvcc, shared, name):
    source = shared / f"cuda-cases/{name}.cu"
    marked = [(match[1], number) for number, line in enumerate(source.read_text().splitlines(), 1)
              if (match := re.search(r"// <- (\S+)", line))]
    result, report = check(nvcc(name, "-nodlink", source), status=len(marked))
    assert places(report) == marked
    with open(shared / "cuda-cases/expected.tsv") as table:
        printed = {row["case"]: row["h100_output"] for row in csv.DictReader(table, delimiter="\t")}
    assert marked or "|".join(result.stdout.splitlines()) == printed[name]
