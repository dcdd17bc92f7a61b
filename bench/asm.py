"""kloupe asm against llvm-mc on the same text."""

from amd_code import source
from harness import INPUTS, KLOUPE, measure, report

INSTRUCTIONS = 300_000


def main() -> None:
    output = INPUTS / "assembled"
    for arch in ("gfx601", "gfx803"):
        text = source(arch, INSTRUCTIONS)
        peer = measure(["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={arch}",
                        "-filetype=obj", text, "-o", output], runs=3)
        for container in ("raw", "hsa"):
            ours = measure([KLOUPE, "asm", text, "--arch", arch, "--format", container,
                            "-o", output], runs=3)
            report(f"asm {arch} to {container}, rate against llvm-mc", peer.seconds / ours.seconds,
                   "x", f"{INSTRUCTIONS:,} instructions in {ours.seconds:.2f} s "
                   f"({ours.cpu_seconds:.2f} s of CPU) against {peer.seconds:.2f} s "
                   f"({peer.cpu_seconds:.2f} s)", at_least=0.8)


if __name__ == "__main__":
    main()
