"""Usual 2D images are read and written by plain code, and arrays of them by the general service.
So an array of one layer is the reference."""

import json

import numpy as np
import pytest

SOURCE = """
kernel void k(read_only Image source, write_only Image target, sampler_t given,
              global const float2 *places, global const Texel *values, global Texel *texels) {
  const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
  int i = get_global_id(0);
  int2 own = (int2)(i % get_image_width(target), i / get_image_dim(target).x);
  texels[4 * i] = read(source, given, at(float, places[i]));
  texels[4 * i + 1] = read(source, edge, at(int, convert_int2_sat(places[i])));
  texels[4 * i + 2] = read(source, edge, at(float, places[i]));
  texels[4 * i + 3] = read(source, at(int, own % get_image_height(source)));
  write(target, at(int, own + SHIFT), values[i]);
}"""
SHAPES = {"2d": "-DImage=image2d_t -Dat(T,p)=(p)",
          "2d_array": "-DImage=image2d_array_t -Dat(T,p)=(T##4)(p,0,0)"}
FORMATS = [("R", "UNORM_INT8", "u1"), ("RG", "UNORM_INT16", "u2"), ("RGBA", "FLOAT", "f4"),
           ("RGBA", "UNSIGNED_INT8", "u1"), ("R", "UNSIGNED_INT32", "u4")]


def run(kloupe, folder, shape, format_, addressing, rows, shift=0, is_set=True):
    order, type_, element = format_
    generator = np.random.default_rng(1)
    suffix, texel = ("ui", "uint4") if "UNSIGNED" in type_ else ("f", "float4")
    edges = [np.nan, np.inf, -np.inf, -0.0, 0.5 / 255, 1.5 / 255, 7, 5]
    places, values = generator.uniform(-2, 9, 128), generator.uniform(-0.2, 1.2, 256)
    places[:16:2] = values[:32:4] = edges
    data = {"pixels": generator.uniform(0, 255, 35 * len(order)).astype(element),
            "places": places.astype("f4"),
            "values": values.astype("f4") if suffix == "f" else
            generator.integers(0, 500, 256).astype("u4")}
    for name, array in data.items():
        array.tofile(folder / name)
    layers = [1] * ("array" in shape)
    image = {"image": shape, "order": order, "type": type_}
    (folder / "k.cl").write_text(SOURCE)
    (folder / "k.json").write_text(json.dumps({
        "source": "k.cl", "kernel": "k", "global": [64], "local": [16],
        "options": f"{SHAPES[shape]} -DTexel={texel} -Dread=read_image{suffix} "
                   f"-Dwrite=write_image{suffix} -DSHIFT={shift}",
        "args": [{**image, "size": [7, 5, *layers], **({"file": "pixels"} if is_set else {})},
                 {**image, "size": [16, 4, *layers]}, {"sampler": {"addressing": addressing}},
                 {"buffer": "float", "file": "places"}, {"buffer": "uchar", "file": "values"},
                 {"buffer": "uint", "count": 1024}]}))
    result = kloupe.json("run", folder / "k.json", "--out", folder, status=(0, 1),
                         env={"KLOUPE_ROWS": str(rows)})
    return ([(each["kind"], each["line"], each["count"]) for each in result["findings"]],
            [(folder / f"arg{number}.bin").read_bytes() for number in (1, 5)])


@pytest.mark.parametrize("format_", FORMATS, ids=lambda format_: "-".join(format_[:2]))
def test_plain_accesses_give_what_the_service_gives(kloupe, tmp_path, format_):
    wanted = run(kloupe, tmp_path, "2d_array", format_, "clamp_to_edge", 0)
    assert wanted[0] == []
    for rows in 0, 8:
        assert run(kloupe, tmp_path, "2d", format_, "clamp_to_edge", rows) == wanted


@pytest.mark.parametrize("addressing, more, kinds", [
    ("clamp", {}, set()), ("none", {"shift": 1}, {"out-of-bounds-read", "out-of-bounds-write"}),
    ("clamp_to_edge", {"is_set": False}, {"uninitialized"})])
def test_borders_and_findings_are_those_of_the_service(kloupe, tmp_path, addressing, more, kinds):
    wanted = run(kloupe, tmp_path, "2d_array", FORMATS[2], addressing, 0, **more)
    assert {kind for kind, _, _ in wanted[0]} == kinds
    assert run(kloupe, tmp_path, "2d", FORMATS[2], addressing, 8, **more) == wanted
