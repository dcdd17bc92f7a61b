"""`kloupe build` for eight targets, against eight runs of clang in a row."""

import tempfile
from pathlib import Path

from harness import KLOUPE, ROOT, measure, report

TARGETS = ["gfx601", "gfx803", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"]
LIBCLC = "/usr/lib/clc/amdgcn-amd-amdhsa.bc"


def clang(source: Path, target: str, folder: str) -> list[str | Path]:
    return ["clang-22", "-O3", "-target", "amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib",
            "-Xclang", "-mlink-builtin-bitcode", "-Xclang", LIBCLC, source, "-o", f"{folder}/a.co"]


def main() -> None:
    for name in "matmul", "tonemap":
        source = ROOT / f"bench/kernels/{name}.cl"
        with tempfile.TemporaryDirectory() as folder:
            ours = measure([KLOUPE, "build", source, "--arch", ",".join(TARGETS), "-o", folder], 3)
            peers = [measure(clang(source, target, folder), 3) for target in TARGETS]
        seconds = sum(each.seconds for each in peers)
        cpu_seconds = sum(each.cpu_seconds for each in peers)
        report(f"`build` of {name} for eight targets, against eight runs of clang-22",
               ours.seconds / seconds, "x",
               f"{ours.seconds:.2f} s against {seconds:.2f} s; CPU {ours.cpu_seconds:.2f} s "
               f"against {cpu_seconds:.2f} s", at_most=0.6)


if __name__ == "__main__":
    main()
