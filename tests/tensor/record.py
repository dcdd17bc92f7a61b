"""Records the answers of a real sm_90 GPU to one sweep: record.py NAME FILE."""
import ctypes
import struct
import sys

import copy_sweeps
import matrix_sweeps
import texture_sweeps
from tensor_sweep import offset_of, pools

SWEEPS = {
    make.__name__: make
    for make in (matrix_sweeps.moves, matrix_sweeps.mma, matrix_sweeps.wmma, matrix_sweeps.wgmma,
                 copy_sweeps.copies, copy_sweeps.tensors, copy_sweeps.clusters,
                 texture_sweeps.textures, texture_sweeps.surfaces)}


def call(name, *arguments):
    status = getattr(ctypes.CDLL("libcuda.so.1"),
                     name)(*(ctypes.c_uint64(a) if isinstance(a, int) else a for a in arguments))
    assert status == 0, f"{name} failed with {status}"


def create(name, *arguments):
    made = ctypes.c_uint64()
    call(name, ctypes.byref(made), *arguments)
    return made.value


def upload(data):
    address = create("cuMemAlloc_v2", len(data))
    call("cuMemcpyHtoD_v2", address, data, len(data))
    return address


def packed(code, values):
    return struct.pack(f"{len(values)}{code}", *values) + bytes(8)


def encode_map(described, inputs, outputs):
    room = ctypes.create_string_buffer(256)
    target = ctypes.addressof(room) + 127 & ~127
    address = inputs + offset_of(
        described.pool) if described.output is None else outputs + described.output
    front = target, described.element, len(described.sizes), address, packed(
        "Q", described.sizes), packed("Q", described.strides())
    back = packed("I", described.steps), 0, described.swizzle, 0, described.nan
    if described.corners:
        call("cuTensorMapEncodeIm2col", *front,
             *(packed("i", corner) for corner in described.corners), *described.box, *back)
    else:
        call("cuTensorMapEncodeTiled", *front, packed("I", described.box), *back)
    return ctypes.string_at(target, 128)


def array_resource(texture, texels):
    shapes = list(texture.shapes())
    depth = shapes[0][4] if texture.layers or texture.cube or len(texture.sizes) == 3 else 0
    flags = bool(texture.layers) | (texture.memory == "surface") << 1 | texture.cube << 2
    shape = struct.pack("3Q4I",
                        *(*texture.sizes, 0)[:2], depth, texture_sweeps.FORMATS[texture.format][0],
                        texture.channels, flags, 0)
    mipmap = texture.levels > 1
    whole = create("cuMipmappedArrayCreate", shape, texture.levels) if mipmap else create(
        "cuArray3DCreate_v2", shape)
    for level, (offset, width, height, _, slices) in enumerate(shapes):
        array, row = create("cuMipmappedArrayGetLevel", whole,
                            level) if mipmap else whole, width * texture.texel()
        call(
            "cuMemcpy3D_v2",
            packed("Q", [
                0, 0, 0, 0, 2, 0, texels + offset, 0, 0, row, height, 0, 0, 0, 0, 3, 0, 0, array, 0,
                0, 0, row, height, slices]))
    return struct.pack("2Q", mipmap, whole)


def create_texture(texture, inputs, _):
    texels, form = inputs + offset_of(texture.pool or texture.format), (
        texture_sweeps.FORMATS[texture.format][0], texture.channels)
    row = texture.sizes[0] * texture.texel()
    if texture.memory == "linear":
        resource = struct.pack("2Q2IQ", 2, texels, *form, row)
    elif texture.memory == "pitched":
        resource = struct.pack("2Q2I3Q", 3, texels, *form, *texture.sizes, row)
    else:
        resource = array_resource(texture, texels)
    if texture.memory == "surface":
        return struct.pack("Q", create("cuSurfObjectCreate", resource + bytes(144)))
    flags = texture.integer | texture.normalized << 1 | texture.srgb << 4
    reading = struct.pack("7I7f", *[texture.addressing] * 3, texture.linear, flags, 0,
                          texture.blend, 0, 0, texture.levels - 1, *texture.border)
    return struct.pack("Q",
                       create("cuTexObjectCreate", resource + bytes(144), reading + bytes(48), 0))


def record(sweep):
    call("cuInit", 0)
    call("cuCtxSetCurrent", create("cuDevicePrimaryCtxRetain", 0))
    function = create("cuModuleGetFunction", create("cuModuleLoadData",
                                                    sweep.text().encode()), b"sweep")
    size = sweep.size * sweep.blocks
    outputs, inputs = upload(bytes(size)), upload(b"".join(pools().values()))
    objects = b"".join((encode_map if isinstance(one, copy_sweeps.TensorMap) else create_texture
                        )(one, inputs, outputs) for one in sweep.objects)
    values = [ctypes.c_uint64(value) for value in (outputs, inputs, upload(objects + bytes(8)))]
    call("cuCtxSynchronize")
    call("cuLaunchKernel", function, sweep.blocks, 1, 1, sweep.threads, 1, 1, 0, 0,
         packed("Q", [ctypes.addressof(v) for v in values]), 0)
    answers = ctypes.create_string_buffer(size)
    call("cuMemcpyDtoH_v2", answers, outputs, size)
    return answers.raw


if __name__ == "__main__":
    with open(sys.argv[2], "wb") as file:
        file.write(record(SWEEPS[sys.argv[1]]()))
