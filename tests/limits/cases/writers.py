"""Assembly that expands, and code that is too tangled to analyse or draw."""

import struct
from pathlib import Path

from . import case

PTX = ".version 8.0\n.target sm_80\n"
EXPANDS = r"expands to more than 256 MiB(.|\n)*"
RUNS_AWAY = r"macros and includes make more than 8 MiB(.|\n)*"
FILLS = r"k\.s:\d+:1: error: the source expands to more than 256 MiB"
MEMORY = r"k\.s: assembling takes far more memory"


def assemble(folder: Path, text: str) -> list[str]:
    (folder / "k.s").write_text(text)
    return ["asm", "k.s", "--arch", "gfx900", "-o", "k.bin"]


def draw(folder: Path, text: str, *options: str) -> list[str]:
    (folder / "k.ptx").write_text(PTX + text)
    return ["cfg", "k.ptx", *options]


@case(EXPANDS, status=1)
def repetition(folder: Path) -> list[str]:
    return assemble(folder, ".rept 1 << 62\n.endr\n")


@case(EXPANDS + r"k\.s:1:1", status=1)
def nested_repetition(folder: Path) -> list[str]:
    return assemble(folder, ".rept 1000\n" * 3 + "v_fma_f32 v0, v1, v2, v3\n" + ".endr\n" * 3)


@case(RUNS_AWAY + r"k\.s:1:1", status=1)
def nested_lists(folder: Path) -> list[str]:
    return assemble(folder, f".irpc x, {'a' * 100}\n" * 5 + "s_nop 0\n" + ".endr\n" * 5)


@case(RUNS_AWAY + r"k\.s:\d+:1", status=1)
def macros_that_multiply(folder: Path) -> list[str]:
    macros = "".join(f".macro m{n + 1}\n" + f"m{n}\n" * 8 + ".endm\n" for n in range(12))
    return assemble(folder, ".macro m0\ns_nop 0\n.endm\n" + macros + "m12\n")


@case(r"macros cannot be nested more than 20 levels deep\n", status=1)
def recursive_macro(folder: Path) -> list[str]:
    return assemble(folder, ".macro m\nm\nm\n.endm\nm\n")


@case(r"more than 4096 files are included", status=1)
def recursive_include(folder: Path) -> list[str]:
    return assemble(folder, '.include "k.s"\n' * 2)


@case(FILLS, status=1)
def fill(folder: Path) -> list[str]:
    return assemble(folder, ".fill 1 << 61, 8\n")


@case(FILLS, status=1)
def spaces_that_add_up(folder: Path) -> list[str]:
    return assemble(folder, ".space 15 << 20\n" * 60)


@case(FILLS, status=1)
def alignment(folder: Path) -> list[str]:
    return assemble(folder, "s_nop 0\n.p2align 31\n")


@case(FILLS, status=1)
def origin(folder: Path) -> list[str]:
    return assemble(folder, ".org 0x3fffffff\n")


@case(FILLS, status=1)
def included_data(folder: Path) -> list[str]:
    with open(folder / "big", "wb") as sparse:
        sparse.truncate(1 << 30)
    return assemble(folder, '.incbin "big"\n')


@case(FILLS, status=1)
def container_of_zeros(folder: Path) -> list[str]:
    return assemble(folder, '.container "hsa", 1 << 30\n.container_zeros 1 << 30\n')


@case(MEMORY)
def macro_argument_that_grows(folder: Path) -> list[str]:
    return assemble(folder, ".macro m a\nm " + "\\a" * 8 + "\n.endm\nm x\n")


@case(MEMORY)
def count_defined_later(folder: Path) -> list[str]:
    return assemble(folder, ".space n\n.set n, 1 << 40\n")


@case(MEMORY)
def file_number(folder: Path) -> list[str]:
    return assemble(folder, '.file 400000000 "k.cl"\n')


@case(r"k\.s: assembling takes far more time")
def expression_that_doubles(folder: Path) -> list[str]:
    sums = "".join(f"a{n + 1} = a{n} + a{n}\n" for n in range(60))
    return assemble(folder, sums + ".long a60\na0 = 1\n")


@case(r"k\.s: the assembler crashed; is an expression nested")
def nested_expression(folder: Path) -> list[str]:
    return assemble(folder, ".long " + "(" * 300_000 + "1\n")


@case(r"(?m)^_Z1f1aIiE1aIS0_S0_E\w+  \(kernel", status=0)
def name_that_unfolds(folder: Path) -> list[str]:
    """Each argument is a template with the one before, twice."""
    name = "_Z1f1aIiE" + "".join(f"1aIS{n}_S{n}_E" for n in "02468ACEGIKMOQSUWY")
    name += "".join(f"1aIS1{n}_S1{n}_E" for n in "02468ACEGIKMOQSUWY")
    return draw(folder, f".entry {name}() {{ ret; }}")


@case(r"a source file is not shown: k\.cl: it has more than 16 MiB", status=0)
def source_file(folder: Path) -> list[str]:
    with open(folder / "k.cl", "wb") as sparse:
        sparse.truncate(1 << 30)
    return draw(folder, '.file 1 "k.cl"\n.entry k() {\n.loc 1 1 1\nret; }', "--format", "dot")


@case(r"k: its loops are nested too deep, with too many entries")
def loop_entries(folder: Path) -> list[str]:
    def each(line: str) -> list[str]:
        return [line.format(n) for n in range(2500)]

    body = ["@%p bra H0;", *each("@%p bra X{};"), "ret;", *each("H{}: membar.gl;"),
            *each("X{}: membar.gl;"), *reversed(each("@%p bra H{};")), "ret;"]
    return draw(folder, ".entry k() { .reg .pred %p;\n" + "\n".join(body) + "}", "--json")


@case(r"0 uniform, 2500 may diverge", status=0)
def loop_exits(folder: Path) -> list[str]:
    """Each of the branches, which are all uniform, leaves all the loops inside its own."""
    heads = "".join(f"H{n}: membar.gl;\n" for n in range(2500))
    targets = ", ".join(f"H{n}" for n in range(2500))
    branches = "".join(f"@%p bra H{n};\n" for n in range(2499))
    return draw(folder, f".entry k() {{ .reg .pred %p; .reg .b32 %r;\nT: .branchtargets {targets};"
                f"\n{heads}{branches}brx.idx %r, T; }}")


@case(r"more than 6000 nodes, too many for one picture")
def picture(folder: Path) -> list[str]:
    return draw(folder, "".join(f".entry k{n}() {{ ret; }}\n" for n in range(6001)), "-o", "k.svg")


@case(r"the call graph has 2001 functions and 0 edges, too many to draw")
def call_graph(folder: Path) -> list[str]:
    kernels = "".join(f".entry k{n}() {{ ret; }}\n" for n in range(2001))
    return draw(folder, kernels, "--calls", "-o", "k.svg")


@case(r"waits are not checked, since too many loads stay in flight", status=1)
def loads_in_flight(folder: Path) -> list[str]:
    loads = [word for n in range(60) for word in (0xDC5C0000, 4 * n << 24)]  # flat_load_dwordx4
    words = [*loads, *[0xBF840000] * 5000, 0xBF810000]  # s_cbranch_scc0 0; s_endpgm
    (folder / "k.bin").write_bytes(struct.pack(f"<{len(words)}I", *words))
    return ["verify", "--raw", "--arch", "gfx900", "k.bin"]
