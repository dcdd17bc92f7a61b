"""The page of kloupe report, used in headless Chromium and Firefox."""

import pytest

from browsers import Keys, webdriver
from graph_files import HEADER, kernel, shared_exit

WINDOW = (1500, 1000)

SOURCE = """\
__device__ void helper() {}
</script><img src=x onerror="document.title='broken'"> <!-- &amp;
for (int i = threadIdx.x; i; --i)
  helper();
"""

PROGRAM = HEADER + '.file 1 "a<b>.cu"\n.func _Z6helperIiEvv() { ret; }\n' + kernel("""\
.loc 1 2 0
mov.u32 %r1, %tid.x;
.loc 1 3 0
setp.eq.u32 %p1, %r1, 0;
@%p1 bra DONE;
.loc 1 4 0
AGAIN: call _Z6helperIiEvv;
.loc 1 3 0
sub.u32 %r1, %r1, 1;
@%p2 bra AGAIN;
DONE: ret;""", "first") + kernel("ret;", "second")


@pytest.fixture(scope="module")
def program(kloupe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "a<b>.cu").write_text(SOURCE)
    (folder / "<i>.ptx").write_text(PROGRAM)
    result = kloupe("report", folder / "<i>.ptx", "-o", folder / "page.html")
    assert "the page holds the text of" in result.stderr
    (folder / "a<b>.cu").unlink()
    return folder / "page.html"


def test_names_and_source_stay_text(page, program):
    page.open(program)
    assert page.browser.title == "first · <i>.ptx"
    assert page.texts("#source .text") == SOURCE.splitlines()
    assert page.texts("#files option") == ["a<b>.cu"]
    assert page.texts("#functions .title") == [
        "void helper<int>()", "first", "second", "Call graph"]
    assert page.texts("img") == []


def test_source_code_and_graph_are_linked(page, program):
    page.open(program).find("#source-2").click()
    assert page.texts("#code .linked .mnemonic") == ["setp.eq.u32", "bra", "sub.u32", "bra", "ret"]
    assert page.texts("#code .tag") == ["may diverge", "uniform"]
    page.click("#graph .node:nth-last-child(2)")
    assert page.selected == ("call", "B1")
    assert page.texts("#source .linked .text") == ["  helper();"]
    page.find("#code-3 .jumps a").click()
    assert page.selected == ("ret", "B2")


def test_keys_follow_branches_and_calls_and_come_back(page, program):
    page.open(program).press("jj", Keys.ENTER)
    assert page.selected == ("ret", "B2")
    page.press(Keys.BACKSPACE)
    assert page.selected == ("bra", "B0")
    page.press("n", Keys.ENTER)
    assert page.texts("h1") == ["void helper<int>()"]
    assert not page.find("#source-pane").is_displayed()
    page.press(Keys.BACKSPACE, "f", "SUB", Keys.ESCAPE)
    assert page.selected == ("sub.u32", "B1")
    page.open(program, "#" + page.browser.current_url.split("#")[1])
    assert page.selected == ("sub.u32", "B1")
    page.press("]")
    assert page.texts("h1") == ["second"]


def test_search_and_call_graph(page, program):
    page.open(program).press("/", "sec")
    assert page.texts("#functions .title, #count") == ["second", "1 of 3"]
    page.press(Keys.BACKSPACE * 3, "graph", Keys.ENTER)
    assert page.texts("#graph .title") == ["void helper<int>()", "first", "second"]
    page.click("#graph .node:last-child")
    assert page.texts("h1") == ["second"]


def test_pan_and_zoom(page, program):
    node = page.open(program).find("#graph .node")
    before = node.rect
    webdriver.ActionChains(page.browser).drag_and_drop_by_offset(node, 40, 60).perform()
    assert (node.rect["x"], node.rect["y"]) == pytest.approx((before["x"] + 40, before["y"] + 60))
    page.press("+")
    assert node.rect["width"] == pytest.approx(before["width"] * 1.3, abs=2)
    page.press("0")
    assert node.rect == before


def test_every_text_fits_its_node(page, program):
    assert page.open(program).browser.execute_script(
        "return [...document.querySelectorAll('.node')].map(node => "
        "node.getBBox().width - node.querySelector('.frame').getBBox().width)") == [0, 0, 0]


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_theme_follows_the_system_and_the_key(page, program):
    def is_dark():
        colour = page.find("body").value_of_css_property("background-color")
        return int(colour.split("(")[1].split(",")[0]) < 64

    for scheme in ["dark", "light"]:
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        page.open(program)
        assert is_dark() == (scheme == "dark")
        page.press("t")
        assert is_dark() != (scheme == "dark")


def test_register_pressure(kloupe, tool, page, tmp_path):
    (tmp_path / "k.cl").write_text("kernel void k(global float4 *p) {"
                                   "p[__builtin_amdgcn_workitem_id_x()] *= p[9]; }")
    tool("clang-22", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx900", "-nogpulib", "-O2", "k.cl",
         "-o", "k.co", cwd=tmp_path)
    kloupe("report", "k.co", "--kernel", "k", "-o", "k.html", cwd=tmp_path)
    document = kloupe.json("cfg", tmp_path / "k.co", "--kernel", "k")
    live = document["modules"][0]["functions"][0]["statistics"]["live_vgprs"]
    page.open(tmp_path / "k.html").press("v")
    assert list(map(int, page.texts("#code .live"))) == live["by_instruction"]
    assert page.texts("#live span")[0] == f"{live['peak']} VGPRs, peak {live['peak']}"
    assert "10 of 10 waves" in page.texts("#facts dd")


def test_a_huge_function_has_few_rows_and_all_can_be_reached(kloupe, page, tmp_path):
    kloupe("report", "-", "-o", tmp_path / "k.html", input=shared_exit(1000))
    page.open(tmp_path / "k.html").find("#code").send_keys(Keys.END)
    assert page.selected[0] == "trap"
    assert len(page.texts("#code .row")) < 300
    assert page.texts("#folded")[0].startswith("Folded: ")


def test_sizes_of_host_code(kloupe, tool, page, tmp_path):
    (tmp_path / "a.c").write_text("const char table[3000] = {1};\nchar data[1000] = {1};\n"
                                  "int get(int at) { return table[at] + data[at]; }")
    tool("clang-22", "-O1", "-c", "a.c", cwd=tmp_path)
    kloupe("report", "a.o", "-o", "a.html", cwd=tmp_path)
    page.open(tmp_path / "a.html")
    large, small = (page.find(f'.tile[title^="{name} "]').rect for name in [".rodata", ".data"])
    ratio = large["width"] * large["height"] / (small["width"] * small["height"])
    assert ratio == pytest.approx(3, rel=0.02)


def test_a_module_without_functions_says_so(kloupe, page, tmp_path):
    kloupe("report", "-", "-o", tmp_path / "k.html", input=HEADER)
    assert page.open(tmp_path / "k.html").find("#notice").text == "No function has a body."
