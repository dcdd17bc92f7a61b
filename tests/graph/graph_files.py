"""Makes the inputs of the graph tests."""

import random

HEADER = ".version 8.0\n.target sm_80\n.address_size 64\n"


def kernel(body, name="k"):
    return (f".visible .entry {name}(.param .u32 n)\n{{\n.reg .pred %p<4>;\n.reg .b32 %r<9>;\n"
            f".reg .b64 %rd<4>;\n{body}\n}}\n")


def from_edges(successors, name="k"):
    """A kernel with exactly these blocks. Each has two instructions and any successors."""
    lines = [f"T{block}: .branchtargets {', '.join(f'L{to}' for to in targets)};"
             for block, targets in enumerate(successors) if targets]
    for block, targets in enumerate(successors):
        lines.append(f"L{block}: add.u32 %r1, %r1, {block};")
        lines.append(f"brx.idx %r1, T{block};" if targets else "ret;")
    return kernel("\n".join(lines), name)


def random_edges(seed, blocks):
    """Mostly near edges, as in real code, and some to anywhere."""
    chance = random.Random(seed)

    def target(block):
        if chance.random() < 0.15:
            return chance.randrange(blocks)
        return max(0, min(blocks - 1, block + chance.choice([-3, -1, 0, 1, 2, 2, 4])))

    return [sorted({target(block) for _ in range(chance.choice([0, 1, 1, 2]))}
                   | ({block + 1} if block + 1 < blocks and chance.random() < 0.9 else set()))
            for block in range(blocks)]


def shared_exit(blocks):
    """A chain of checks that all branch to one error exit."""
    checks = "".join(f"setp.eq.u32 %p1, %r1, {n};\n@%p1 bra ERROR;\n" for n in range(blocks - 2))
    return HEADER + kernel(f"mov.u32 %r1, %tid.x;\n{checks}ret;\nERROR: trap;")


def assemble(tool, folder, text, gpu="gfx900"):
    """The options and file that give kloupe `text` as raw code."""
    (folder / "k.s").write_text(text)
    tool("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-filetype=obj", "k.s", "-o",
         "k.o", cwd=folder)
    tool("llvm-objcopy-22", "-O", "binary", "-j", ".text", "k.o", "k.bin", cwd=folder)
    return "--raw", "--arch", gpu, folder / "k.bin"


def functions_of(document):
    return [function for module in document["modules"] for function in module["functions"]]
