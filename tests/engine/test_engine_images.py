"""Images and samplers: against PoCL where it has the format, and else against the specification."""

import functools
import itertools

import numpy as np
import pytest
from engine_launches import Twins, run_clean, unset, write_launch
from engine_pocl import pocl

STORAGE = {"SNORM_INT8": "i1", "SNORM_INT16": "i2", "UNORM_INT8": "u1", "UNORM_INT16": "u2",
           "SIGNED_INT8": "i1", "SIGNED_INT16": "i2", "SIGNED_INT32": "i4", "UNSIGNED_INT8": "u1",
           "UNSIGNED_INT16": "u2", "UNSIGNED_INT32": "u4", "HALF_FLOAT": "f2", "FLOAT": "f4"}
SAMPLERS = [{"normalized": normalized, "addressing": addressing, "filter": mode}
            for normalized, addressing, mode in itertools.product(
                [False, True], ["clamp_to_edge", "clamp", "repeat", "mirrored_repeat"],
                ["nearest", "linear"]) if normalized or "repeat" not in addressing]
ITEMS = 64


@functools.cache
def pocl_kernel(source):
    cl, context, _ = pocl()
    return cl.Program(context, source).build("-w", cache_dir=False).k


def pocl_image(image, pixels):
    cl, context, _ = pocl()
    layout = cl.ImageFormat(getattr(cl.channel_order, image["order"]),
                            getattr(cl.channel_type, image["type"]))
    return cl.Image(context, cl.mem_flags.COPY_HOST_PTR, layout, tuple(image["size"]),
                    hostbuf=pixels, is_array="array" in image["image"])


def run_on_both(kloupe, folder, source, args):
    """Each argument is a sampler, an array, or an image and its array. Gives pairs of results."""
    cl, context, queue = pocl()
    ours, theirs = [], []
    for number, arg in enumerate(args):
        if isinstance(arg, dict):
            ours.append({"sampler": arg})
            theirs.append(cl.Sampler(context, arg["normalized"],
                                     getattr(cl.addressing_mode, arg["addressing"].upper()),
                                     getattr(cl.filter_mode, arg["filter"].upper())))
            continue
        image, data = arg if isinstance(arg, tuple) else (None, arg)
        data.tofile(folder / f"in{number}")
        ours.append({**(image or {"buffer": "uchar"}), "file": f"in{number}"})
        theirs.append(pocl_image(image, data) if image else
                      cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data))
    kloupe("run", write_launch(folder, source, ours, size=[ITEMS]), "--out", folder)
    pocl_kernel(source)(queue, [ITEMS], [16], *theirs)

    def results(number):
        image, data = args[number] if isinstance(args[number], tuple) else (None, args[number])
        expected = np.empty_like(data)
        where = {"origin": (0, 0), "region": tuple(image["size"])} if image else {}
        cl.enqueue_copy(queue, expected, theirs[number], **where)
        return np.fromfile(folder / f"arg{number}.bin", data.dtype), expected.ravel()
    return results


@pytest.mark.parametrize("kind, size", [("1d", [5]), ("1d_array", [5, 3]), ("2d", [5, 3]),
                                        ("2d_array", [5, 3, 2]), ("3d", [5, 3, 4])])
def test_addressing_and_filtering_equal_pocl(kloupe, tmp_path, kind, size):
    rng = np.random.default_rng(1)
    lanes = {1: ".x", 2: ".xy", 3: ""}[len(size)]
    reads = "".join(f"  *out++ = read_imagef(in, s{number}, at[i * 2 + {int(each['normalized'])}]"
                    f"{lanes});\n" for number, each in enumerate(SAMPLERS))
    samplers = "".join(f", sampler_t s{number}" for number in range(len(SAMPLERS)))
    source = (f"kernel void k(global float4 *out, read_only image{kind}_t in, global float4 *at"
              f"{samplers}) {{\n  int i = get_global_id(0);\n  out += i * {len(SAMPLERS)};\n"
              f"{reads}}}")
    at = rng.uniform(-1.2, 2.2, (ITEMS, 2, 4)).astype("f4")
    at[:, 0, :len(size)] *= size
    # PoCL 3.1 picks wrong layers in 1D arrays and with normalized coordinates; see the next test.
    if "array" in kind:
        at[:, int(kind == "2d_array"):, len(size) - 1] = 0
    image = {"image": kind, "size": size, "order": "RGBA", "type": "FLOAT"}
    results = run_on_both(kloupe, tmp_path, source, [
        np.zeros(ITEMS * len(SAMPLERS) * 4, "f4"), (image, rng.random(np.prod(size) * 4, "f4")), at,
        *SAMPLERS])
    np.testing.assert_allclose(*results(0), atol=1e-5)


def test_a_layer_is_rounded_and_clamped_but_never_scaled_or_filtered(kloupe, tmp_path):
    source = """
        kernel void k(global float *layers, read_only image1d_array_t in) {
          const sampler_t s = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
          global float *layer = layers + get_global_id(0);
          *layer = read_imagef(in, s, (float2)(0.5f, *layer)).x;
        }"""
    layers = {"buffer": "float", "data": [-3, 0.4, 0.6, 1.5, 2.5, 9]}
    image = {"image": "1d_array", "size": [1, 4], "order": "R", "range": [0, 1]}
    read = run_clean(kloupe, tmp_path, source, [layers, image], dtype="f4", size=[6], local=[1])
    assert list(read) == [0, 0, 1, 2, 2, 3]


CONVERT = """
kernel void k(global {0}4 *read, read_only image2d_t in, global {0}4 *values,
              write_only image2d_t out) {{
  int i = get_global_id(0);
  read[i] = read_image{1}(in, (int2)(i % 8, i / 8));
  write_image{1}(out, (int2)(i % 8, i / 8), values[i]);
}}"""


@pytest.mark.parametrize("order, channel_type", [
    *(("RGBA", each) for each in STORAGE), ("BGRA", "UNORM_INT8"),
    ("A", "UNORM_INT16")])
def test_conversions_equal_pocl(kloupe, tmp_path, order, channel_type):
    rng = np.random.default_rng(2)
    count, storage = ITEMS * len(order), STORAGE[channel_type]
    pixels = (rng.normal(size=count) if storage[0] == "f" else
              rng.integers(0, 2 ** 32, count)).astype(storage)
    if "SIGNED" in channel_type:
        element = ("uint", "ui") if storage[0] == "u" else ("int", "i")
        values = rng.integers(-2 ** 31, 2 ** 31, ITEMS * 4) >> rng.integers(0, 32, ITEMS * 4)
        values = values.astype(storage[0] + "4")
    else:
        element, values = ("float", "f"), rng.uniform(-1.5, 1.5, ITEMS * 4).astype("f4")
    image = {"image": "2d", "size": [8, 8], "order": order, "type": channel_type}
    results = run_on_both(kloupe, tmp_path, CONVERT.format(*element), [
        np.zeros_like(values), (image, pixels), values, (image, np.zeros_like(pixels))])
    np.testing.assert_allclose(*results(0), rtol=2e-7 if element[0] == "float" else 0)
    # OpenCL lets a device round to half either way.
    np.testing.assert_allclose(*results(3), rtol=2 ** -10 if storage == "f2" else 0)


@pytest.mark.parametrize("order, channel_type, stored, colour, border_alpha", [
    ("R", "UNORM_INT8", b"\x33", [0.2, 0, 0, 1], 1),
    ("RG", "SNORM_INT8", b"\x81\x7f", [-1, 1, 0, 1], 1),
    ("RA", "UNORM_INT8", b"\x33\x66", [0.2, 0, 0, 0.4], 0),
    ("Rx", "UNORM_INT8", b"\x33", [0.2, 0, 0, 1], 0),
    ("ARGB", "UNORM_INT8", b"\x33\x66\x99\xcc", [0.4, 0.6, 0.8, 0.2], 0),
    ("ABGR", "UNORM_INT8", b"\x33\x66\x99\xcc", [0.8, 0.6, 0.4, 0.2], 0),
    ("INTENSITY", "HALF_FLOAT", b"\x00\x38", [0.5] * 4, 0),
    ("LUMINANCE", "UNORM_INT16", b"\x33\x33", [0.2, 0.2, 0.2, 1], 1),
    ("RGB", "UNORM_SHORT_565", b"\xa1\xfa", [1, 21 / 63, 1 / 31, 1], 1),
    ("RGBx", "UNORM_SHORT_555", b"\x41\x7c", [1, 2 / 31, 1 / 31, 1], 0),
    ("RGB", "UNORM_INT_101010", b"\x01\x08\xf0\x3f", [1, 2 / 1023, 1 / 1023, 1], 1),
    ("RGBA", "UNORM_INT_101010_2", b"\x06\x20\xc0\xff", [1, 2 / 1023, 1 / 1023, 2 / 3], 0),
    ("sBGRA", "UNORM_INT8", b"\x05\xbc\xff\x33", [1, 0.5028865, 0.0015176, 0.2], 0)])
def test_formats_that_pocl_lacks(kloupe, tmp_path, order, channel_type, stored, colour,
                                 border_alpha):
    source = """
        kernel void k(global float4 *read, read_only image1d_t in, write_only image1d_t out) {
          const sampler_t clamped = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
          read[0] = read_imagef(in, clamped, 0);
          read[1] = read_imagef(in, clamped, 1);
          write_imagef(out, 0, read[0]);
        }"""
    (tmp_path / "pixel").write_bytes(stored)
    image = {"image": "1d", "size": [1], "order": order, "type": channel_type}
    read = run_clean(kloupe, tmp_path, source,
                     [unset(8, "float"), {**image, "file": "pixel"}, image],
                     dtype="f4", size=[1], local=[1])
    np.testing.assert_allclose(read, [*colour, 0, 0, 0, border_alpha], atol=1e-6)
    assert (tmp_path / "arg2.bin").read_bytes() == stored


def test_queries_depth_images_and_image_buffers(kloupe, tmp_path):
    source = """
        kernel void k(global int *out, read_only image3d_t volume, read_only image2d_array_t layers,
                      read_only image1d_buffer_t row, read_only image2d_depth_t depths) {
          vstore4(get_image_dim(volume), 0, out);
          vstore2(get_image_dim(layers), 2, out);
          out[6] = get_image_array_size(layers);
          out[7] = get_image_channel_order(volume) == CLK_RG;
          out[8] = get_image_channel_data_type(row) == CLK_SIGNED_INT16;
          out[9] = read_imagei(row, get_image_width(row) - 1).x;
          out[10] = read_imagef(depths, (int2)(1, 1));
        }"""
    images = [{"image": "3d", "size": [2, 3, 4], "order": "RG"},
              {"image": "2d_array", "size": [5, 6, 7]},
              {"image": "1d_buffer", "size": [9], "order": "R", "type": "SIGNED_INT16",
               "range": [0, -1]},
              {"image": "2d", "size": [2, 2], "order": "DEPTH", "range": [10, 1]}]
    out = run_clean(kloupe, tmp_path, source, [unset(11), *images], size=[1], local=[1],
                    options="-cl-std=CL2.0")
    assert list(out) == [2, 3, 4, 0, 5, 6, 7, 1, 1, -8, 13]


ROW = {"size": [4], "local": [4]}


@pytest.mark.parametrize("twins", [
    Twins("layer_out_of_range", """
        kernel void k(write_only image1d_array_t out) {
          write_imagef(out, (int2)(get_global_id(0), 1 + BUG), 1.0f);  // <- out-of-bounds-write
        }""", [{"image": "1d_array", "size": [4, 2]}], launch=ROW),
    Twins("no_sampler", """
        kernel void k(global float4 *out, read_only image3d_t in) {
          int i = get_global_id(0);
          out[i] = read_imagef(in, (int4)(0, 0, i - BUG, 99));  // <- out-of-bounds-read
        }""", [unset(16, "float"), {"image": "3d", "size": [1, 1, 4], "fill": 1}], launch=ROW),
    Twins("filter_reaches_an_unset_pixel", """
        kernel void k(global int *out, read_write image1d_t same, read_only image1d_t in) {
          const sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
          write_imagef(same, 0, 1.0f);
          if (read_imagef(in, linear, BUG ? 0.75f : 0.5f).x > 0)  // <- uninitialized
            *out = 1;
        }""", [unset(1), {"image": "1d", "size": [2]}, {"image": "1d", "size": [2], "alias": 1}],
          launch={"size": [1], "local": [1], "options": "-cl-std=CL2.0"}),
], ids=str)
def test_findings(kloupe, tmp_path, twins):
    twins.check(kloupe, tmp_path)
