"""Compares the image kernels that kloupe builds for NVIDIA with the engine, on a real GPU.

    images_on_nvidia.py prepare KLOUPE FOLDER    where kloupe is
    images_on_nvidia.py run FOLDER               where the GPU is; needs only NumPy and libcuda

`run` also shows how a host passes images and samplers to such a kernel.
"""

import ctypes as c
import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

SIZES = {"1d": [7], "1d_array": [7, 3], "2d": [7, 5], "2d_array": [7, 5, 3], "3d": [7, 5, 3]}
# OpenCL's name: its number, the element, CUDA's format, and the suffix of the image functions.
TYPES = {"FLOAT": (0x10DE, "f4", 0x20, "f"), "HALF_FLOAT": (0x10DD, "f2", 0x10, "f"),
         "UNORM_INT8": (0x10D2, "u1", 0xC2, "f"), "UNSIGNED_INT16": (0x10DB, "u2", 0x02, "ui"),
         "SIGNED_INT8": (0x10D7, "i1", 0x08, "i")}
ORDERS = {"R": 0x10B0, "RG": 0x10B2, "RGBA": 0x10B5}
FORMATS = [("RGBA", "FLOAT"), ("R", "FLOAT"), ("RG", "HALF_FLOAT"), ("RGBA", "UNORM_INT8"),
           ("R", "UNSIGNED_INT16"), ("RGBA", "SIGNED_INT8")]
ADDRESSING = {"clamp_to_edge": 2, "clamp": 4, "repeat": 6, "mirrored_repeat": 8}
READS = 256


def cases(folder):
    """Launches, each with the argument that holds its result."""
    generator, numbers = np.random.default_rng(1), itertools.count()

    def stored(array):
        name = f"{next(numbers)}.bin"
        array.tofile(folder / name)
        return name

    def buffer(array):
        return {"buffer": "uchar", "file": stored(array)}

    def image(shape, order, type_):
        size = SIZES.get(shape, [READS])
        pixels = generator.uniform(0, 120, np.prod(size) * len(order))
        return {"image": shape, "size": size, "order": order, "type": type_,
                "file": stored(pixels.astype(TYPES[type_][1]))}

    for shape, (order, type_) in itertools.product(SIZES, FORMATS):
        size, suffix = SIZES[shape], TYPES[type_][3]
        places = np.zeros((np.prod(size), 4), "i4")
        places[:, :len(size)] = list(np.ndindex(*size))
        texels = (generator.uniform(-0.2, 1.2, places.shape).astype("f4") if suffix == "f" else
                  generator.integers(-200 * (suffix == "i"), 200 if suffix == "i" else 90000,
                                     places.shape).astype("i4"))
        yield {"kernel": f"write_{shape}_{suffix}", "global": [len(places)],
               "args": [image(shape, order, type_), buffer(places), buffer(texels)]}, 0
        if shape != "2d" and (order, type_) != FORMATS[0]:
            continue
        for mode, normalized, linear in itertools.product(ADDRESSING, [0, 1], [0, 1]):
            if linear and suffix != "f" or "repeat" in mode and not normalized:
                continue
            scale = np.array(size + [1] * (4 - len(size)), "f4")
            if normalized:
                scale[:len(size) - ("array" in shape)] = 1
            places = generator.uniform(-1.2, 2.2, (READS, 4)).astype("f4") * scale
            sampler = {"normalized": bool(normalized), "addressing": mode,
                       "filter": "linear" if linear else "nearest"}
            yield {"kernel": f"read_{shape}_{suffix}", "global": [READS],
                   "args": [image(shape, order, type_), {"sampler": sampler}, buffer(places),
                            buffer(np.zeros_like(places))]}, 3
    for order, type_ in FORMATS:
        yield {"kernel": f"read_1d_buffer_{TYPES[type_][3]}", "global": [READS],
               "args": [image("1d_buffer", order, type_), buffer(np.zeros((READS, 4), "f4"))]}, 1
    yield {"kernel": "blur", "global": SIZES["2d"],
           "args": [image("2d", "R", "FLOAT"), image("2d", "RGBA", "FLOAT")]}, 1
    yield {"kernel": "describe", "global": [1],
           "args": [image("3d", "R", "FLOAT"), image("2d_array", "RG", "FLOAT"),
                    buffer(np.zeros(8, "i4"))]}, 2


def prepare(kloupe, folder):
    source = Path(__file__).resolve().parent / "data/images.cl"
    subprocess.run([kloupe, "build", source, "--arch", "sm_75", "-o", folder], check=True,
                   stdout=subprocess.DEVNULL)
    for number, (launch, result) in enumerate(cases(folder)):
        path = folder / f"{number}.json"
        path.write_text(json.dumps({**launch, "source": str(source), "expect": {"in": result}}))
        subprocess.run([kloupe, "run", path, "--out", path.with_suffix("")], check=True,
                       stderr=subprocess.DEVNULL)


class Gpu:
    def __init__(self):
        self.cuda = c.CDLL("libcuda.so.1")
        self.call("cuInit", 0)
        self.call("cuCtxSetCurrent", self.make("cuDevicePrimaryCtxRetain", 0))

    def call(self, name, *arguments):
        words = [each.ctypes if isinstance(each, np.ndarray) else each for each in arguments]
        if status := getattr(self.cuda, name)(*words):
            raise RuntimeError(f"{name} failed with {status}")

    def make(self, name, *arguments):
        handle = c.c_uint64()
        self.call(name, c.byref(handle), *arguments)
        return handle

    def buffer(self, data):
        """Gives the kernel's argument, and a function that reads the memory back."""
        size = c.c_size_t(data.nbytes)
        address = self.make("cuMemAlloc_v2", size)
        self.call("cuMemcpyHtoD_v2", address, data, size)
        return address, lambda: self.call("cuMemcpyDtoH_v2", data, address, size)

    def array(self, image, data):
        """Gives a resource's description, and a function that reads the array back."""
        size, order, format_ = image["size"], image["order"], TYPES[image["type"]][2]
        extent = [size[0], 0, size[1]] if image["image"] == "1d_array" else (size + [0, 0])[:3]
        layered, for_surfaces = "array" in image["image"], 2
        array = self.make("cuArray3DCreate_v2", np.array(
            [*extent, format_ | len(order) << 32, layered | for_surfaces], "u8"))
        height, depth = max(extent[1], 1), max(extent[2], 1)
        row = data.nbytes // height // depth
        on_host = [0, 0, 0, 0, 1, data.ctypes.data, 0, 0, 0, row, height]
        in_array = [0, 0, 0, 0, 3, 0, 0, array.value, 0, 0, 0]

        def copy(source, target):
            self.call("cuMemcpy3D_v2", np.array([*source, *target, row, height, depth], "u8"))

        copy(on_host, in_array)
        return [0, array.value], lambda: copy(in_array, on_host)

    def image(self, image, data, writable):
        size, order, (type_, _, format_, _) = image["size"], image["order"], TYPES[image["type"]]
        if image["image"] == "1d_buffer":
            # Linear memory has no normalized formats. Its integers are read as floats by default.
            address, read = self.buffer(data)
            format_ = 0x01 if image["type"] == "UNORM_INT8" else format_
            resource = [2, address.value, format_ | len(order) << 32, data.nbytes]
        else:
            resource, read = self.array(image, data)
        resource = np.array([*resource, *[0] * 16], "u8")
        if writable:
            handle = self.make("cuSurfObjectCreate", resource)
        else:
            state = np.zeros(26, "u4")
            state[4] = "SIGNED" in image["type"]  # CU_TRSF_READ_AS_INTEGER
            handle = self.make("cuTexObjectCreate", resource, state, None)
        fields = np.array([*(size + [1, 1])[:3], ORDERS[order], type_], "i4")
        address, _ = self.buffer(np.frombuffer(bytes(handle) + fields.tobytes(), "u1"))
        return address, read

    def launch(self, module, kernel, values, grid, block):
        pointers = (c.c_void_p * len(values))(*map(c.addressof, values))
        function = self.make("cuModuleGetFunction", module, kernel.encode())
        self.call("cuLaunchKernel", function, *(grid + [1, 1])[:3], *(block + [1, 1])[:3], 0, None,
                  pointers, None)
        self.call("cuCtxSynchronize")


def agrees(gpu, module, path):
    launch = json.loads(path.read_text())
    values, result = [], launch["expect"]["in"]
    for number, argument in enumerate(launch["args"]):
        if sampler := argument.get("sampler"):
            values.append(c.c_uint64(sampler["normalized"] | ADDRESSING[sampler["addressing"]]
                                     | (0x20 if sampler["filter"] == "linear" else 0x10)))
            continue
        data = np.fromfile(path.parent / argument["file"], "u1")
        value, read = (gpu.image(argument, data, number == result) if "image" in argument else
                       gpu.buffer(data))
        values.append(value)
        if number == result:
            got, read_back = data, read
            element = (TYPES[argument["type"]][1] if "image" in argument else
                       "f4" if launch["kernel"].endswith("_f") else "i4")
    gpu.launch(module, launch["kernel"], values, [1], launch["global"])
    read_back()
    got = got.view(element)
    wanted = np.fromfile(path.with_suffix("") / f"arg{result}.bin", element)
    tolerance = {"f4": 1e-5, "f2": 2**-10}.get(element, 0)
    # A normalized channel may be 0.6 of a step off, so one near the middle can go either way.
    wrong = ~np.isclose(got, wanted, rtol=tolerance, atol=1 if element == "u1" else tolerance)
    if wrong.any():
        print(launch["kernel"], launch["args"][:2], wrong.sum(), got[wrong][:6], wanted[wrong][:6])
    return not wrong.any()


def run(folder):
    gpu = Gpu()
    module = gpu.make("cuModuleLoadData", (folder / "images.sm_75.ptx").read_bytes() + b"\0")
    results = [agrees(gpu, module, path) for path in sorted(folder.glob("*.json"))]
    print(f"{sum(results)} of {len(results)} launches agree with the engine")
    return all(results)


if __name__ == "__main__":
    if sys.argv[1] == "prepare":
        prepare(sys.argv[2], Path(sys.argv[3]))
    else:
        sys.exit(not run(Path(sys.argv[2])))
