"""Whole applications with all checks and warm caches, against their plain run on PoCL."""

import hashlib
import importlib.util
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness import INPUTS, KLOUPE, ROOT, Command, measure, medians, report, skip

ROUNDS = 3
NLMEANS: Command = [
    "ffmpeg", "-v", "error", "-init_hw_device", "opencl=device:0.0", "-filter_hw_device", "device",
    "-f", "lavfi", "-i", "testsrc2=size=320x240", "-frames:v", "2", "-vf",
    "format=yuv420p,hwupload,nlmeans_opencl,hwdownload,format=yuv420p", "-f", "null", "-"]
# hashcat would take kloupe's CUDA device as well, and choose its sizes by the clock.
MD5: Command = [
    "hashcat", "--quiet", "--force", "--potfile-disable", "--backend-ignore-cuda", "-D", "1,2",
    "-n", "1024", "-u", "1024", "-T", "1", "-m", "0", "-a", "3",
    hashlib.md5(b"xqxqx").hexdigest(), "?l?l?l?l?l"]


def compare(what: str, command: Command, folder: Path) -> None:
    """Each side has caches of its own, but for PoCL's."""
    def caches(side: str) -> dict[str, str]:
        return {"XDG_CACHE_HOME": str(folder / side), "XDG_DATA_HOME": str(folder / side)}

    outcome = folder / "report.json"
    check: Command = [KLOUPE, "check", "--report", outcome, "--", *command]
    rounds = [(measure(check, env=caches("checked"), statuses=(0, 1)),
               measure(command, env=caches("plain"))) for _ in range(1 + ROUNDS)]
    result = json.loads(outcome.read_text())
    if result["application_status"] != 0 or result["launches"]["skipped"] != 0:
        raise SystemExit(f"{what} failed under `check`, or was not checked throughout")
    checked, plain = (medians(side[1:]).cpu_seconds for side in zip(*rounds))
    report(f"{what}, all checks: CPU time against PoCL", checked / plain, "x",
           f"{checked:.1f} s against {plain:.1f} s, for {result['launches']['checked']} launches; "
           f"{rounds[0][0].cpu_seconds:.1f} s the first time", at_most=2)


def main() -> None:
    os.environ.setdefault("POCL_CACHE_DIR", str(INPUTS / "pocl"))
    applications: list[tuple[str, object, Command]] = [
        ("ffmpeg's nlmeans", shutil.which("ffmpeg"), NLMEANS),
        ("OpenCV's UMat operations", importlib.util.find_spec("cv2"),
         [sys.executable, ROOT / "bench/kernels/umat.py"]),
        ("hashcat's MD5", shutil.which("hashcat"), MD5)]
    for what, is_installed, command in applications:
        if not is_installed:
            skip(what, "it is not installed")
            continue
        with tempfile.TemporaryDirectory() as folder:
            compare(what, command, Path(folder))


if __name__ == "__main__":
    main()
