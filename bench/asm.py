"""kloupe asm against llvm-mc on the same text."""

from amd_code import source
from harness import INPUTS, KLOUPE, Command, measure_in_turn, report

INSTRUCTIONS = 300_000
CONTAINERS = ("raw", "hsa")


def main() -> None:
    output = INPUTS / "assembled"
    for arch in ("gfx601", "gfx803"):
        text = source(arch, INSTRUCTIONS)
        commands: list[Command] = [
            ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-filetype=obj", text,
             "-o", output]]
        for container in CONTAINERS:
            commands.append([KLOUPE, "asm", text, "--arch", arch, "--format", container,
                             "-o", output])
        peer, *results = measure_in_turn(commands, runs=5)
        for container, ours in zip(CONTAINERS, results):
            report(f"asm {arch} to {container}, rate against llvm-mc", peer.seconds / ours.seconds,
                   "x", f"{INSTRUCTIONS:,} instructions in {ours.seconds:.2f} s "
                   f"({ours.cpu_seconds:.2f} s of CPU) against {peer.seconds:.2f} s "
                   f"({peer.cpu_seconds:.2f} s)", at_least=0.8)


if __name__ == "__main__":
    main()
