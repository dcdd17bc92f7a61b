"""Launch files as people type them."""

import struct

import pytest

KERNEL = "kernel void k(global float *a) { a[0] += VALUE; }"


def run(kloupe, folder, text, status=0):
    (folder / "sub").mkdir(exist_ok=True)
    (folder / "sub/value.h").write_text("#define VALUE 1\n")
    (folder / "sub/test.cl").write_text(f'#include <value.h>\n{KERNEL}')
    (folder / "launch.json").write_text(text)
    result = kloupe("run", folder / "launch.json", "--out", folder / "out", status=status)
    return result.stderr if status else (folder / "out/arg0.bin").read_bytes()


@pytest.mark.parametrize("source, folder", [
    ("sub/test.cl", "sub"), (r"sub\test.cl", r".\sub"), (r".\\sub\\test.cl", r".\\sub")])
def test_comments_commas_bare_words_and_backslashes(kloupe, tmp_path, source, folder):
    output = run(kloupe, tmp_path, f"""// "a" launch, /* of one work-item
        {{"source": "{source}", "options": "-I {folder}", /* both, */ "kernel": "k",
          "comment": "// kept, ]", "global": [1,], # one
          "args": [{{"buffer": "float", "data": [1e-0, NaN, -Infinity, inf, ], }}, // last
          ],}}""")
    assert str(struct.unpack("<4f", output)) == "(2.0, nan, -inf, inf)"


@pytest.mark.parametrize("text, message", [
    ('{"kernel": "k",\n/* open', "line 2: the comment is not closed"),
    ('// one\n{"global": [,]}', "line 2, column 13"),
    (r'{"source": "C:\work\new.cl", "kernel": "k", "global": [1], "args": []}', "not a backslash")])
def test_what_cannot_be_mended_is_named(kloupe, tmp_path, text, message):
    assert message in run(kloupe, tmp_path, text, status=2)


def test_rows_of_three_fill_three_lane_vectors(kloupe, tmp_path):
    numpy = pytest.importorskip("numpy")
    numpy.save(tmp_path / "p.npy", numpy.arange(12, dtype="f4").reshape(4, 3))
    output = run(kloupe, tmp_path, """{"source": "sub/test.cl", "options": "-I sub", "kernel": "k",
        "global": [1], "args": [{"buffer": "float3", "file": "p.npy"}]}""")
    assert struct.unpack("<16f", output)[4:11] == (3, 4, 5, 0, 6, 7, 8)
