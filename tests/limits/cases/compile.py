"""OpenCL sources, types and host assembly that ask for too much."""

import json
from pathlib import Path

from cases import case

EXPANDS = r"k\.cl:\d+:\d+: error: macros and includes expand to more than \d+ tokens"
COMPILES = "what Clang has built by then is in memory"


def kernel(body: str) -> str:
    return f"kernel void k(global int *p) {{ {body} }}\n"


def doubled(text: str, times: int, between: str = " ") -> str:
    """Defines ALL as 2 ** times copies of `text`."""
    steps = (f"#define A{n + 1} A{n}{between}A{n}\n" for n in range(times))
    return f"#define A0 {text}\n{''.join(steps)}#define ALL A{times}\n"


def build(folder: Path, source: str) -> list[str]:
    (folder / "k.cl").write_text(source)
    return ["build", "k.cl", "--arch", "gfx1100"]


def layout(folder: Path, source: str, *options: str) -> list[str]:
    (folder / "k.cl").write_text(source)
    return ["layout", "k.cl", *options]


def assemble(folder: Path, source: str) -> list[str]:
    (folder / "a.s").write_text(source)
    return ["asm", "a.s", "--format", "elf", "-o", "a"]


@case(EXPANDS, status=1)
def doubling_macros(folder: Path) -> list[str]:
    return build(folder, doubled("p[0]++;", 40) + kernel("ALL"))


@case(EXPANDS, status=1, late=COMPILES)
def doubling_macros_in_a_launch(folder: Path) -> list[str]:
    build(folder, doubled("p[0]++;", 40) + kernel("ALL"))
    launch = {"source": "k.cl", "kernel": "k", "global": [1],
              "args": [{"buffer": "int", "count": 1}]}
    (folder / "launch.json").write_text(json.dumps(launch))
    return ["run", "launch.json"]


@case(EXPANDS, status=1)
def doubling_macros_that_give_nothing(folder: Path) -> list[str]:
    return build(folder, doubled("", 45) + kernel("ALL"))


@case(EXPANDS, status=1)
def doubling_arguments(folder: Path) -> list[str]:
    return build(folder, "#define D(x) x x\n" + kernel("D(" * 40 + "p[0]++;" + ")" * 40))


@case(EXPANDS, status=1)
def doubling_a_name(folder: Path) -> list[str]:
    return build(folder, "#define P(x) x##x\n#define D(x) P(x)\nint " + "D(" * 40 + "a" + ")" * 40)


@case(EXPANDS, status=1)
def a_source_that_includes_itself_twice(folder: Path) -> list[str]:
    return build(folder, '#if __INCLUDE_LEVEL__ < 60\n#include "k.cl"\n#include "k.cl"\n#endif\n')


@case("nested too deeply", status=1)
def nested_statements(folder: Path) -> list[str]:
    return build(folder, doubled("if (p[0]) p[1]++; else", 16) + kernel("ALL;"))


@case("one expression has more than 50000 operators", status=1)
def a_long_sum(folder: Path) -> list[str]:
    return build(folder, doubled("1", 17, "+") + kernel("*p = ALL;"))


@case("one expression has more than 50000 operators", status=1)
def a_long_chain_of_commas(folder: Path) -> list[str]:
    return build(folder, doubled("1", 17, ",") + kernel("*p = (ALL);")) + ["--options", "-w"]


@case("initial values take more than 256 MiB", status=1)
def a_huge_string(folder: Path) -> list[str]:
    return build(folder, 'constant char text[2000000000] = "a";' + kernel("*p = text[*p];"))


@case("Clang needs more than 512 MiB of memory", status=1)
def a_far_designator(folder: Path) -> list[str]:
    return layout(folder, "constant int table[] = {[999999999] = 1};")


@case("nested more than 256 deep", status=1)
def a_deep_type(folder: Path) -> list[str]:
    return layout(folder, f"struct S {{ char a{'[1]' * 300}; }};")


@case("has more than 10000 fields")
def a_vector_with_too_many_lanes(folder: Path) -> list[str]:
    return layout(folder, "typedef char V __attribute__((ext_vector_type(100000000)));"
                  "kernel void k(global V *p) {}")


@case("more than 100000 members")
def doubling_members_in_a_host_header(folder: Path) -> list[str]:
    return layout(folder, "struct S {" + "struct {" * 40 + "char c;" + "} a, b;" * 40 + "};",
                  "--emit-host")


@case("larger than 64 MiB")
def a_huge_host_program(folder: Path) -> list[str]:
    return assemble(folder, "start: .zero 1 << 40")


@case("more memory than 250 MiB", late="LLVM spells a repetition out before it can be measured")
def repeated_host_assembly(folder: Path) -> list[str]:
    return assemble(folder, "start:\n.rept 1 << 40\nnop\n.endr")
