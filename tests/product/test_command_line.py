"""What every command has in common."""

import re
import subprocess

import pytest


@pytest.fixture(scope="module")
def commands(kloupe):
    return re.findall(r"^  ([a-z]+) ", kloupe("--help").stdout, re.M)


def test_every_command_of_the_interface_has_help_with_an_example(kloupe, commands):
    assert set(commands) >= set("info disasm extract cfg report diff asm strip verify build layout "
                                "where map run check capture reduce bench debug dap targets "
                                "devices doctor".split())
    for command in commands:
        assert re.search(rf"Example:\n  .*kloupe {command}", kloupe(command, "--help").stdout)


def test_commands_agree_on_their_flags(kloupe, commands):
    for command in commands:
        text = kloupe(command, "--help").stdout
        assert "`" not in text
        assert "--json" not in text or "-o, --output" in text, command
        common = re.findall(r"^  (?:-o, )?(--output|--options|--kernel) (\S+)", text, re.M)
        for flag, value in common:
            assert value in {"--output": ("FILE", "DIR"), "--options": ("STRING",),
                             "--kernel": ("NAME",)}[flag], command


def test_version_names_llvm(kloupe):
    assert re.fullmatch(r"kloupe [\d.]+\nLLVM 22[\d.]+\n", kloupe("--version").stdout)


@pytest.mark.parametrize("words, message", [
    (["disam"], "did you mean 'disasm'?"),
    (["disasm", "x", "--kernal=k"], "did you mean '--kernel'?"),
    (["disasm", "x", "--syntax", "att2"], "is not one of"),
    (["disasm"], "FILE is required"),
    (["disasm", "x", "--kernel"], "--kernel needs a value"),
    (["debug", "-ex"], " -ex needs a value"),
    (["disasm", "x", "--kernel", "a", "--kernel", "b"], "--kernel: it is given more than once"),
    (["disasm", "x", "y"], "unexpected argument 'y'"),
    (["run", "x", "--threads", "1.5"], "--threads: '1.5' is not a whole number"),
    (["run", "x", "--threads", "-1"], "--threads: it cannot be negative"),
    (["run", "x", "--threads", "9" * 20], f"--threads: {'9' * 20} is out of range"),
    (["run", "x", "--threads", "02000"], "not 2000"),
    (["run", "x", "--threads", "0x800"], "not 2048"),
    (["run", "x", "--timeout", "1,5"], "--timeout: '1,5' is not a number"),
    (["info", "missing\x1b[2J"], "missing\\x1b[2J: cannot open: No such file"),
])
def test_wrong_usage(kloupe, words, message):
    assert message in kloupe(*words, status=2).stderr


def test_the_man_page_has_every_command_and_no_warning(kloupe, commands):
    result = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbu", "-rLL=200n"], text=True,
                            input=kloupe("manual", "man").stdout, capture_output=True)
    assert result.stderr == ""
    assert all(f"kloupe {command} [OPTIONS]" in result.stdout for command in commands)


@pytest.mark.parametrize("words, expected", [
    ("kloupe disa", "disasm"), ("kloupe disasm --sy", "--syntax"),
    ("kloupe disasm --syntax a", "amd")])
def test_bash_completion(kloupe, tool, words, expected):
    script = (f'{kloupe("manual", "bash").stdout}\nCOMP_WORDS=({words}); '
              'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); '
              '_kloupe kloupe "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
    assert tool("bash", "-c", script) == expected + "\n"


def test_zsh_completion(kloupe, tmp_path):
    pexpect = pytest.importorskip("pexpect")
    kloupe("manual", "zsh", "-o", tmp_path / "_kloupe")
    shell = pexpect.spawn("zsh -f", encoding="utf-8", timeout=120, cwd=tmp_path)
    shell.sendline(f"fpath=({tmp_path} $fpath); autoload compinit; compinit -uD; "
                   "kloupe() { echo \"<$*>\" }; echo $((6 * 7))!")
    shell.expect("42!")
    shell.sendline("kloupe disa\t--sy\ta\t")
    shell.expect("<disasm --syntax amd>")
    shell.close()


def test_doctor_tells_what_is_there_from_what_is_not(kloupe, tmp_path):
    (tmp_path / "ptxas").touch(mode=0o755)
    alone = {"PATH": str(tmp_path), "CUDA_PATH": str(tmp_path), "OCL_ICD_VENDORS": str(tmp_path)}
    found = {part["name"] for part in kloupe.json("doctor", env=alone)["parts"] if part["found"]}
    assert found == {"layer", "replayer", "ptxas"}
    text = kloupe("doctor", env=alone).stdout
    assert re.search(r"nvdisasm +not found\n  would add: .*cubins", text)
    assert re.search(r"OpenCL driver +found", kloupe("doctor").stdout)
