"""kloupe where: with debug information against llvm-symbolizer, and without it."""

import json
import re
import shutil
import subprocess

import pytest
from native_tools import DATA, EXAMPLES, address_of, line_of, link_windows, objdump, symbols

CRASH = EXAMPLES / "crash.f90"
FAULT = line_of(CRASH, "! the fault")


def where(kloupe, *arguments, **options):
    return kloupe.json("where", *arguments, **options)["addresses"][0]


def place(answer):
    return answer["basis"], answer["frames"][0]["function"], answer["frames"][0]["line"]


@pytest.fixture(scope="module", params=["-O0 -fpie -pie", "-O2 -fpie -pie", "-O0 -fno-pie -no-pie",
                                        "-O2 -fno-pie -no-pie"])
def crash(request, tool, tmp_path_factory):
    """A folder with the program, a stripped copy, its map, two twins and its backtrace."""
    folder = tmp_path_factory.mktemp("crash")
    flags = [*request.param.split(), "-fno-inline"]
    tool("gfortran", *flags, CRASH, "-o", "prog", "-Wl,-Map=prog.map", cwd=folder)
    tool("gfortran", *flags, "-g", "-c", CRASH, "-o", "twin.o", cwd=folder)
    tool("gfortran", *flags, "twin.o", "-o", "twin", cwd=folder)
    tool("strip", "prog", "-o", "stripped", cwd=folder)
    errors = subprocess.run(folder / "prog", capture_output=True, text=True).stderr
    assert "SIGFPE" in errors
    (folder / "trace").write_text(errors)
    return folder


@pytest.mark.parametrize("arguments, expected", [
    ("prog", ("symbols", "average_", 0)),
    ("stripped --map prog.map", ("map", "average_", 0)),
    ("prog --twin twin", ("twin", "average_", FAULT)),
    ("prog --twin twin.o", ("twin", "average_", FAULT)),
    ("stripped --twin twin", ("twin", "average_", FAULT)),
    ("stripped --twin twin.o --map prog.map", ("twin", "average_", FAULT)),
    ("twin", ("debug-info", "average_", FAULT))])
def test_a_gfortran_backtrace(kloupe, crash, arguments, expected):
    answer = where(kloupe, *arguments.split(), "-", cwd=crash, input=(crash / "trace").read_text())
    assert place(answer) == expected


def test_without_lines_the_code_and_its_surroundings_are_shown(kloupe, tool, crash):
    address = address_of(tool, crash / "prog", "average_", "idiv")
    answer = where(kloupe, crash / "prog", hex(address))
    assert answer["offset"] == address - symbols(tool, crash / "prog")["average_"]
    assert [line["text"][:4] for line in answer["code"] if line["here"]] == ["idiv"]
    assert "_gfortran_st_write_done@plt" in answer["calls"] and "0.5" in answer["constants"]


def test_a_map_does_not_give_a_static_function_the_name_before_it(kloupe, tool, crash):
    address = symbols(tool, crash / "prog")["MAIN__"] + 4
    answer = where(kloupe, "stripped", hex(address), "--map", "prog.map", cwd=crash)
    assert answer["frames"] == [] and "static function" in answer["notes"][0]


def test_a_static_program_whose_backtrace_starts_in_its_own_signal_handler(kloupe, tool, tmp_path):
    tool("gfortran", "-static", "-s", CRASH, "-o", tmp_path / "prog")
    tool("gfortran", "-g", "-c", CRASH, "-o", tmp_path / "twin.o")
    trace = subprocess.run(tmp_path / "prog", capture_output=True, text=True).stderr
    output = kloupe("where", "prog", "-", "--twin", "twin.o", input=trace, cwd=tmp_path).stdout
    assert f"crash.f90:{FAULT}" in output and re.search(r"> 0x\w+  idiv", output)


def build(tool, folder, name, text, *flags):
    (folder / f"{name}.c").write_text(text)
    tool("gcc", "-O1", "-fno-inline", f"{name}.c", "-o", name, *flags, cwd=folder)
    return folder / name


DIVIDE = """#include <stdlib.h>
double scale = 1;
int divide(int a, int b) {
  scale *= 2.5;
  srand(a + 7);
  return a / b;
}
int main(int count, char **words) { return divide(9, count - 1) + 1; }
"""


@pytest.mark.parametrize("old, new, reason", [("a + 7", "a + 8", "other instructions"),
                                              ("2.5", "3.5", "constant 3.5"),
                                              ("srand", "srandom", "calls srandom")])
def test_a_twin_with_other_code_gives_no_line(kloupe, tool, tmp_path, old, new, reason):
    program = build(tool, tmp_path, "prog", DIVIDE)
    twin = build(tool, tmp_path, "twin", DIVIDE.replace(old, new), "-g", "-c")
    answer = where(kloupe, program, hex(address_of(tool, program, "divide", "idiv")), "--twin",
                   twin, status=1)
    assert place(answer) == ("symbols", "divide", 0)
    assert "code differs" in answer["notes"][0] and reason in answer["notes"][0]


def test_equal_functions_are_told_apart_or_refused(kloupe, tool, tmp_path):
    pair = "int one(int a, int b) { return a / b; }\nint two(int a, int b) { return a / b; }\n"
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    program = build(tool, tmp_path, "prog", pair, "main.c")
    tool("strip", program, "-o", tmp_path / "stripped")
    address = hex(address_of(tool, program, "two", "idiv"))
    both = build(tool, tmp_path, "both", pair, "-g", "-c")
    assert place(where(kloupe, tmp_path / "stripped", address, "--twin",
                       both)) == ("twin", "two", 2)
    first = build(tool, tmp_path, "first", pair.splitlines()[0], "-g", "-c")
    answer = where(kloupe, tmp_path / "stripped", address, "--twin", first, status=1)
    assert answer["frames"] == [] and "uncertain" in answer["notes"][0]


@pytest.mark.parametrize("flags", ["-fpic", "-fpic -fno-plt", "-fno-asynchronous-unwind-tables"])
def test_a_twin_object_matches_code_that_the_linker_rewrote(kloupe, tool, tmp_path, flags):
    text = "__thread int local = 3;\n" + DIVIDE.replace("a + 7", "local++")
    program = build(tool, tmp_path, "prog", text, *flags.split())
    twin = build(tool, tmp_path, "twin", text, "-g", "-c", *flags.split())
    tool("strip", program, "-o", tmp_path / "stripped")
    address = hex(address_of(tool, program, "divide", "idiv"))
    assert place(where(kloupe, tmp_path / "stripped", address, "--twin",
                       twin)) == ("twin", "divide", 7)


def test_a_map_of_another_link_is_refused(kloupe, tool, tmp_path):
    program = build(tool, tmp_path, "prog", DIVIDE)
    build(tool, tmp_path, "other", DIVIDE + "int more(void) { return 1; }", "-Wl,-Map=other.map")
    result = kloupe("where", program, "main", "--map", tmp_path / "other.map", status=2)
    assert "another link" in result.stderr


def assert_agrees_with_llvm_symbolizer(kloupe, tool, program, addresses):
    words = [hex(address) for address in addresses]
    theirs = json.loads(tool("llvm-symbolizer-22", "--output-style=JSON", "-e", program, *words))
    ours = kloupe.json("where", program, *words)["addresses"]
    assert [[(f["function"], f["file"], f["line"]) for f in a["frames"]] for a in ours] == [
        [(f["FunctionName"], f["FileName"], f["Line"]) for f in a["Symbol"]] for a in theirs]
    assert any(len(answer["frames"]) > 1 for answer in ours)


def test_every_instruction_of_a_cpp_program(kloupe, tool, tmp_path):
    tool("g++", "-O2", "-g", EXAMPLES / "dot.cpp", "-o", tmp_path / "dot")
    addresses = [row[0] for row in objdump(tool, tmp_path / "dot")["main"]
                 if not row[1].startswith("nop")]
    # Enough of them for several threads.
    assert_agrees_with_llvm_symbolizer(kloupe, tool, tmp_path / "dot",
                                       addresses * (4000 // len(addresses)))


def test_a_pdb_is_used_unless_it_is_from_another_build(kloupe, tool, tmp_path):
    program = link_windows(tool, tmp_path)
    addresses = [row[0] for row in objdump(tool, program)[".text"] if row[1] == "callq"]
    assert_agrees_with_llvm_symbolizer(kloupe, tool, program, addresses)
    moved = where(kloupe, program, hex(addresses[0] - 0x140000000 + 0x7ff600000000), "--base",
                  "0x7ff600000000")
    assert place(moved)[:2] == ("debug-info", "choose")
    shutil.copy(program, tmp_path / "old.exe")
    link_windows(tool, tmp_path, "/base:0x150000000", "/map")
    result = kloupe("where", tmp_path / "old.exe", hex(addresses[0]))
    assert "another build" in result.stderr and "sample.c" not in result.stdout


def test_separate_debug_files(kloupe, tool, tmp_path):
    program = build(tool, tmp_path, "prog", DIVIDE, "-g", "-Wl,--build-id=0xabcdef01")
    address = hex(address_of(tool, program, "divide", "idiv"))
    tool("objcopy", "--only-keep-debug", "prog", "prog.debug", cwd=tmp_path)
    tool("objcopy", "--strip-all", "--add-gnu-debuglink=prog.debug", "prog", cwd=tmp_path)
    assert place(where(kloupe, program, address)) == ("debug-info", "divide", 6)
    (tmp_path / "store/.build-id/ab").mkdir(parents=True)
    (tmp_path / "prog.debug").rename(tmp_path / "store/.build-id/ab/cdef01.debug")
    assert where(kloupe, program, address)["basis"] == "none"
    assert place(where(kloupe, program, address, "--debug-dir", tmp_path / "store"))[2] == 6


TRACED = """#include <execinfo.h>
#include <signal.h>
#include <unistd.h>
void report(int) { void *at[9]; backtrace_symbols_fd(at, backtrace(at, 9), 1); _exit(0); }
int divide(int a, int b) { return a / b; }
int main(int count, char **words) {
  signal(SIGFPE, report);
  divide(1, count - 1);
  return 3;
}
"""


@pytest.mark.parametrize("flags", ["-pie", "-pie -rdynamic", "-no-pie"])
def test_a_glibc_backtrace_gives_the_lines_of_the_calls(kloupe, tool, tmp_path, flags):
    program = build(tool, tmp_path, "prog", TRACED, "-g", "-O0", *flags.split())
    trace = "\ufeff" + tool(program).replace("\n", "\r\n")
    answers = kloupe.json("where", program, "-", input=trace)["addresses"]
    assert [place(answer)[1:] for answer in answers] == [("report", 4), ("divide", 5), ("main", 8),
                                                         ("_start", 0)]


def test_a_gdb_backtrace_is_echoed_with_its_lines(kloupe, tool, tmp_path):
    program = build(tool, tmp_path, "prog", TRACED, "-g", "-O0")
    code = objdump(tool, program)
    after_call = next(b[0] for a, b in zip(code["main"], code["main"][1:]) if "<divide>" in a[2])
    frames = [address_of(tool, program, "divide", "idiv"), after_call]
    lines = [f"#{n}  {0x555555554000 + address:#018x} in ?? ()" for n, address in enumerate(frames)]
    lines.append("#2  0x00007ffff7a4524a in ?? () from /lib/libc.so.6 \x1b[2J")
    output = kloupe("where", program, "-", input="\n".join(lines)).stdout.splitlines()
    assert output[::2] == [lines[0], lines[1], lines[2].replace("\x1b", "\\x1b")]
    assert "divide at" in output[1] and "prog.c:5" in output[1] and "prog.c:8" in output[3]


def test_spellings_of_an_address(kloupe, tool, tmp_path):
    program = build(tool, tmp_path, "prog", DIVIDE, "-g", "-no-pie")
    address = address_of(tool, program, "divide", "idiv")
    offset = address - symbols(tool, program)["divide"]
    spellings = [
        hex(address), f"{address:x}", f"{address:016X}",
        str(address), f"divide+{offset:#x}"
    ]
    answers = kloupe.json("where", program, *spellings)["addresses"]
    assert [answer["address"] for answer in answers] == [address] * 5
    assert where(kloupe, program, "0x7ffff7a4524a", status=1)["frames"] == []
    assert "not an address" in kloupe("where", program, "0xzz", status=2).stderr


def test_an_amd_code_object(kloupe, tool, tmp_path):
    source = tmp_path / "k.cl"
    source.write_text("static float half_of(float x) {\n  return x * 0.3f;\n}\n"
                      "kernel void scale(global float *p) {\n  *p = half_of(*p);\n}\n")
    tool("clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-nogpulib", "-g", source, "-o",
         tmp_path / "k.co")
    listing = tool("llvm-objdump-22", "--disassemble-symbols=scale", tmp_path / "k.co")
    address = int(re.search(r"v_mul.*// (\w+):", listing)[1], 16)
    offset = address - symbols(tool, tmp_path / "k.co")["scale"]
    for arguments in [hex(address)], [hex(offset), "--kernel", "scale"]:
        frames = where(kloupe, tmp_path / "k.co", *arguments)["frames"]
        assert [(frame["function"], frame["line"]) for frame in frames[:1]] == [("half_of", 2)]
        assert frames[1]["line"] == 5


def test_ptx_lines_and_a_cubin(kloupe, tool, tmp_path):
    tool("nvdisasm", "--version")
    ptx = DATA / "lines.ptx"
    assert place(where(kloupe, ptx, line_of(ptx, "mul.f32"))) == ("debug-info", "second", 22)
    tool("ptxas", "-arch=sm_90", "-lineinfo", ptx, "-o", tmp_path / "k.cubin")
    rows = kloupe.json("disasm", tmp_path / "k.cubin", "--kernel",
                       "second")["modules"][0]["functions"]
    [address] = [i["address"] for i in rows[0]["instructions"] if i["mnemonic"].startswith("FMUL")]
    assert place(where(kloupe, tmp_path / "k.cubin", hex(address), "--kernel", "second"))[2] == 22
    assert "--kernel" in kloupe("where", tmp_path / "k.cubin", "0x10", status=2).stderr


def test_an_offset_in_a_kernel_may_lie_in_a_callee_placed_there(kloupe, tool, tmp_path):
    tool("nvdisasm", "--version")
    tool("ptxas", "-arch=sm_90", "-lineinfo", DATA / "lines.ptx", "-o", tmp_path / "k.cubin")
    functions = kloupe.json("disasm", tmp_path / "k.cubin")["modules"][0]["functions"]
    [callee] = [function for function in functions if "root" in function["name"]]
    address = next(i["address"] for i in callee["instructions"] if i["mnemonic"] == "FADD")
    answer = where(kloupe, tmp_path / "k.cubin", hex(address), "--kernel", "third")
    assert place(answer) == ("debug-info", callee["name"], 31)


@pytest.fixture(scope="module")
def traced(tool, tmp_path_factory):
    """A program, and the addresses in it of a fault and of its entry point."""
    program = build(tool, tmp_path_factory.mktemp("traced"), "my.solver", TRACED, "-g", "-O0")
    return program, address_of(tool, program, "divide", "idiv"), symbols(tool, program)["_start"]


@pytest.mark.parametrize("form", [
    "#0 {fault:#x} in divide a.c:5\n#1 {start:#x} in _start (/bin/my.solver+{offset:#x})\n",
    "/bin/renamed.solver(+{offset:#x})[{start:#x}]\n#0 {fault:#x} in ???",
    "\ufeff#0\xa0\xa0\x1b[34m{fault:#018x}\x1b[m\xa0in ?? ()\r\n"
    "my.solver(+{offset:#x})[{start:#x}]",
    "#0 {fault:#x} in ???\rmy.solver(+{offset:#x})[{start:#x}]\r"])
def test_backtraces_as_people_paste_them(kloupe, traced, form):
    program, fault, start = traced
    base = 0x555555554000
    text = form.format(fault=base + fault, start=base + start, offset=start)
    answers = kloupe.json("where", program, "-", input=text, status=(0, 1))["addresses"]
    assert {each["file_address"] for each in answers} == {fault, start}
    assert ("debug-info", "divide", 5) in map(place, answers)


def test_a_backtrace_in_utf16_is_named(kloupe, traced):
    result = kloupe("where", traced[0], "-", input="0x1139".encode("utf-16"), text=False, status=2)
    assert b"standard input: the text is UTF-16" in result.stderr
