"""Where the debugger stops, forward and back."""

import json
import re
from pathlib import Path

import pytest


def test_next_visits_each_line_once_and_crosses_the_barrier(debug, lines):
    session = debug("walk.json", "break #loop", "run", "next 15", "print next")
    turn = ["loop", "square", lines["square"] + 1]
    assert session.lines == [*turn, "sum", *turn, "sum", *turn, "break", "share", "barrier",
                             "after", "store"]
    assert session.items == ["0"]
    assert session.values == ["3"]


def test_step_enters_a_header_and_finish_shows_the_result(debug, lines):
    session = debug("walk.json", "b #call work-item 5", "r", "s", "bt", "up", "p gid", "down",
                    "finish", "n")
    assert session.lines[:2] == ["call", "shift"]
    assert f"helpers.h:{lines['shift']}\n#1  walk (" in session.text
    assert session.values == ["5", "{position = {20.5, 21, 22}, tags = {5, 20}}"]
    assert session.lines[-2:] == ["call", lines["call"] + 1]


def test_until_leaves_a_loop_and_advance_goes_to_a_line(debug):
    session = debug("walk.json", "tbreak #sum", "run", "until", "until #store", "info breakpoints")
    assert session.lines == ["sum", "share", "store"]
    assert "No breakpoints" in session.text


def test_conditions_hit_counts_and_logging(debug):
    session = debug("walk.json", "break #sum if gid == 6 && square > 0", "break #first hit 10",
                    'dprintf #store if gid > 9,"next=%03d\\n",next', "run", "p i", "c", "c")
    assert session.items == ["6", "9"]
    assert session.values == ["1"]
    assert [line for line in session.text.splitlines() if line.startswith("next=")] == [
        "next=023", "next=017"]


def test_a_condition_on_a_loop_variable_is_tested_in_each_iteration(debug):
    assert debug("walk.json", "break #loop if i == 2", "run", "p sum").values == ["1"]


def test_a_line_without_code_moves_on_or_says_why_not(debug, lines):
    session = debug("walk.json", "break #comment", "break helpers.h:#unused", "break shif",
                    "break other.cl:3", "break kernels.cl:999", "break faulty", "run", "kill")
    assert session.lines == ["call"]
    for reason in ("never called", "did you mean shift?", "no code comes from a file called other",
                   "has only"):
        assert any("never bound" in line and reason in line for line in session.text.splitlines())
    assert "was never reached: no launch could reach it" in session.text


def test_locations_as_gdb_has_them(debug, lines):
    session = debug("names.json", "tbreak hit if ray == 3", "run", "up", "break +1", "tbreak -1",
                    f'break "names.cl:{lines["use"]}"', "clear", "info breakpoints")
    assert "Temporary breakpoint 1, hit (ray=3)" in session.text
    assert "Deleted breakpoint 4.\n" in session.text
    assert re.findall(r"^\d +breakpoint .* names.cl:(\d+)", session.text, re.M) == [
        str(lines["use"] + 1), str(lines["use"] - 1)]


def test_list_takes_ranges_and_survives_the_last_line_number(debug):
    session = debug("names.json", "list ,2", "list hit,+1", "list 40,4294967295", "list")
    assert session.lines == [1, 2, 16, 17, "numbers", 41]
    assert "out of range" in session.text


def test_starting_again_blames_no_breakpoint(debug):
    session = debug("names.json", "start", "break #use", "start", "quit 3", status=3)
    assert session.text.count("Temporary breakpoint") == 2 and "never" not in session.text


def test_a_wrong_condition_is_refused_at_once(debug):
    session = debug("walk.json", "break #sum if gdi == 1", "break #sum if gid ==", "info b",
                    errors=2)
    assert 'no symbol "gdi"' in session.errors[0]
    assert "No breakpoints" in session.text


def test_a_watchpoint_names_the_writer_and_ends_with_its_variable(debug, lines):
    session = debug("walk.json", "watch out[6]", "run", "delete", "run")
    assert "Old value = <unset>\nNew value = 39.5\nWritten by work-item 6 at " in session.text
    session = debug("walk.json", "tbreak #loop work-item 2", "run", "watch sum", "c", "c", "c")
    assert "Old value = 0\nNew value = 2" in session.text
    assert "Old value = 2\nNew value = 5" in session.text
    assert "sum no longer exists" in session.text and "The launch has finished" in session.text


def test_stops_at_a_finding_before_the_access(debug):
    session = debug("faulty.json", "run", "print gid", "continue", status=1)
    assert "out-of-bounds-write" in session.text
    assert (session.lines, session.values) == (["overrun"], ["3"])


def test_stops_at_the_first_nan_also_when_asked_late(debug):
    session = debug("faulty.json", "tbreak #overrun work-item 1", "run", "set var out[0] = 7",
                    "catch nan", "continue", "print ratio", "print out[0]")
    assert "computed a NaN" in session.text
    assert (session.items[-1], session.lines[-1]) == ("2", "divide")
    assert session.values == ["<unset>", "7"]


def test_going_back_restores_values_and_prints_nothing_twice(debug, lines):
    session = debug("walk.json", "break #after work-item 9", "run", "p sum", "reverse-next 3",
                    "rn 5", "p sum", "delete", "continue")
    assert session.lines[:4] == ["after", "barrier", "share", "break"]
    assert session.values == ["19", "9"]
    printed = [line for line in session.text.splitlines() if line.startswith("item ")]
    assert printed == [f"item {index}" for index in range(12)]


def test_reverse_step_enters_calls_and_reverse_continue_crosses_groups(debug):
    session = debug("walk.json", "break #loop work-item 10", "run", "rs 4", "rs", "break #load "
                    "work-item 1", "rc", "p out[0]", "rc")
    assert session.lines[-4:] == ["shift", "call", "load", "first"]
    assert session.items == ["10", "1", "0"]
    assert session.values == ["<unset>"]
    assert "No more reverse-execution history" in session.text


def test_reverse_continue_stops_before_a_watched_change(debug):
    session = debug("walk.json", "tbreak #store work-item 9", "run", "watch out[2]", "rc",
                    "p out[2]")
    assert (session.items[-1], session.lines[-1], session.values) == ("2", "store", ["<unset>"])


def test_who_wrote_goes_to_the_work_item_and_line(debug):
    session = debug("walk.json", "break #store work-item 9", "run", "who-wrote scratch[3]",
                    "who-wrote out[2]", "who-wrote sum", "who-wrote in[0]", errors=1)
    assert session.items == ["9", "11", "2"]
    assert session.lines == ["store", "share", "store", "sum"]
    assert "no statement of this launch has written in[0]" in session.errors[0]


def test_a_change_survives_travel_in_time(debug):
    session = debug("walk.json", "tbreak #share work-item 5", "run", "set var sum = 100", "next 2",
                    "work-item 0", "continue", "print out[4]")
    assert session.values == ["116.5"]


WALK = [{"buffer": "float", "count": 262144, "range": [0, 1]},
        {"buffer": "float", "count": 65536}, {"local": 16}]


def large_launch(folder, kernel, arguments):
    """Large enough for most groups to run without hooks at every statement."""
    launch = {"source": str(Path(__file__).parent / "data/kernels.cl"), "kernel": kernel,
              "global": [65536], "local": [4], "args": arguments}
    (folder / "large.json").write_text(json.dumps(launch))
    return folder / "large.json"


def test_a_large_launch_stops_counts_and_prints_as_a_small_one(debug, tmp_path):
    launch = large_launch(tmp_path, "walk", WALK)
    session = debug(launch, "break shift hit 3 if body.tags[0] % 10000 == table[0]", "run", "up",
                    "p v.x", "set var in[60000].x = 7", "who-wrote out[9000]", "p next", "delete",
                    "break #store if gid == 60000", "continue", "p moved.position.x", "continue",
                    "p out[65535]")
    assert session.items == ["20010", "9000", "60000"]
    assert session.values == ["80040", "18003", "7.5", "393205.5"]
    printed = [line for line in session.text.splitlines() if line.startswith("item ")]
    assert printed == [f"item {index}" for index in range(65536)]


def test_a_second_session_takes_its_code_from_the_cache(debug, tmp_path):
    launch = large_launch(tmp_path, "walk", WALK)
    for _ in range(2):
        session = debug(launch, "break #store if gid == 60000", "run", "p gid",
                        env={"XDG_CACHE_HOME": str(tmp_path)})
        assert session.values == ["60000"]
        assert len(list(tmp_path.glob("kloupe/kernels/llvmcache-*"))) == 1


@pytest.mark.parametrize("access, kind", [("read_only", "read-only-write"),
                                          ("write_only", "write-only-read")])
def test_a_large_launch_stops_where_it_goes_against_a_buffers_flags(debug, tmp_path, access, kind):
    (tmp_path / "k.cl").write_text(
        "kernel void k(global int *out) {\n  if (get_global_id(0) == 50000) out[0] += 1;\n}\n")
    (tmp_path / "k.json").write_text(json.dumps(
        {"source": "k.cl", "kernel": "k", "global": [65536], "local": [4],
         "args": [{"buffer": "int", "count": 1, "fill": 0, "access": access}]}))
    session = debug(tmp_path / "k.json", "run", status=(0, 1))
    assert f"[{kind}]" in session.text and session.items == ["50000"]


def test_a_large_launch_stops_at_a_late_finding(debug, tmp_path):
    launch = large_launch(tmp_path, "faulty", [{"buffer": "float", "count": 50000},
                                               {"value": "float", "data": [-1]}])
    session = debug(launch, "run", "print gid", "continue", status=1)
    assert session.values == ["49999"] and session.text.count("out-of-bounds-write") == 1


@pytest.mark.parametrize("clause, item", [
    ("work-item 40001", "40001"),
    ("if gid * 2 - 1 >= 80001 && lid != 1", "40002"),
    ("if lid - 4 > 0 || get_global_id(0) == 777", "777"),
    ("if 30000 - gid < 0 && v.x > 0", "30001"),
    ("if 30000 - gid > 40000u", "30001"),
    ("if gid * 100000 < 0", "21475")])
def test_conditions_in_a_large_launch_follow_cs_rules(debug, tmp_path, clause, item):
    launch = large_launch(tmp_path, "walk", WALK)
    assert debug(launch, f"break #share {clause}", "run").items == [item]


def test_compiled_conditions_stop_where_the_interpreter_would(debug):
    conditions = {"f / 2 > 2500.1 && (float)low * 1.5f >= 100": "20035",
                  "any(isnan(v))": "30000",
                  "!(v.z == 0) || !isfinite(pole)": "30000",
                  "spot.tags[0] % 10000 == -9999 && spot.tags[0] / TILE < -5000": "29999",
                  "all(fabs(spot.place) < 2.0f) == 0 && spot.place.w < -7000": "28001",
                  "(i & 0x7001) == 0x7001 && v.wx.y > 0 && out[0] == 0": "28673"}
    session = debug("numbers.json", *(command for text in conditions
                                      for command in (f"tbreak #numbers if {text}", "run", "p i")))
    assert session.values == list(conditions.values())


def test_an_unset_value_in_a_condition_is_no_finding_of_a_large_launch(debug, tmp_path):
    launch = large_launch(tmp_path, "walk", WALK)
    session = debug(launch, "break #square if square == 77", "break #store work-item 60000", "run",
                    "work-item 30000", timeout=300)
    assert session.items == ["60000", "30000"]
    assert session.text.count("counts as false") == 1
