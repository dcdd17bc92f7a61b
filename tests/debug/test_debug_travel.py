"""Going back inside a long group, after the end, and among groups that wait for each other."""

import re


def long_loops():
    """What the kernel of that name computes: x after each step, and `out`."""
    values, out, steps = list(range(4)), [0] * 4, {}
    for turn in range(3):
        for item in range(4):
            for step in range(20000):
                values[item] = (values[item] * 1664525 + 1013904223) % 2**32
                out[item] ^= values[item]
                steps[turn, item, step] = values[item], out[item]
        values = values[1:] + values[:1]
    return steps, [each + 1 for each in out]


def test_a_long_group_is_the_same_from_every_checkpoint(debug):
    steps, out = long_loops()
    session = debug(
        "long_loops.json", "break #last work-item 3", "run", "delete",
        "break #mix work-item 2 if i % 9000 == 8999", *["reverse-continue", "print x"] * 3,
        "reverse-next", "print out[2]", "who-wrote shared[3]", "print x", "delete", "continue",
        "print *out@4")
    assert session.values == [str(value) for value in [
        steps[2, 2, 17999][0], steps[2, 2, 8999][0], steps[1, 2, 17999][0], steps[1, 2, 17998][1],
        steps[0, 3, 19999][0], "{" + ", ".join(map(str, out)) + "}"]]
    assert session.lines[-2:] == ["scramble", "give"]


def test_going_back_after_the_end(debug):
    session = debug("walk.json", "run", "reverse-step", "print gid", "continue",
                    "who-wrote out[5]", "print gid", "continue", "break #store",
                    "reverse-continue", "print gid", "delete", "continue")
    assert session.lines == ["end", "store", "store"]
    assert session.values == ["11", "5", "11"]
    assert session.text.count("[The launch has finished]") == 4
    assert session.text.count("item 7\n") == 1


def test_groups_that_take_turns_keep_their_own_frames(debug):
    session = debug(
        "relay.json", "break #passed", "run", "print mine", "continue", "print mine", "print seen",
        "info work-items", "reverse-next", "print mine", "continue 3", "print seen",
        "delete", "next", "next", "next", "across mine + passed", "who-wrote passed",
        "print mine", "work-item 2", "print mine", "continue", "print *out@6")
    assert session.values == ["20", "10", "2", "10", "3", "0", "10",
                              "{300, 301, 210, 211, 120, 121}"]
    assert session.lines[:3] == ["passed", "passed", "wait"]
    assert re.search(r"^0 +3\n1 +4$", session.text, re.M)


def test_a_step_over_a_wait_lets_other_groups_run_and_keeps_a_watchpoint(debug):
    session = debug("relay.json", "tbreak #wait", "run", "watch passed", "until #passed",
                    "print seen", "continue")
    assert session.items == ["0"] and session.values == ["3"]
    assert "New value = 3\nWritten by work-item 0 " in session.text
