"""kloupe diff, on each kind of code."""

import random

import amd_files as files
import pytest

LOOP = """top: s_sub_u32 s0, s0, 1
v_add_f32 v0, v0, v1
middle: s_cmp_eq_u32 s0, 0
s_cbranch_scc0 top
s_endpgm
"""


def raw(folder, name, source):
    files.run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx803", "-filetype=obj", "-o",
              folder / name, input=source.encode())
    return folder / name


def edits(kloupe, first, second, *arguments):
    (function,) = kloupe.json("diff", first, second, *arguments, status=1)["functions"]
    return [(edit["change"], edit["text"]) for edit in function["edits"]]


def test_a_shifted_branch_is_no_change_but_another_target_is(kloupe, tmp_path):
    old = raw(tmp_path, "old", LOOP)
    assert "no differences" in kloupe("diff", old, old).stdout
    longer = raw(tmp_path, "longer", LOOP.replace("middle:", "s_nop 3\nmiddle:"))
    assert edits(kloupe, old, longer) == [("added", "s_nop 3")]
    assert "+      8  s_nop 3\n" in kloupe("diff", old, longer, status=1).stdout
    other = raw(tmp_path, "other", LOOP.replace("scc0 top", "scc0 middle"))
    assert edits(kloupe, old, other) == [("removed", "s_cbranch_scc0 @0x0"),
                                         ("added", "s_cbranch_scc0 @0x8")]


def test_the_edits_are_as_few_as_can_be(kloupe, tmp_path):
    generator = random.Random(3)
    for _ in range(6):
        left, right = ([generator.randrange(4) for _ in range(generator.randrange(1, 60))]
                       for _ in range(2))
        row = [0] * (len(right) + 1)
        for item in left:
            above, row = row, [0]
            for index, other in enumerate(right):
                row.append(above[index] + 1 if item == other else max(row[-1], above[index + 1]))
        paths = [files.write(tmp_path, files.words(*(0xBF800000 + n for n in numbers)), name)
                 for name, numbers in [("left", left), ("right", right)]]
        assert len(edits(kloupe, *paths, "--raw", "--arch", "gfx601")) == (
            len(left) + len(right) - 2 * row[-1])


def test_long_code_with_thousands_of_changes(kloupe, tmp_path):
    left = list(range(12000))
    right = [n + 20000 if n % 4 == 0 else n for n in left]
    paths = [files.write(tmp_path, files.words(*(0xB0000000 + n for n in numbers)), name)
             for name, numbers in [("left", left), ("right", right)]]
    assert len(edits(kloupe, *paths, "--raw", "--arch", "gfx601")) == 6000


def test_resources_symbols_and_missing_kernels(kloupe, tmp_path):
    text = files.SOURCE.read_text().replace("tile[96]", "tile[128]").replace("third", "fourth")
    old = files.link(tmp_path, "old.co", files.compiled("gfx803"))
    new = files.link(tmp_path, "new.co", files.compiled("gfx803", source=text))
    found = {each["name"]: each for each in kloupe.json("diff", old, new, status=1)["functions"]}
    assert [found[name]["status"] for name in ("first", "second", "third", "fourth")] == [
        "same", "changed", "removed", "added"]
    assert found["second"]["resources"] == {"lds_bytes": [384, 512]}
    kloupe("diff", old, new, "--kernel", "first")


def test_a_listing_is_the_same_as_its_binary(kloupe, tmp_path):
    path = files.write(tmp_path, files.catalyst12())
    kloupe("disasm", path, "--syntax", "amd", "--kernel", "scale", "-o", tmp_path / "a.isa")
    kloupe("diff", path, tmp_path / "a.isa", "--kernel", "scale")


def test_ptx_labels_may_have_any_name(kloupe, tmp_path):
    text = (".version 7.0\n.target sm_80\n.address_size 64\n.entry k() {\n.reg .b32 %r<2>;\n"
            "AGAIN: add.s32 %r1, %r1, 1;\nbra AGAIN;\n}\n")
    old = files.write(tmp_path, text.encode(), "old")
    kloupe("diff", old, files.write(tmp_path, text.replace("AGAIN", "$L_7").encode()))
    assert edits(kloupe, old, files.write(tmp_path, text.replace(" 1;", " 2;").encode())) == [
        ("removed", "add.s32 %r1, %r1, 1"), ("added", "add.s32 %r1, %r1, 2")]


@pytest.mark.parametrize("padding", ["", "nop\n" * 40])
def test_host_code_may_move(kloupe, tmp_path, padding):
    text = (".type a,@function\na: {}ret\n.size a,.-a\n.type b,@function\n"
            "b: mov value(%rip),%eax\ncall a\njmp b\n.size b,.-b\n.data\nvalue: .long 1\n")
    paths = [files.link(tmp_path, name, files.run(
        "llvm-mc-22", "-triple=x86_64-linux", "-filetype=obj",
        input=text.format(body).encode()).stdout) for name, body in [("old", "nop\n"),
                                                                     ("new", padding)]]
    changes = kloupe.json("diff", *paths, status=1)["functions"]
    assert [(each["name"], each["status"]) for each in changes] == [("a", "changed"), ("b", "same")]
