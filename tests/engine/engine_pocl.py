"""Runs a launch file on PoCL through pyopencl: the oracle for the engine's results."""

import functools
import json

import numpy as np
import pytest

TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
         "long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}


@functools.cache
def pocl():
    cl = pytest.importorskip("pyopencl")
    platforms = [p for p in cl.get_platforms() if "Portable" in p.name]
    if not platforms:
        pytest.skip("PoCL is not installed")
    context = cl.Context(platforms[0].get_devices()[:1])
    return cl, context, cl.CommandQueue(context)


def contents(arg, folder):
    dtype = TYPES[arg["buffer"]]
    if "data" in arg:
        return np.array(arg["data"], dtype)
    if "file" in arg:
        return np.fromfile(folder / arg["file"], dtype)
    if "range" in arg:
        return (arg["range"][0] + arg["range"][1] * np.arange(arg["count"])).astype(dtype)
    return np.full(arg["count"], arg.get("fill", 0), dtype)


def run_on_pocl(path):
    """Each buffer after the launch, by argument number."""
    cl, context, queue = pocl()
    launch = json.loads(path.read_text())
    source = (path.parent / launch["source"]).read_text()
    program = cl.Program(context, source).build("-w " + launch.get("options", ""), cache_dir=False)
    arrays = {index: contents(arg, path.parent)
              for index, arg in enumerate(launch["args"]) if "buffer" in arg}
    arguments = [
        cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=arrays[index]) if index in arrays
        else cl.LocalMemory(arg["local"]) if "local" in arg
        else np.array(arg["data"], TYPES[arg["value"]]).tobytes()
        for index, arg in enumerate(launch["args"])]
    kernel = cl.Kernel(program, launch["kernel"])
    kernel.set_args(*arguments)
    cl.enqueue_nd_range_kernel(queue, kernel, launch["global"], launch.get("local"),
                               launch.get("offset"))
    for index, array in arrays.items():
        cl.enqueue_copy(queue, array, arguments[index])
    return arrays


def run_on_both(kloupe, path, folder, *flags):
    """Pairs of the engine's buffer and PoCL's. The engine must find nothing."""
    kloupe("run", path, "--out", folder, *flags)
    return [(np.fromfile(folder / f"arg{index}.bin", expected.dtype), expected)
            for index, expected in run_on_pocl(path).items()]
