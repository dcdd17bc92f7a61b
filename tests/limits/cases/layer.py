"""Launch files, and the headers that go with a launch to a device."""

import json

from . import case

BASE = {"source": {"text": "kernel void k() {}"}, "kernel": "k", "global": [1]}
ON_DEVICE = ["--device", "0", "--compare", "none"]


def launch(folder, **keys):
    (folder / "a.json").write_text(json.dumps({**BASE, **keys}))
    return ["run", "a.json"]


def sparse(path, size):
    with open(path, "wb") as file:
        file.truncate(size)


@case(r"args\[1\]: .* past the limit of 1024 MiB")
def buffers_together(folder):
    return launch(folder, args=[{"buffer": "uchar", "count": 10**9, "fill": 1}] * 2)


@case(r"args\[0\]: .* past the limit of 1024 MiB")
def image(folder):
    return launch(folder, args=[{"image": "3d", "size": [4096] * 3}])


@case(r"args\[1\]: unknown key")
def mistake_after_a_large_buffer(folder):
    return launch(folder, args=[{"buffer": "uchar", "count": 10**9}, {"local": 4, "size": 4}])


@case(r"using .*big\.bin again takes the launch past the limit of 1024 MiB")
def one_file_many_times(folder):
    sparse(folder / "big.bin", 200 << 20)
    return launch(folder, args=[{"buffer": "int", "file": "./" * n + "big.bin"} for n in range(9)])


@case(r"using .*big\.cl again takes the launch past the limit of 1024 MiB")
def one_source_many_times(folder):
    sparse(folder / "big.cl", 200 << 20)
    return launch(folder, source=["big.cl"] * 100)


@case(r"args: 50000 arguments are past the limit of 4096")
def arguments(folder):
    return launch(folder, args=[{"local": 1}] * 50000)


@case(r"nested more than 64 deep")
def nesting(folder):
    (folder / "a.json").write_text('{"args": ' + '[{"struct": ' * 100000)
    return ["run", "a.json"]


@case(r"includes more than 4096 files or 256 MiB")
def included_files(folder):
    for link in "ab":
        (folder / link).symlink_to(".")
    (folder / "h.h").write_text('#include "a/h.h"\n#include "b/h.h"\n')
    return launch(folder, source="h.h") + ON_DEVICE


@case(r"big\.h: the source includes more than 4096 files or 256 MiB")
def included_bytes(folder):
    sparse(folder / "big.h", 300 << 20)
    return launch(folder, source={"text": '#include "big.h"\n'}) + ON_DEVICE
