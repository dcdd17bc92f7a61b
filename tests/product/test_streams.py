"""Pipes, full disks and signals: the right status, and nothing half-written left behind."""

import os
import signal
import subprocess
import time

import pytest

V_MOV = bytes.fromhex("0103007e")
RAW = ["--raw", "--arch", "gfx803"]


@pytest.fixture(scope="module")
def long_code(tmp_path_factory):
    path = tmp_path_factory.mktemp("code") / "long.bin"
    path.write_bytes(V_MOV * 20_000_000)
    yield path
    path.unlink()


def test_a_full_disk_is_an_error(kloupe):
    with open("/dev/full", "w") as full:
        result = subprocess.run([kloupe.path, "--help"], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 2 and b"No space left" in result.stderr


def test_a_file_is_written_whole_or_not_at_all(kloupe, tmp_path):
    (tmp_path / "page").write_text("earlier")
    result = subprocess.run(["bash", "-c", "ulimit -f 1; $0 manual man -o page", kloupe.path],
                            cwd=tmp_path, capture_output=True)
    assert result.returncode == 2 and b"page: cannot write" in result.stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("page", "earlier")]


def test_a_closed_pipe_ends_quietly(kloupe, long_code):
    with subprocess.Popen([kloupe.path, "disasm", long_code, *RAW], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        assert b"v_mov_b32" in process.stdout.read(4096)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", -signal.SIGPIPE)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_half_written_file(kloupe, long_code, tmp_path, number):
    with subprocess.Popen([kloupe.path, "disasm", long_code, *RAW, "-o", tmp_path / "listing"],
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        while not any(file.stat().st_size for file in tmp_path.iterdir()):
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(number)
        assert process.wait() == -number
    assert list(tmp_path.iterdir()) == []


def test_a_signal_leaves_no_temporary_folder(kloupe, tmp_path):
    with subprocess.Popen([kloupe.path, "info", "-"], stdin=subprocess.PIPE, bufsize=0,
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        process.stdin.write(bytes(20 << 20))
        assert len(list(tmp_path.glob("*/.*"))) == 1
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("size", [(8 << 20) - 4, 8 << 20, (16 << 20) + 4])
def test_a_long_stream_is_read_whole(kloupe, tmp_path, size):
    code = V_MOV * (size // 4 - 1) + bytes.fromhex("000081bf")
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    kloupe("extract", "-", *RAW, "-o", tmp_path / "out", input=code, text=False,
           env={"TMPDIR": str(temporary)})
    assert {file.read_bytes() == code for file in (tmp_path / "out").rglob("*.bin")} == {True}
    assert list(temporary.iterdir()) == []


def test_writing_to_dev_stdout_keeps_what_is_there(kloupe, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with open(tmp_path / "log", "a") as log:
        subprocess.run([kloupe.path, "manual", "man", "-o", "/dev/stdout"], stdout=log, check=True)
    assert (tmp_path / "log").read_text().startswith("earlier\n.TH KLOUPE")
