"""Counts of OpenCL C that can be worked out by hand."""
import json

import pytest


def pick(line, *names):
    return tuple(line[name] for name in names)


def test_lanes_part_at_branches_and_meet_again(kloupe, launch_of, marked):
    lines = marked(kloupe.json("profile", launch_of("flow")))
    assert {
        name: pick(line, "executions", "warp_executions", "divergent_branches")
        for name, line in lines.items()} == {
            "entry": (64, 2, 0),
            "loop": (160, 8, 6),
            "body": (96, 6, 0),
            "parity": (64, 2, 2),
            "even": (32, 2, 0),
            "odd": (32, 2, 0),
            "twice": (64, 4, 0),
            "never": (0, 0, 0),
            "switch": (64, 2, 2),
            "first": (16, 1, 0),
            "cases": (32, 2, 0),
            "barrier": (64, 2, 0),
            "together": (64, 2, 0)}
    assert pick(lines["body"], "global_requests", "global_sectors") == (6, 6)
    assert pick(lines["together"], "global_requests", "global_sectors") == (2, 8)
    assert lines["barrier"]["barriers"] == 2
    assert lines["loop"]["ways"] == [[96, 64]]
    assert lines["switch"]["ways"] == [[16, 16, 32]]


def test_lanes_meet_only_in_the_same_iteration_however_long_the_loop(kloupe, launch_of, marked):
    profile = kloupe.json("profile", launch_of("turns"))
    lines = marked(profile)
    assert pick(lines["turn"], "executions", "global_requests", "global_sectors") == (64, 8, 32)
    assert pick(lines["long"], "executions", "global_requests") == (64 * 3000 + 32, 2 * 3001)
    assert pick(profile["kernels"][0], "distinct_bytes", "exact") == (512, True)


@pytest.mark.parametrize("arch", ["sm_90", "gfx900"])
@pytest.mark.parametrize("kernel", ["flow", "turns", "again", "memory"])
def test_rows_count_as_the_replay_does(kloupe, launch_of, kernel, arch):
    replayed, in_rows = (kloupe("profile", "--json", launch_of(kernel), "--arch", arch,
                                env={"KLOUPE_ROWS": rows}) for rows in ("0", "16"))
    assert in_rows.stdout == replayed.stdout
    # A row counts no switch of three ways.
    assert ("did not run in rows" in in_rows.stderr) == (kernel == "flow")


def test_requests_sectors_passes_and_operations(kloupe, launch_of, marked):
    profile = kloupe.json("profile", launch_of("memory"))
    lines = marked(profile)
    assert pick(lines["column"], "local_requests", "local_passes") == (2, 64)
    assert pick(lines["broadcast"], "local_requests", "local_passes") == (2, 2)
    assert {
        name: pick(lines[name], "global_requests", "global_sectors", "fewest_global_sectors")
        for name in ("misaligned", "field", "lane", "vector", "unaligned", "atomic")} == {
            "misaligned": (2, 10, 8),
            "field": (2, 24, 8),
            "lane": (2, 32, 8),
            "vector": (2, 32, 32),
            "unaligned": (8, 128, 32),
            "atomic": (2, 2, 2)}
    assert pick(lines["atomic"], "atomics", "contended_atomics") == (64, 60)
    assert lines["vector"]["float_operations"] == 4 * 64
    assert pick(lines["math"], "float_operations", "special_operations") == (2 * 64, 64)
    assert profile["kernels"][0]["distinct_bytes"] == 64 * 16 + 8

    advice = {each["line"]: each for each in profile["advice"]}
    assert pick(advice[lines["column"]["line"]], "cause",
                "cure") == ("32 lanes hit one bank: `shared` has rows of 32 ints", "make them 33")
    assert "start 4 bytes into a sector" in advice[lines["misaligned"]["line"]]["cause"]
    assert "12 bytes apart" in advice[lines["field"]["line"]]["cause"]
    assert advice[lines["atomic"]["line"]]["kind"] == "contention"
    assert not {lines[name]["line"] for name in ("broadcast", "vector")} & set(advice)


@pytest.mark.parametrize("arch, misaligned, column, unaligned", [("Cape Verde", (1, 5), (1, 32), 1),
                                                                 ("gfx950", (1, 3), (1, 32), 1),
                                                                 ("gfx1100", (2, 4), (2, 64), 2)])
def test_arch_chooses_the_rules(kloupe, launch_of, marked, arch, misaligned, column, unaligned):
    lines = marked(kloupe.json("profile", launch_of("memory"), "--arch", arch))
    assert pick(lines["misaligned"], "global_requests", "global_sectors") == misaligned
    assert pick(lines["column"], "local_requests", "local_passes") == column
    assert lines["unaligned"]["global_requests"] == unaligned


def test_threads_and_a_second_attempt_change_no_count(kloupe, tmp_path):
    (tmp_path / "k.cl").write_text(
        "kernel void k(global int *a) { a[get_global_id(0) * 7 % 4001] = get_global_id(0); }")
    (tmp_path / "k.json").write_text(
        json.dumps({
            "source": "k.cl",
            "kernel": "k",
            "global": [4096],
            "local": [64],
            "args": [{
                "buffer": "int",
                "count": 4096}]}))
    alone = kloupe.json("profile", tmp_path / "k.json", "--threads", 1)
    assert pick(alone["kernels"][0], "work_items", "distinct_bytes") == (4096, 4 * 4001)
    assert kloupe.json("profile", tmp_path / "k.json", "--threads", 3) == alone
    raced = kloupe.json("profile", tmp_path / "k.json", "--threads", 3, "--checks", "all", status=1)
    assert [finding["kind"] for finding in raced["findings"]] == ["data-race"]
    assert raced["lines"] == alone["lines"]


def test_no_warp_has_more_than_64_lanes(kloupe, tmp_path):
    (tmp_path / "k.cl").write_text("__attribute__((intel_reqd_sub_group_size(128)))\n"
                                   "kernel void k(global int *a) { a[get_global_id(0)] = 1; }")
    (tmp_path / "k.json").write_text(json.dumps({
        "source": "k.cl", "kernel": "k", "global": [128], "local": [128],
        "args": [{"buffer": "int", "count": 128}]}))
    assert "up to 64 lanes" in kloupe("profile", tmp_path / "k.json", status=2).stderr


@pytest.mark.parametrize("words, message", [
    ([], "either a launch file"), (["x.json", "--", "true"], "either a launch file"),
    (["x.json", "--arch", "cypress"], "--arch: there are no rules for 'cypress'"),
    (["x.json", "--kernel", "k"], "of an application"), (["missing.json"], "missing.json")])
def test_wrong_usage(kloupe, words, message):
    result = kloupe("profile", *words, status=2)
    assert message in result.stderr and result.stdout == ""
