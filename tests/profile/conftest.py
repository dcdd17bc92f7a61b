import json
import re
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def launch_of(tmp_path_factory):
    """Writes a launch of one kernel of data/kernels.cl, as one group of 64."""
    folder = tmp_path_factory.mktemp("launches")

    def write(kernel):
        path = folder / f"{kernel}.json"
        path.write_text(json.dumps({
            "source": str(DATA / "kernels.cl"), "kernel": kernel, "global": [64], "local": [64],
            "args": [{"buffer": "int", "count": 1024, "fill": 0}]}))
        return path
    return write


@pytest.fixture(scope="session")
def marked():
    """The lines of a profile, by the comment at their end."""
    def find(profile):
        return {mark[1]: line for line in profile["lines"]
                if (mark := re.search(r"[/;]/? (\w+)$", line["text"]))}
    return find
