"""TeraScale code, against LLVM's text for the same bytes and a listing in AMD's syntax."""

import random
import re
import struct
from pathlib import Path

import pytest

ASSORTED = Path(__file__).parent / "data/assorted.cl"

# From LLVM's names to AMD's.
NAMES = [("^PRED_SET", "PRED"), ("_IEEE$", "_e"), ("_CLAMPED$", "_sat"), ("^RECIPSQRT", "RSQ"),
         ("^RECIP", "RCP"), ("^FLT32_TO_FLT16", "F32_TO_F16"), ("^FLT16_TO_FLT32", "F16_TO_F32"),
         ("^FLT_TO_(U|I)I?NT", r"F_TO_\1"), ("^(U|I)I?NT_TO_FLT", r"\1_TO_F"),
         ("^MULHI$", "MULHI_UINT"), ("^LDS_WRXCHG", "LDS_XCHG"),
         ("^LOOP_START_", "LOOP_"), ("^END_LOOP", "ENDLOOP"), ("^LOOP_BREAK", "BREAK")]
CONSTANTS = {"0.0": "0.0f", "1.0": "1.0f", "oqap": "qa.pop", "-0.0": "-0.0f", "-1.0": "-1.0f"}


def amd_name(name):
    for pattern, replacement in NAMES:
        name = re.sub(pattern, replacement, name)
    return name


def plain_operand(text):
    """An operand of either syntax, without what only one of them says."""
    text = re.sub(r"\(0x\w{8}, [^)]*\)", "literal", text.strip()).lower()
    text = re.sub(r"^(-?\|?)t\(?(\d+)", r"\1r\2", text)
    text = re.sub(r" \+ ar\.x\)|\[a0\.x\]", "", text).rstrip("+")
    return CONSTANTS.get(text, text)


def llvm_listing(text):
    """By function: (offset, text, bytes) of each line that has an encoding."""
    functions, lines, offset = {}, None, 0
    for line in text.splitlines():
        if start := re.match(r"(\w+):\s+; @", line):
            lines, offset = functions.setdefault(start[1], []), 0
        elif encoded := re.match(r"\s*(.*?)\s*; encoding: \[(.+)\]", line):
            data = bytes(int(byte, 16) for byte in encoded[2].split(","))
            lines.append((offset, encoded[1], data))
            offset += len(data)
    return functions


def literals_of(lines):
    """None stands for the address of a symbol, which LLVM's listing leaves open."""
    words = [word.strip() for _, text, _ in lines for word in text.split(",")]
    return [int(word.split("(")[0]) % 2**32 if re.match(r"-?\d+\(", word) else None
            for word in words]


def check_alu(theirs, ours, literals):
    name, rest = re.match(r"(\w+)\s*\*?\s*(.*)", theirs).groups()
    if name == "LDS_CMPST":  # LLVM prints it so whether or not it returns the old value.
        name, rest = "LDS_CMP_XCHG_RET", "OQAP," + rest
    assert ours["mnemonic"] == amd_name(name.removesuffix("_SAT"))
    operands, _, modifiers = ours["operands"].partition("      ")
    assert ("CLAMP" in modifiers) == name.endswith("_SAT")
    assert ("UPDATE_EXEC_MASK" in modifiers) == ("ExecMask" in rest)
    assert ("PRED_SEL_ZERO" in modifiers) == ("Pred_sel_zero" in rest)
    if order := re.search(r"BS:(\S+)", rest):
        assert any(spelling in modifiers for spelling in order[1].split("/"))
    rest = re.sub(r"BS:\S+|Pred_sel_[a-z]+|ExecMask,|Pred,", "", rest)
    wanted = [plain_operand(each) for each in rest.split(",") if each.strip()]
    found = [plain_operand(each) for each in operands.split(",  ")]
    if name.startswith(("LDS_", "GROUP_")):
        assert found.pop(0) == ("qa" if name.endswith("_RET") else "____")
        wanted = wanted[name.endswith("_RET"):]
    elif name == "MOVA_INT" or "masked" in wanted[0]:
        assert found.pop(0) in ("____", "a0.x") and wanted.pop(0)
    assert found == wanted
    for value, channel in re.findall(r"\(0x(\w{8}), [^)]*\)\.(.)", operands):
        assert literals["xyzw".index(channel)] in (int(value, 16), None)


def check_other(theirs, ours):
    text = f"{ours['mnemonic']} {ours['operands']}"
    if clause := re.match(r"(ALU\w*|TEX) (\d+),? @(\d+)", theirs):
        assert text.startswith(f"{clause[1]} ADDR({clause[3]}) CNT({int(clause[2]) + 1})")
        for cache, bank, first, end in re.findall(r"KC(\d)\[CB(\d+):(\d+)-(\d+)\]", theirs):
            assert f"KCACHE{cache}(CB{bank}:{first}-{int(end) - 1})" in text
    elif jump := re.match(r"(\w+) @(\d+)(?: POP:(\d))?", theirs):
        assert ours["mnemonic"] == amd_name(jump[1]) and f"ADDR({jump[2]})" in text
        assert jump[3] in (None, "0") or f"({jump[3]}) ADDR" in text
    elif fetch := re.match(r"VTX_READ_\w+ T(\d+)\.(\w+), T(\d+)\.X, (\d+)(?:, #(\d+))?", theirs):
        assert re.match(rf"VFETCH R{fetch[1]}\b\S*, R{fetch[3]}\.x, fc{fetch[5] or ''}", text)
        assert (f"OFFSET({fetch[4]})" in text) == (fetch[4] != "0")
    elif store := re.match(r"(MEM_RAT\w*) (?:ATOMIC_)?(\w+) T(\d+)\S* T(\d+)", theirs):
        assert ours["mnemonic"].startswith(f"{store[1]}_{store[2]}".removesuffix("_UINT"))
        assert re.match(rf"RAT\(0\)\[R{store[4]}\]\S* R{store[3]}\b", ours["operands"])
    else:
        assert (theirs, ours["mnemonic"]) in {("CF_END", "NOP"), ("CF_END", "END"), ("PAD", "NOP")}


def compare_with_llvm(kloupe, tool, folder, source, gpu):
    """Returns how many instructions agree."""
    tool("clang-22", "-target", "r600--", f"-mcpu={gpu}", "-O2", "-w", "-emit-llvm", "-c", source,
         "-Xclang", "-mlink-builtin-bitcode", "-Xclang", f"/usr/lib/clc/{gpu}-r600--.bc",
         "-o", "k.bc", cwd=folder)
    # Clang keeps a copy of each kernel for calls, and r600 has no local memory in such a function.
    tool("llvm-extract-22", "--delete", "--rfunc=__clang_ocl_kern_imp", "k.bc", "-o", "k.bc",
         cwd=folder)
    tool("llc-22", f"-mcpu={gpu}", "-filetype=obj", "k.bc", "-o", "k.o", cwd=folder)
    listing = llvm_listing(tool("llc-22", f"-mcpu={gpu}", "-show-mc-encoding", "k.bc", "-o", "-",
                                cwd=folder))
    count = 0
    for function in kloupe.json("disasm", folder / "k.o")["modules"][0]["functions"]:
        ours = {each["address"] - function["address"]: each for each in function["instructions"]}
        lines = listing[function["name"]]
        listed_end = 0
        for index, (offset, text, data) in enumerate(lines):
            if offset not in ours and (offset < listed_end or text == "PAD"):
                continue
            instruction = ours.pop(offset)
            listed_end = offset + len(instruction["bytes"]) // 2
            assert bytes.fromhex(instruction["bytes"]).startswith(data), text
            if "slot" in instruction.get("comment", ""):
                last = next(at for at in range(index, len(lines)) if lines[at][2][3] & 0x80)
                check_alu(text, instruction, literals_of(lines[last + 1:last + 3]))
            else:
                check_other(text, instruction)
            count += 1
        assert not ours
    return count


@pytest.mark.parametrize("gpu", ["redwood", "cayman"])
def test_every_instruction_agrees_with_llvm(kloupe, tool, root, tmp_path, gpu):
    sources = [ASSORTED, *(root / f"bench/kernels/{name}.cl"
                           for name in ("matmul", "nbody", "reduce", "histogram"))]
    assert sum(compare_with_llvm(kloupe, tool, tmp_path, each, gpu) for each in sources) > 800


def test_the_listing_is_that_of_the_vendor(kloupe, shared):
    folder = shared / "corpus/amd"
    wanted = (folder / "listings/m2s_vector_add_evergreen.regex.txt").read_text().replace("\\", "")
    result = kloupe("disasm", folder / "terascale/m2s_vector_add_evergreen.bin")
    lines = [line.rstrip() for line in wanted[wanted.index("00 ALU"):].splitlines()]
    assert "\n".join(lines[:lines.index("")]) + "\nEND_OF_PROGRAM\n" in result.stdout
    assert result.stderr == ""


def test_the_loops_of_a_public_binary(kloupe, shared):
    path = shared / "corpus/amd/terascale/m2s_matrix_mul_evergreen.bin"
    result = kloupe("disasm", path)
    assert result.stderr == "" and not re.search(r"\.long|RESERVED", result.stdout)
    [function] = kloupe.json("cfg", path)["modules"][0]["functions"]
    assert [loop["depth"] for loop in function["loops"]] == [1, 2]
    assert all(block["reachable"] for block in function["blocks"])


def test_graph_report_and_resources(kloupe, tool, tmp_path):
    compare_with_llvm(kloupe, tool, tmp_path, ASSORTED, "redwood")
    [module] = kloupe.json("cfg", tmp_path / "k.o", "--kernel", "loops")["modules"]
    [function] = module["functions"]
    assert len(function["loops"]) == 1 and function["resources"]["registers"] > 0
    assert [block["leaves"] for block in function["blocks"]].count(True) == 1
    assert function["statistics"]["mix"]["barrier"] == 1
    kloupe("report", tmp_path / "k.o", "-o", tmp_path / "k.html")
    assert (tmp_path / "k.html").stat().st_size > 10_000


def test_a_texture_fetch_and_words_that_are_nothing(kloupe, tmp_path):
    words = [2, 0x80400000, 0, 0x8FE00000, 0x00010310, 0x000D1002, 0x68808000, 0]
    (tmp_path / "k.bin").write_bytes(struct.pack("<8I", *words))
    result = kloupe("disasm", tmp_path / "k.bin", "--raw", "--arch", "cypress")
    assert "0  SAMPLE R2, R1, t3, s1 UNNORM(XYZW)" in result.stdout
    assert "01 .long 0x00000000, 0x8fe00000" in result.stdout
    assert "has no end" in result.stderr and "2 words are no instructions" in result.stderr


def test_random_words_do_no_harm(kloupe, tmp_path):
    (tmp_path / "k.bin").write_bytes(random.Random(1).randbytes(4096))
    for command in ("disasm", "cfg"):
        kloupe(command, tmp_path / "k.bin", "--raw", "--arch", "cayman", status=(0, 1))


def test_code_before_evergreen_is_refused_by_name(kloupe):
    result = kloupe("disasm", "-", "--raw", "--arch", "rv770", input="12345678", status=2)
    assert "from Evergreen" in result.stderr


def test_one_clause_cannot_be_started_without_end(kloupe):
    code = struct.pack("<2I", 1000, 0xA1FC0000) * 1000 + struct.pack("<2I", 0x80000000, 0xC90) * 128
    result = kloupe("disasm", "-", "--raw", "--arch", "redwood", input=code, text=False, status=2)
    assert b"more than four times its code" in result.stderr
