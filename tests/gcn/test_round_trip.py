"""Whole containers through disasm --reassemble and asm."""

import re

import pytest

from test_vendor_dumps import words_of


def raw_words_in_code(source):
    return [line for body in re.findall(r"^\.(?:kernel|function) .*?^\.end_", source, re.M | re.S)
            for line in body.splitlines() if line.lstrip().startswith((".long", ".byte"))]


def code_by_name(kloupe, path):
    return {function["name"]: "".join(entry["bytes"] for entry in function["instructions"])
            for function in kloupe.json("disasm", path)["modules"][0]["functions"]}


def test_every_gcn_file_of_the_corpus_comes_back(kloupe, code, shared):
    paths = [path for folder in ("catalyst12", "catalyst20", "gallium", "rocm")
             for path in sorted((shared / "corpus/amd" / folder).iterdir())]
    for path in paths:
        arch = ["--arch", "gfx601"] if path.parent.name == "gallium" else []
        source = kloupe("disasm", "--reassemble", path, *arch).stdout
        assert raw_words_in_code(source) == [], path
        assert code.assemble(source) == path.read_bytes(), path
    assert len(paths) > 40


@pytest.mark.parametrize("arch, options", [
    ("gfx600", []), ("gfx704", []), ("gfx803", []), ("gfx906", []), ("gfx942", []), ("gfx1030", []),
    ("gfx1030", ["-mwavefrontsize64"]), ("gfx1100", []), ("gfx1201", [])])
def test_compiled_code_comes_back_without_raw_words(kloupe, code, compiled, arch, options):
    path = compiled(arch, *options)
    source = kloupe("disasm", "--reassemble", path).stdout
    assert ".kernel sum" in source and raw_words_in_code(source) == []
    assert code.assemble(source) == path.read_bytes()


@pytest.mark.parametrize("arch, options", [("gfx704", []), ("gfx1030", ["-mwavefrontsize64"])])
def test_clangs_assembly_becomes_a_linked_code_object(kloupe, tool, compiled, tmp_path, arch,
                                                      options):
    kloupe("asm", compiled(arch, "-S", *options), "-o", tmp_path / "out")
    assert "Type: SharedObject" in tool("llvm-readobj-22", "-h", tmp_path / "out")
    assert code_by_name(kloupe, tmp_path / "out")["sum"] == \
        code_by_name(kloupe, compiled(arch, *options))["sum"]


def test_one_kernel_grows_and_the_other_stays(kloupe, tool, code, compiled, tmp_path):
    original = tmp_path / "original"
    kloupe("asm", compiled("gfx704", "-S"), "-o", original)
    source = kloupe("disasm", "--reassemble", original, "--kernel", "sum").stdout
    code.assemble(source.replace("  s_barrier", ".rept 200\ns_nop 7\n.endr\ns_barrier"))
    tool("llvm-readobj-22", "--all", tmp_path / "out.bin")
    before, after = (code_by_name(kloupe, path) for path in (original, tmp_path / "out.bin"))
    assert after["mix"] == before["mix"]
    assert len(after["sum"]) == len(before["sum"]) + 200 * 8


def test_a_dump_becomes_a_catalyst_file_with_its_resources(kloupe, code, dump, tmp_path):
    code.assemble(dump, "--format", "catalyst", "--arch", "capeverde", "--kernel", "scale")
    (module,) = kloupe.json("disasm", tmp_path / "out.bin")["modules"]
    resources = module["functions"][0]["resources"]
    assert (module["format"], module["arch"]) == ("catalyst-1.2", "gfx601")
    assert [resources[name] for name in ("vgprs", "sgprs", "lds_bytes", "scratch_bytes")] == \
        [5, 14, 512, 8]
    assert code_by_name(kloupe, tmp_path / "out.bin") == {"scale": words_of(dump).hex()}


def test_a_dump_goes_into_a_file_of_its_generation_only(kloupe, code, dump, tmp_path):
    for name, arch, status in (("si", "pitcairn", 0), ("vi", "fiji", 2)):
        original = tmp_path / name
        original.write_bytes(code.assemble("k: s_endpgm", "--format", "catalyst", "--arch", arch))
        code.try_assemble(dump, "--into", original, status=status)
        if status == 0:
            assert code_by_name(kloupe, tmp_path / "out.bin") == {"k": words_of(dump).hex()}


def test_ptx_goes_through_ptxas(kloupe, tool, code, tmp_path):
    tool("ptxas", "--version")
    code.assemble(".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n")
    (module,) = kloupe.json("info", tmp_path / "out.bin")["modules"]
    assert (module["format"], module["arch"]) == ("cubin", "sm_80")


@pytest.mark.parametrize("arch", ["gfx704", "gfx803"])
def test_a_new_kernel_gets_the_registers_that_its_code_names(kloupe, code, tmp_path, arch):
    source = "k: v_add_f64 v[40:41], -|v[2:3]|, s[30:31]\nds_read_b32 v1, v2 offset:99\ns_endpgm"
    code.assemble(source, "--format", "hsa", "--arch", arch)
    resources = kloupe.json("info", tmp_path / "out.bin")["modules"][0]["functions"][0]["resources"]
    assert resources["vgprs"] == 42 and 32 <= resources["sgprs"] <= 38
