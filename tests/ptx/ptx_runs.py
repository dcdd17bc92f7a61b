"""Runs PTX that a test has written."""

import json

import numpy as np

HEADER = ".version 8.7\n.target sm_90\n.address_size 64\n"
# %tid.x is in %t, the buffer's address in %base, and that of the thread's own word in %own.
PROLOGUE = """.entry k(.param .u64 out) {
.reg .b32 %t, %r<16>; .reg .b64 %base, %own, %rd<8>; .reg .pred %p<4>; .reg .f32 %f<4>;
mov.u32 %t, %tid.x; ld.param.u64 %base, [out]; mad.wide.u32 %own, %t, 4, %base;
"""


def kernel(body, before="", header=HEADER):
    return f"{header}{before}\n{PROLOGUE}{body}\nret;\n}}\n"


def write_launch(folder, text, **keys):
    (folder / "k.ptx").write_text(text)
    launch = {"version": 2, "binary": "k.ptx", "kernel": "k", "grid": [1], "block": [32],
              "args": [{"buffer": "uint", "count": 256, "fill": 0}], **keys}
    (folder / "launch.json").write_text(json.dumps(launch))
    return folder / "launch.json"


def run(kloupe, folder, text, *options, status=0, **keys):
    """The JSON of the run, with the first buffer under "out"."""
    document = kloupe.json("run", write_launch(folder, text, **keys), "--out", folder / "out",
                           *options, status=status)
    document["out"] = np.fromfile(folder / "out/arg0.bin", "u4").tolist()
    return document


def line_of(text, marker="<-"):
    return next(number for number, line in enumerate(text.splitlines(), 1) if marker in line)
