"""The page of a profile."""

import json

import pytest

WINDOW = (1280, 720)


@pytest.fixture(scope="module")
def heat_page(kloupe, root, tmp_path_factory):
    """The tiled transpose, with an input that is one element short and a line that never runs."""
    folder = tmp_path_factory.mktemp("heat")
    source = (root / "examples/transpose/tiled.cl").read_text()
    (folder / "tiled.cl").write_text(source.replace("\n}",
                                                    "\n  if (side == 5)\n    out[0] = 1;\n}"))
    launch = json.loads((root / "examples/transpose/tiled.json").read_text())
    launch["args"][1]["count"] -= 1
    (folder / "tiled.json").write_text(json.dumps(launch))
    kloupe("profile", "tiled.json", "-o", "heat.html", cwd=folder, status=1)
    return folder / "heat.html"


def test_heat_findings_and_the_picture_of_an_access(page, heat_page):
    page.open(heat_page)
    assert page.texts("#heat-notes b") == [
        "tiled.cl:5 out-of-bounds-read", "tiled.cl:7 bank-conflict"]
    assert page.texts("#source .heat")[4:9] == ["2K", "", "66K", "", "never"]
    assert page.texts("#source .tag") == ["out-of-bounds-read", "bank-conflict"]
    assert page.texts("#code .heat").count("66K") == 1 and page.texts("#graph .node.hot")
    assert page.texts("#heat-place") == ["tiled.cl:5"]
    assert page.run("return document.documentElement.scrollHeight") == WINDOW[1]

    page.click("#heat-notes li:nth-child(2) button")
    assert "has rows of 32 floats; make them 33" in page.texts("#heat-advice")[0]
    assert len(page.texts("#heat-picture .lane path")) == 32
    assert [depth for depth in page.texts("#heat-picture .depth") if depth] == ["32"]
    page.click("#heat-accesses button:nth-child(2)")
    assert page.texts("#heat-picture .caption") == [
        "write out, 4 bytes for each lane: 4 sectors, the fewest possible"]

    page.find("#heat-count option[value=global_sectors]").click()
    assert page.texts("#source .heat")[4:7] == ["8.2K", "", "8.2K"]


def test_heat_keeps_a_contrast_of_four_and_a_half(page, heat_page):
    page.open(heat_page).click("#heat-notes li:nth-child(2) button")
    for _ in ["one theme", "the other"]:
        assert page.faint_texts() == []
        page.press("t")


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_files_of_one_name_keep_their_own_heat(kloupe, page, tmp_path):
    for name in ["rare", "common"]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "step.h").write_text(
            f"void {name}(global int *p) {{\n  p[get_global_id(0)] *= 3;\n}}\n")
    (tmp_path / "k.cl").write_text(
        '#include "rare/step.h"\n#include "common/step.h"\n'
        "kernel void k(global int *p, global int *q) {\n"
        "  common(p);\n  if (get_global_id(0) < 5)\n    rare(q);\n}\n")
    (tmp_path / "k.json").write_text(json.dumps({
        "source": "k.cl", "kernel": "k", "global": [64],
        "args": 2 * [{"buffer": "int", "count": 64, "fill": 1}]}))
    kloupe("profile", "k.json", "-o", "heat.html", cwd=tmp_path)
    page.open(tmp_path / "heat.html")
    heat = {}
    for option in page.browser.find_elements("css selector", "#files option"):
        option.click()
        heat[page.texts("#source .text")[0][:9]] = page.texts("#source .heat")[1]
    assert (heat["void rare"], heat["void comm"]) == ("5", "64")


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_a_binary_with_no_lines_has_its_heat_by_address(kloupe, root, page, tmp_path):
    example = root / "examples/transpose"
    kloupe("build", example / "tiled.cl", "--arch", "gfx900", "-o", tmp_path, "--options",
           "-Dtranspose=__attribute__((reqd_work_group_size(32,32,1)))transpose")
    launch = json.loads((example / "tiled.json").read_text())
    del launch["source"]
    (tmp_path / "k.json").write_text(
        json.dumps({**launch, "version": 2, "binary": "tiled.gfx900.co"}))
    kloupe("profile", "k.json", "-o", "heat.html", cwd=tmp_path)
    page.open(tmp_path / "heat.html")
    address, = page.texts('#code [aria-selected="true"] .number')
    assert page.selected[0] == "ds_read_b32"
    assert page.texts("#heat-notes b") == [f"0x{address} bank-conflict"]
    # Each half of the wave hits one bank.
    assert [depth for depth in page.texts("#heat-picture .depth") if depth] == ["32", "32"]
