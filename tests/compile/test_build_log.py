"""The options of `kloupe build`, and the log that explains a failure."""

import pytest

KERNEL = "kernel void k(global int *out) { *out = VALUE; }\n"


@pytest.fixture
def build(kloupe, tmp_path):
    def run(source, options="", arch="spirv64", status=0):
        (tmp_path / "src").mkdir(exist_ok=True)
        (tmp_path / "src/k.cl").write_text(source)
        return kloupe.json("build", "src/k.cl", "--arch", arch, "--options", options,
                           cwd=tmp_path, status=status)["diagnostics"]
    return run


@pytest.mark.parametrize("options", ['-I "my data/"', '-I"my data"', "-I 'my data'",
                                     r"-Imy\ data", '-I missing\t-I "my data"\n'])
def test_include_folders_as_applications_spell_them(build, tmp_path, options):
    (tmp_path / "my data").mkdir()
    (tmp_path / "my data/value.h").write_text("#define VALUE 1")
    assert build("#include <value.h>\n" + KERNEL, options) == []


@pytest.mark.parametrize("options, test", [
    ('-D VALUE="1 + 2"', "VALUE == 3"), ("-DVALUE='a'", "VALUE == 97"),
    (r"-DVALUE=sizeof(\"abc\")", "VALUE == 4"), ('"-DF(x)=x * 2" -DVALUE=F(4)', "VALUE == 8"),
    ("-DVALUE=0 -cl-fast-relaxed-math", "__FAST_RELAXED_MATH__"),
    ("-DVALUE=0 -cl-single-precision-constant", "sizeof(1.0) == 4")])
def test_macros_and_their_quotes(build, options, test):
    assert build(f'_Static_assert({test}, "");\n{KERNEL}', options) == []


def test_every_standard_option_is_taken(build):
    options = """-DVALUE=1 -w -Werror -g -cl-std=CL2.0 -cl-opt-disable -cl-denorms-are-zero
        -cl-uniform-work-group-size -cl-single-precision-constant -cl-mad-enable
        -cl-fp32-correctly-rounded-divide-sqrt -cl-no-signed-zeros -cl-finite-math-only
        -cl-unsafe-math-optimizations -cl-fast-relaxed-math -cl-kernel-arg-info -fbin-exe
        -fno-bin-source -fno-bin-llvmir"""
    assert build(KERNEL, options, arch="gfx1100") == []


@pytest.mark.parametrize("option", ["-cl-nv-verbose", "-cl-nv-maxrregcount=32", "-fbin-amdil",
                                    "-cl-strict-aliasing", "-fno-bin-exe", "-fbin-source"])
def test_an_option_without_effect_gets_a_note(build, option):
    note, = build(KERNEL, f"-DVALUE=1 {option}")
    assert note["severity"] == "note"
    assert f"'{option.split('=')[0]}' has no effect" in note["message"]


@pytest.mark.parametrize("options, says", [
    ("-save-temp", "did you mean '-save-temps'"), ("-cl-std=CL4", "takes CL1.0"),
    ("-cl-mad-enabled", "'-cl-mad-enable'"), ("-I my data", "'data' is not an option"),
    ('-I "data', "quote is not closed"), ("-I", "needs a value")])
def test_a_wrong_option_is_an_error(build, options, says):
    error, = build(KERNEL, options, status=2)
    assert says in error["message"]


def test_a_missing_include_lists_the_folders(build, tmp_path):
    error, = build('#include "gone.h"\n', "-I data", status=1)
    assert [note["message"] for note in error["notes"][:3]] == [
        f"searched {tmp_path}/src (beside the including file)",
        f"searched {tmp_path}/data, which does not exist",
        f"searched {tmp_path} (the working directory)"]


def test_a_diagnostic_appears_once_with_its_include_chain(build, tmp_path):
    (tmp_path / "outer.h").write_text('\n#include "inner.h"\n')
    (tmp_path / "inner.h").write_text(
        "int f() { return nope; }\n#ifdef __SPIRV__\n#warning w\n#endif")
    error, warning = build('#include "outer.h"\n', arch="gfx803,sm_90,spirv64", status=1)
    assert (error["file"], error["line"], error["column"]) == ("inner.h", 1, 18)
    assert error["targets"] == ["gfx803", "sm_90", "spirv64"] and warning["targets"] == ["spirv64"]
    assert [(at["file"], at["line"]) for at in error["included_from"]] == [
        ("outer.h", 2), ("src/k.cl", 1)]
    assert error["text"].splitlines()[-2:] == ["    1 | int f() { return nope; }",
                                               "      |                  ^~~~"]


def test_intel_source_option_names_the_file(build):
    error, = build(KERNEL, '-g -s "C:\\my kernels\\k.cl"', arch="gfx803", status=1)
    assert error["file"] == "C:\\my kernels\\k.cl"


@pytest.mark.parametrize("arch", ["gfx803", "sm_90", "spirv64", "redwood"])
def test_an_undefined_function_is_an_error_at_its_call(build, arch):
    error, = build("int helper(void);\n" + KERNEL, "-DVALUE=helper()", arch=arch, status=1)
    assert "'helper'" in error["message"] and error["line"] == 2


def test_a_builtin_that_a_target_lacks_is_named(build):
    source = "kernel void k(global int *p, read_only image2d_t in) { *p = get_image_width(in); }"
    error, = build(source, arch="sm_90,spirv64", status=1)
    assert "get_image_width" in error["message"] and error["targets"] == ["sm_90"]


def test_control_characters_do_not_reach_the_terminal(kloupe, tmp_path):
    (tmp_path / "k\x1b.cl").write_text("#error \x1b[2J\n")
    assert "\x1b" not in kloupe("build", tmp_path / "k\x1b.cl", status=1).stderr
