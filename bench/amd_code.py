"""Varied AMD code of any length, for the benchmarks of disasm and asm.

Clang compiles OpenCL's math library once for each GPU. Copies of that code follow each other, each
with its vector registers renumbered, so that a copy shares few vector instructions with another.
"""

import re
import subprocess
from pathlib import Path

from harness import INPUTS

FUNCTIONS = ("sin tan erf erfc lgamma tgamma asinh acosh cbrt acos atan log1p expm1 sinpi tanh "
             "exp10").split()
KERNEL = """kernel void k_{0}(global float2 *a, global double *d, local int *l, int n) {{
  int i = get_global_id(0);
  for (int j = 0; j < n; j++) {{
    a[i + j] = {0}(a[i]); l[j] += i / n; barrier(CLK_LOCAL_MEM_FENCE); d[l[i]] += {0}(d[j]);
  }}
}}
"""


def compiled_lines(arch: str) -> list[str]:
    """The instructions and labels of the library, without what would need a linker."""
    source = "".join(KERNEL.format(name) for name in FUNCTIONS)
    text = subprocess.run(
        ["clang-22", "-x", "cl", "-O2", "-S", "-target", "amdgcn-amd-amdhsa", f"-mcpu={arch}",
         "-nogpulib", "-Xclang", "-mlink-builtin-bitcode", "-Xclang",
         "/usr/lib/clc/amdgcn-amd-amdhsa.bc", "-o", "-", "-"],
        input=source, text=True, capture_output=True, check=True).stdout
    lines = (re.sub(r"\S+@rel32@\S+", "0x1000", line.split(";")[0].strip())
             for line in text.splitlines())
    return [line for line in lines if re.match(r"(s|v|ds|flat|buffer)_\w+( |$)|\.LBB\w+:", line)]


def renumbered(text: str, copy: int) -> str:
    def shift(match: re.Match[str]) -> str:
        first = int(match[1] or match[2])
        moved = (first + copy) % 240
        return f"v{moved}" if match[1] else f"v[{moved}:{moved + int(match[3]) - first}]"

    return re.sub(r"\bv(\d+)\b|\bv\[(\d+):(\d+)\]", shift, text).replace(".LBB", f".L{copy}_")


def source(arch: str, instructions: int) -> Path:
    """Assembly with exactly that many instructions."""
    path = INPUTS / f"{arch}-{instructions}.s"
    if not path.exists():
        lines = compiled_lines(arch)
        count = sum(not line.endswith(":") for line in lines)
        text = "\n".join(lines) + "\n"
        copies = [renumbered(text, copy) for copy in range(instructions // count)]
        straight = [line + "\n" for line in lines if ".LBB" not in line]
        rest = "".join((straight * 2)[:instructions % count])
        path.write_text("".join(copies) + renumbered(rest, len(copies)))
    return path


def assembled(arch: str, instructions: int) -> tuple[Path, Path]:
    """The same code as an object file and as bare bytes."""
    text = source(arch, instructions)
    elf, raw = text.with_suffix(".o"), text.with_suffix(".bin")
    if not raw.exists():
        subprocess.run(["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={arch}",
                        "-filetype=obj", text, "-o", elf], check=True)
        subprocess.run(["llvm-objcopy-22", "-O", "binary", "-j", ".text", elf, raw], check=True)
    return elf, raw
