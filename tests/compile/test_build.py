"""`kloupe build`: the code that it writes, checked with each vendor's own tools."""

import csv
import io
import json
import re
import resource
import shutil

import numpy as np
import pytest

COPY = "kernel void copy(global int *out) { out[get_global_id(0)] = 42; }\n"
REQUIRED = ["gfx601", "gfx803", "gfx942", "gfx1100", "gfx1201", "sm_90", "spirv64"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def check_outputs(kloupe, tool, folder, stem, targets):
    for target in targets:
        if target.startswith("gfx"):
            code = folder / f"{stem}.{target}.co"
            assert tool("llvm-nm-22", "--undefined-only", "--dynamic", code) == ""
            module, = kloupe.json("disasm", code)["modules"]
            assert module["arch"] == target
            for function in module["functions"]:
                mnemonics = [each["mnemonic"] for each in function["instructions"]]
                assert not [each for each in mnemonics if each.startswith(".")]
                assert "s_endpgm" in mnemonics or not function["kernel"]
        elif target.startswith("sm_"):
            ptx = (folder / f"{stem}.{target}.ptx").read_text()
            assert re.findall(r"\.extern \.func.*? (\w+)\s*\(\s*\.param", ptx)[-1:] in (
                [], ["vprintf"])
            assert (folder / f"{stem}.{target}.cubin").exists() == bool(shutil.which("ptxas"))
        else:
            tool("spirv-val", folder / f"{stem}.{target}.spv")


def as_one_program(sources, folder):
    """Many small kernels named k cost one build instead of one each."""
    program = ""
    for source in sources:
        text = source.read_text()
        own = re.findall(r"^\w[\w *]* \*?(\w+)\(.*\{|^(?:typedef .*)?\} (\w+);|^constant \w+ (\w+)"
                         r"|^struct (\w+)", text, re.M)
        for name in {name for names in own for name in names if name}:
            text = re.sub(rf"\b{name}\b", f"{source.stem}_{name}", text)
        program += text
    return write(folder / "all.cl", program)


def test_benchmarks_and_cases_build_for_every_kind_of_target(kloupe, tool, shared, tmp_path):
    sources = sorted([*shared.glob("bench/*.cl"), *shared.glob("cases/*.cl")])
    result = kloupe.json("build", as_one_program(sources, tmp_path), "--arch", ",".join(REQUIRED),
                         "-o", tmp_path)
    assert len(result["kernels"]) == len(sources) * len(REQUIRED)
    check_outputs(kloupe, tool, tmp_path, "all", REQUIRED)


@pytest.mark.parametrize("standard, targets", [
    ("CL1.2", ["gfx601", "gfx1100", "sm_90", "spirv64"]),
    ("CL3.0", ["gfx601", "gfx942", "gfx1201", "sm_90", "spirv64"])])
def test_builtins_that_libclc_lacks_are_supplied(kloupe, tool, root, tmp_path, standard, targets):
    kloupe("build", root / "tests/compile/data/builtins.cl", "--arch", ",".join(targets),
           "--options", f"-cl-std={standard} -Werror", "-o", tmp_path)
    check_outputs(kloupe, tool, tmp_path, "builtins", targets)


def test_the_global_offset_comes_from_where_rocm_puts_it(kloupe, tool, tmp_path):
    source = write(tmp_path / "k.cl",
                   "kernel void k(global long *p) { *p = get_global_offset(1); }")
    kloupe("build", source, "--arch", "gfx900", "-o", tmp_path)
    notes = tool("llvm-readelf-22", "--notes", tmp_path / "k.gfx900.co")
    offset = re.search(r"offset:\s+(\d+)\s+\.size:\s+8\s+\.value_kind:\s+hidden_global_offset_y",
                       notes)[1]
    assert re.search(rf"s_load_dwordx2 .*, {int(offset):#x}\b",
                     tool("llvm-objdump-22", "-d", tmp_path / "k.gfx900.co"))


def test_a_launch_that_nvidias_opencl_splits_looks_whole(kloupe, tmp_path):
    source = write(tmp_path / "k.cl", """kernel void k(global ulong4 *out) {
        if (get_group_id(1) == get_num_groups(1) - 1)
          *out = (ulong4)(get_global_id(1), get_global_offset(1), get_global_size(1),
                          get_group_id(1)); }""")
    kloupe("build", source, "--arch", "sm_90", "-o", tmp_path)
    # What the driver gave the second part of 70000 groups from offset 2, on an H100.
    registers = [0, 65535, 0, 1, 65537, 0, 1, 70000, 1, 2]
    ptx = tmp_path / "k.sm_90.ptx"
    ptx.write_text(re.sub(r"%envreg(\d)", lambda it: str(registers[int(it[1])]), ptx.read_text()))
    write(tmp_path / "launch.json", """{"binary": "k.sm_90.ptx", "kernel": "k", "grid": [1, 4465],
        "block": 1, "args": [{"buffer": "ulong", "count": 4, "fill": 0}]}""")
    kloupe("run", tmp_path, "--out", tmp_path)
    out = memoryview((tmp_path / "arg0.bin").read_bytes()).cast("Q")
    assert list(out) == [70001, 2, 70000, 69999]


def test_a_vector_in_printf_is_spelled_out_for_nvidia(kloupe, tmp_path):
    source = write(tmp_path / "k.cl", 'kernel void k() { printf("%5v2ld%%", (long2)(1, 2)); }')
    kloupe("build", source, "--arch", "sm_90", "-o", tmp_path)
    spelled = ", ".join(str(byte) for byte in b"%5lld,%5lld%%")
    assert spelled in (tmp_path / "k.sm_90.ptx").read_text()


def test_printf_in_spirv_among_other_functions(kloupe, tool, root, tmp_path):
    kloupe("build", root / "tests/compile/data/printf.cl", "--arch", "spirv64", "-o", tmp_path)
    tool("spirv-val", tmp_path / "printf.spirv64.spv")
    assert b"SPV_EXT" not in (tmp_path / "printf.spirv64.spv").read_bytes()


def test_too_much_local_memory_names_the_kernel(kloupe, tool, root):
    tool("ptxas", "--version")
    result = kloupe.json("build", root / "tests/compile/data/printf.cl", "--arch", "gfx601,sm_90",
                         status=1)
    assert [(each["targets"], "'big'" in each["message"]) for each in result["diagnostics"]] == [
        (["gfx601"], True), (["sm_90"], True)]


@pytest.mark.parametrize("standard", ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"])
def test_each_language_version(kloupe, tmp_path, standard):
    version = int(standard[2]) * 100 + int(standard[4]) * 10
    source = write(tmp_path / "k.cl",
                   f"#if __OPENCL_C_VERSION__ != {version}\n#error\n#endif\n{COPY}")
    kloupe("build", source, "--arch", "gfx601,spirv64", "--options", f"-cl-std={standard}")


def test_terascale_gives_a_listing_and_a_dead_back_end_costs_one_line(kloupe, tmp_path):
    result = kloupe("build", write(tmp_path / "k.cl", COPY), "--arch", "rv710,Redwood,gfx803",
                    "-o", tmp_path, "--options", "-save-temps", status=1)
    about, summary = result.stderr.splitlines()
    assert about.startswith("rv710: error: LLVM's back end failed in 'copy': Cannot select: store")
    assert summary.endswith("failed for rv710")
    assert "MEM_RAT_CACHELESS" in (tmp_path / "k.redwood.s").read_text()
    assert "MEM_RAT_CACHELESS" in (tmp_path / "k.redwood.copy.isa").read_text()
    assert (tmp_path / "k.gfx803.co").exists() and (tmp_path / "k.rv710.ll").exists()
    assert not (tmp_path / "k.rv710.s").exists()


def test_a_crash_is_reported(kloupe, tmp_path):
    source = write(tmp_path / "k.cl",
                   "#ifdef __SPIRV__\n#pragma clang __debug crash\n#endif\n" + COPY)
    result = kloupe.json("build", source, "--arch", "spirv64,gfx803", "--no-limits", status=1)
    assert [each["succeeded"] for each in result["targets"]] == [False, True]
    assert "killed by SIG" in result["diagnostics"][0]["message"]


def test_how_a_source_was_saved_does_not_change_the_code(kloupe, tmp_path):
    text = '// caf\xe9\n#include "t\xeate.h"\n' + COPY.replace("42", "\\\nVALUE")
    comment, rest = text.split("\n", 1)
    forms = {"plain": text.encode(), "d\xe9j\xe0 vu": b"\xef\xbb\xbf" + text.encode(),
             "crlf": text.replace("\n", "\r\n").rstrip().encode(),
             "latin": comment.encode("latin-1") + b"\n" + rest.encode()}
    codes = set()
    for name, contents in forms.items():
        write(tmp_path / name / "t\xeate.h", b"\xef\xbb\xbf#define VALUE 7\r\n")
        kloupe("build", write(tmp_path / name / f"{name}.cl", contents), "--arch",
               "gfx803,sm_52,spirv64", "-o", tmp_path)
        codes.add(tuple((tmp_path / f"{name}.{end}").read_bytes()
                        for end in ["gfx803.co", "sm_52.ptx", "spirv64.spv"]))
    assert len(codes) == 1
    assert "is empty" in kloupe("build", write(tmp_path / "none.cl", ""), status=2).stderr
    wide = write(tmp_path / "wide.cl", COPY.encode("utf-16"))
    assert "UTF-16" in kloupe("build", wide, status=2).stderr


def test_several_sources_form_one_program(kloupe, tmp_path):
    write(tmp_path / "lib/value.h", "typedef struct { int v; } Value;\n")
    library = write(tmp_path / "lib/a.cl", '#include "value.h"\ninline int f() { return 1234; }\n'
                    "int g() { return f(); }")
    joined = write(tmp_path / "b.cl", "kernel void k(global Value *p) { p->v = f(); }")
    linked = write(tmp_path / "c.cl", '#include "lib/value.h"\nint g();\n'
                   "kernel void k(global Value *p) { p->v = g(); }")
    for main in joined, linked:
        result = kloupe("build", library, main, "--arch", "sm_52", "-o", tmp_path)
        assert "1234" in (tmp_path / "a.sm_52.ptx").read_text()
        assert ("--separately" in result.stderr) == (main == linked)


def test_the_table_agrees_with_the_metadata(kloupe, tool, root, tmp_path):
    arguments = [root / "examples/row_norm.cl", "--arch", "gfx942", "-o", tmp_path]
    row = next(csv.DictReader(io.StringIO(kloupe("build", *arguments, "--csv").stdout)))
    notes = tool("llvm-readelf-22", "--notes", tmp_path / "row_norm.gfx942.co")
    for column, key in [("vgprs", "vgpr_count"), ("sgprs", "sgpr_count"),
                        ("lds_bytes", "group_segment_fixed_size"),
                        ("scratch_bytes", "private_segment_fixed_size")]:
        assert row[column] == re.search(rf"\.{key}: +(\d+)", notes)[1]
    heading, line = kloupe("build", *arguments).stdout.splitlines()[:2]
    assert heading.split() == "Kernel Target VGPRs SGPRs LDS Scratch Spills Occupancy Code".split()
    assert line.split()[:3] == [row["kernel"], "gfx942", row["vgprs"]]


def test_save_temps_from_source_and_from_a_binary(kloupe, tmp_path):
    source = write(tmp_path / "k.cl", "#define N 77\n" + COPY + COPY.replace("copy", "b").replace(
        "42", "N"))
    kloupe("build", source, "--arch", "Cape Verde", "--options", "-save-temps=my", "-o", tmp_path)
    assert "= 77;" in (tmp_path / "my.gfx601.i").read_text()
    assert "amdgpu_kernel void @b" in (tmp_path / "my.gfx601.ll").read_text()
    kloupe("build", tmp_path / "k.gfx601.co", "--options", f"-save-temps={tmp_path}/again/")
    for kernel in "copy", "b":
        listing = (tmp_path / f"my.gfx601.{kernel}.isa").read_text()
        assert listing.count("s_endpgm") == 1
        assert (tmp_path / f"again/k.gfx601.gfx601.{kernel}.isa").read_text() == listing


def test_source_and_bitcode_can_be_embedded(kloupe, tool, tmp_path):
    kloupe("build", write(tmp_path / "k.cl", COPY), "--arch", "gfx803", "-o", tmp_path,
           "--options", "-fbin-source -fbin-llvmir")
    tool("llvm-objcopy-22", f"--dump-section=.source={tmp_path}/source",
         f"--dump-section=.llvmir={tmp_path}/ir", tmp_path / "k.gfx803.co")
    assert COPY in (tmp_path / "source").read_text()
    assert "@copy" in tool("llvm-dis-22", tmp_path / "ir", "-o", "-")


def test_commands_that_read_code_take_a_source(kloupe, tmp_path):
    source = write(tmp_path / "k.cl", COPY.replace("42", "N"))
    flags = ["--arch", "gfx1100", "--options", "-DN=51"]
    listing = kloupe("disasm", source, *flags, "--source").stdout
    assert ", 51" in listing and "k.cl:1" in listing
    assert kloupe.json("cfg", source, "--arch", "sm_90", "--options", "-DN=1")["format"] == "ptx"
    kloupe("report", source, *flags, "-o", tmp_path / "k.html")
    assert "get_global_id" in (tmp_path / "k.html").read_text()
    assert "undeclared identifier 'N'" in kloupe("disasm", source, *flags[:2], status=1).stderr
    assert "--arch" in kloupe("disasm", source, status=2).stderr


def test_targets_lists_names_and_families(kloupe, tool):
    def names(*selection):
        return [each["name"] for each in kloupe.json("targets", *selection)["targets"]]

    assert names("cdna3,Cape Verde,gfx120?,gfx90a:xnack+") == [
        "gfx942", "gfx9-4-generic", "gfx601", "gfx1200", "gfx1201", "gfx90a:xnack+"]
    known = tool("sh", "-c", "llc-22 -march=amdgcn -mcpu=help </dev/null 2>&1 || true")
    assert set(names("amdgcn")) == set(re.findall(r"Select the (gfx\S+) processor", known))
    assert "did you mean 'gfx1100'" in kloupe("targets", "gfx11000", status=2).stderr
    assert names("spirv") == ["spirv64", "spirv32"]


@pytest.mark.parametrize("real, suffix", [("float", "f"), ("double", "")])
def test_our_math_for_nvidia_is_accurate(kloupe, root, tmp_path, real, suffix):
    """The formulas run in the engine, under other names and without the one PTX instruction."""
    text = (root / "src/compile/builtins/nvidia_math.cl").read_text()
    text = text.replace("__nvvm_rsqrt_approx_f", "rsqrt").replace("__nv_", "our_")
    write(tmp_path / "k.cl", f"""{text}
        kernel void k(global {real} *x, global {real} *y) {{
          size_t i = get_global_id(0);
          y[i] = our_log{suffix}(fabs(x[i]) + 0.25f);
          x[i] = our_sinpi{suffix}(x[i]);
        }}""")
    buffer = {"buffer": real, "count": 4096, "range": [-8, 1 / 256]}
    launch = {"source": "k.cl", "kernel": "k", "global": [4096], "args": [buffer, buffer]}
    kloupe("run", write(tmp_path / "k.json", json.dumps(launch)), "--checks", "none",
           "--out", tmp_path)
    dtype, x = "f4" if suffix else "f8", np.arange(4096, dtype=np.longdouble) / 256 - 8
    turns = np.rint(x)
    exact = [np.sin(np.arccos(np.longdouble(-1)) * (x - turns)) * (1 - 2 * (turns % 2)),
             np.log(abs(x) + 0.25)]
    for number, expected in enumerate(exact):
        error = abs(np.fromfile(tmp_path / f"arg{number}.bin", dtype) - expected)
        assert (error <= 3 * np.spacing(abs(expected).astype(dtype))).all()


def test_isinf_of_a_vector_is_minus_one_on_nvidia(kloupe, tmp_path):
    source = write(tmp_path / "k.cl", "kernel void k(global int2 *out, float2 x) "
                                      "{ *out = isinf(x); }")
    kloupe("build", source, "--arch", "sm_90,gfx803", "-o", tmp_path)
    assert (tmp_path / "k.sm_90.ptx").read_text().count(", -1, 0, %p") == 2


@pytest.mark.parametrize("arch, room", [("gfx803", 0), ("gfx803", 3300), ("sm_90", 0),
                                        ("sm_90", 2000), ("spirv64", 0)])
def test_a_full_disk_is_no_compile_error(kloupe, tmp_path, arch, room):
    if room and arch == "sm_90" and not shutil.which("ptxas"):
        pytest.skip("ptxas is not installed")
    source = write(tmp_path / "k.cl", COPY)
    result = kloupe("build", source, "--arch", arch, "-o", tmp_path, status=2,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "File too large" in result.stderr or "SIGXFSZ" in result.stderr
    assert list(tmp_path.iterdir()) == [source]
