"""MASM source for `kloupe asm --format pe`."""

import re

from native_tools import EXAMPLES

SMALL = """.386
.model flat
includelib user32.lib
includelib kernel32.lib
extern _MessageBeep@4:proc
extern _ExitProcess@4:proc
.code
start:
    push 0
    call _MessageBeep@4
    LINE
    call _ExitProcess@4
end start
"""


def imports(tool, path):
    text = tool("llvm-readobj-22", "--coff-imports", path)
    return {block.split()[0]: set(re.findall(r"Symbol: (\w+)", block))
            for block in text.split("Name: ")[1:]}


def test_a_64_bit_program(kloupe, tool, tmp_path):
    program = tmp_path / "hello.exe"
    untidy = b"\xef\xbb\xbf" + (EXAMPLES / "hello-masm.asm").read_bytes().replace(b"\n", b"\r\n")
    kloupe("asm", EXAMPLES / "hello-masm.asm", "--format", "pe", "-o", program)
    kloupe("asm", "-", "--format", "pe", "-o", tmp_path / "same.exe", input=untidy, text=False)
    assert program.read_bytes() == (tmp_path / "same.exe").read_bytes()
    assert imports(tool, program) == {"kernel32.dll": {"GetStdHandle", "WriteFile", "ExitProcess"}}
    code = tool("llvm-objdump-22", "-d", program)
    assert "subq\t$0x38, %rsp" in code and re.search(r"leaq\t\w+\(%rip\), %rdx", code)
    assert kloupe("verify", program).stdout == ""


def test_a_32_bit_program_with_two_libraries(kloupe, tool, tmp_path):
    arguments = ("asm", "-", "--format", "pe", "-o", tmp_path / "a.exe")
    text = SMALL.replace("LINE", "push 0")
    assert "--import user32:" in kloupe(*arguments, input=text, status=1).stderr
    kloupe(*arguments, "--import", "user32:MessageBeep", input=text)
    assert imports(tool, tmp_path / "a.exe") == {"user32.dll": {"MessageBeep"},
                                                 "kernel32.dll": {"ExitProcess"}}


def test_what_llvm_lacks_is_named(kloupe, tmp_path):
    for line, advice in (("invoke ExitProcess, 0", "no INVOKE"), (".if eax == 0", "no .IF")):
        result = kloupe("asm", "-", "--format", "pe", "-o", tmp_path / "a.exe",
                        input=SMALL.replace("LINE", line), status=1)
        assert ":11:" in result.stderr and advice in result.stderr


def code_of(kloupe, tool, tmp_path, line, head=""):
    text = f"{head}\n.data\ntable dd 1, 2\n.code\nmain proc\n{line}\nmain endp\nend\n"
    kloupe("asm", "-", "--format", "pe", "-o", tmp_path / "a.exe", input=text)
    return tool("llvm-objdump-22", "-d", tmp_path / "a.exe")


def test_an_index_into_a_table_is_kept(kloupe, tool, tmp_path):
    assert "0x402000(,%rcx,4), %eax" in code_of(kloupe, tool, tmp_path, "mov eax, table[rcx*4]")


def test_a_32_bit_program_pushes_a_whole_address(kloupe, tool, tmp_path):
    assert "pushl\t$0x402000" in code_of(kloupe, tool, tmp_path, "push offset table", ".model flat")


def test_a_stdcall_import_needs_no_underscore(kloupe, tool, tmp_path):
    text = SMALL.replace("LINE", "").replace("_", "")
    kloupe("asm", "-", "--format", "pe", "-o", tmp_path / "a.exe", "--import", "user32:MessageBeep",
           input=text)
    listed = tool("llvm-readobj-22", "--coff-imports", tmp_path / "a.exe")
    assert set(re.findall(r"Symbol: (\S+)", listed)) == {"MessageBeep", "ExitProcess"}


def test_the_location_counter_is_refused_by_name(kloupe, tmp_path):
    hello = (EXAMPLES / "hello-masm.asm").read_text()
    for text in (hello.replace("equ 17", "equ $ - greeting"), hello.replace("dd ?", "dd $")):
        result = kloupe("asm", "-", "--format", "pe", "-o", tmp_path / "a.exe", input=text,
                        status=1)
        assert "has no $" in result.stderr


def test_a_comment_does_not_end_the_source(kloupe, tool, tmp_path):
    assert "cpuid" in code_of(kloupe, tool, tmp_path, "cpuid", "COMMENT !\nEnd of a sentence\n!")
