"""Everything in the layer and the engine that has several threads. `./dev tsan` runs this file
under ThreadSanitizer."""

import json
import struct

import pytest

GROUPS = 256
ITEMS = 16 * GROUPS


@pytest.mark.parametrize("how", ["layer", "preload"])
@pytest.mark.parametrize("scenario, launches", [("storm", 48), ("threads", 40), ("events", 5)])
def test_threads_queues_and_callbacks_are_checked(check, app, how, scenario, launches):
    assert check("--inject", how, "--threads", 3, "--", app, scenario).counts == (launches, 0)


def test_checked_launches_mix_with_those_on_the_driver(check, app):
    assert check("--launch", "5-12,30-", "--", app, "storm").counts == (27, 0)


def test_threads_queues_and_callbacks_are_captured(kloupe, app, tmp_path):
    kloupe("capture", "--launch", "9-40", "-o", tmp_path, "--", app, "storm")
    listed = kloupe.json("info", tmp_path)["launches"]
    assert [(each["launch"], each["outputs"]) for each in listed] == [
        (number, True) for number in range(9, 41)]


def test_an_application_is_stopped_in_its_launch(check, app):
    assert "timed out" in check("--timeout", 0.3, "--", app, "ending", "spin", status=1).stderr


@pytest.fixture
def run(kloupe, tmp_path):
    """Runs a kernel's body on four threads. Gives the JSON, and the first buffer's numbers."""

    def run_body(body, *options, status=0):
        source = ("kernel void k(global int *p, global int *unset) {\n"
                  f"int i = get_global_id(0), l = get_local_id(0); local int s[16];\n{body}\n}}")
        (tmp_path / "a.json").write_text(json.dumps({
            "source": {"text": source}, "kernel": "k", "global": [ITEMS], "local": [16],
            "args": [{"buffer": "int", "count": ITEMS, "fill": 0},
                     {"buffer": "int", "count": ITEMS}]}))
        result = kloupe.json("run", tmp_path / "a.json", "--threads", 4, "--out", tmp_path,
                             *options, status=status)
        out = tmp_path / "arg0.bin"
        return result, out.exists() and struct.unpack(f"{ITEMS}i", out.read_bytes())

    return run_body


def test_a_clean_kernel_with_barriers(run):
    _, numbers = run("s[l] = unset[i] = i; barrier(CLK_LOCAL_MEM_FENCE); p[i] = s[15 - l];")
    assert numbers == tuple(item ^ 15 for item in range(ITEMS))


def test_atomics(run):
    _, numbers = run("atomic_inc(p); atomic_max(p + 1, i);")
    assert numbers[:2] == (ITEMS, ITEMS - 1)


def test_printf_keeps_its_order(run):
    result, _ = run('if (l == 0) printf("%d\\n", i);')
    assert result["printed"].split() == [str(item) for item in range(0, ITEMS, 16)]


@pytest.mark.parametrize("body, kinds", [
    ("p[l] += i;", {"data-race"}),
    ("s[0] = i; p[i] = 1;", {"data-race"}),
    (f"p[i + {ITEMS}] = 1; if (unset[i]) p[i] = 1 / l;", {"out-of-bounds-write", "uninitialized"}),
    ("if (l < 8) barrier(CLK_LOCAL_MEM_FENCE);", {"barrier-divergence"}),
], ids=["across-groups", "in-a-group", "faults", "divergence"])
def test_findings_in_every_group(run, body, kinds):
    result, _ = run(body, status=1)
    assert {finding["kind"] for finding in result["findings"]} == kinds


def test_a_timeout_stops_every_thread(run):
    result, _ = run("for (int n = 0; n != 1; n += 2) {}", "--timeout", 0.3, status=1)
    assert result["outcome"] == "timeout" and result["positions"]
