"""The round trip through source, asm --into, new containers, strip, and the check of fields."""

import re
import struct

import amd_files as files
import pytest

GROWTH = ".rept 1500\ns_nop 1\n.endr"


def source_of(kloupe, path, *arguments):
    return kloupe("disasm", "--reassemble", path, *arguments).stdout


def assemble(kloupe, folder, source, *arguments):
    (folder / "edited.s").write_text(source)
    kloupe("asm", folder / "edited.s", *arguments, "-o", folder / "output.bin")
    return folder / "output.bin"


def complaint(kloupe, source, folder, *arguments):
    result = kloupe("asm", "-", *arguments, "-o", folder / "refused", input=source, status=(1, 2))
    assert not (folder / "refused").exists()
    return result.stderr


def inconsistencies(kloupe, path, *arguments):
    report = kloupe("verify", path, *arguments, status=(0, 1))
    assert "error" not in report.stderr
    return [line for line in report.stdout.splitlines() if "inconsistent-field" in line]


def assert_round_trip(kloupe, folder, path, *arguments):
    source = source_of(kloupe, path, *arguments)
    assert assemble(kloupe, folder, source).read_bytes() == path.read_bytes()
    return source


@pytest.mark.parametrize("kind", files.MADE)
def test_grow_and_shrink_in_each_container(kloupe, tmp_path, kind):
    make, arch = files.MADE[kind]
    path = files.write(tmp_path, make())
    source = assert_round_trip(kloupe, tmp_path, path, "--arch", arch)
    assert files.CODE.hex() not in source
    edited = files.insert_lines(source, "scale", "v_mov_b32 v41, s50\n" + GROWTH)
    grown = assemble(kloupe, tmp_path, edited, "--into", path).rename(tmp_path / "grown")
    code = files.code_of(kloupe, grown, "--arch", arch)
    assert code["scale"][6004:] == files.CODE and code["other"] == files.OTHER_CODE
    found = files.functions(kloupe, grown)
    assert 42 <= found["scale"]["resources"]["vgprs"] <= 44
    assert 51 <= found["scale"]["resources"]["sgprs"] <= 56
    assert found["other"]["resources"] == files.functions(kloupe, path)["other"]["resources"]
    assert inconsistencies(kloupe, grown, "--arch", arch) == []

    shrunk = assemble(kloupe, tmp_path, source, "--into", grown)
    assert files.code_of(kloupe, shrunk, "--arch", arch) == {"scale": files.CODE,
                                                             "other": files.OTHER_CODE}
    if kind not in ("gallium", "catalyst-2.0"):  # Those keep the room that a kernel had.
        assert shrunk.read_bytes() == path.read_bytes()


def test_resources_are_edited_everywhere_at_once(kloupe, tmp_path):
    path = files.write(tmp_path, files.catalyst12())
    edited = assemble(kloupe, tmp_path, source_of(kloupe, path).replace(".lds 512", ".lds 4096", 1))
    found = files.functions(kloupe, edited).values()
    assert [each["resources"]["lds_bytes"] for each in found] == [4096, 512]
    assert b";memory:hwlocal:4096\n" in edited.read_bytes()
    assert files.words(0x2E13, 16 << 15 | 0x98) in edited.read_bytes()
    assert inconsistencies(kloupe, edited) == []


def pc_relative_targets(path):
    """By LLVM's tools: the symbol or section, and offset, that each s_getpc_b64 leads to."""
    report = files.run("llvm-readelf-22", "--all", path, text=True)
    assert report.stderr == ""
    places = {int(address, 16): name for name, address in re.findall(
        r"\] (\.\S+) +PROGBITS +(\w+)", report.stdout)}
    places |= {int(address, 16): name for address, name in re.findall(
        r": (\w{16}) +\d+ (?:FUNC|OBJECT) .* (\S+)", report.stdout)}
    listing = files.run("llvm-objdump-22", "-d", path, text=True).stdout
    targets = []
    for at, low, high in re.findall(r"s_getpc_b64 .*// (\w+):.*\n(?:.*\n)*?\ts_add.* (\w{8})\n"
                                    r"(?:.*\n)*?\ts_add.* (\w{8})\n", listing):
        target = (int(at, 16) + 4 + int(high + low, 16)) % 2**64
        base = max(address for address in places if address <= target)
        targets.append((places[base], target - base))
    assert len(targets) >= 5
    return targets


def relocations(path):
    """Each relocation with the instruction that it applies to."""
    listing = files.run("llvm-objdump-22", "-dr", path, text=True).stdout
    found = re.findall(r"\t(\S.*?) +//.*\n\s+\w+: +(R_AMDGPU\w+)\s+(\S+)", listing)
    assert len(found) >= 10
    return found


def without_references(source):
    return re.sub(r"^ *\.(container|relocation|pc_relative|code_symbol).*\n", "", source,
                  flags=re.MULTILINE)


@pytest.mark.parametrize("arch", ["gfx803", "gfx90a", "gfx1201"])
@pytest.mark.parametrize("way", ["frame", "into", "into without directives"])
def test_linked_object_keeps_its_references(kloupe, tmp_path, arch, way):
    path = files.link(tmp_path, "a.co", files.compiled(arch))
    source = assert_round_trip(kloupe, tmp_path, path)
    edited = files.insert_lines(source, "first", "v_mov_b32 v200, 0\n" + GROWTH)
    if way == "frame":
        edited = re.sub(r"(\.endr\n  \.vgprs) \d+", r"\1 201", edited)
    if way == "into without directives":
        edited = without_references(edited)
    grown = assemble(kloupe, tmp_path, edited, *([] if way == "frame" else ["--into", path]))
    assert pc_relative_targets(grown) == pc_relative_targets(path)
    assert re.search(r"\.vgpr_count: +201", files.run("llvm-readelf-22", "-n", grown,
                                                      text=True).stdout)
    assert inconsistencies(kloupe, grown) == []
    changes = kloupe.json("diff", path, grown, status=1)["functions"]
    assert [each["name"] for each in changes if each["status"] != "same"] == ["first"]


@pytest.mark.parametrize("flags", [(), ("-ffunction-sections",)])
@pytest.mark.parametrize("directives", [True, False])
def test_object_file_keeps_its_relocations(kloupe, tmp_path, flags, directives):
    path = files.write(tmp_path, files.compiled("gfx803", *flags))
    edited = files.insert_lines(assert_round_trip(kloupe, tmp_path, path), "first", GROWTH)
    grown = assemble(kloupe, tmp_path, edited if directives else without_references(edited),
                     "--into", path)
    assert relocations(grown) == relocations(path)
    linked = files.link(tmp_path, "grown.co", grown.read_bytes())
    assert pc_relative_targets(linked) == pc_relative_targets(
        files.link(tmp_path, "a.co", path.read_bytes()))
    assert inconsistencies(kloupe, linked) == []


def test_long_branches_follow_their_targets(kloupe, tmp_path):
    path = files.write(tmp_path, files.compiled("gfx803", "-mllvm", "-amdgpu-s-branch-bits=4"))
    source = assert_round_trip(kloupe, tmp_path, path)
    grown = assemble(kloupe, tmp_path, re.sub(r"  s_setpc_b64 .*\n", r"\g<0>s_nop 7\n", source))

    def landings(file):
        listing = files.run("llvm-objdump-22", "-d", file, text=True).stdout
        text = {int(at, 16): line for line, at in re.findall(r"\t(\S+).*// (\w+):", listing)}
        return [text[(int(at, 16) + int(distance, 16)) % 2**32] for at, distance in re.findall(
            r"s_add_u32 .*// (\w+): \w+ (\w+)\n\ts_addc.*\n\ts_setpc", listing)]

    assert len(landings(path)) >= 2 and landings(grown) == landings(path)


def test_relocations_are_copied_and_deleted_with_their_instructions(kloupe, tmp_path):
    path = files.write(tmp_path, files.compiled("gfx803"))
    source = source_of(kloupe, path)
    pair = re.search(r"  \.relocation .*\n.*\n", source)[0]
    before = relocations(path)
    assert relocations(assemble(kloupe, tmp_path, source.replace(pair, pair * 2, 1))) == (
        before[:1] + before)
    assert relocations(assemble(kloupe, tmp_path, source.replace(pair, "", 1))) == before[1:]


def test_bundles_and_host_programs(kloupe, tmp_path):
    plain = files.bundle(tmp_path).rename(tmp_path / "plain")
    host = files.host_program(tmp_path, ".hip_fatbin", plain.read_bytes())
    for path in [plain, files.bundle(tmp_path, "--compress"), files.offload_binary(tmp_path), host]:
        edited = files.insert_lines(assert_round_trip(kloupe, tmp_path, path), "first", GROWTH)
        grown = assemble(kloupe, tmp_path, edited)
        changes = kloupe.json("diff", path, grown, status=1)["functions"]
        assert [(each["name"], each["first"]["arch"], each["mix"]["code_bytes"][1]
                 - each["mix"]["code_bytes"][0]) for each in changes
                if each["status"] != "same"] == [("first", "gfx803", 6000)]
        if path.name in ("plain", "bundle"):
            files.run("clang-offload-bundler-22", "--unbundle", "--type=o", f"--input={grown}",
                      "--targets=hipv4-amdgcn-amd-amdhsa--gfx1100", f"--output={tmp_path / 'out'}")
            assert (tmp_path / "out").read_bytes() == (tmp_path / "gfx1100.co").read_bytes()
    assert "cannot be moved" in complaint(kloupe, edited.replace("1500", "9000"), tmp_path)


def test_mistakes_are_named(kloupe, tmp_path):
    path = files.write(tmp_path, files.catalyst12())
    source = source_of(kloupe, path)
    for edited, arguments, message in [
            (source.replace(".kernel scale", ".kernel scal"), [], "other, scale"),
            (re.sub(r"\.kernel other.*?\.end_kernel", "", source, flags=re.S), [], "no code for"),
            (source.replace("hwlocal:512", "hwlocal:1024"), [], "lengths cannot change"),
            (source.replace(".lds 512", ".lds 1 << 20"), [], "does not fit"),
            (source.replace(".vgprs 2", ".vgprs -1"), [], ".vgprs: expected a number from 0"),
            (".arch gfx803\n.kernel scale\ns_endpgm\n.end_kernel", ["--into", path], "gfx601")]:
        assert message in complaint(kloupe, edited, tmp_path, *arguments)


NEW = """.kernel fill
  .argument n, "float4"
  .argument out, "global uint*"
  .lds 1024
  .group_size 64, 2
  v_mov_b32 v8, s20
  s_endpgm
.end_kernel
.kernel idle
  s_endpgm
.end_kernel
"""


@pytest.mark.parametrize("arch", ["gfx803", "gfx942", "gfx1100"])
def test_new_hsa_object(kloupe, tmp_path, arch):
    path = assemble(kloupe, tmp_path, NEW, "--arch", arch, "--format", "hsa")
    report = files.run("llvm-readelf-22", "--all", path, text=True)
    assert report.stderr == "" and "DYN" in report.stdout and "Invalid" not in report.stdout
    assert re.search(r"\.name: +out\n +\.offset: +16\n", report.stdout)
    listing = files.run("llvm-objdump-22", "-D", "-j", ".text", "-j", ".rodata", path,
                        text=True).stdout
    assert "v_mov_b32_e32 v8, s20" in listing
    assert ".amdhsa_group_segment_fixed_size 1024" in listing
    assert f".amdhsa_next_free_vgpr {12 if arch == 'gfx803' else 16}" in listing
    assert files.functions(kloupe, path)["fill"]["resources"]["vgprs"] == 9
    kloupe("verify", path)


def test_new_catalyst_file(kloupe, tmp_path):
    path = assemble(kloupe, tmp_path, NEW, "--arch", "capeverde", "--format", "catalyst")
    data = path.read_bytes()
    assert struct.unpack_from("<H", data, 18) == (0x3FF,)
    assert "__OpenCL_fill_kernel" in files.run("llvm-readelf-22", "-s", path, text=True).stdout
    image = data[data.index(b"\x7fELF", 1):]
    assert struct.unpack_from("<3I", image, 148) == (0x1C, 4, 448)
    assert files.words(0x80001041, 9, 0x80001042, 21) in image
    assert files.words(0x2E13, 4 << 15 | 0x98) in image
    assert b";value:n:float:4:1:0\n;pointer:out:u32:1:1:16:uav:12:4:RW:0:0\n" in data
    (module,) = kloupe.json("info", path)["modules"]
    assert [form for form, held in module["holds"].items() if held] == ["machine_code"]
    kloupe("verify", path)
    assert "no number for gfx900" in complaint(kloupe, NEW, tmp_path, "--arch", "gfx900",
                                               "--format", "catalyst")


@pytest.mark.parametrize("keep,forms", [("exe", ["machine_code"]),
                                        ("source,exe", ["source", "machine_code"]),
                                        ("llvmir", ["llvm_ir"])])
def test_strip(kloupe, tmp_path, keep, forms):
    path, out = files.write(tmp_path, files.catalyst12()), tmp_path / "out"
    kloupe("strip", path, "--keep", keep, "-o", out)
    (module,) = kloupe.json("info", out)["modules"]
    assert [form for form, held in module["holds"].items() if held] == forms
    assert module["properties"] == kloupe.json("info", path)["properties"]
    assert (b"__kernel void" in out.read_bytes()) == ("source" in keep)
    if "exe" in keep:
        assert files.functions(kloupe, out) == files.functions(kloupe, path)
        assert "none of the forms" in kloupe("strip", out, "--keep", "amdil", "-o", out,
                                             status=2).stderr


def test_planted_inconsistencies(kloupe, tmp_path):
    linked = files.link(tmp_path, "a.co", files.compiled("gfx803"))
    data = linked.read_bytes()
    symbols = files.run("llvm-readelf-22", "-s", linked, text=True).stdout
    at = int(re.search(r": (\w{16}) .* second\.kd", symbols)[1], 16)
    for offset, value, reason in [(0, 4, "bytes of LDS"), (16, 64, "descriptor leads to"),
                                  (48, 0, "SGPRs"), (52, 1, "user SGPRs")]:
        damaged = data[:at + offset] + files.words(value) + data[at + offset + 4:]
        assert any(reason in line for line in inconsistencies(kloupe,
                                                              files.write(tmp_path, damaged)))
    wrong = files.gallium().replace(files.words(0, 256, 1), files.words(0, 128, 1))
    assert "kernel table" in inconsistencies(kloupe, files.write(tmp_path, wrong), "--arch",
                                             "gfx601")[0]


def test_public_files_come_back_and_can_grow(kloupe, shared, tmp_path):
    for folder in ["catalyst12", "catalyst20", "gallium", "rocm"]:
        for path in sorted((shared / "corpus/amd" / folder).iterdir()):
            arch = ["--arch", "gfx601"] if folder == "gallium" else []
            source = assert_round_trip(kloupe, tmp_path, path, *arch)
            first = re.search(r"^\.kernel (\w+)", source, re.MULTILINE)
            if not first:
                continue
            edited = files.insert_lines(source, first[1], "v_mov_b32 v250, 0\n" + GROWTH)
            grown = assemble(kloupe, tmp_path, edited, "--into", path)
            changes = kloupe.json("diff", path, grown, *arch, status=1)["functions"]
            assert [(each["name"], len(each["edits"])) for each in changes
                    if each["status"] != "same"] == [(first[1], 1501)], path
            assert inconsistencies(kloupe, grown, *arch) == [], path
