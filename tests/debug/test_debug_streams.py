"""Untidy and hostile text going into the debugger, and output that cannot be written."""

import json
import re
import resource
import subprocess
import sys
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
SCRIPT = "# é\nbreak shift\nrun\nprint by"


def launch_of(folder, name, source):
    (folder / name).write_bytes(source.encode())
    (folder / "k.json").write_text(json.dumps(
        {"source": name, "kernel": "k", "global": [1], "args": [{"buffer": "int", "count": 1}]}))
    return folder / "k.json"


def requests(*commands):
    bodies = [json.dumps({"seq": number, "type": "request", "command": name, "arguments": given})
              for number, (name, given) in enumerate(commands)]
    return "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode()


def adapter_session(kloupe, last_event, *commands):
    """All that the adapter writes up to an event, and the messages in it."""
    with subprocess.Popen([kloupe.path, "dap"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as adapter:
        adapter.stdin.write(requests(("initialize", {}), *commands, ("configurationDone", {})))
        adapter.stdin.flush()
        bodies = []
        while not bodies or json.loads(bodies[-1]).get("event") != last_event:
            length = int(adapter.stdout.readline().split()[1])
            bodies.append(adapter.stdout.read(2 + length)[2:].decode())
    return "".join(bodies), [json.loads(body) for body in bodies]


@pytest.mark.parametrize("end", ["\r\n", "\r"])
@pytest.mark.parametrize("option", [["--batch", "-x", "script"], []], ids=["file", "stdin"])
def test_commands_may_have_any_line_end_and_a_byte_order_mark(kloupe, tmp_path, option, end):
    script = ("\ufeff" + SCRIPT.replace("\n", end)).encode()
    (tmp_path / "script").write_bytes(script)
    result = kloupe("debug", *option, DATA / "walk.json", input=script, text=False, cwd=tmp_path)
    assert (result.stdout.splitlines()[-1], result.stderr) == (b"$1 = 0.5", b"")


@pytest.mark.parametrize("command, name", [
    (["debug", "-x", "script", "--", "true"], "script"),
    (["debug", "--", "true"], "standard input"),
    (["dap"], "standard input")])
def test_utf16_is_named(kloupe, tmp_path, command, name):
    (tmp_path / "script").write_bytes(SCRIPT.encode("utf-16"))
    result = kloupe(*command, input=SCRIPT.encode("utf-16"), text=False, cwd=tmp_path, status=2)
    assert re.search(f"{name}.*UTF-16", result.stderr.decode())


def test_an_error_in_a_script_has_its_line(kloupe, tmp_path):
    (tmp_path / "script").write_text("print 1\n\nprint 1 +\n")
    result = kloupe("debug", "--batch", "-x", "script", "--", "true", cwd=tmp_path)
    assert "script:3: expected a value" in result.stderr


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_source_may_have_any_line_end_and_an_odd_name(debug, tmp_path, end):
    source = "\ufeffkernel void k(global int *o) { // é\n  for (;;)\n    break;\n  *o = 1;\n}"
    launch = launch_of(tmp_path, "é k.cl", source.replace("\n", end))
    session = debug(launch, "break é k.cl:3", "run", "next", "list 1,1")
    assert re.findall(r"^\d\t.*", session.text, re.M) == [
        "3\t    break;", "4\t  *o = 1;", "1\tkernel void k(global int *o) { // é"]


HOSTILE = """kernel void k(global int *o) { // \x1b]0;title\x07 \x9b
  constant char *text = "\\033[2J\\r";
  printf("%s\\a\\302\\233\\n", text);
  o[1] = 1; // \x1b[2J
}"""


def test_control_characters_do_not_reach_the_terminal(kloupe, tmp_path):
    commands = ["break 3", "run", "x/s text", 'printf "%c%s", text[0], text', "continue", "list",
                "backtrace", "info sources", "info breakpoints", "info work-items", "break \x1b"]
    result = kloupe("debug", launch_of(tmp_path, "k\x1b[1m.cl", HOSTILE),
                    input="\n".join(commands).encode(), text=False, status=1)
    text = (result.stdout + result.stderr).decode()
    assert not CONTROL.search(text)
    for escaped in (r"k\x1b[1m.cl:4", r"\x1b]0;title\x07", r"\x1b[2J\x0d\x07", r'"\033[2J\015"'):
        assert escaped in text


def test_control_characters_stay_text_for_an_editor(kloupe, tmp_path):
    launch = launch_of(tmp_path, "k\x1b[1m.cl", HOSTILE)
    raw, messages = adapter_session(kloupe, "stopped", ("launch", {"launchFile": str(launch)}))
    assert not CONTROL.search(raw)
    assert {"category": "stdout", "output": "\x1b[2J\r\a\x9b\n"} in [
        message["body"] for message in messages]


def test_an_editor_gets_a_character_that_was_written_in_two_halves(kloupe):
    program = "import os, time; os.write(1, b'a\\xc3'); time.sleep(0.2); os.write(1, b'\\xa9')"
    _, messages = adapter_session(kloupe, "terminated",
                                  ("launch", {"program": sys.executable, "args": ["-c", program]}))
    assert "".join(message["body"]["output"] for message in messages
                   if message["body"].get("category") == "stdout") == "aé"


@pytest.mark.parametrize("arguments, commands", [
    (["debug", DATA / "walk.json"], b"run\nprint 1\n"),
    (["debug", DATA / "faulty.json"], b"run\nprint 1\n"),
    (["dap"], requests(("initialize", {}), ("threads", {})))], ids=["printf", "finding", "dap"])
def test_a_full_disk_ends_the_session(kloupe, arguments, commands):
    with open("/dev/full", "wb") as full:
        result = subprocess.run([kloupe.path, *arguments], input=commands, stdout=full,
                                stderr=subprocess.PIPE, timeout=120)
    assert (result.returncode, result.stderr.count(b"No space left")) == (2, 1)


def test_a_buffer_that_cannot_be_saved_leaves_no_file_and_status_2(debug, tmp_path):
    session = debug("image.json", "run", "save a.npy pixels", "save a.png pixels", "print 1",
                    cwd=tmp_path, errors=2, status=2,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)))
    assert session.values == ["1"] and not list(tmp_path.iterdir())
