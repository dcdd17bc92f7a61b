"""Unmodified applications under the debugger, in the terminal and through the adapter."""

import os
import re
import sys
import zipfile
from pathlib import Path

import pexpect
import pytest

DATA = Path(__file__).parent / "data"
PROMPT = r"\(kloupe\) "


def terminal(kloupe, *arguments):
    child = pexpect.spawn(str(kloupe.path), ["debug", *map(str, arguments)], encoding="utf-8",
                          timeout=120, dimensions=(50, 200), env={**os.environ, "TERM": "xterm"})
    child.expect(PROMPT)

    def ask(keys):
        child.send(keys + "\r")
        child.expect(PROMPT)
        return child.before

    return child, ask


def test_stops_in_the_header_of_a_generated_kernel(kloupe, pipeline):
    child, ask = terminal(kloupe, "--", *pipeline)
    assert "pending" in ask("break weights.h:4 work-item 7")
    stop = ask("run")
    assert "Launch 3: blend, work-item 7" in stop and "weigh (value=51, index=7)" in stop
    assert "$1 = 0.125" in ask("pri\t weight")
    assert "$2 = 7" in ask("p ind\t")
    assert "$3 = 7" in ask("\x1b[A")
    ask("set var weight = 2")
    assert "return result" in ask("next")
    assert "blend (" in ask("")
    assert "data[7] = 102" in ask("continue")
    child.sendeof()
    child.expect(pexpect.EOF)
    assert child.wait() == 0


def test_pyopencl_stops_on_its_first_and_its_cached_run(debug, root, tmp_path):
    application = [sys.executable, DATA / "pipeline.py", root / "examples/pipeline", tmp_path]
    # kloupe asks pyopencl not to use its cache; an application may use one all the same.
    for cache, cached in (("insist", False), ("insist", True), ("obey", False)):
        session = debug([*application, cache], "break weights.h:4 work-item 7", "run",
                        "print value", "continue")
        assert f"built from the cache: {cached}" in session.text
        assert (session.items, session.values) == (["7"], ["51"])
        assert "data[7] = 6.375" in session.text


def test_generated_source_has_a_stable_name_that_takes_breakpoints(debug, pipeline):
    session = debug(pipeline, "break kernel blend", "run", "list")
    name, = set(re.findall(r"at (blend\S*\.cl):3", session.text))
    assert "float shifted = data[i] + 2;" in session.text
    session = debug(pipeline, f"break {name}:5 work-item 3", "run", "print shifted")
    assert session.values == ["11"]


def test_a_launch_number_selects_one_launch(debug, pipeline):
    session = debug(pipeline, "break launch 2 work-item 0", "break launch 9", "run", "p data[5]",
                    "continue")
    assert "Launch 2: square" in session.text and session.values == ["5"]
    assert "no launch numbered 9 could reach it" in session.text


def test_a_file_that_is_part_of_a_generated_source_takes_breakpoints(debug, pipeline, tmp_path):
    (tmp_path / "part.cl").write_bytes(b"  int i = get_global_id(0);\r\n"
                                       b"  float shifted = data[i] + 2;\r\n")
    session = debug(pipeline, "break part.cl:2 work-item 4", "run", "p i", cwd=tmp_path)
    assert "at part.cl:2" in session.text and session.values == ["4"]


def test_the_application_keeps_its_input_and_status(debug):
    session = debug(["sh", "-c", "read word; echo got $word; exit 7"], "break blur", "run",
                    input="hello\n", status=7, errors=1)
    assert "got hello" in session.text
    assert "never bound: no program with source has been built" in session.text


@pytest.mark.parametrize("launch", ["spin.json", "spin_large.json"])
def test_ctrl_c_stops_a_kernel_that_never_ends(kloupe, launch):
    child, ask = terminal(kloupe, DATA / launch)
    child.sendline("run")
    child.expect("spinning")
    child.sendintr()
    child.expect(PROMPT)
    assert "Interrupted" in child.before and "while (flag[0] == 0)" in child.before
    ask("set var flag[0] = 1")
    assert "The launch has finished" in ask("c")
    child.close()


def test_the_adapter_with_microsofts_client(kloupe, pipeline, tool, root):
    environment = ["KLOUPE=" + str(kloupe.path), "PIPELINE=" + pipeline[0]]
    output = tool("env", *environment, "sh", "-c", "node --test-reporter=tap $0 >&2 && echo passed",
                  root / "tests/debug/adapter.js")
    assert output == "passed\n"


def test_the_adapter_refuses_what_is_not_its_protocol(kloupe):
    result = kloupe("dap", input="Content-Length: 99999999999\r\n\r\n", status=2)
    assert "not the Debug Adapter Protocol" in result.stderr


def test_the_editor_extension_packs(root, tool, tmp_path):
    tool("sh", root / "editors/vscode/pack.sh", tmp_path / "kloupe.vsix")
    assert {"extension/package.json", "extension/extension.js", "extension/LICENSE.txt"} <= set(
        zipfile.ZipFile(tmp_path / "kloupe.vsix").namelist())
