"""Reading PTX: the grammar's traps, public files, and text as people save it."""

import csv
import json
import re

import pytest
from nvidia_files import DATA, HEADER, functions

ONE_BLOCK = [[]]
SKIP_ONE = [[1, 2], [2], []]

# For each file, the successors of each block of kernel k, and the line of any warning.
GRAMMAR = {
    "addr32": (ONE_BLOCK, 3),
    "alias": (ONE_BLOCK, None),
    "bom": (ONE_BLOCK, 1),
    "bra_indirect": ([[1], []], 9),
    "brx": ([[1, 2, 3], [], [], []], None),
    "brx_range": ([[1, 2, 3], [2], [3], []], None),
    "brx_table_after": ([[1, 2], [], []], 8),
    "call_before_decl": (ONE_BLOCK, 8),
    "calltargets": (ONE_BLOCK, None),
    "crlf": (ONE_BLOCK, None),
    "define": (ONE_BLOCK, 4),
    "dup_same_scope": (ONE_BLOCK, 9),
    "empty_body": (ONE_BLOCK, None),
    "empty_stmt": (ONE_BLOCK, 8),
    "include": (ONE_BLOCK, 4),
    "jump_in": (SKIP_ONE, 8),
    "jump_out": (SKIP_ONE, None),
    "label_at_end": (SKIP_ONE, None),
    "label_dot": (SKIP_ONE, 8),
    "label_opcode": (SKIP_ONE, None),
    "label_percent": (SKIP_ONE, None),
    "label_space": (SKIP_ONE, None),
    "line": (ONE_BLOCK, None),
    "linemarker": (ONE_BLOCK, None),
    "loc_no_file": (ONE_BLOCK, None),
    "loc_same_line": (ONE_BLOCK, None),
    "loc_two_ints": (ONE_BLOCK, 9),
    "new_version": (ONE_BLOCK, 1),
    "no_ret": (ONE_BLOCK, None),
    "nul_junk": (ONE_BLOCK, 10),
    "nul_tail": (ONE_BLOCK, 10),
    "pragma_header": (ONE_BLOCK, None),
    "pred_bare": ([[1], [2], []], None),
    "pred_trap": ([[1], []], None),
    "shadow_forward": (SKIP_ONE, None),
    "sibling_scopes": ([[1], [1, 2], [2, 3], []], None),
    "split_modifier": (SKIP_ONE, None),
    "utf8_comment": (ONE_BLOCK, 8),
    "vector_braces": (ONE_BLOCK, None),
}


def edges(function):
    return [sorted(block["successors"]) for block in function["blocks"]]


def warned_lines(result):
    return [int(line) for line in re.findall(r"warning: .*: line (\d+): ", result.stderr)]


def test_every_grammar_file_is_tested_and_warns_just_if_ptxas_rejects_it():
    verdicts = dict(line.split() for line in
                    (DATA / "grammar/ptxas-verdicts.tsv").read_text().splitlines())
    assert {path.stem for path in (DATA / "grammar").glob("*.ptx")} == set(GRAMMAR)
    assert verdicts == {name: "rejected" if line else "accepted"
                        for name, (_, line) in GRAMMAR.items()}


@pytest.mark.parametrize("name", GRAMMAR)
def test_grammar(kloupe, name):
    result = kloupe("cfg", "--json", DATA / f"grammar/{name}.ptx")
    expected_edges, line = GRAMMAR[name]
    assert edges(functions(json.loads(result.stdout))["k"]) == expected_edges
    assert warned_lines(result) == ([line] if line else [])


def test_public_files(kloupe, shared, tmp_path):
    folder = shared / "corpus/ptx"
    with open(folder / "expected.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert len(rows) == len(list(folder.glob("*.ptx")))
    for row in rows:
        [module] = kloupe.json("info", folder / row["file"])["modules"]
        for kernel, column in (True, "entry_names"), (False, "func_names"):
            names = [each["name"] for each in module["functions"] if each["kernel"] == kernel]
            assert (",".join(names) or "-") == row[column], row["file"]
        kloupe("cfg", folder / row["file"], "-o", tmp_path / "graph.svg")
        assert "<svg" in (tmp_path / "graph.svg").read_text()
        (tmp_path / "graph.svg").unlink()


def test_public_files_that_ptxas_accepts_give_no_warning(kloupe, shared):
    with open(shared / "corpus/ptx/SOURCES.tsv") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            if row["ptxas_13.0"] == "accepted":
                assert kloupe("info", shared / "corpus/ptx" / row["file"]).stderr == ""


def test_statements_are_put_on_one_line_without_comments(kloupe):
    text = HEADER + """.extern .func (.param .b32 r) f(.param .b32 a);
    .entry k() { .reg .pred p; .reg .b32 a, b; .reg .b64 c; .param .b32 x, y;
      mov .b64 { a,b } , /* ; } */ c;
      @ ! p call.uni (y),  // ;
        f, (
        x
      );
      ld.shared::cta.u32 a, [ c + -4 ]; }"""
    code = functions(kloupe.json("disasm", "-", input=text))["k"]["instructions"]
    assert [(each["mnemonic"], each["operands"]) for each in code] == [
        ("mov.b64", "{a, b}, c"), ("call.uni", "(y), f, (x)"),
        ("ld.shared::cta.u32", "a, [c + -4]")]


def test_parameters_and_memory(kloupe):
    text = HEADER + """.shared .align 8 .b8 used[100]; .shared .b8 unused[7];
    .entry k(.param .u8 a, .param .u64 .ptr .global .align 1 b, .param .align 16 .b8 c[20],
             .param .f16x2 d) .maxntid 16, 4, 2
    { .shared .v2 .f32 tile[4][2]; .local .b8 depot[24]; .reg .b64 r; mov.u64 r, used; ret; }"""
    kernel = functions(kloupe.json("info", "-", input=text))["k"]
    assert [(each["offset"], each["size"]) for each in kernel["arguments"]] == [
        (0, 1), (8, 8), (16, 20), (36, 4)]
    assert kernel["resources"] == {"lds_bytes": 164, "scratch_bytes": 24, "argument_bytes": 40,
                                   "max_group_size": 128}


def test_call_graph_has_aliases_tables_and_calls_that_do_not_return(kloupe):
    text = HEADER + """.func a() { ret; } .func b() { ret; } .func c() { ret; } .func other();
    .alias other, a; .extern .func die() .noreturn; .global .u64 array[2] = {c, 0};
    .entry k() { .reg .b64 r; .reg .pred p;
      call other; T: .calltargets b; call r, T; call r, array;
      @p call die; call die; ret; }"""
    [module] = kloupe.json("cfg", "--calls", "-", input=text)["modules"]
    [caller] = [node for node in module["call_graph"] if node["name"] == "k"]
    assert sorted(call["name"] for call in caller["calls"]) == ["a", "b", "c", "die"]
    assert edges(functions(kloupe.json("cfg", "-", input=text))["k"]) == [[1], [], []]


@pytest.mark.parametrize("body, expected, warning", [
    ("frobnicate.x a; ret;", ONE_BLOCK, "unknown instruction frobnicate"),
    ("@p bra nowhere; ret;", [[1], []], "no label nowhere"),
    ("mov.u32 a, 1\n@p bra L\nadd.u32 a, a, 1\nL: ret }{", SKIP_ONE, "does not end with ';'"),
    ("T: .branchtargets N<4000000000>; brx.idx a, T; N0: ret;", [[1], []], "no label N1"),
    ("L: add.u32 a, a, 1; @p bra L;", [[0, 1], []], ""),
])
def test_odd_bodies_are_still_read(kloupe, body, expected, warning):
    result = kloupe("cfg", "--json", "-", input=f"{HEADER}.entry k() {{ {body} }}")
    assert edges(functions(json.loads(result.stdout))["k"]) == expected
    assert warning in result.stderr and bool(warning) == bool(result.stderr)


def test_memory_accesses_by_space(kloupe):
    text = HEADER + """.extern .func f(.param .b32 x);
    .entry k(.param .u64 p) { .reg .b64 a; .reg .b32 v; .param .b32 x;
      ld.param.u64 a, [p]; ld.u32 v, [a]; st.shared::cta.u32 [v], v; red.global.add.u32 [a], 1;
      cp.async.ca.shared.global [v], [a], 4; cp.async.wait_all; ld.local.u32 v, [v];
      st.param.b32 [x], v; call f, (x); }"""
    used = functions(kloupe.json("cfg", "-", input=text))["k"]["statistics"]["memory"]
    assert sorted((use["space"], use["access"], use["count"]) for use in used) == [
        ("constant", "load", 1), ("generic", "load", 1), ("global", "atomic", 1),
        ("global", "load", 1), ("local", "store", 1), ("private", "load", 1)]


def test_fragment_without_a_header(kloupe):
    result = kloupe("info", "--json", "-", input="// cut from a log\n.visible .func f() { ret; }")
    assert list(functions(json.loads(result.stdout))) == ["f"]
    assert "line 2: there is no .version" in result.stderr


def test_truncated_text_keeps_what_came_before(kloupe):
    result = kloupe("info", "--json", "-", status=1,
                    input=HEADER + ".func f() { ret; }\n.entry k() { ret; mov.u32 a,")
    assert list(functions(json.loads(result.stdout))) == ["f", "k"]
    assert "line 5: the text ends inside the body of k" in result.stderr


def test_braces_past_the_limit_are_refused(kloupe):
    result = kloupe("info", "-", input=HEADER + ".entry k() " + "{" * 100000, status=2)
    assert "nested more than 1000 deep" in result.stderr


@pytest.mark.parametrize("text", [
    '<?xml version="1.0"?>\n<pretext>.version 8.0</pretext>',
    '.file "a.c"\n.text\n.global f\nf: ret\n',
])
def test_other_text_is_not_taken_for_ptx(kloupe, text):
    assert '"ptx"' not in kloupe("info", "--json", "-", input=text, status=(0, 1, 2)).stdout


def test_line_ends_and_a_byte_order_mark_change_nothing(kloupe):
    clean = (DATA / "grammar/brx.ptx").read_bytes()
    saved = b"\xef\xbb\xbf" + clean.rstrip().replace(b"\n", b"\r\n")
    for command in "cfg", "disasm":
        assert kloupe.json(command, "-", input=saved, text=False) == kloupe.json(
            command, "-", input=clean, text=False)


def test_utf16_is_named(kloupe):
    result = kloupe("info", "-", input=HEADER.encode("utf-16"), text=False, status=2)
    assert b"UTF-16" in result.stderr


def test_source_positions_with_inlining(kloupe):
    text = HEADER + r""".entry k() { .reg .b32 a;
      .loc 1 10 3
      .loc 2 20 1, function_name names, inlined_at 1 10 3
      .loc 2 30 5, function_name names+2, inlined_at 2 20 1
      mov.u32 a, 1;
      .loc 1 11 1
      ret; }
    .file 1 "caf\303\251.cu", 1700000000, 99
    .file 2 "C:\\src\\b.h"
    .section .debug_str { names: .b8 102,0,103
    .b8 0 }"""
    inlined, plain = kloupe.json("where", "-", "8", "10", input=text)["addresses"]
    assert [(frame["function"], frame["file"], frame["line"]) for frame in inlined["frames"]] == [
        ("g", r"C:\src\b.h", 30), ("f", r"C:\src\b.h", 20), ("k", "café.cu", 10)]
    assert [frame["line"] for frame in plain["frames"]] == [11]


def test_a_syntax_for_other_code_is_not_silently_ignored(kloupe):
    text = HEADER + ".entry k() { ret; }"
    plain = kloupe("disasm", "-", input=text)
    other = kloupe("disasm", "-", "--syntax", "intel", input=text)
    assert (plain.stderr, other.stdout) == ("", plain.stdout)
    assert "--syntax intel has no effect" in other.stderr


def test_calls_of_optix_need_no_declaration(kloupe):
    text = (".version 8.0\n.target sm_75\n.address_size 64\n"
            ".entry k() { .reg .b32 %r; call (%r), _optix_get_launch_index_x, (); ret; }")
    assert kloupe("cfg", "-", input=text).stderr == ""
