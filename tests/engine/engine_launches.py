"""Writes small launches and runs them in the engine."""

import json
import re
import textwrap
from dataclasses import dataclass, field

import numpy as np

CL2 = "-cl-std=CL2.0"


def ints(count, **contents):
    return {"buffer": "int", "count": count, **(contents or {"fill": 0})}


def counting(count, element="int", start=0, step=1):
    return {"buffer": element, "count": count, "range": [start, step]}


def unset(count, element="int"):
    return {"buffer": element, "count": count}


def value(*data, element="int"):
    return {"value": element, "data": list(data)}


def write_launch(folder, source, args, size=(64,), local=(16,), **fields):
    """Writes k.cl and k.json, for the kernel `k`, and gives the path of the latter."""
    (folder / "k.cl").write_text(textwrap.dedent(source).lstrip("\n"))
    launch = {"source": "k.cl", "kernel": "k", "global": list(size), "args": args, **fields}
    if local:
        launch["local"] = list(local)
    (folder / "k.json").write_text(json.dumps(launch))
    return folder / "k.json"


def run_clean(kloupe, folder, source, args, *flags, dtype="i4", **fields):
    """Runs a kernel that must have no finding, and gives its first buffer."""
    kloupe("run", write_launch(folder, source, args, **fields), "--out", folder, *flags)
    return np.fromfile(folder / "arg0.bin", dtype)


@dataclass
class Twins:
    """A kernel that has a bug if BUG is 1, and none if it is 0.

    In the source, `// <- KIND` marks the line of each finding and `// related` the other place.
    """

    name: str
    source: str
    args: list
    says: str = ""
    launch: dict = field(default_factory=dict)

    def __str__(self):
        return self.name

    def marked(self, pattern):
        lines = textwrap.dedent(self.source).lstrip("\n").splitlines()
        return [(match.group(1), number) for number, line in enumerate(lines, 1)
                for match in re.finditer(pattern, line)]

    def check(self, kloupe, folder):
        def findings(bug):
            options = f"-DBUG={bug} {self.launch.get('options', '')}"
            launch = write_launch(folder, self.source, self.args,
                                  **{**self.launch, "options": options})
            return kloupe.json("run", launch, status=bug)["findings"]

        assert findings(0) == []
        found = findings(1)
        assert sorted((f["kind"], f["line"]) for f in found) == sorted(self.marked(r"<- (\S+)"))
        assert self.says in " ".join([found[0]["message"], *found[0]["hints"]])
        for _, line in self.marked(r"// (related)"):
            assert [place["line"] for place in found[0]["related"]] == [line]
