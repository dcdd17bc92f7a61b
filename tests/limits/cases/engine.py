"""The size of a launch and of a kernel, for `run` and `reduce`."""

import json

from . import case

COMPILED = "the source has to be compiled first"


def launch(folder, body="", before="", command=("run",), **fields):
    (folder / "k.cl").write_text(f"{before}\nkernel void k(global int *p) {{ {body} }}")
    (folder / "k.json").write_text(json.dumps({
        "source": "k.cl", "kernel": "k", "global": [1],
        "args": [{"buffer": "int", "count": 1, "fill": 0}], **fields}))
    return [*command, "k.json"]


@case(r"more than 2\^48 work-items")
def work_items(folder):
    return launch(folder, **{"global": [1 << 20] * 3})


@case(r"groups of 1 to 16384 work-items")
def group_size(folder):
    return launch(folder, command=("reduce", "-o", "out"), local=[128, 129],
                  **{"global": [128, 129]})


@case(r"args\[1\]: .* more than 64 MiB of local memory")
def local_arguments(folder):
    return launch(folder, args=[{"local": 40 << 20}] * 2)


@case(r"more than 64 MiB of local memory", late=COMPILED)
def local_variables(folder):
    return launch(folder, "local int a[1 << 28]; *p = a[*p];")


@case(r"more than 256 MiB of private memory", late=COMPILED)
def private_variables(folder):
    return launch(folder, "int a[1 << 20]; barrier(0); *p = a[*p];", **{"global": [256]})


@case(r"more than 256 MiB of program-scope variables", late=COMPILED)
def program_variables(folder):
    return launch(folder, "*p = a[*p] + b[*p];",
                  "global int a[50 << 20], b[50 << 20];", options="-cl-std=CL2.0")


@case(r"shadow memory, past the limit of 2048 MiB", late=COMPILED)
def shadow_memory(folder):
    return launch(folder, "local char a[60 << 20]; a[*p] += atomic_inc((local int *)a);")


@case(r"race check does not support a launch of this many work-items", late=COMPILED)
def work_items_of_the_race_check(folder):
    return launch(folder, "p[0] += p[1] * p[2] + p[3];", **{"global": [1 << 24] * 2})


@case(r"k.cl:\d+: .* grows beyond \d+ instructions when its calls are inlined", late=COMPILED)
def inlined_size(folder):
    return launch(folder, "f40(p);", "void f0(global int *p) { ++*p; }\n" + "".join(
        f"void f{n + 1}(global int *p) {{ f{n}(p); f{n}(p); }}\n" for n in range(40)))


@case(r"calls nested more than 4096 deep", late=COMPILED)
def call_depth(folder):
    return launch(folder, "f4096();", "void f0() {}\n" + "".join(
        f"void f{n + 1}() {{ f{n}(); }}\n" for n in range(4096)))


@case(r"vectors of more than 32 lanes or 128 bytes", late=COMPILED)
def vector_lanes(folder):
    return launch(folder, "wide v = *p; *p = v[*p];",
                  "typedef int wide __attribute__((ext_vector_type(65536)));")
