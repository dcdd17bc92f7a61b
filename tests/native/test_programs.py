"""asm --format elf|pe, and the loaders' rules in verify."""

import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from native_tools import EXAMPLES, link_windows, objdump

WINE_FOLDER = Path("/usr/lib/x86_64-linux-gnu/wine/x86_64-windows")


@pytest.fixture(scope="module")
def made(kloupe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    kloupe("asm", EXAMPLES / "hello-linux.s", "--format", "elf", "-o", folder / "hello")
    kloupe("asm", EXAMPLES / "hello-windows.s", "--format", "pe", "-o", folder / "hello.exe")
    return folder


def assemble(kloupe, folder, text, *options, **expected):
    (folder / "a.s").write_bytes(text.encode())
    return kloupe("asm", folder / "a.s", "-o", folder / "a", *options, **expected)


def test_the_elf_example_runs(tool, made):
    assert tool(made / "hello") == "hello from ELF\n"


def test_an_elf_program_with_main_and_the_c_library(kloupe, tmp_path):
    text = ("\ufeff# héllo\r\nmain: push rax\r\n mov rdi, [rsi + 8]\r\n call puts\r\n"
            " pop rax\r\n mov eax, 7\r\n ret")
    assemble(kloupe, tmp_path, text, "--format", "elf", "--syntax", "intel", "--import",
             "libc.so.6:puts")
    result = subprocess.run([tmp_path / "a", "word"], capture_output=True, text=True)
    assert (result.stdout, result.returncode) == ("word\n", 7)


@pytest.mark.parametrize("arch", ["i386", "aarch64"])
def test_start_up_code_calls_main_on_other_machines(kloupe, tool, tmp_path, arch):
    assemble(kloupe, tmp_path, "main: ret", "--format", "elf", "--arch", arch)
    assert any("<main>" in row[2] for row in objdump(tool, tmp_path / "a")["_start"])


def test_a_source_that_asks_for_a_terabyte_is_stopped(kloupe, tmp_path):
    result = assemble(kloupe, tmp_path, "start: .zero 1 << 40", "--format", "elf", status=2)
    assert "64 MiB" in result.stderr


def test_an_address_of_32_bits_is_not_cut_off(kloupe, tool, tmp_path):
    assemble(kloupe, tmp_path, "start: mov $start, %ecx", "--format", "pe")
    last = tool("llvm-objdump-22", "-d", tmp_path / "a").splitlines()[-1]
    assert f"${int(last.split(':')[0], 16):#x}, %ecx" in last
    assert "DYNAMIC_BASE" not in tool("llvm-readobj-22", "-h", tmp_path / "a")


def test_the_pe_example_runs_under_wine(made, tmp_path):
    if not shutil.which("wine"):
        pytest.skip("wine is not installed")
    # Setting up a prefix takes long, so one is kept between runs.
    prefix = Path.home() / ".cache/kloupe-dev/wine"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    environment = {**os.environ, "WINEPREFIX": str(prefix), "WINEDEBUG": "-all",
                   "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
    with open(tmp_path / "output", "wb") as output:
        subprocess.run(["wine", made / "hello.exe"], env=environment, stdout=output,
                       stderr=subprocess.DEVNULL, check=True, timeout=600)
    assert (tmp_path / "output").read_bytes() == b"hello from PE\r\n"


@pytest.mark.parametrize("arch, text", [("i386", "_start: push $0; call _ExitProcess@4"),
                                        ("aarch64", "start: bl ExitProcess"),
                                        ("x86-64", "start: call *__imp_ExitProcess(%rip)")])
def test_imports_from_the_command_line(kloupe, tool, tmp_path, arch, text):
    assemble(kloupe, tmp_path, text, "--format", "pe", "--arch", arch, "--import",
             "kernel32:ExitProcess")
    imports = tool("llvm-readobj-22", "--coff-imports", tmp_path / "a")
    assert "Name: kernel32.dll" in imports and "Symbol: ExitProcess (" in imports
    kloupe("verify", tmp_path / "a")


@pytest.mark.parametrize("text, message", [("start: nop\n frobnicate", "a.s:2:2"),
                                           ("start: call Missing", ".import"),
                                           ("other: ret", "no entry point"),
                                           (".import kernel32.dll", "a.s:1:1")])
def test_faults_in_the_source(kloupe, tmp_path, text, message):
    assert message in assemble(kloupe, tmp_path, text, "--format", "pe", status=1).stderr
    assert not (tmp_path / "a").exists()


def test_good_programs_pass(kloupe, tool, made, tmp_path):
    (tmp_path / "a.c").write_text("__thread int x; int main(void) { return x; }\n")
    tool("x86_64-w64-mingw32-gcc", "a.c", "-o", "mingw.exe", cwd=tmp_path)
    tool("x86_64-w64-mingw32-gcc", "a.c", "-shared", "-o", "mingw.dll", cwd=tmp_path)
    wine = [
        WINE_FOLDER / name for name in ("cmd.exe", "notepad.exe", "kernel32.dll", "ntoskrnl.exe")
    ]
    for path in [made / "hello", made / "hello.exe", tmp_path / "mingw.exe", tmp_path / "mingw.dll",
                 link_windows(tool, tmp_path), "/bin/sh", *filter(Path.exists, wine)]:
        kloupe("verify", path)


class Pe(bytearray):
    """The offsets are those of PE32+."""

    def __init__(self, path):
        super().__init__(path.read_bytes())
        self.coff = self.get(0x3c) + 4
        self.optional = self.coff + 20
        self.sections = self.optional + 240

    def get(self, at):
        return struct.unpack_from("<I", self, at)[0]

    def put(self, at, value, form="<I"):
        struct.pack_into(form, self, at, value)

    def offset(self, rva):
        """In the second section, which holds the imports."""
        return rva - self.get(self.sections + 52) + self.get(self.sections + 60)

    @property
    def imports(self):
        return self.offset(self.get(self.optional + 120))


def empty_last_section(pe):
    pe.put(pe.sections + 48, 0)
    pe.put(pe.sections + 56, 0)


def unsorted_exports(pe):
    table, names = pe.get(pe.sections + 52) + 0x180, pe.get(pe.imports)
    pe.put(pe.sections + 48, 0x200)
    pe.put(pe.optional + 112, table)
    pe.put(pe.offset(table + 24), 2)
    pe.put(pe.offset(table + 32), table + 40)
    for i, thunk in enumerate([names + 8, names]):
        pe.put(pe.offset(table + 40 + 4 * i), pe.get(pe.offset(thunk)) + 2)


def tls_with_an_rva(pe):
    table = pe.get(pe.sections + 52) + 0x180
    pe.put(pe.sections + 48, 0x200)
    pe.put(pe.optional + 184, table)
    pe.put(pe.optional + 188, 40)
    pe.put(pe.offset(table + 16), 0x2000)


def fixed_arm64(pe):
    pe.put(pe.coff, 0xaa64, "<H")
    pe.put(pe.optional + 70, 0, "<H")


PE_FAULTS = [
    ("pe-signature", "e_magic is 0", lambda pe: pe.put(0, 0, "<H")),
    ("pe-signature", "e_lfanew is 0x40", lambda pe: pe.put(0x3c, 0x40)),
    ("pe-machine", "Machine is 0x1234", lambda pe: pe.put(pe.coff, 0x1234, "<H")),
    ("pe-machine", "Magic is 0x20b", lambda pe: pe.put(pe.coff, 0x14c, "<H")),
    ("pe-section-table", "SizeOfOptionalHeader is 0xe0",
     lambda pe: pe.put(pe.coff + 16, 224, "<H")),
    ("pe-section-table", "SizeOfOptionalHeader is 0xf8",
     lambda pe: pe.put(pe.coff + 16, 248, "<H")),
    ("pe-characteristics", "Characteristics is 0x20,", lambda pe: pe.put(pe.coff + 18, 0x20, "<H")),
    ("pe-characteristics", "Characteristics is 0x2022",
     lambda pe: pe.put(pe.coff + 18, 0x2022, "<H")),
    ("pe-characteristics", "DllCharacteristics is 0x80",
     lambda pe: pe.put(pe.optional + 70, 0x80, "<H")),
    ("pe-characteristics", "app container", lambda pe: pe.put(pe.optional + 70, 0x1000, "<H")),
    ("pe-entry", "AddressOfEntryPoint is 0x40", lambda pe: pe.put(pe.optional + 16, 0x40)),
    ("pe-entry", "lies in .rdata", lambda pe: pe.put(pe.optional + 16, 0x2000)),
    ("pe-image-base", "ImageBase is 0x140001000", lambda pe: pe.put(pe.optional + 24, 0x40001000)),
    ("pe-alignment", "SectionAlignment is 0x1800", lambda pe: pe.put(pe.optional + 32, 0x1800)),
    ("pe-alignment", "SectionAlignment is 0x400", lambda pe: pe.put(pe.optional + 32, 0x400)),
    ("pe-alignment", "FileAlignment is 0x100", lambda pe: pe.put(pe.optional + 36, 0x100)),
    ("pe-subsystem", "version 3.0", lambda pe: pe.put(pe.optional + 48, 3)),
    ("pe-subsystem", "version 11.0", lambda pe: pe.put(pe.optional + 48, 11)),
    ("pe-load-config", "version 6.3", lambda pe: pe.put(pe.optional + 48, 0x30006)),
    ("pe-image-size", "set it to 0x3000", lambda pe: pe.put(pe.optional + 56, 0x2000)),
    ("pe-subsystem", "Subsystem is 0", lambda pe: pe.put(pe.optional + 68, 0, "<H")),
    ("pe-stack-heap", "SizeOfStackCommit", lambda pe: pe.put(pe.optional + 80, 0x200000)),
    ("pe-section-address", "VirtualAddress of .text is 0x2000",
     lambda pe: pe.put(pe.sections + 12, 0x2000)),
    ("pe-section-address", "a gap; set it to 0x2000", lambda pe: pe.put(pe.sections + 52, 0x3000)),
    ("pe-section-address", "an overlap", lambda pe: pe.put(pe.sections + 8, 0x1001)),
    ("pe-empty-section", "VirtualSize of .rdata", empty_last_section),
    ("pe-raw-data", "SizeOfRawData of .rdata", lambda pe: pe.pop()),
    ("pe-relocations", "ARM64", fixed_arm64),
    ("pe-imports", "20 zero bytes",
     lambda pe: pe.__setitem__(slice(pe.imports + 20, pe.imports + 40), b"A" * 20)),
    ("pe-imports", "8 bytes", lambda pe: pe.put(pe.offset(pe.get(pe.imports)) + 4, 0x2000)),
    ("pe-imports", "no hint", lambda pe: pe.put(at := pe.offset(pe.get(pe.imports)),
                                                pe.get(at) + 2)),
    ("pe-exports", "sorted", unsorted_exports),
    ("pe-tls", "AddressOfIndex", tls_with_an_rva),
]


def problems(kloupe, path):
    return [(p["kind"], p["reason"]) for p in kloupe.json("verify", path, status=1)["problems"]]


@pytest.mark.parametrize("kind, words, plant", PE_FAULTS, ids=[row[1] for row in PE_FAULTS])
def test_each_planted_pe_fault_is_named(kloupe, made, tmp_path, kind, words, plant):
    pe = Pe(made / "hello.exe")
    plant(pe)
    (tmp_path / "bad.exe").write_bytes(pe)
    found = problems(kloupe, tmp_path / "bad.exe")
    assert any(k == kind and words in reason for k, reason in found), found


def test_an_unrounded_image_size_is_only_a_warning(kloupe, made, tmp_path):
    pe = Pe(made / "hello.exe")
    pe.put(pe.optional + 56, 0x2800)
    (tmp_path / "odd.exe").write_bytes(pe)
    assert "SizeOfImage is 0x2800" in kloupe("verify", tmp_path / "odd.exe").stderr


# The third program header, at 176, maps the code.
@pytest.mark.parametrize("kind, words, at, form, value",
                         [("wrong-machine", "aarch64", 18, "<H", 183),
                          ("wrong-machine", "EI_CLASS", 18, "<H", 3),
                          ("elf-type", "e_type is 1", 16, "<H", 1),
                          ("elf-entry", "e_entry is 0x10", 24, "<Q", 16),
                          ("elf-segment", "e_phentsize", 54, "<H", 32),
                          ("elf-entry", "not executable", 180, "<I", 4),
                          ("elf-segment", "modulo", 184, "<Q", 1),
                          ("elf-segment", "p_memsz", 216, "<Q", 1),
                          ("elf-segment", "end of the file", 184, "<Q", 1 << 20),
                          ("elf-segment", "p_align", 224, "<Q", 24)])
def test_each_planted_elf_fault_is_named(kloupe, made, tmp_path, kind, words, at, form, value):
    image = bytearray((made / "hello").read_bytes())
    struct.pack_into(form, image, at, value)
    (tmp_path / "bad").write_bytes(image)
    found = problems(kloupe, tmp_path / "bad")
    assert any(k == kind and words in reason for k, reason in found), found


def test_missing_interpreters(kloupe, tool, tmp_path):
    (tmp_path / "a.c").write_text("int main(void) { return 0; }\n")
    tool("gcc", "a.c", "-Wl,--dynamic-linker=/no/such/ld.so", cwd=tmp_path)
    (tmp_path / "script").write_text("#!/no/such/shell\n")
    for name in "a.out", "script":
        [(kind, reason)] = problems(kloupe, tmp_path / name)
        assert kind == "missing-interpreter" and "/no/such/" in reason


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_in_an_included_file_is_named(kloupe, tmp_path, encoding):
    (tmp_path / "more.s").write_text("ret\n", encoding=encoding)
    result = assemble(kloupe, tmp_path, 'start: .include "more.s"', "--format", "elf", cwd=tmp_path,
                      status=1)
    assert "more.s:1" in result.stderr and "without a byte-order mark" in result.stderr
