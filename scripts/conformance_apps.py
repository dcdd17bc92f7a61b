#!/usr/bin/python3
"""Small jobs for real applications. `conformance_apps.py NAME` does one on OpenCL, in the current
folder, and leaves its results in output.npz."""

import hashlib
import importlib
import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

Results = list[Any]

FFMPEG_FILTERS = {
    "avgblur": "avgblur_opencl=2", "boxblur": "boxblur_opencl", "convolution": "convolution_opencl",
    "dilation": "dilation_opencl", "erosion": "erosion_opencl", "nlmeans": "nlmeans_opencl=r=3:p=3",
    "overlay": "split[a][b];[a][b]overlay_opencl=8:8", "pad": "pad_opencl=80:64:8:8",
    "prewitt": "prewitt_opencl", "roberts": "roberts_opencl", "sobel": "sobel_opencl",
    "transpose": "transpose_opencl", "unsharp": "unsharp_opencl"}


def noise(*shape: int) -> Any:
    return np.random.default_rng(1).random(shape, np.float32)


def ffmpeg(graph: str) -> Results:
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-init_hw_device", "opencl=device:0.0",
                    "-filter_hw_device", "device", "-f", "lavfi", "-i", "testsrc2=size=64x48",
                    "-frames:v", "2", "-vf",
                    f"format=yuv420p,hwupload,{graph},hwdownload,format=yuv420p",
                    "-f", "rawvideo", "frames"], check=True)
    return [np.fromfile("frames", np.uint8)]


def opencv(group: str) -> Results:
    os.environ["OPENCV_OPENCL_DEVICE"] = ":ALL:0"
    cv = importlib.import_module("cv2")
    colour = cv.UMat((noise(48, 64, 3) * 255).astype(np.uint8))
    grey = cv.UMat((noise(48, 64) * 255).astype(np.uint8))
    real = cv.UMat(noise(32, 32))
    jobs: dict[str, Callable[[], Results]] = {
        "core": lambda: [cv.add(real, real), cv.transpose(grey), cv.flip(colour, 1),
                         cv.gemm(real, real, 1, None, 0), cv.sumElems(real),
                         cv.minMaxLoc(real)[:2]],
        "filters": lambda: [cv.GaussianBlur(grey, (5, 5), 1), cv.Sobel(real, cv.CV_32F, 1, 0),
                            cv.medianBlur(grey, 3), cv.erode(grey, None), cv.pyrDown(grey)],
        # At a multiple of its group size, Canny reads a border of local memory that nothing set.
        "edges": lambda: [cv.Canny(cv.UMat((noise(45, 61) * 255).astype(np.uint8)), 200, 600)],
        "images": lambda: [cv.cvtColor(colour, cv.COLOR_BGR2HSV), cv.resize(colour, (40, 30)),
                           cv.equalizeHist(grey), cv.integral(grey),
                           cv.threshold(grey, 100, 255, cv.THRESH_BINARY)[1]]}
    return [each.get() if isinstance(each, cv.UMat) else each for each in jobs[group]()]


def darktable() -> Results:
    Path("in.pfm").write_bytes(b"PF\n64 48\n-1.0\n" + noise(48, 64, 3).tobytes())
    Path("out.pfm").unlink(missing_ok=True)
    # darktable takes a CPU only if it has settings for it. These skip its benchmark.
    name = importlib.import_module("pyopencl").get_platforms()[0].get_devices()[0].name
    device = "".join(filter(str.isalnum, name)).lower()
    # PoCL 3 cannot read darktable's quoted -I, but looks in the working folder.
    here = Path.cwd()
    subprocess.run(["darktable-cli", f"{here}/in.pfm", f"{here}/out.pfm", "--width", "40", "--core",
                    "--configdir", f"{here}/config", "--conf", "opencl=TRUE",
                    "--conf", f"cldevice_v4_{device}=0 0 0 16 16 128 0 0 0.001 1.0",
                    "--conf", "opencl_disable_drivers_blacklist=TRUE"],
                   check=True, cwd="/usr/share/darktable/kernels")
    return [np.frombuffer(Path("out.pfm").read_bytes().split(b"\n", 3)[3], np.float32)]


def pyfai() -> Results:
    module = importlib.import_module("pyFAI.azimuthalIntegrator")
    integrator = module.AzimuthalIntegrator(dist=0.1, pixel1=1e-4, pixel2=1e-4, wavelength=1e-10)
    # Without a variance, pyFAI reads a buffer that nobody wrote, and its output is up to luck.
    result = integrator.integrate1d(noise(32, 32), 16, variance=noise(32, 32),
                                    method=("bbox", "csr", "opencl"))
    return [result.intensity, result.sigma]


def silx() -> Results:
    median = importlib.import_module("silx.opencl.medfilt").medfilt2d
    statistics = importlib.import_module("silx.opencl.statistics").Statistics
    return [median(noise(32, 32), 3), statistics(template=noise(1024))(noise(1024))]


def hashcat() -> Results:
    digest = hashlib.md5(b"471").hexdigest()
    found = subprocess.run(["hashcat", "--quiet", "--force", "--potfile-disable", "-D", "1,2",
                            "--backend-ignore-cuda", "-m", "0", "-a", "3", digest, "?d?d?d"],
                           check=True, stdout=subprocess.PIPE, text=True).stdout
    return [np.array(float(found.split(f"{digest}:")[1].split()[0]))]


def jobs() -> dict[str, Callable[[], Results]]:
    """Those whose application is installed."""
    found: dict[str, Callable[[], Results]] = {}
    if shutil.which("ffmpeg"):
        found |= {f"ffmpeg/{name}": partial(ffmpeg, graph)
                  for name, graph in FFMPEG_FILTERS.items()}
    if importlib.util.find_spec("cv2"):
        found |= {f"opencv/{name}": partial(opencv, name)
                  for name in ("core", "filters", "edges", "images")}
    if shutil.which("darktable-cli"):
        found["darktable/export"] = darktable
    if importlib.util.find_spec("pyFAI"):
        found["pyfai/integrate"] = pyfai
    if importlib.util.find_spec("silx"):
        found["silx/filters"] = silx
    if shutil.which("hashcat"):
        found["hashcat/md5"] = hashcat
    return found


def agree(one: Path, other: Path) -> bool:
    """Whether the results in two folders differ only by rounding, which can move an 8-bit pixel."""
    def close(ours: Any, theirs: Any) -> bool:
        slack = 1 if ours.dtype == np.uint8 else 0 if ours.dtype.kind in "iu" else 1e-5
        return ours.shape == theirs.shape and bool(np.allclose(
            ours.astype(float), theirs.astype(float), rtol=1e-4 if slack == 1e-5 else 0, atol=slack,
            equal_nan=True))

    if not (one / "output.npz").exists() or not (other / "output.npz").exists():
        return False
    ours, theirs = np.load(one / "output.npz"), np.load(other / "output.npz")
    return ours.files == theirs.files and all(close(ours[key], theirs[key]) for key in ours.files)


if __name__ == "__main__":
    # A cache of binaries from an earlier run could hide the sources. PoCL's own does not.
    shutil.rmtree("cache", ignore_errors=True)
    os.environ.setdefault("POCL_CACHE_DIR", str(Path.home() / ".cache/pocl/kcache"))
    os.environ["XDG_CACHE_HOME"] = os.environ["XDG_DATA_HOME"] = str(Path("cache").resolve())
    np.savez("output.npz", *jobs()[sys.argv[1]]())
