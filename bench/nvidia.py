"""PTX graphs against ptxas and nvdisasm, and listing a large library against cuobjdump."""

import bisect
import shutil
import subprocess
from pathlib import Path

from harness import INPUTS, KLOUPE, measure, report, skip

LIBRARY = Path("/usr/local/cuda/lib64/libcublasLt.so.13")
HEAP_MEGABYTES = 200

# One tile of a matrix product, with bounds checks and a loop that the compiler unrolls.
KERNEL = """
extern "C" __global__ void product{number}(const float *a, const float *b, float *c, int n) {{
  __shared__ float left[{tile}][{tile}], right[{tile}][{tile}];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * {tile} + y, column = blockIdx.x * {tile} + x;
  float sum = {number};
  for (int at = 0; at < n; at += {tile}) {{
    left[y][x] = row < n && at + x < n ? a[row * n + at + x] : 0;
    right[y][x] = column < n && at + y < n ? b[(at + y) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < {tile}; ++k)
      sum += left[y][k] * right[k][x];
    __syncthreads();
  }}
  if (row < n && column < n)
    c[row * n + column] = sum > 0 ? logf(sum) : sum / n;
}}
"""


def compiler_made_ptx() -> Path:
    ptx = INPUTS / "products.ptx"
    if not ptx.exists():
        source = ptx.with_suffix(".cu")
        source.write_text("".join(KERNEL.format(number=number, tile=8 + number % 25)
                                  for number in range(160)))
        measure(["nvcc", "-ptx", "-arch=sm_90", source, "-o", ptx])
    return ptx


def graphs() -> None:
    what = "`cfg --json` on PTX, against ptxas and `nvdisasm -bbcfg`"
    if not all(map(shutil.which, ("nvcc", "ptxas", "nvdisasm"))):
        return skip(what, "needs nvcc, ptxas and nvdisasm")
    ptx = compiler_made_ptx()
    cubin = ptx.with_suffix(".cubin")
    peer = (measure(["ptxas", "-arch=sm_90", ptx, "-o", cubin]).seconds
            + measure(["nvdisasm", "-bbcfg", cubin]).seconds)
    ours = measure([KLOUPE, "cfg", "--json", ptx], runs=5).seconds
    report(what, peer / ours, "x", f"{ptx.stat().st_size / 1e6:.2f} MB: {ours * 1000:.0f} ms "
           f"against {peer:.2f} s", at_least=30)


def listing() -> None:
    what = "`info --brief` on cuBLASLt, against `cuobjdump -lelf`"
    if not LIBRARY.exists() or not shutil.which("cuobjdump"):
        return skip(what, "needs cuBLASLt of CUDA 13 and cuobjdump")
    command: list[str | Path] = [KLOUPE, "info", "--brief", LIBRARY]
    ours = measure(command, runs=5).seconds
    peer = measure(["cuobjdump", "-lelf", LIBRARY], runs=3).seconds
    report(what, peer / ours, "x", f"{LIBRARY.stat().st_size / 1e6:.0f} MB: {ours * 1000:.0f} ms "
           f"against {peer:.2f} s", at_least=5)

    # The resident size would count the mapped file. RLIMIT_DATA counts only writable memory.
    def fits(megabytes: int) -> bool:
        limited = ["prlimit", f"--data={megabytes << 20}", "--core=0", *command]
        return subprocess.run(limited, capture_output=True).returncode == 0

    least = bisect.bisect_left(range(2 * HEAP_MEGABYTES), True, key=fits)
    report("Heap for that listing", least, " MB", "the least RLIMIT_DATA under which it runs",
           at_most=HEAP_MEGABYTES)


graphs()
listing()
