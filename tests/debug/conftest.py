"""Scripted sessions of the debugger. Lines are named by `// @marker` comments in data/."""

import re
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"
FILES = ("kernels.cl", "helpers.h", "names.cl", "travel.cl", "scale.ptx", "points.cu", "lanes.s",
         "mirror.cu")
LINES = {marker: number for file in FILES
         for number, text in enumerate((DATA / file).read_text().splitlines(), 1)
         for marker in re.findall(r"// @(\w+)", text)}


class Transcript:
    def __init__(self, result):
        self.text = result.stdout
        self.errors = result.stderr.splitlines()
        self.values = re.findall(r"^(?:Value returned is )?\$\d+ = (.*)", self.text, re.M)
        self.items = re.findall(r"^\[.*work-item (.*): local id", self.text, re.M)
        # The marker of each source line that was shown, or its number if it has none.
        self.lines = [text.partition("// @")[2] or int(number)
                      for number, text in re.findall(r"^(\d+)\t(.*)", self.text, re.M)]


@pytest.fixture(scope="session")
def lines():
    return LINES


@pytest.fixture(scope="session")
def debug(kloupe):
    """Runs commands, in which #marker stands for a line number, on a launch or an application."""

    def run(target, *commands, errors=0, **options):
        words = [word for command in commands
                 for word in ("-ex", re.sub(r"#(\w+)", lambda m: str(LINES[m[1]]), command))]
        words += ["--", *target] if isinstance(target, list) else [DATA / target]
        transcript = Transcript(kloupe("debug", "--batch", *words, **options))
        assert len(transcript.errors) == errors, transcript.errors
        return transcript

    return run


@pytest.fixture(scope="session")
def pipeline(root, tool, tmp_path_factory):
    """The command line of the example application."""
    program = tmp_path_factory.mktemp("pipeline") / "pipeline"
    tool("cc", root / "examples/pipeline/pipeline.c", "-lOpenCL", "-o", program)
    return [str(program), str(root / "examples/pipeline")]
