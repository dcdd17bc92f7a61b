"""The outline and the pictures of kloupe cfg."""

import json
import re
import xml.etree.ElementTree as ElementTree

import pytest

from graph_files import HEADER, from_edges, kernel, random_edges, shared_exit

SVG = {"": "http://www.w3.org/2000/svg"}

NEST = HEADER + kernel("""\
mov.u32 %r1, %tid.x;
ld.param.u32 %r2, [n];
OUTER: bar.sync 0;
INNER: ld.global.u32 %r3, [%rd1];
sub.u32 %r1, %r1, 1;
setp.ne.u32 %p1, %r1, 0;
@%p1 bra INNER;
sub.u32 %r2, %r2, 1;
setp.ne.u32 %p2, %r2, 0;
@%p2 bra OUTER;
ret;
st.shared.u32 [%r1], %r1;
ret;""")

CALLS = HEADER + """
.extern .func outside();
.func even();
.func odd() { call even; ret; }
.func even() { call odd; call outside; call outside; ret; }
.func unused() { ret; }
""" + kernel("call even;\ncall odd;\nret;")


class Drawing:
    """An SVG file of Graphviz's, parsed as XML."""

    def __init__(self, text):
        self.root = ElementTree.fromstring(text)
        self.texts = self.texts_in(self.root)
        self.nodes = {self.name(group): self.texts_in(group) for group in self.groups("node")}
        self.boxes = [", ".join(self.texts_in(group)[:2]) for group in self.groups("cluster")]
        self.edges = [tuple(self.name(group).split("->")) for group in self.groups("edge")]

    def groups(self, kind):
        return self.root.findall(f".//g[@class='{kind}']", SVG)

    @staticmethod
    def name(group):
        return group.find("title", SVG).text

    @staticmethod
    def texts_in(element):
        return [(text.text or "").replace("\xa0", " ") for text in element.findall(".//text", SVG)]


def draw(kloupe, text, *arguments):
    result = kloupe("cfg", "-", "--format", "svg", *arguments, input=text)
    assert "warning" not in result.stderr
    return Drawing(result.stdout), result.stderr


def test_outline(kloupe):
    assert kloupe("cfg", "-", input=NEST).stdout.split("\n\n")[2] == """\
  B0      line 9     2  → B1            1 constant load
  ┌ loop 0: 3 blocks, 8 instructions
  │ B1    OUTER      1  → B2            1 barrier
  │ ┌ loop 1: 1 block, 4 instructions
  │ │ B2  INNER      4  ↑ B2 else → B3  may diverge; 1 global load
  │ B3    line 16    3  ↑ B1 else → B4  uniform
  B4      line 19    1  ret
  B5      line 20    2  ret             unreachable; 1 shared store
"""


def test_a_picture_has_the_blocks_loops_and_marks(kloupe):
    drawing, messages = draw(kloupe, NEST)
    assert messages == ""
    assert drawing.nodes["B2"] == [
        "B2", "INNER", "ld.global.u32 %r3, [%rd1]", "sub.u32 %r1, %r1, 1",
        "setp.ne.u32 %p1, %r1, 0", "@%p1 bra INNER", "may diverge"]
    assert drawing.nodes["B3"][-1] == "uniform"
    assert drawing.nodes["B5"][0] == "B5 (unreachable)"
    assert drawing.boxes == ["loop 0: 3 blocks, 8 instructions", "loop 1: 1 block, 4 instructions"]


def test_graphviz_reads_the_dot_with_the_right_edges_and_nesting(kloupe, tool):
    dot = kloupe("cfg", "-", "--format", "dot", input=NEST).stdout
    graph = json.loads(tool("dot", "-Tdot_json", input=dot))
    names = [each["name"] for each in graph["objects"]]
    arrows = {}
    for edge in graph["edges"]:
        ends = names[edge["tail"]], names[edge["head"]]
        arrows[ends[::-1] if edge.get("dir") == "back" else ends] = (
            "back" if edge.get("penwidth") == "2" else edge.get("style", "plain"))
    assert arrows == {("B0", "B1"): "plain", ("B1", "B2"): "plain", ("B2", "B2"): "back",
                      ("B2", "B3"): "dashed", ("B3", "B1"): "back", ("B3", "B4"): "dashed"}
    assert [sorted(names[node] for node in box["nodes"]) for box in graph["objects"][:2]] == [
        ["B1", "B2", "B3"], ["B2"]]


def test_an_irreducible_loop_names_its_entries(kloupe):
    drawing, _ = draw(kloupe, HEADER + from_edges([[1, 2], [2], [1, 3], []]))
    assert drawing.boxes == ["loop 0: 2 blocks, 4 instructions; irreducible, entered at B1, B2"]


@pytest.mark.parametrize("name, start", [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF"),
                                         ("a.svg", b"<?xml"), ("a.dot", b"digraph"),
                                         ("a.json", b'{"schema":1'), ("a.txt", b"-: ptx")])
def test_the_name_picks_the_format(kloupe, tmp_path, name, start):
    kloupe("cfg", "-", "-o", tmp_path / name, input=NEST)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("arguments, message", [
    (["-o", "a.jpg"], "does not tell the format"), (["--split"], "--split needs -o"),
    (["--json", "--format", "svg"], "contradict"), (["-o", "a.svg", "--unfold", "9-2"], "--unfold"),
    (["-o", "a.svg", "--max-nodes", "0"], "at least 2"),
    (["-o", "a.svg", "--kernel", "absent"], "kloupe: error")])
def test_wrong_usage_writes_nothing(kloupe, tmp_path, arguments, message):
    assert message in kloupe("cfg", "-", *arguments, input=NEST, cwd=tmp_path, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_several_functions_give_one_picture_or_a_file_each(kloupe, tmp_path):
    text = HEADER + "".join(kernel("ret;", name) for name in ["a$b", "a_b", "_Z3addIfEvPT_"])
    drawing, _ = draw(kloupe, text)
    assert sorted(box.split(",")[0] for box in drawing.boxes) == [
        "a$b", "a_b", "void add<float>(float*)"]
    kloupe("cfg", "-", "--split", "-o", tmp_path / "g.svg", input=text)
    assert {path.name: Drawing(path.read_text()).texts[0] for path in tmp_path.iterdir()} == {
        "g.a_b.svg": "a$b", "g.a_b.2.svg": "a_b", "g._Z3addIfEvPT_.svg": "void add<float>(float*)"}


def test_source_text_stays_text(kloupe, tmp_path):
    lines = ['<b>&amp;</b> "\\N\\G\\n" </td>]]>', "x[i]", "größe \x1b[31m \uffff"]
    (tmp_path / "a.cu").write_text("\ufeff" + "\r\n".join(lines), newline="")
    body = "".join(f".loc 1 {n} 0\nadd.u32 %r1, %r1, 1;\n" for n in (1, 2, 3))
    text = HEADER + '.file 1 "/moved/away/a.cu"\n' + kernel(body + "ret;")
    assert "a.cu:2" in draw(kloupe, text)[0].texts
    assert draw(kloupe, text, "--source-dir", tmp_path)[0].nodes["B0"][2:7:2] == [
        f"1: {lines[0]}", "2: x[i]", "3: größe \\x1b[31m \ufffd"]


def test_a_device_is_not_read_as_source(kloupe):
    text = HEADER + '.file 1 "/dev/zero"\n' + kernel(".loc 1 1 0\nret;")
    assert draw(kloupe, text)[0].nodes["B0"][2] == "zero:1"


def test_a_long_block_keeps_its_ends_and_its_barrier(kloupe):
    adds = "add.u32 %r1, %r1, 1;\n" * 100
    text = HEADER + kernel(f"{adds}bar.sync 0;\n{adds}ret;")
    drawing, messages = draw(kloupe, text)
    rows = drawing.nodes["B0"][2:]
    hidden = [int(row.split()[1]) for row in rows if row.startswith("⋯")]
    assert len(rows) - len(hidden) == 24 and sum(hidden) == 202 - 24
    assert "bar.sync 0" in rows and rows[-1] == "ret"
    assert "1 long block shortened" in messages
    assert len(draw(kloupe, text, "--no-fold")[0].nodes["B0"]) == 2 + 202


def blocks_shown(drawing):
    sizes = [re.search(r"(\d+) blocks?", texts[1]) for texts in drawing.nodes.values()]
    return sum(int(size[1]) if size else 1 for size in sizes)


def test_a_huge_function_is_folded_and_says_so(kloupe):
    drawing, messages = draw(kloupe, shared_exit(3000))
    assert 75 < len(drawing.nodes) <= 150
    assert blocks_shown(drawing) == 3000
    said = re.search(r"folded: (\d+ blocks into \d+ nodes; (\d+) long edges named.*)", messages)
    assert f"Folded: {said[1]}" in drawing.texts
    assert sum(text.startswith("→ also to B") for text in drawing.texts) == int(said[2])
    assert int(said[2]) + len(drawing.edges) == 2 * len(drawing.nodes) - 3
    assert drawing.nodes["B2999"] == ["B2999", "ERROR", f"← {said[2]} edges not drawn", "trap"]


def test_unfold_opens_a_range(kloupe):
    drawing, _ = draw(kloupe, shared_exit(600), "--max-nodes", "10", "--unfold", "300-304")
    assert blocks_shown(drawing) == 600 and len(drawing.nodes) <= 15
    names = [f"B{n}" for n in range(300, 305)]
    assert [drawing.nodes[name][0] for name in names] == names


def test_inner_loops_fold_before_outer_ones(kloupe):
    inner = [[block + 1] if block % 4 else [block - 3, block + 1] for block in range(1, 41)]
    drawing, _ = draw(kloupe, HEADER + from_edges([[1], *inner, [0, 42], []]), "--max-nodes", "13")
    assert drawing.boxes == ["loop 0: 42 blocks, 84 instructions"]
    assert [texts[1] for texts in drawing.nodes.values()].count("a loop of 4 blocks") == 10


@pytest.mark.parametrize("seed", range(6))
def test_no_block_is_lost_in_a_tangle(kloupe, seed):
    blocks = 40 * (seed + 1)
    drawing, _ = draw(kloupe, HEADER + from_edges(random_edges(seed, blocks)), "--max-nodes", "40")
    assert blocks_shown(drawing) == blocks and len(drawing.nodes) <= 40


def test_call_tree_from_a_selected_root(kloupe):
    assert kloupe("cfg", "-", "--calls", "--kernel", "k", input=CALLS).stdout.splitlines()[1:] == [
        "k  (kernel, 3 instructions)",
        "  → even  (4 instructions, recursive)",
        "    → odd  (2 instructions, recursive)",
        "      → even  (4 instructions, recursive, see above)",
        "    → outside  (2 sites, external)",
        "  → odd  (2 instructions, recursive, see above)"]


def test_call_picture(kloupe):
    drawing, _ = draw(kloupe, CALLS, "--calls")
    name = {node: texts[0] for node, texts in drawing.nodes.items()}
    assert sorted(name.values()) == ["even", "k", "odd", "outside", "unused"]
    assert {(name[caller], name[callee]) for caller, callee in drawing.edges} == {
        ("k", "even"), ("k", "odd"), ("even", "odd"), ("odd", "even"), ("even", "outside")}


def test_every_public_ptx_file_draws(kloupe, shared):
    rows = (shared / "corpus/ptx/expected.tsv").read_text().splitlines()[1:]
    assert rows
    for name, entries, functions, *_ in (row.split("\t") for row in rows):
        result = kloupe("cfg", shared / "corpus/ptx" / name, "--format", "svg")
        assert "Graphviz" not in result.stderr
        nodes = Drawing(result.stdout).nodes
        starts = [node for node in nodes if re.fullmatch(r"(f\d+_)?B0", node)]
        assert len(starts) == int(entries) + int(functions), name


def test_a_dense_call_graph_names_its_longest_edges(kloupe):
    names = [f"f{n}" for n in range(40)]
    bodies = [f".func {name}() {{ {''.join(f'call {callee};' for callee in names[n + 1:])} ret; }}"
              for n, name in enumerate(names)]
    result = kloupe("cfg", "-", "--calls", "--format", "dot",
                    input=HEADER + "\n".join(reversed(bodies)))
    named = int(re.search(r"(\d+) long edges named instead of drawn", result.stderr)[1])
    assert named > 400 and named + result.stdout.count(" -> ") == 40 * 39 // 2


def test_a_long_block_keeps_its_matrix_instructions_and_spills(kloupe):
    filler = "add.u32 %r1, %r1, 1;\n" * 40
    loads = "ld.global.u32 %r2, [%rd1];\n" * 40
    product = "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r1, %r2}, {%r3}, {%r4}, {%r5, %r6};"
    body = f"TOP: {loads}{product}\n{filler}st.local.u32 [%rd2], %r1;\n{filler}@%p1 bra TOP;\nret;"
    dot = kloupe("cfg", "-", "--format", "dot", input=HEADER + kernel(body)).stdout
    assert 'bgcolor="#fae8ff"><font color="#86198f">mma.sync' in dot
    assert 'bgcolor="#ffedd5"><font color="#9a3412">st.local' in dot
    assert 'tailport=se, headport="top:e"' in dot  # The self-loop ends at the title.
