"""build --function and bench --against for host code. No test asserts a time."""

import pytest
from native_tools import EXAMPLES

PROGRAM = """extern "C" int printf(const char *, ...);
static int calls;
static const int weights[] = {3, 1, 4, 1};
__attribute__((noinline)) static int weight(int i) { return weights[i & 3]; }
static inline __attribute__((always_inline)) int mix(int x) {
  printf("call %d\\n", ++calls);
  return weight(x) + OFFSET;
}
int unused(int x) { return x; }
int unused(float x) { return x; }
int main() {
  int result = mix(2);
  printf("%d %d\\n", result, calls);
}
"""


def bench(kloupe, source, variant, **expected):
    return kloupe.json("bench", source, "--against", variant, "--rounds", "8", **expected)


@pytest.fixture(scope="module")
def extracted(kloupe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tune")
    (folder / "prog.cpp").write_text(PROGRAM)
    kloupe("build", folder / "prog.cpp", "--function", "mix", "--options", "-DOFFSET=1000", "-o",
           folder)
    return folder


def test_only_the_function_is_written(extracted):
    text = (extracted / "mix.s").read_text()
    assert text.count("@function") == 1 and "_ZL3mixi:" in text
    assert not any(noise in text for noise in (".file", ".ident", ".addrsig", "main:"))


def test_unchanged_assembly_agrees(kloupe, extracted):
    result = bench(kloupe, extracted / "prog.cpp", extracted / "mix.s")
    assert (result["functions"], result["outputs_agree"], result["rounds"]) == (["mix(int)"], True,
                                                                                8)


def test_an_edit_to_an_always_inline_function_takes_effect(kloupe, extracted):
    (extracted / "edited.s").write_text((extracted / "mix.s").read_text().replace("$1000", "$2000"))
    result = bench(kloupe, extracted / "prog.cpp", extracted / "edited.s", status=1)
    assert result["difference"] == "line 2 of the output is '2004 1', but was '1004 1'"


def test_a_function_that_is_never_called(kloupe, extracted):
    kloupe("build", extracted / "prog.cpp", "--function", "unused(int)", "--options", "-DOFFSET=1",
           "-o", extracted)
    assert bench(kloupe, extracted / "prog.cpp", extracted / "unused.s",
                 status=1)["called"] is False


@pytest.mark.parametrize("name, message", [("unused", "unused(float)"), ("mixx", "'mix'")])
def test_a_name_that_picks_no_single_function(kloupe, extracted, name, message):
    result = kloupe("build", extracted / "prog.cpp", "--function", name, "--options", "-DOFFSET=1",
                    "-o", extracted, status=2)
    assert message in result.stderr


@pytest.mark.parametrize("text, status, message",
                         [(".globl mix\nmix: ret", 2, "replaces no function"),
                          ("nop\nfrobnicate", 1, "wrong.s:2")])
def test_assembly_that_cannot_be_used(kloupe, extracted, text, status, message):
    (extracted / "wrong.s").write_text(text)
    result = kloupe("bench", extracted / "prog.cpp", "--against", extracted / "wrong.s",
                    "--options", "-DOFFSET=1", status=status)
    assert message in result.stderr


def test_the_dot_product_example_agrees(kloupe):
    assert bench(kloupe, EXAMPLES / "dot.cpp", EXAMPLES / "dot-sse.s")["outputs_agree"]
