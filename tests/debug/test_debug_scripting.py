"""Commands of breakpoints, the user's variables, watches of reads, calls and images."""

import os
import re
from pathlib import Path

import numpy
import pexpect

DATA = Path(__file__).parent / "data"


def test_commands_run_at_each_stop(debug, tmp_path):
    (tmp_path / "sum.gdb").write_text(
        "set $total = 0\nbreak 10\ncommands\n  silent\n  set $total += get_global_id(0)\n"
        "  continue\n  print 99\nend\n")
    (tmp_path / "self.gdb").write_text("source self.gdb\nsource self.gdb\n")
    session = debug("calls.json", "source sum.gdb", "info breakpoints", "run", "print $total++",
                    "print $total", "shell echo from the shell", "!exit 3", "source self.gdb",
                    "commands 7", "print 98", "end", "print $nothing", cwd=tmp_path, errors=4)
    assert session.values == ["6", "7"] and session.lines == []
    assert "\tsilent\n" in session.text and "from the shell\n" in session.text
    for error, words in zip(session.errors, ["status 3", "nested", "no breakpoint 7", "$nothing"]):
        assert words in error


def test_watchpoints_of_reads_and_with_conditions(debug):
    session = debug("calls.json", "tbreak #calls", "run", "rwatch in[2]", "rwatch pair.n",
                    "continue", "delete 3", "continue", "delete", "set $least = 50",
                    "watch *out@4 if out[3] > $least", "continue", "rwatch 1 + $least", errors=1)
    reads = re.findall(r"Read watchpoint \d: (.*)\n\nValue = (.*)\nRead by work-item (\d)",
                       session.text)
    assert reads == [("pair.n", "10", "0"), ("in[2]", "2.5", "2")]
    assert "New value = {28.5, 38.5, 48.5, 58.5}" in session.text
    assert session.text.count("New value") == 1


def test_the_programs_own_functions_can_be_called(debug):
    session = debug("calls.json", "break #reads if scramble(get_global_id(0)) == 1015568748", "run",
                    "print weigh(in + 1, &pair, 2)", "print doubled(pair)",
                    "print weigh(in, &pair, 4)", "print own_id()", "print pair.n", errors=2)
    assert session.items == ["1"]
    assert session.values == ["35", "{v = {2, 4, 6, 8}, n = 20}", "10"]
    assert "out-of-bounds-read at" in session.errors[0] and "get_global_id" in session.errors[1]


def test_images_are_printed_sampled_and_saved(debug, tmp_path):
    session = debug("pictures.json", "break #pixel", "run", "print in", "print linear",
                    "print in[1][0]", "print read_imagef(in, CLK_FILTER_LINEAR, (float2)(1, 0.5f))",
                    "print pixel", "print get_image_height(out)", "continue", "print *out",
                    "save in.npy in", "save in.png in", cwd=tmp_path)
    between = "{0.125, 0.1875, 0.25, 0.3125}"
    assert session.values == [
        "<image2d_ro_t: 2 by 2, RGBA FLOAT>",
        "<sampler_t: pixel coordinates, clamp_to_edge, linear>", "{0.5, 0.5625, 0.625, 0.6875}",
        between, between, "1", "{{{<unset>, <unset>, <unset>, <unset>}, " + between + "}}"]
    assert (numpy.load(tmp_path / "in.npy") == numpy.arange(16).reshape(2, 2, 4) / 16).all()
    assert "in.png: 2 by 2, black 0 to white 1;" in session.text


def test_an_interrupt_in_a_search_returns_to_the_prompt(kloupe, tmp_path):
    terminal = pexpect.spawn(str(kloupe.path), ["debug", "--", "true"], timeout=60,
                             env={**os.environ, "TERM": "xterm", "XDG_CACHE_HOME": str(tmp_path)})
    terminal.expect_exact("(kloupe) ")
    terminal.send("\x12")
    terminal.expect("bck")
    terminal.delaybeforesend = 0.3  # An interrupt only ends a read that has begun.
    terminal.sendintr()
    terminal.expect_exact("(kloupe) ")
    terminal.sendline("print 6 * 7")
    terminal.expect_exact("= 42")
    terminal.close()


def test_given_source_it_says_how_to_make_a_launch(kloupe):
    assert "kloupe info --launch" in kloupe("debug", DATA / "travel.cl", status=2).stderr
