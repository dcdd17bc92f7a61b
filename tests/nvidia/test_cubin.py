"""Cubins, compared with what NVIDIA's own tools say about them."""

import re
from pathlib import Path

import pytest
from nvidia_files import (DATA, FIRST, as_old_abi, cuobjdump_resources, fatbin, fatbin_entry,
                          functions, kernels_cubin, kernels_ptx, nvdisasm_steps, our_steps)

NO_TOOLS = {"PATH": "/nonexistent", "CUDA_PATH": "/nonexistent", "CUDA_HOME": "/nonexistent"}


@pytest.mark.parametrize("arch, options", [
    ("sm_75", ()), ("sm_80", ("-c",)), ("sm_90a", ()), ("sm_100", ()), ("sm_120", ("-O0",))])
def test_resources_agree_with_cuobjdump(kloupe, tool, arch, options):
    cubin = kernels_cubin(tool, arch, *options)
    document = kloupe.json("info", cubin)
    assert [(each["format"], each["arch"]) for each in document["modules"]] == [("cubin", arch)]
    ours = functions(document)
    assert {name for name in ours if ours[name]["kernel"]} == {FIRST, "second"}
    theirs = cuobjdump_resources(tool("cuobjdump", "-res-usage", cubin))
    assert len(theirs) >= 2
    for name, expected in theirs.items():
        resources = ours[name]["resources"]
        assert [resources.get(key, 0) for key in ("registers", "lds_bytes", "scratch_bytes")] == [
            int(expected[key]) for key in ("REG", "SHARED", "STACK")], name


def test_parameters_and_launch_bounds(kloupe, tool):
    kernel = functions(kloupe.json("info", kernels_cubin(tool, "sm_100")))[FIRST]
    assert [(each["offset"], each["size"]) for each in kernel["arguments"]] == [
        (0, 8), (8, 4), (16, 8), (24, 1)]
    assert kernel["resources"]["max_group_size"] == 128


@pytest.mark.parametrize("arch", ["sm_75", "sm_90a", "sm_100"])
def test_edges_agree_with_nvdisasm(kloupe, tool, arch):
    cubin = kernels_cubin(tool, arch)
    theirs = nvdisasm_steps(tool("nvdisasm", "-bbcfg", "-poff", cubin))
    ours = functions(kloupe.json("cfg", cubin))
    assert len(theirs) == 4
    assert {name: our_steps(function) for name, function in ours.items()} == theirs
    assert any(len(block["successors"]) > 2 for block in ours["second"]["blocks"])


def test_the_old_abi_gives_the_same_graph(kloupe, tool, tmp_path):
    tool("nvdisasm", "--version")
    new = kernels_cubin(tool, "sm_75")
    old = tmp_path / "old.cubin"
    old.write_bytes(as_old_abi(new.read_bytes(), 75))
    document = kloupe.json("cfg", old, "--kernel", "second")
    assert document["modules"][0]["arch"] == "sm_75"
    assert our_steps(functions(document)["second"]) == nvdisasm_steps(
        tool("nvdisasm", "-bbcfg", "-poff", new))["second"]


@pytest.mark.parametrize("arch", ["sm_75", "sm_100"])
def test_lines_and_inlining_agree_with_nvdisasm(kloupe, tool, arch):
    cubin = kernels_cubin(tool, arch)
    listing = tool("nvdisasm", "-c", "-gi", cubin)
    for kernel in FIRST, "second":
        section = listing.split(f".section\t.text.{kernel},")[1].split(".section\t")[0]
        expected = {
            "0x" + address: [(Path(file).name, int(line)) for file, line in
                             re.findall(r'## File "([^"]*)", line (\d+)', remarks)]
            for remarks, address in re.findall(r"((?:\t//## .*\n)+) */\*(\w+)\*/", section)}
        found = kloupe.json("where", cubin, *expected, "--kernel", kernel)["addresses"]
        assert [[(Path(frame["file"]).name, frame["line"]) for frame in each["frames"]]
                for each in found] == list(expected.values())
        if kernel == FIRST:
            deepest = max((each["frames"] for each in found), key=len)
            assert [re.search("inner|outer|first", frame["function"])[0] for frame in deepest] == [
                "inner", "outer", "first"]


def test_inlined_functions_keep_their_names_in_a_linked_cubin(kloupe, tool, root, tmp_path):
    tool("ptxas", "-arch=sm_80", "-lineinfo", "-c", root / "fuzz/data/ptx/inlined.ptx", "-o",
         tmp_path / "k.cubin")
    tool("nvlink", "-arch=sm_80", kernels_cubin(tool, "sm_80", "-c"), tmp_path / "k.cubin", "-o",
         tmp_path / "linked.cubin")
    for kernel, names in ("k", {"k", "f"}), (FIRST, {"first", "outer", "inner"}):
        found = kloupe.json("where", tmp_path / "linked.cubin", *map(hex, range(0, 256, 16)),
                            "--kernel", kernel)["addresses"]
        assert {frame["function"].split("(")[0]
                for each in found for frame in each["frames"]} == names


def test_without_source_lines_those_of_the_ptx_are_shown(kloupe, tool, tmp_path):
    tool("nvdisasm", "--version")
    tool("ptxas", "-arch=sm_75", "-lineinfo", DATA / "grammar/brx.ptx", "-o", tmp_path / "k.cubin")
    assert ":10: @%p1 brx.idx %r1, T;" in kloupe("disasm", "--source", tmp_path / "k.cubin").stdout


def test_instructions_have_their_bytes(kloupe, tool):
    tool("nvdisasm", "--version")
    cubin = kernels_cubin(tool, "sm_75")
    [kernel] = functions(kloupe.json("disasm", cubin, "--kernel", "first")).values()
    code = bytes.fromhex("".join(each["bytes"] for each in kernel["instructions"]))
    assert len(code) == kernel["code_bytes"] and code in cubin.read_bytes()
    assert any(each["mnemonic"].startswith("BAR.SYNC") for each in kernel["instructions"])


def test_without_nvdisasm_it_says_how_to_get_it_and_gives_the_rest(kloupe, tool):
    cubin = kernels_cubin(tool, "sm_75")
    assert "first(float*, int, double, char)" in kloupe("info", cubin, env=NO_TOOLS).stdout
    result = kloupe("disasm", cubin, env=NO_TOOLS, status=(1, 2))
    assert "pip install nvidia-cuda-nvdisasm" in result.stderr


@pytest.mark.parametrize("command, partly", [("disasm", 0), ("cfg", 1), ("report", 1)])
def test_the_status_without_nvdisasm(kloupe, tool, tmp_path, command, partly):
    cubin = kernels_cubin(tool, "sm_75")
    entry = fatbin_entry(cubin.read_bytes(), kind=2)
    (tmp_path / "cubins").write_bytes(fatbin(entry, entry))
    (tmp_path / "both").write_bytes(fatbin(entry, fatbin_entry(kernels_ptx(tool).read_bytes())))
    for path, status in (cubin, 2), (tmp_path / "cubins", 2), (tmp_path / "both", partly):
        result = kloupe(command, path, "-o", tmp_path / "out.txt", env=NO_TOOLS, status=status)
        assert result.stderr.count("pip install nvidia-cuda-nvdisasm") == 1
        assert (tmp_path / "out.txt").exists() == (status != 2)


def test_a_cut_cubin_is_reported(kloupe, tool):
    cubin = kernels_cubin(tool, "sm_75").read_bytes()
    result = kloupe("info", "-", input=cubin[:len(cubin) // 2], text=False, status=(1, 2))
    assert b"section" in result.stderr
