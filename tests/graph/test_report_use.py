"""Finding one's way in the page: history, search, a small window, inlining, large graphs, keys."""

import pytest

from browsers import Keys, webdriver
from graph_files import HEADER, from_edges, kernel

WINDOW = (1280, 720)
TOOLKIT = "/usr/local/cuda/include/sm_30_intrinsics.hpp"
GEMM = "_ZN7library4gemmINS_5ShapeILi128ELi64ELi32EEE{}Lb{}EEEvPKT0_PS3_ii"

SOURCE = """\
kernel void k(global float4 *p, int n) {
  float sum[40];
  int id = __builtin_amdgcn_workitem_id_x();
  for (int i = 0; i < n; ++i)
    sum[i % 40] = p[i].x * 2.0f + (float)id;  // a line of about seventy characters
  if (id > 3)
    p[id] *= sum[n] + p[9];
}
"""

INLINED = f'.file 1 "user.cu"\n.file 2 "{TOOLKIT}"\n' + kernel("""\
.loc 1 1 0
mov.u32 %r1, %tid.x;
.loc 1 2 5
.loc 2 397 9, function_name $L__info_string0, inlined_at 1 2 5
shfl.sync.idx.b32 %r2, %r1, 0, 31, -1;
ret;""", "inlined") + ".section .debug_str {\n$L__info_string0:\n.b8 115,104,102,108,0\n}\n"


@pytest.fixture(scope="module")
def pages(kloupe, tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    (folder / "k.cl").write_text(SOURCE)
    tool("clang-22", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O1", "-g",
         "k.cl", "-o", "amd", cwd=folder)
    (folder / "a.c").write_text("const char table[3000] = {1}, other_long_table[900] = {1};\n"
                                "char data[200] = {1}, tiny = 1;")
    tool("clang-22", "-c", "a.c", "-o", "host", cwd=folder)
    (folder / "user.cu").write_text("int lane = threadIdx.x;\nint first = shuffle(lane);\n")
    callees = [f"f{number}" for number in range(80)]
    (folder / "ptx").write_text(
        HEADER + INLINED + "".join(f".func {name}() {{ ret; }}\n" for name in callees)
        + kernel("".join(f"call {name};\n" for name in callees) + "ret;", "caller")
        + "".join(kernel("ret;", GEMM.format(*arguments)) for arguments in ["f0", "f1", "d1"]))
    edges = [[block + 1, *([block] if block in (41, 650) else [])] for block in range(699)]
    (folder / "long").write_text(HEADER + from_edges([*edges, []]))
    for name in ["amd", "host", "ptx", "long"]:
        kloupe("report", name, "-o", f"{name}.html", cwd=folder)
    return lambda name: folder / f"{name}.html"


def test_every_move_is_history(page, pages):
    page.open(pages("amd")).press("jjj")
    places = [(page.fragment, page.selected)]
    for move in [lambda: page.press("l"), lambda: page.find("#facts a:last-child").click(),
                 lambda: page.find("#source-6").click()]:
        move()
        places.append((page.fragment, page.selected))
    assert len({fragment for fragment, _ in places}) == 4
    page.travel(-1)
    assert (page.fragment, page.selected) == places[2]
    page.travel(-2)
    assert (page.fragment, page.selected) == places[0]
    page.travel(-1)  # The three small steps were one move.
    assert page.fragment.endswith("/0")
    page.press(Keys.BACKSPACE)  # It does not leave the report.
    page.travel(2)
    assert (page.fragment, page.selected) == places[1]


def test_backspace_returns_to_the_branch_whose_link_was_clicked(page, pages):
    page.open(pages("amd")).find("#code .jumps a").click()
    page.press(Keys.BACKSPACE)
    assert page.selected[0].startswith("s_cbranch")


def test_a_treemap_has_history_links_search_and_whole_sizes(page, pages):
    page.open(pages("host")).find('.tile[title^=".rodata "]').send_keys(Keys.ENTER)
    inside, trail = page.fragment, page.texts("#trail .name")
    assert trail[-1] == ".rodata"
    page.travel(-1)
    assert page.texts("#trail .name") == trail[:1]
    assert page.run("return [...document.querySelectorAll('.tile .size')].every(size => "
                    "size.getBoundingClientRect().right <= "
                    "size.parentElement.getBoundingClientRect().right)")
    assert page.open(pages("host"), inside).texts("#trail .name") == trail
    page.press("/", "tiny", Keys.ENTER)
    assert page.texts("#trail button")[-1] == "tiny · 1 byte"
    assert page.find(".tile[aria-current]").get_property("title") == "tiny · 1 byte"


def test_theme_and_splitters_outlast_a_reload(page, pages):
    def state():
        return (page.run("return document.documentElement.dataset.theme"),
                page.boxes("nav, section"))

    page.open(pages("amd"))
    before = state()
    page.press("t")
    for size, key in [("list-width", Keys.RIGHT), ("source-width", Keys.LEFT),
                      ("graph-height", Keys.UP)]:
        page.find(f'[data-size="{size}"]').send_keys(key)
    changed = state()
    assert changed[0] != before[0] and changed[1][0][2] == before[1][0][2] + 24
    page.browser.refresh()
    assert state() == changed


def test_what_the_page_prints_can_be_found(page, pages):
    page.open(pages("amd"))
    link = page.find("#facts a")
    link.click()
    peak, address = page.fragment, link.text
    assert page.texts('#code [aria-selected="true"] .peak')
    page.press("n")
    page.search(address)
    assert page.fragment == peak
    page.search("seventy")
    assert page.texts("#source .linked .number") == ["5"]
    page.search("k.cl:7")
    assert page.texts("#source .linked .number") == ["7"]
    page.search("no such thing")
    assert page.texts("#found") == ["No instruction matches"]
    page.open(pages("long"))
    for text, block in [("B41", 41), ("b4", 4), ("loop 1", 650)]:
        page.search(text)
        assert page.texts('#code [aria-selected="true"] .operands') == [f"%r1, %r1, {block}"]


def test_a_small_window_has_room_for_everything(page, pages):
    page.open(pages("amd"))
    assert page.run("return [innerWidth, innerHeight]") == [1280, 720]
    (left, _, right, _), = page.boxes("#source-4 .text")
    character = (right - left) / len(SOURCE.splitlines()[4])
    assert (page.boxes("#source")[0][2] - left) / character >= 60
    assert page.is_inside("#legend i", "#graph-pane")
    for _ in page.texts("#graph .node"):
        assert page.is_inside("#graph .selected", "#graph")
        page.press("n")


def test_inlined_code_starts_at_the_users_line(page, pages):
    page.open(pages("ptx")).press("j")
    assert not page.find("#graph-pane").is_displayed()  # It has one block.
    assert page.texts("#origin a") == ["user.cu:2", "sm_30_intrinsics.hpp:397"]
    assert page.texts("#source .linked .text") == ["int first = shuffle(lane);"]
    page.find("#origin a:last-child").click()
    page.open(pages("ptx"), page.fragment)
    assert page.texts("#source .linked .number") == ["397"]
    page.press("o")
    assert page.texts("#origin [aria-current]") == ["user.cu:2"]


def test_templates_show_what_tells_them_apart(page, pages):
    page.open(pages("ptx")).press("/", "gemm")
    names = page.texts("#functions .title")
    assert [name.split(", ")[:2] for name in names] == [
        ["gemm<float", "false"], ["gemm<float", "true"], ["gemm<double", "true"]]


def test_a_wide_call_graph_is_wrapped_and_works_by_keyboard(page, pages):
    page.open(pages("ptx")).press("/", "call graph", Keys.ENTER, Keys.ESCAPE, "0")
    (left, top, right, bottom), = page.boxes("#drawing")
    assert 0.5 < (right - left) / (bottom - top) < 3
    assert page.is_inside("#graph .node", "#graph")
    page.run("document.getElementById('graph').focus()")
    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    assert page.texts("h1") == ["f0"]


def test_a_long_graph_stays_in_sight(page, pages):
    page.open(pages("long")).press("ll0")
    assert page.texts('#code [aria-selected="true"] .operands') == ["%r1, %r1, 650"]
    assert page.is_inside("#graph .node .ground", "#graph")
    assert min(right - left for left, _, right, _ in page.boxes("#graph .node .frame")) > 20
    assert page.find("#graph .node .frame").value_of_css_property("fill") != "none"
    page.press("+" * 8)
    assert page.is_inside("#graph .selected .ground", "#graph")
    page.press("L")
    assert page.texts('#code [aria-selected="true"] .operands') == ["%r1, %r1, 41"]


def test_a_self_loop_goes_from_the_branch_to_the_title(page, pages):
    page.open(pages("amd")).press("l")
    (_, top, _, bottom), = page.boxes("#graph .selected .head")
    (_, arrow_top, _, arrow_bottom), = page.boxes("#graph .edge.back .arrow")
    assert top < (arrow_top + arrow_bottom) / 2 < bottom
    assert page.texts("#graph .selected .spill") == ["1 private store"]
    assert "spill or stack" in page.texts("#code .tag")


def test_an_instruction_is_copied_as_one_line(page, pages):
    page.open(pages("ptx")).press("j")
    wanted = "shfl.sync.idx.b32 %r2, %r1, 0, 31, -1"
    assert page.run("getSelection().selectAllChildren(document.getElementById('code-2'));"
                    "const text = getSelection().toString(); getSelection().removeAllRanges();"
                    "return text").strip() == wanted
    keys = webdriver.ActionChains(page.browser)
    keys.key_down(Keys.CONTROL).send_keys("c").key_up(Keys.CONTROL).send_keys("f")
    keys.key_down(Keys.CONTROL).send_keys("v").key_up(Keys.CONTROL).perform()
    assert page.run("return document.getElementById('find').value") == wanted


@pytest.mark.parametrize("name", ["amd", "host"])
def test_text_has_a_contrast_of_four_and_a_half(page, pages, name):
    page.open(pages(name)).press("l")
    for _ in ["one theme", "the other"]:
        assert page.faint_texts() == []
        page.press("t")
