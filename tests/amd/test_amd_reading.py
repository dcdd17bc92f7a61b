"""info and extract on AMD's containers and Clang's bundles."""

import csv
import hashlib
import random
import re
import struct
import zlib
from pathlib import Path

import amd_files as files
import pytest


@pytest.mark.parametrize("kind", files.MADE)
def test_kernels_of_each_container(kloupe, tmp_path, kind):
    make, arch = files.MADE[kind]
    path = files.write(tmp_path, make())
    document = kloupe.json("info", path, "--arch", arch)
    (module,) = document["modules"]
    assert document["format"] == module["format"] == kind.split()[0]
    assert module["arch"] == arch
    scale, other = module["functions"]
    assert (scale["name"], other["name"], other["code_bytes"]) == ("scale", "other", 8)
    registers = (4, 16) if kind == "gallium" else (2, 12)
    assert (scale["resources"]["vgprs"], scale["resources"]["sgprs"]) == registers
    assert scale["resources"]["lds_bytes"] == 512
    assert scale["arguments"][0]["space"] == "global"
    assert files.code_of(kloupe, path, "--arch", arch) == {"scale": files.CODE,
                                                           "other": files.OTHER_CODE}


def test_catalyst_facts(kloupe, tmp_path):
    path = files.write(tmp_path, files.catalyst12())
    (module,) = kloupe.json("info", path)["modules"]
    assert module["holds"] == dict(source=True, llvm_ir=True, amd_il=True, machine_code=True)
    assert module["properties"]["device"] == "Cape Verde"
    assert module["properties"]["driver_version"] == "1124.2"
    assert module["properties"]["build_options"] == "-cl-mad-enable -D N=4"
    assert [(each["name"], each["type"]) for each in module["functions"][0]["arguments"]] == [
        ("out", "uint*"), ("near", "sampler_t"), ("n", "float4")]
    assert "2 VGPRs, 12 SGPRs, 512 bytes of LDS" in kloupe("info", path).stdout
    assert "scale" not in kloupe("info", "--brief", path).stdout


@pytest.mark.parametrize("name", ["gfx601", "capeverde", "Cape Verde", "PITCAIRN"])
def test_gallium_takes_its_gpu_from_the_user(kloupe, tmp_path, name):
    path = files.write(tmp_path, files.gallium())
    assert kloupe.json("info", path)["modules"][0]["arch"] is None
    assert kloupe.json("info", path, "--arch", name)["modules"][0]["arch"] == "gfx601"


def test_bare_cal_image_and_terascale(kloupe, tmp_path):
    bare = files.write(tmp_path, files.cal_image(files.CODE, 0x21, with_il=True))
    assert kloupe.json("info", bare)["modules"][0]["arch"] == "gfx704"
    assert files.code_of(kloupe, bare) == {"kernel": files.CODE}
    old = files.write(tmp_path, files.catalyst12(machine=0x3F1, registers=(0x80000080, 7)))
    assert files.functions(kloupe, old)["scale"]["resources"]["registers"] == 7
    assert "lies outside the code" in kloupe("disasm", old, status=1).stderr  # It is GCN's.


@pytest.mark.parametrize("arch,version,linked", [("gfx601", 4, True), ("gfx90a", 5, False),
                                                 ("gfx1100", 6, True)])
def test_code_objects_agree_with_llvm(kloupe, tmp_path, arch, version, linked):
    contents = files.compiled(arch, f"-mcode-object-version={version}")
    path = files.link(tmp_path, "a.co", contents) if linked else files.write(tmp_path, contents)
    (module,) = kloupe.json("info", path)["modules"]
    assert (module["arch"], module["properties"]["code_object_version"]) == (arch, str(version))
    found = {each["name"]: each for each in module["functions"]}
    notes = files.run("llvm-readelf-22", "-sn", path, text=True).stdout
    assert {name: each["code_bytes"] for name, each in found.items()} == {
        name: int(size) for size, name in re.findall(r"(\d+) FUNC .* (\S+)", notes)}
    kernels = [each for each in found.values() if each["kernel"]]
    assert [each["name"] for each in kernels] == ["first", "second", "third"]
    for ours, theirs in [("vgprs", "vgpr_count"), ("sgprs", "sgpr_count"),
                         ("lds_bytes", "group_segment_fixed_size")]:
        assert [each["resources"][ours] for each in kernels] == [
            int(value) for value in re.findall(rf"\.{theirs}: +(\d+)", notes)]
    assert found["second"]["resources"]["required_group_size"] == 128
    assert [(each["name"], each.get("space"), each["offset"])
            for each in found["second"]["arguments"] if not each["hidden"]] == [
                ("out", "global", 0), ("shared", "local", 8), ("scale", None, 16)]


def test_functions_for_mesa_are_told_from_kernels(kloupe, tmp_path):
    path = files.write(tmp_path, files.compiled("gfx803", triple="amdgcn-mesa-mesa3d"))
    found = files.functions(kloupe, path)
    assert [name for name, each in found.items() if each["kernel"]] == ["first", "second", "third"]
    assert found["second"]["resources"]["lds_bytes"] == 384
    assert found["scramble"]["resources"] == {}


def test_every_gpu_number_of_llvm(kloupe, tmp_path):
    listed = files.run("llvm-mc-22", "-triple=amdgcn", "-mcpu=help", input="", text=True).stderr
    names = sorted(set(re.findall(r"^  (gfx\S+) +- Select", listed, re.MULTILINE)))
    assert len(names) > 50
    for name in random.Random(1).sample(names, 12):
        contents = files.run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={name}",
                             "-filetype=obj", input=b"s_endpgm\n").stdout
        (module,) = kloupe.json("info", files.write(tmp_path, contents))["modules"]
        assert (module["arch"], module["functions"][0]["code_bytes"]) == (name, 4)


def test_code_without_a_symbol_is_not_lost(kloupe, tmp_path):
    contents = files.compiled("gfx803", "-fvisibility=hidden")
    whole = files.code_of(kloupe, files.link(tmp_path, "whole.co", contents))
    stripped = files.code_of(kloupe, files.link(tmp_path, "stripped.co", contents, "-s"))
    assert "scramble" not in stripped
    assert any(whole["scramble"] in code for code in stripped.values())


def compress_as_version_1(data):
    return (b"CCOB" + struct.pack("<HHI", 1, 0, len(data)) + hashlib.md5(data).digest()[:8]
            + zlib.compress(data))


def archs_in(kloupe, path, *arguments):
    return [module["arch"] for module in kloupe.json("info", path, *arguments)["modules"]
            if module["format"] == "hsa"]


def test_bundles_alone_and_in_a_host_program(kloupe, tmp_path):
    plain = files.bundle(tmp_path).read_bytes()
    forms = [plain, files.bundle(tmp_path, "--compress").read_bytes(), compress_as_version_1(plain)]
    for contents in forms:
        path = files.write(tmp_path, contents)
        assert archs_in(kloupe, path) == ["gfx803", "gfx1100"]
        assert archs_in(kloupe, path, "--arch", "Navi 31") == ["gfx1100"]
    padded = b"".join(each + bytes(-len(each) % 4096) for each in forms)
    host = files.host_program(tmp_path, ".hip_fatbin", padded)
    assert archs_in(kloupe, host, "--brief") == ["gfx803", "gfx1100"] * 3


def test_offload_binaries(kloupe, tmp_path):
    contents = files.offload_binary(tmp_path).read_bytes()
    assert archs_in(kloupe, files.write(tmp_path, contents)) == ["gfx803"]
    assert archs_in(kloupe, files.write(tmp_path, contents * 2)) == ["gfx803"] * 2
    assert archs_in(kloupe, files.host_program(tmp_path, ".llvm.offloading", contents)) == [
        "gfx803"]


@pytest.mark.parametrize("contents,name", [
    (files.words(0x07230203, 0x10300, 0, 1, 0), "spirv"), (files.BITCODE, "llvm-bitcode")])
def test_other_formats_are_named(kloupe, tmp_path, contents, name):
    document = kloupe.json("info", files.write(tmp_path, contents))
    assert document["format"] == name
    assert contents[:4].hex(" ").upper() in document["evidence"]


@pytest.mark.parametrize("contents,message", [
    (b"", "empty"), (b"\1\2\3\4" * 9, "--raw"), ("shader main".encode("utf-16"), "UTF-16"),
    (b"__kernel", "text")])
def test_unknown_files_get_advice(kloupe, tmp_path, contents, message):
    assert message in kloupe("info", files.write(tmp_path, contents), status=2).stderr


def test_cut_files_give_what_is_left(kloupe, tmp_path):
    linked = files.link(tmp_path, "a.co", files.compiled("gfx803")).read_bytes()
    for contents, kernel in [(files.catalyst12(), "other"), (files.catalyst20(False), "other"),
                             (linked, "third")]:
        whole = files.functions(kloupe, files.write(tmp_path, contents))[kernel]
        path = files.write(tmp_path, contents[:-380])
        assert re.search(r"at offset 0x\w+: expected the section table",
                         kloupe("info", path, status=1).stderr)
        left = files.functions(kloupe, path, status=1)[kernel]
        assert (left["code_bytes"], left["resources"]) == (whole["code_bytes"], whole["resources"])


def test_mutated_files_never_crash(kloupe, tmp_path):
    generator = random.Random(2)
    for contents in [make() for make, _ in files.MADE.values()] + [files.compiled("gfx803")]:
        for _ in range(6):
            data = bytearray(contents)
            for _ in range(12):
                data[generator.randrange(len(data))] = generator.choice([0, 1, 0x7F, 0xFF])
            result = kloupe("info", files.write(tmp_path, data), status=(0, 1, 2))
            assert result.returncode == 0 or "input.bin" in result.stderr


def test_small_files_cannot_claim_much(kloupe, tmp_path):
    claim = b"CCOB" + struct.pack("<HHQQ", 3, 1, 64, 1 << 29) + bytes(40)
    assert "times its size" in kloupe("info", files.write(tmp_path, claim), status=(1, 2)).stderr
    size = 32 + 25 * 20
    loop = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", 20)
    loop += (struct.pack("<QQQ", 0, size, 1) + b"x") * 20
    assert "overlaps" in kloupe("info", files.write(tmp_path, loop), status=1).stderr


def test_extract_writes_every_part(kloupe, tmp_path):
    kloupe("extract", files.write(tmp_path, files.catalyst12()), "-o", tmp_path / "out")
    written = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert written["scale.bin"] == files.CODE
    assert written["scale.cal"] == files.cal_image(files.CODE)
    assert written["llvmir.bc"] == files.BITCODE
    assert written["source.cl"] == b"__kernel void scale() {}\n"
    assert written["amdil.il"] == b"il_cs_2_0\n"
    listed = kloupe.json("extract", files.bundle(tmp_path, "--compress"), "-o", tmp_path / "hip")
    assert [Path(each["path"]).read_bytes() for each in listed["files"]
            if each["format"] == "hsa"] == [(tmp_path / f"{arch}.co").read_bytes()
                                            for arch in ("gfx803", "gfx1100")]


def test_names_stay_inside_the_folder_and_off_the_terminal(kloupe, tmp_path):
    path = files.write(tmp_path, files.catalyst12(names=("../../up", "/\x1b[2Jup")))
    assert "\x1b" not in kloupe("info", path).stdout
    folder = tmp_path / "a/b/out"
    kloupe("extract", path, "-o", folder)
    found = [each for each in tmp_path.rglob("*") if each.is_file() and each != path]
    assert {each.parent for each in found} == {folder}
    assert {files.CODE, files.OTHER_CODE} <= {each.read_bytes() for each in found}
    (folder / "up.bin").unlink()
    (folder / "up.bin").symlink_to(tmp_path / "outside")
    assert "symbolic link" in kloupe("extract", path, "-o", folder, status=2).stderr
    assert not (tmp_path / "outside").exists()


def test_public_files(kloupe, shared, tmp_path):
    corpus = shared / "corpus/amd"
    with open(corpus / "expected.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for number, path in enumerate(sorted(corpus.glob("*/*"))):
        assert kloupe("info", path).stdout
        wanted = [row for row in rows if corpus / row["file"] == path]
        if not wanted:
            continue
        (module,) = kloupe.json("info", path)["modules"]
        assert (module["arch"] or "not recorded") in wanted[0]["gpu"]
        assert sorted((each["name"], each["code_bytes"]) for each in module["functions"]
                      if each["kernel"]) == sorted((row["kernel"], int(row["code_bytes"]))
                                                   for row in wanted)
        kloupe("extract", path, "-o", tmp_path / str(number))
        for row in wanted:
            code = (tmp_path / str(number) / f"{row['kernel']}.bin").read_bytes()
            assert hashlib.sha256(code).hexdigest() == row["code_sha256"]


def test_large_arrays_in_a_compressed_hip_object(kloupe, tmp_path):
    source = b"""struct dim3 { unsigned x, y, z; };
        extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
        __attribute__((device)) float big[1 << 21] = {1};
        __attribute__((global)) void k(float *out) { *out = big[int(*out)]; }"""
    archs = ["gfx1100", "gfx900", "gfx90a"]
    files.run("clang-22", "-xhip", "-nogpuinc", "-nogpulib", "--offload-compress", "-O1", "-c",
              f"--offload-arch={','.join(archs)}", files.write(tmp_path, source), "-o",
              tmp_path / "a.o")
    assert sorted(archs_in(kloupe, tmp_path / "a.o")) == archs


def test_a_large_array_of_zeros_is_no_bomb(kloupe, tmp_path):
    contents = files.elf(224, [(".text", 6, files.CODE), (".data", 3, b"\1" + bytes(8 << 20))],
                         [("k", ".text", 0, 12, 0x12)], True, 1, 0x21, 64)
    path = files.write(tmp_path, compress_as_version_1(compress_as_version_1(contents)))
    assert path.stat().st_size < 1024
    assert files.code_of(kloupe, path) == {"k": files.CODE}


@pytest.mark.parametrize("pattern,selected", [
    ("hidden", [0]), ("dot", [1]), ("dot<float>", [1]), ("run", [2]), ("ns::Box<int>::run", [2]),
    ("ns::*", [2]), ("*(float)", [1]), ("_Z*", [0, 1, 2])])
def test_kernel_takes_any_spelling_of_a_name(kloupe, tmp_path, pattern, selected):
    names = ["_ZN12_GLOBAL__N_16hiddenEPf", "_Z3dotIfET_S0_", "_ZN2ns3BoxIiE3runEv"]
    symbols = [(name, ".text", at, 1, 0x12) for at, name in enumerate(names)]
    path = files.write(tmp_path, files.elf(62, [(".text", 6, b"\xc3" * 3)], symbols, True, 1))
    assert list(files.functions(kloupe, path, "--kernel", pattern, "--arch", "x86_64")) == [
        names[index] for index in selected]


def test_a_selection_that_fails_says_what_there_is(kloupe, tmp_path):
    path = files.write(tmp_path, files.catalyst12())
    for command in "info", "disasm":
        for option, held in ("--kernel", "it has other, scale"), ("--arch", "code for gfx601"):
            result = kloupe(command, path, option, "gfx900", "-o", tmp_path / "out", status=2)
            assert held in result.stderr and not (tmp_path / "out").exists()
    path = files.write(tmp_path, files.gallium())
    assert "'tahitti' is no AMD GPU" in kloupe("disasm", path, "--arch", "tahitti", status=2).stderr


@pytest.mark.parametrize("seed,message", [
    ("containers/relocations-of-size-zero", "cannot read the line table: relocations: "),
    ("host_file/name-without-an-end.o", "expected a symbol's name")])
def test_what_llvms_readers_trust_is_checked(kloupe, root, seed, message):
    result = kloupe("disasm", "--source", root / "fuzz/data" / seed, status=(1, 2))
    assert message in result.stderr
