"""kloupe disasm against llvm-objdump, and how it scales."""

from pathlib import Path

from amd_code import assembled
from harness import KLOUPE, Measurement, measure, report

INSTRUCTIONS = 3_000_000


def disassemble(arch: str, raw: Path, runs: int) -> Measurement:
    return measure([KLOUPE, "disasm", "--raw", "--arch", arch, raw], runs)


def main() -> None:
    peer = measure(["llvm-objdump-22", "-d", assembled("gfx803", INSTRUCTIONS)[0]])
    for arch, target in (("gfx601", 32), ("gfx803", 30)):
        raw = assembled(arch, INSTRUCTIONS)[1]
        ours = disassemble(arch, raw, runs=3)
        report(f"disasm {arch}, rate against llvm-objdump on gfx803", peer.seconds / ours.seconds,
               "x", f"3 million instructions in {ours.seconds:.2f} s ({ours.cpu_seconds:.2f} s of "
               f"CPU) against {peer.seconds:.1f} s ({peer.cpu_seconds:.1f} s)", at_least=target)

        larger = raw.with_suffix(".x10")
        larger.write_bytes(raw.read_bytes() * 10)
        scaled = disassemble(arch, larger, runs=1)
        megabytes = larger.stat().st_size / 2**20
        larger.unlink()
        report(f"disasm {arch}, time for ten times the input", scaled.seconds / ours.seconds, "x",
               f"{scaled.seconds:.1f} s ({scaled.cpu_seconds:.1f} s of CPU)", at_most=11)
        report(f"disasm {arch}, memory beyond the input", scaled.peak_megabytes - megabytes, " MB",
               f"{megabytes:.0f} MB of input", at_most=150)


if __name__ == "__main__":
    main()
