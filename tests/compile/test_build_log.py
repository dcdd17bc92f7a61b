"""The options of `kloupe build`, and the log that explains a failure."""

import resource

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
    source = "kernel void k(write_only image1d_buffer_t out) { write_imagef(out, 0, 1); }"
    error, = build(source, arch="sm_90,spirv64", status=1)
    assert "write_imagef" in error["message"] and error["targets"] == ["sm_90"]


def test_control_characters_do_not_reach_the_terminal(kloupe, tmp_path):
    (tmp_path / "k\x1b.cl").write_text("#error \x1b[2J\n")
    assert "\x1b" not in kloupe("build", tmp_path / "k\x1b.cl", status=1).stderr


def test_a_flood_of_warnings_is_cut_short_but_a_later_error_is_kept(build):
    log = build("void f() {" + "1;\n" * 1500 + "} int g() { return missing; }", status=1)
    assert [each["severity"] for each in log] == ["warning"] * 1000 + ["note", "error"]


def test_the_limits_leave_room_for_generated_code(build):
    table = "constant int table[] = {" + "-1,\n" * 60_000 + "};"
    chain = "if (*p) ++*p; else\n" * 1000
    source = f"{table} int f(int x, int *p) {{ {chain} return x{' + x' * 3000}; }} int g = h;"
    [error] = [each for each in build(source, status=1) if each["severity"] == "error"][-1:]
    assert "undeclared identifier 'h'" in error["message"]


def test_no_limits_lifts_them(kloupe, tmp_path):
    steps = "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(20))
    (tmp_path / "k.cl").write_text(f"#define VALUE A20 1\n#define A0\n{steps}{KERNEL}")
    arguments = ["build", tmp_path / "k.cl", "--arch", "spirv64"]
    assert "expand to more than" in kloupe(*arguments, status=1).stderr
    kloupe(*arguments, "--no-limits")


@pytest.mark.parametrize("command", ["build", "layout"])
def test_a_header_in_utf16_is_named(kloupe, tmp_path, command):
    (tmp_path / "value.h").write_text("#define VALUE 1\n", encoding="utf-16")
    (tmp_path / "k.cl").write_text('#include "value.h"\n' + KERNEL)
    log = kloupe(command, tmp_path / "k.cl", status=1).stderr
    assert "UTF-16" in log and "value.h" in log


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_ends_do_not_move_a_diagnostic(build, end):
    [error] = build(f"\ufeff// caf\xe9{end}{end}{KERNEL}", status=1)
    assert (error["line"], error["column"]) == (3, 41)


@pytest.mark.parametrize("command", ["build", "layout"])
def test_control_characters_in_paths_and_lines_stay_text(kloupe, tmp_path, command):
    name = "a\x1b[2J\x07\x9b.cl"
    (tmp_path / name).write_text('#warning \x1b[2J\x9b\n#line 1 "\\033[2J\\r"\n'
                                 "struct S { int a; }; kernel void k(global struct S *s) { 1; }")
    result = kloupe(command, name, "--options", "-save-temps", cwd=tmp_path, text=False)
    output = (result.stdout + result.stderr).decode()
    assert "a\\x1b[2J\\x07" in output and not set(output) & set("\x1b\x07\x9b\r")


def test_a_quote_in_the_name_of_a_joined_source_is_explained(kloupe, tmp_path):
    for name in ['a".cl', "b.cl"]:
        (tmp_path / name).write_text("\n")
    log = kloupe("build", 'a".cl', "b.cl", cwd=tmp_path, status=1).stderr
    assert 'a".cl:1' in log and "a quote or a line end in its name" in log


@pytest.mark.parametrize("limit, most, says", [(resource.RLIMIT_CPU, 1, "30 seconds"),
                                               (resource.RLIMIT_DATA, 350 << 20, "MiB of memory")])
def test_a_back_end_that_runs_away_is_stopped(kloupe, tmp_path, limit, most, says):
    """A lower limit of the user's stands in for kloupe's own, which take long to reach."""
    text = (".fill 1 << 40" if limit == resource.RLIMIT_CPU
            else f".rept 1 << 40\\n// {'x' * 900}\\n.endr")
    (tmp_path / "k.cl").write_text(f'kernel void k() {{ __asm__("{text}"); }}')
    bounds = most, resource.getrlimit(limit)[1]
    result = kloupe("build", tmp_path / "k.cl", "--arch", "gfx803", status=1, timeout=120,
                    preexec_fn=lambda: resource.setrlimit(limit, bounds))
    assert "the compiler needs more than" in result.stderr and says in result.stderr
