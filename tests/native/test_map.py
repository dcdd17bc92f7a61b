"""kloupe map: each linker's map against the section table of its output."""

import pytest
from native_tools import link_windows, section_sizes

SOURCES = {
    "main.c": """#include <stdio.h>
int helper(int);
int table[100];
__thread int each = 1;
void a_function_that_nobody_calls(void) { puts("never"); }
int main(int n, char **v) { return printf("shared %d\\n", helper(n) + table[n] + each); }
""",
    "helper.c": "int deep(int); int helper(int x) { return deep(x) + 1; }\n",
    "a member with a long name.c": 'int deep(int x) { return "shared %d\\n"[x]; }\n',
}
MEMBER = "libh.a(a member with a long name.o)"
LINKERS = {"bfd": "GNU ld", "gold": "gold", "lld": "lld"}


@pytest.fixture(scope="module")
def links(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    tool("gcc", "-O1", "-g", "-ffunction-sections", "-c", *SOURCES, cwd=folder)
    tool("ar", "rc", "libh.a", "helper.o", "a member with a long name.o", cwd=folder)
    for linker in LINKERS:
        log = tool("clang-22", f"-fuse-ld={linker}", "main.o", "libh.a", "-o", linker,
                   f"-Wl,--gc-sections,--cref,-Map={linker}.map",
                   *(["-Wl,--why-extract=-,--print-gc-sections"] if linker == "lld" else []),
                   cwd=folder)
    (folder / "lld.log").write_text(log)
    return folder


def sizes(rows):
    return {row["name"]: row["size"] for row in rows}


def assert_totals(document, expected, unlisted=()):
    listed = sizes(document["sections"])
    assert listed == {
        name: size
        for name, size in expected.items() if name in listed or name not in unlisted
    }
    assert sum(sizes(document["objects"]).values()) == sum(listed.values()) == document["size"]


@pytest.mark.parametrize("linker", LINKERS)
def test_totals_equal_the_sections_of_the_binary(kloupe, tool, links, linker):
    document = kloupe.json("map", links / f"{linker}.map")
    assert document["linker"] == LINKERS[linker]
    assert_totals(document, section_sizes(tool, links / linker),
                  {".symtab", ".strtab", ".shstrtab"})
    found = {symbol["name"]: symbol for symbol in document["symbols"]}
    assert (found["table"]["size"], found["each"]["size"]) == (400, 4)
    assert found["deep"]["object"] == MEMBER
    assert found["deep"]["size"] == section_sizes(tool, links /
                                                  "a member with a long name.o")[".text.deep"]


def test_a_static_link_with_hundreds_of_members(kloupe, tool, links):
    tool("gcc", "-static", "main.o", "libh.a", "-o", "static", "-Wl,-Map=static.map", cwd=links)
    document = kloupe.json("map", links / "static.map")
    assert_totals(document, section_sizes(tool, links / "static"),
                  {".symtab", ".strtab", ".shstrtab"})
    assert document["archives"][0]["name"].endswith("libc.a")
    assert all(row["by"] and row["symbol"] for row in document["included"])


@pytest.mark.parametrize("linker", LINKERS)
def test_why_a_member_was_linked_and_what_was_discarded(kloupe, links, linker):
    arguments = [
        links / f"{linker}.map", *(["--log", links / "lld.log"] if linker == "lld" else [])
    ]
    assert kloupe("map", *arguments, "--why", "long name").stdout.splitlines() == [
        MEMBER, f"  {MEMBER} <- libh.a(helper.o), for deep",
        "  libh.a(helper.o) <- main.o, for helper"
    ]
    assert ".text.a_function_that_nobody_calls of main.o" in kloupe("map", *arguments,
                                                                    "--discarded").stdout


def test_lld_alone_says_what_it_lacks(kloupe, links):
    assert "--why-extract" in kloupe("map", links / "lld.map", "--why", "deep", status=2).stderr


@pytest.mark.parametrize("option", ["/map", "/lldmap"])
def test_windows_maps(kloupe, tool, tmp_path, option):
    program = link_windows(tool, tmp_path, f"{option}:sample.map")
    document = kloupe.json("map", tmp_path / "sample.map")
    assert_totals(document, section_sizes(tool, program), {".reloc"})
    [symbol] = [symbol for symbol in document["symbols"] if symbol["name"] == "external"]
    assert "external.obj" in symbol["object"]
    (tmp_path / "sample.pdb").unlink()
    [answer] = kloupe.json("where", program, "external+1", "--map",
                           tmp_path / "sample.map")["addresses"]
    assert (answer["basis"], answer["symbol"], answer["offset"]) == ("map", "external", 1)


def test_the_map_of_mingw(kloupe, tool, links):
    tool("x86_64-w64-mingw32-gcc", *SOURCES, "-o", "mingw.exe", "-Wl,-Map=mingw.map", cwd=links)
    assert_totals(kloupe.json("map", links / "mingw.map"), section_sizes(tool, links / "mingw.exe"))


def test_the_same_view_from_a_binary(kloupe, tool, links):
    document = kloupe.json("map", links / "bfd")
    assert_totals(document, section_sizes(tool, links / "bfd"))
    found = {symbol["name"]: symbol for symbol in document["symbols"]}
    assert (found["table"]["size"], found["helper"]["object"]) == (400, "helper.c")


def test_the_difference_between_two_maps(kloupe, tool, links):
    tool("clang-22", "main.o", "libh.a", "-o", "all", "-Wl,-Map=all.map", cwd=links)
    document = kloupe.json("map", links / "bfd.map", links / "all.map", status=1)
    name = "a_function_that_nobody_calls"
    size = section_sizes(tool, links / "main.o")[f".text.{name}"]
    assert {"name": name, "before": 0, "after": size} in document["symbols"]
    assert "no size differs" in kloupe("map", links / "bfd.map", links / "bfd.map").stdout


@pytest.mark.parametrize("linker", LINKERS)
def test_a_map_saved_on_windows(kloupe, links, tmp_path, linker):
    text = (links / f"{linker}.map").read_text()
    (tmp_path / "saved").write_bytes(("\ufeff" + text.replace("\n", "\r\n").rstrip()).encode())
    assert kloupe.json("map", tmp_path / "saved") == kloupe.json("map", links / f"{linker}.map")


def test_the_treemap_holds_the_members(kloupe, links, tmp_path):
    kloupe("map", links / "bfd.map", "-o", tmp_path / "map.html")
    assert "a member with a long name.o" in (tmp_path / "map.html").read_text()


def test_other_text_is_refused(kloupe, links):
    assert "neither" in kloupe("map", links / "main.c", status=2).stderr


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("old, new", [(" ", "\xa0"), ("\n", "\r"), (".text", "\x1b[1m.text\x1b[m")])
def test_a_pasted_map(kloupe, links, tmp_path, linker, old, new):
    text = (links / f"{linker}.map").read_text()
    (tmp_path / "pasted").write_bytes(text.replace(old, new).encode())
    assert kloupe.json("map", tmp_path / "pasted") == kloupe.json("map", links / f"{linker}.map")


@pytest.mark.parametrize("view", [[], ["--why", "deep"], ["--discarded"], ["--json"], ["--html"]])
def test_control_characters_in_a_map_stay_text(kloupe, links, tmp_path, view):
    text = (links / "bfd.map").read_text().replace("main.o", "m\x1b]0;\x07\x9b.o")
    (tmp_path / "odd").write_text(text)
    output = kloupe("map", tmp_path / "odd", *view).stdout
    assert "]0;" in output and not set(output) & set("\x1b\x07\x9b")


def write_sources(folder):
    (folder / "main.c").write_text("int used(void); int main(void) { return used(); }\n")
    (folder / "part.c").write_text("int used(void) { return 1; } int spare(void) { return 2; }\n")
    (folder / "dead.c").write_text("int dead(void) { return 3; }\n")


def test_an_object_of_which_nothing_is_kept(kloupe, tool, tmp_path):
    write_sources(tmp_path)
    tool("gcc", "-c", "-ffunction-sections", "main.c", "part.c", "dead.c", cwd=tmp_path)
    tool("gcc", "main.o", "part.o", "dead.o", "-Wl,--gc-sections,-Map=a.map", cwd=tmp_path)
    objects = kloupe.json("map", tmp_path / "a.map")["discarded_objects"]
    assert [name for name in objects if "/" not in name] == ["dead.o"]


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_the_names_of_temporary_objects_make_no_difference(kloupe, tool, tmp_path, compiler):
    write_sources(tmp_path)
    for name in ("a", "b"):
        tool(compiler, "main.c", "part.c", f"-Wl,-Map={name}.map", cwd=tmp_path)
    assert "no size differs" in kloupe("map", "a.map", "b.map", cwd=tmp_path).stdout


@pytest.mark.parametrize("option", ["-g", "-g0"])
def test_two_sources_of_one_name_stay_apart(kloupe, tool, tmp_path, option):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "util.c").write_text(
            f"static int inner(void) {{ return 1; }} int {name}(void) {{ return inner(); }}\n")
        tool("gcc", option, "-c", "util.c", cwd=tmp_path / name)
    tool("gcc", "-shared", "one/util.o", "two/util.o", "-o", "both.so", cwd=tmp_path)
    symbols = kloupe.json("map", tmp_path / "both.so")["symbols"]
    assert len({each["object"] for each in symbols if each["name"] == "inner"}) == 2
