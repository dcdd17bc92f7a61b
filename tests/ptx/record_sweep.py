"""Records the sweep's answers on a GPU of sm_90: python3 record_sweep.py [ALL.npz]

It needs ptxas and NVIDIA's driver. ALL.npz gets every answer, to look into a form that differs.
"""

import ctypes
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import instruction_sweep as sweep
import sweep_forms


def accepted(forms):
    """ptxas names every line that it rejects, and the last one stops it before it compiles."""
    text = sweep.HEADER + sweep.kernel("all", [*forms, "add.pred %op, %p0, %p1"])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "all.ptx").write_text(text)
        errors = subprocess.run(["ptxas", "-arch=sm_90", "all.ptx"], cwd=folder, text=True,
                                capture_output=True).stderr
    assert not re.search(r"line \d+; fatal", errors), errors[-1000:]
    rejected = {int(line) for line in re.findall(r"line (\d+); error", errors)}
    lines = [number for number, line in enumerate(text.splitlines(), 1) if line.endswith("// form")]
    return [form for form, line in zip(forms, lines) if line not in rejected]


class Gpu:
    def __init__(self):
        self.driver = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name, *arguments):
        if status := getattr(self.driver, name)(*arguments):
            sys.exit(f"{name} failed with {status}")

    def run(self, text, name, blocks, threads, arrays):
        """Each array is an argument, and gets what the kernel leaves in it."""
        module, function = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), text.encode())
        self.call("cuModuleGetFunction", ctypes.byref(function), module, name.encode())
        addresses = [ctypes.c_uint64() for _ in arrays]
        hosts = [(ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes))
                 for array in arrays]
        for address, (data, size) in zip(addresses, hosts):
            self.call("cuMemAlloc_v2", ctypes.byref(address), size)
            self.call("cuMemcpyHtoD_v2", address, data, size)
        pointers = (ctypes.c_void_p * len(arrays))(*map(ctypes.addressof, addresses))
        self.call("cuLaunchKernel", function, blocks, 1, 1, threads, 1, 1, 0, None, pointers, None)
        for address, (data, size) in zip(addresses, hosts):
            self.call("cuMemcpyDtoH_v2", data, address, size)


def main():
    gpu, operands, answers = Gpu(), sweep.operands(), {}
    for forms in sweep.batches(accepted(sweep_forms.candidates())):
        rows = np.zeros((len(forms), sweep.THREADS), "u8")
        gpu.run(sweep.HEADER + sweep.kernel("sweep", forms), "sweep", sweep.THREADS // sweep.BLOCK,
                sweep.BLOCK, [operands, rows])
        answers.update(zip(forms, rows))
    sweep.save(answers)
    if len(sys.argv) > 1:
        np.savez_compressed(sys.argv[1], forms=list(answers), answers=list(answers.values()))


if __name__ == "__main__":
    main()
