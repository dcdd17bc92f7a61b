"""Runs the commands of each page in docs/recipes, as CONTRIBUTING.md describes."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PAGES = sorted((Path(__file__).parents[2] / "docs/recipes").glob("*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_recipe(kloupe, root, tmp_path, page):
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S))
    assert "kloupe " in script
    if "examples/cuda" in script and not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    script = re.sub(r"\s+# exits (\d+)$", r" && exit 99 || test $? = \1", script, flags=re.M)
    shutil.copytree(root / "examples", tmp_path / "examples")
    path = f"{kloupe.path.parent}:{os.environ['PATH']}"
    result = subprocess.run(["bash", "-exc", script], cwd=tmp_path, capture_output=True, text=True,
                            stdin=subprocess.DEVNULL, errors="replace",
                            env={**os.environ, "PATH": path})
    assert result.returncode == 0, result.stderr[-3000:]


def test_links_between_pages_lead_somewhere(root):
    for page in [root / "README.md", root / "CONTRIBUTING.md", *(root / "docs").rglob("*.md")]:
        text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
