"""What the tests of host code share."""

import re
from pathlib import Path

DATA = Path(__file__).parent / "data"
EXAMPLES = Path(__file__).parents[2] / "examples/host"


def line_of(path, marker):
    """The number of the one line that holds `marker`."""
    [number] = [n for n, line in enumerate(path.read_text().splitlines(), 1) if marker in line]
    return number


def symbols(tool, path):
    rows = (line.split() for line in tool("llvm-nm-22", "--defined-only", path).splitlines())
    return {row[2]: int(row[0], 16) for row in rows if len(row) == 3}


def objdump(tool, path, *options):
    """(address, mnemonic, operands) of each instruction, by function."""
    functions = {}
    for line in tool("llvm-objdump-22", "-d", "--no-show-raw-insn", *options, path).splitlines():
        if label := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            code = functions.setdefault(label[1], [])
        elif row := re.fullmatch(r" *([0-9a-f]+):\s+(\S+)\s*(.*)", line):
            code.append((int(row[1], 16), row[2], row[3]))
    return functions


def address_of(tool, path, function, mnemonic):
    """The first instruction of the function that starts with `mnemonic`."""
    return next(address for address, name, _ in objdump(tool, path)[function]
                if name.startswith(mnemonic))


def section_sizes(tool, path):
    text = tool("llvm-readobj-22", "--sections", path)
    pairs = re.findall(r"Name: (\S+) \(.*?(?:VirtualSize|\n +Size): (\w+)", text, re.DOTALL)
    return {name: int(size, 0) for name, size in pairs if int(size, 0)}


def link_windows(tool, folder, *options, target="x86_64"):
    """sample.c as a program of lld-link's, with a PDB."""
    (folder / "external.c").write_text("int external(int x) { return x + 1; }\n")
    for source in DATA / "sample.c", folder / "external.c":
        tool("clang-22", f"--target={target}-windows-msvc", "-O1", "-g", "-gcodeview", "-c", source,
             "-o", folder / f"{source.stem}.obj")
    tool("llvm-lib-22", "/out:helpers.lib", "external.obj", cwd=folder)
    tool("lld-link-22", "/entry:start", "/subsystem:console", "/debug", "/out:sample.exe",
         "sample.obj", "helpers.lib", *options, cwd=folder)
    return folder / "sample.exe"
