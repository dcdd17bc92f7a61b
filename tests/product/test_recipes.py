"""Runs the commands of each page in docs/recipes, as CONTRIBUTING.md describes."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs/recipes").glob("*.md"))]
# A block of commands, and the block of their output if one comes next.
STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\n```output\n(.*?)^```)?", re.M | re.S)
END_OF_STEP = "\x1e"


def shows(shown, printed):
    """`...` stands for any lines where it is alone, and for any text inside a line."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines())
    return re.fullmatch(pattern, re.sub(r" +$", "", printed, flags=re.M)) is not None


def test_only_what_is_left_out_may_differ():
    assert shows("a ... c\n...\nz\n", "a b c\nd\ne\nz\n") and shows("...\nz\n", "z\n")
    for printed in ["a b d\nz\n", "a\nc\nz\n", "a b c\nz\nmore\n", "before\na b c\nz\n"]:
        assert not shows("a ... c\n...\nz\n", printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_recipe(kloupe, root, tmp_path, page):
    steps = STEP.findall(page.read_text())
    assert 0 < sum(shown != "" for _, shown in steps) == page.read_text().count("```output")
    script = "".join(f"{commands}printf '{END_OF_STEP}'\n" for commands, _ in steps)
    if "examples/cuda" in script and not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    script = re.sub(r"\s+# exits (\d+)$", r" && exit 99 || test $? = \1", script, flags=re.M)
    shutil.copytree(root / "examples", tmp_path / "examples")
    path = f"{kloupe.path.parent}:{os.environ['PATH']}"
    result = subprocess.run(["bash", "-ec", script], cwd=tmp_path, text=True, errors="replace",
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, env={**os.environ, "PATH": path})
    outputs = result.stdout.split(END_OF_STEP)
    assert result.returncode == 0, f"{steps[len(outputs) - 1][0]}\n{outputs[-1][-3000:]}"
    for (commands, shown), printed in zip(steps, outputs):
        assert not shown or shows(shown, printed), f"{commands}\nprinted:\n{printed[-6000:]}"


def headings_of(page):
    """As the fragments that lead to them."""
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


def test_links_between_pages_lead_somewhere(root):
    for page in [root / "README.md", root / "CONTRIBUTING.md", *(root / "docs").rglob("*.md")]:
        text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for target, fragment in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            assert not fragment or fragment in headings_of(linked), f"{page.name}: #{fragment}"


def test_the_index_lists_every_page(root):
    listed = set(re.findall(r"\]\(([^)#]+)", (root / "docs/README.md").read_text()))
    pages = {str(page.relative_to(root / "docs")) for page in (root / "docs").rglob("*.md")}
    assert pages - listed == {"README.md"}
