"""info, disasm and cfg on host files, against llvm-objdump."""

import random
import re

import pytest
from native_tools import DATA, line_of, link_windows, objdump

TARGETS = [("x86_64-linux", "elf", "x86-64"), ("i386-linux", "elf", "i386"),
           ("aarch64-linux", "elf", "aarch64"), ("x86_64-windows-gnu", "coff", "x86-64"),
           ("i386-windows-gnu", "coff", "i386"), ("aarch64-windows-gnu", "coff", "aarch64"),
           ("x86_64-apple-macos11", "mach-o", "x86-64"),
           ("arm64-apple-macos11", "mach-o", "aarch64")]


@pytest.fixture(scope="module")
def objects(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    for target, _, _ in TARGETS:
        tool("clang-22", f"--target={target}", "-O1", "-g", "-ffunction-sections", "-c",
             DATA / "sample.c", "-o", folder / target)
    return folder


def functions_of(document):
    return {function["name"].lstrip("_"): function
            for module in document["modules"] for function in module["functions"]}


def start_of(listing):
    return listing.get("start") or listing["_start"]


@pytest.mark.parametrize("target, format, arch", TARGETS)
def test_objects_decode_as_llvm_objdump_does(kloupe, tool, objects, target, format, arch):
    document = kloupe.json("disasm", objects / target)
    [module] = document["modules"]
    assert (module["format"], module["arch"]) == (format, arch)
    functions = functions_of(document)
    assert set(functions) == {"choose", "start"}
    ours = functions["start"]["instructions"]
    theirs = start_of(objdump(tool, objects / target))
    assert [(i["address"], i["mnemonic"]) for i in ours] == [row[:2] for row in theirs]
    assert any(re.search("<_?external>", i["operands"]) for i in ours)


@pytest.mark.parametrize("target", [target for target, _, _ in TARGETS])
def test_lines_and_inlined_calls_of_an_object(kloupe, tool, objects, target):
    calls = [
        a for a, name, _ in start_of(objdump(tool, objects / target)) if name[:2] in ("ca", "bl")
    ]
    [answer] = kloupe.json("where", objects / target, hex(calls[-1]), "--kernel",
                           "*start")["addresses"]
    source = DATA / "sample.c"
    assert [(f["function"].lstrip("_"), f["line"]) for f in answer["frames"]] == [
        ("twice", line_of(source, "// in twice")), ("start", line_of(source, "// calls twice"))]


def test_intel_syntax_has_the_operands_of_llvm_objdump(kloupe, tool, objects):
    path = objects / "x86_64-linux"
    ours = functions_of(kloupe.json("disasm", path, "--syntax", "intel"))["start"]["instructions"]
    theirs = objdump(tool, path, "--x86-asm-syntax=intel")["start"]
    assert [i["operands"].split(" <")[0] for i in ours] == [
        re.split(r" +[<#]", operands)[0] for _, _, operands in theirs]


@pytest.mark.parametrize("flags", [
    "-O1 -c", "-O1 -c -fno-pic", "-O0 -shared -fpic", "-O2 -shared -fpic", "-O2 -fno-pic -no-pie",
    "-O0 -fno-pic -no-pie"
])
@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_a_switch_leads_to_its_five_cases(kloupe, tool, tmp_path, compiler, flags):
    tool(compiler, *flags.split(), "-nostdlib", "-Wl,-e,start,--defsym,external=start", "-w",
         DATA / "sample.c", "-o", tmp_path / "a")
    function = functions_of(kloupe.json("cfg", tmp_path / "a", "--kernel", "choose"))["choose"]
    assert max(len(block["successors"]) for block in function["blocks"]) == 5


@pytest.mark.parametrize("target", ["x86_64-linux", "aarch64-linux"])
def test_the_loop_is_found(kloupe, objects, target):
    blocks = functions_of(kloupe.json("cfg", objects / target))["start"]["blocks"]
    assert [block["loop_depth"] for block in blocks].count(1) == 1


@pytest.mark.parametrize("target", ["x86_64-linux", "i386-linux", "aarch64-linux"])
def test_a_stripped_library_keeps_its_functions_and_imports(kloupe, tool, tmp_path, target):
    (tmp_path / "exports").write_text("{ global: start; local: *; };")
    tool("clang-22", f"--target={target}", "-O1", "-fpic", "-shared", "-nostdlib", "-fuse-ld=lld",
         f"-Wl,--version-script={tmp_path}/exports", DATA / "sample.c", "-o", tmp_path / "full")
    tool("llvm-strip-22", tmp_path / "full", "-o", tmp_path / "stripped")
    full = functions_of(kloupe.json("disasm", tmp_path / "full"))
    stripped = functions_of(kloupe.json("disasm", tmp_path / "stripped"))
    hidden = stripped[f"sub_{full['choose']['instructions'][0]['address']:x}"]
    assert hidden["code_bytes"] == full["choose"]["code_bytes"]
    assert any("<external@plt>" in i["operands"] for i in stripped["start"]["instructions"])


@pytest.mark.parametrize("target", ["x86_64-linux", "i386-linux", "aarch64-linux"])
def test_a_global_is_named_where_linked_code_uses_it(kloupe, tool, tmp_path, target):
    tool("clang-22", f"--target={target}", "-O1", "-fno-pic", "-static", "-nostdlib",
         "-fuse-ld=lld", "-Wl,-e,start,--defsym,external=choose", DATA / "sample.c", "-o",
         tmp_path / "a")
    code = functions_of(kloupe.json("disasm", tmp_path / "a"))["start"]["instructions"]
    assert {i["comment"] for i in code if "comment" in i} == {"counter"}


def test_linked_mach_o_in_a_universal_binary(kloupe, tool, objects, tmp_path):
    for arch in "x86_64", "arm64":
        tool("ld64.lld-22", "-arch", arch, "-platform_version", "macos", "11", "11", "-e", "_start",
             "-undefined", "dynamic_lookup", objects / f"{arch}-apple-macos11", "-o",
             tmp_path / arch)
    tool("llvm-lipo-22", "-create", "x86_64", "arm64", "-output", "both", cwd=tmp_path)
    assert [m["arch"]
            for m in kloupe.json("info", tmp_path / "both")["modules"]] == ["x86-64", "aarch64"]
    assert "/usr/lib/dyld" in kloupe("info", tmp_path / "arm64").stdout
    assert "<_external@plt>" in kloupe("disasm", tmp_path / "arm64", "--kernel", "_start").stdout


def test_info_says_what_decides_the_format_and_who_loads_it(kloupe, tool, tmp_path):
    text = kloupe("info", "--brief", kloupe.path).stdout
    assert "e_machine 62" in text and "/lib64/ld-linux-x86-64.so.2" in text
    text = kloupe("info", link_windows(tool, tmp_path)).stdout
    assert "Machine 0x8664" in text and "console program" in text and "sample.pdb" in text
    [member] = kloupe.json("info", tmp_path / "helpers.lib")["modules"]
    assert [function["name"] for function in member["functions"]] == ["external"]
    (tmp_path / "script").write_bytes(b"#! /usr/bin/env python3\r\nprint()\r\n")
    text = kloupe("info", tmp_path / "script").stdout
    assert re.search(r"interpreter\W+/usr/bin/env\n", text) and "CRLF" in text


def test_diff_is_blind_to_moved_code(kloupe, tool, tmp_path):
    (tmp_path / "more.c").write_text("int table[99]; int more(int x) { return table[x]; }\n")
    common = ["-O1", "-shared", "-fpic", "-nostdlib", "-fvisibility=hidden"]
    tool("gcc", *common, DATA / "sample.c", tmp_path / "more.c", "-o", tmp_path / "a")
    tool("gcc", *common, tmp_path / "more.c", DATA / "sample.c", "-o", tmp_path / "b")
    kloupe("diff", tmp_path / "a", tmp_path / "b", "--kernel", "start", status=0)


@pytest.mark.parametrize("target", ["x86_64-linux", "x86_64-windows-gnu", "arm64-apple-macos11"])
def test_damaged_objects_end_in_a_message(kloupe, objects, tmp_path, target):
    original = (objects / target).read_bytes()
    generator = random.Random(9)
    for _ in range(8):
        damaged = bytearray(original[:generator.choice([len(original), len(original) // 2])])
        for _ in range(12):
            damaged[generator.randrange(4, len(damaged))] = generator.randrange(256)
        (tmp_path / "a").write_bytes(damaged)
        result = kloupe("disasm", "--source", tmp_path / "a", status=(0, 1, 2), text=False)
        assert result.returncode == 0 or result.stderr.startswith(b"kloupe: ")
