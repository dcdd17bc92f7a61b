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
        ours = measure([KLOUPE, "asm", text, "--arch", arch, "-o", output], runs=3)
        report(f"asm {arch}, rate against llvm-mc", peer.seconds / ours.seconds, "x",
               f"{INSTRUCTIONS:,} instructions in {ours.seconds:.2f} s ({ours.cpu_seconds:.2f} s "
               f"of CPU) against {peer.seconds:.2f} s ({peer.cpu_seconds:.2f} s)", at_least=0.8)


if __name__ == "__main__":
    main()
