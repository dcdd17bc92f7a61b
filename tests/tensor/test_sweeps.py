"""The sweeps against the answers of an NVIDIA H100 (sm_90), which record.py wrote."""
import json
import struct
from pathlib import Path

import numpy as np
import pytest
from copy_sweeps import TensorMap
from record import SWEEPS
from tensor_sweep import offset_of, pools
from texture_sweeps import FORMATS

DESCRIPTOR_BYTES, FIRST_LEVEL, LEVEL_BYTES = 624, 48, 32


def map_bytes(described):
    """As launch/cuda_descriptors.h has it, with an offset for the address."""

    def padded(values, length):
        return [*values, *[0] * length][:length]

    lower, upper = described.corners or ((), ())
    return struct.pack("<5Q15I6B6h10x",
                       offset_of(described.pool) if described.output is None else described.output,
                       *padded(described.strides(), 4), *padded(described.sizes, 5),
                       *padded(described.box, 5), *padded(described.steps, 5),
                       len(described.sizes) - 1, described.element, 0, described.swizzle,
                       described.nan, bool(lower), *padded(lower, 3), *padded(upper, 3))


def texture_bytes(texture):
    head = struct.pack("<I12BI7f", 0x7275536b if texture.memory == "surface" else 0x7865546b,
                       FORMATS[texture.format][0], texture.channels, texture.levels,
                       texture.memory == "linear", *[texture.addressing] * 3, texture.linear,
                       texture.blend, texture.normalized, texture.integer, texture.srgb,
                       texture.layers, 0, 0, texture.levels - 1, *texture.border)
    return head, [
        struct.pack("<2Q4I", offset, width * texture.texel(), width, height, depth, 0)
        for offset, width, height, depth, _ in texture.shapes()]


def objects_of(sweep):
    """What a driver would make: the bytes, and each pointer in them with its buffer."""
    if all(isinstance(one, TensorMap) for one in sweep.objects):
        return (b"".join(map(map_bytes, sweep.objects)) + bytes(8), [
            (128 * index, "in" if one.output is None else "out")
            for index, one in enumerate(sweep.objects)])
    data, pointers = bytearray(8 * len(sweep.objects)), []
    for index, texture in enumerate(sweep.objects):
        start = len(data) + -len(data) % 16
        head, levels = texture_bytes(texture)
        texels = pools()[texture.pool if texture.pool in pools() else texture.format if texture.
                         format in pools() else "bits"][:2048]
        data += bytes(start - len(data)) + (head + b"".join(levels)).ljust(DESCRIPTOR_BYTES,
                                                                           b"\0") + texels
        for at, target in [(8 * index, start)] + [
            (start + FIRST_LEVEL + LEVEL_BYTES * level, start + DESCRIPTOR_BYTES)
                for level in range(len(levels))]:
            struct.pack_into("<Q", data, at, struct.unpack_from("<Q", data, at)[0] + target)
            pointers.append((at, "objects"))
    return bytes(data), pointers


def prologue(sweep, pointers):
    """One thread turns the offsets into addresses."""
    lines = ["setp.eq.and.u32 %p, %rank, 0, %first", "@!%p bra relocated"]
    for at, buffer in pointers:
        lines += [
            f"ld.global.u64 %x0, [%objects+{at}]", f"add.u64 %x0, %x0, %{buffer}",
            f"st.global.u64 [%objects+{at}], %x0"]
    meet = "barrier.cluster.arrive;\nbarrier.cluster.wait;" if sweep.blocks > 1 else "bar.sync 0;"
    return "".join(f"  {line};\n" for line in lines) + f"relocated:\n{meet}\n"


def agrees(case, got, wanted):
    """A filter's sum is exact only in its weights, and sRGB in 7 bits. All else is bit for bit."""
    if "srgb=1" in case:
        return np.allclose(got.view("f4"), wanted.view("f4"), rtol=2**-7, atol=0)
    if not case.startswith("tex") or ("linear=1" not in case and "blend=1" not in case):
        return np.array_equal(got, wanted)
    tolerance = 1e-3 if "'s8'" in case or "'f16'" in case else 2e-5
    return np.allclose(got.view("f4"), wanted.view("f4"), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", SWEEPS)
def test_each_case_gives_the_gpus_answer_and_no_finding(kloupe, tmp_path, name):
    sweep = SWEEPS[name]()
    objects, pointers = objects_of(sweep)
    (tmp_path / "sweep.ptx").write_text(sweep.text(prologue(sweep, pointers)))
    (tmp_path / "in.bin").write_bytes(b"".join(pools().values()))
    (tmp_path / "objects.bin").write_bytes(objects)
    (tmp_path / "launch.json").write_text(
        json.dumps({
            "version":
            2,
            "binary":
            "sweep.ptx",
            "kernel":
            "sweep",
            "grid": [sweep.blocks],
            "block": [sweep.threads],
            "args": [{
                "buffer": "uchar",
                "count": sweep.size * sweep.blocks,
                "fill": 0}, {
                    "buffer": "uchar",
                    "file": "in.bin"}, {
                        "buffer": "uchar",
                        "file": "objects.bin"}]}))
    result = kloupe.json("run", tmp_path / "launch.json", "--out", tmp_path, status=(0, 1))
    got = np.fromfile(tmp_path / "arg0.bin", "u1").reshape(sweep.blocks, -1)
    wanted = np.load(Path(__file__).parent / "data/h100.npz")[name].reshape(sweep.blocks, -1)
    assert [(finding["line"], finding["message"]) for finding in result["findings"]] == []
    assert [
        case for case, (start, size) in sweep.cases.items()
        if not agrees(case, got[:, start:start + size], wanted[:, start:start + size])] == []
