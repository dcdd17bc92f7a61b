"""Each pure builtin against an exact reference, within the error that the specification allows."""

import dataclasses
import json
import re
from pathlib import Path

import exact_integers
import exact_reals
import pytest
from sweep import DTYPES, INTEGERS, REALS, WHOLE, Call, Sweep

FAMILIES = {
    **{real: exact_reals.calls_of(real) for real in REALS},
    "integers": [call for type_ in INTEGERS for call in exact_integers.calls_of(type_)],
    "conversions": [call for type_ in DTYPES for call in exact_integers.conversions_from(type_)],
    "moves": [call for type_ in DTYPES for call in exact_integers.moves_of(type_)],
    "media": [*exact_integers.media_calls()],
    "dot_products": [*exact_integers.dot_product_calls()]}


# Built code shares libclc with the engine, but for these, which differ from target to target.
MENDED = re.compile(r"mad_sat|normalize|pow\(|ldexp|exp2|fmod|isinf|fract|rsqrt|sinpi|length|amd_|"
                    r"vstore_half|vload_half|mad\(|mix|smoothstep|dot\(|cross|"
                    r"as_half|fdim|bitfield|bit_rev")
MENDED_VECTORS = re.compile(r"log1p|atan2pi|as_half|remquo")


def faults(kloupe, folder, calls, arch=None):
    sweep = Sweep(calls)
    (folder / "k.cl").write_text(sweep.source)
    (folder / "input").write_bytes(sweep.input)
    program = {"source": "k.cl", "options": "-cl-std=CL3.0"}
    if arch:
        built, = kloupe.json("build", folder / "k.cl", "--options=-cl-std=CL3.0", "--arch", arch,
                             "-o", folder)["targets"]
        program = {"version": 2, "binary": built["files"][0], "local": [64]}
    launch = {**program, "kernel": "k", "global": [sweep.size],
              "args": [{"buffer": "uchar", "file": "input"},
                       {"buffer": "uchar", "count": sweep.output_bytes, "fill": 0}]}
    (folder / "k.json").write_text(json.dumps(launch))
    kloupe("run", folder / "k.json", "--checks", "none", "--timeout", 600 if WHOLE else 60,
           "--out", folder)
    return sweep.faults((folder / "arg1.bin").read_bytes())


@pytest.mark.parametrize("family", FAMILIES)
def test_in_the_engine(kloupe, tmp_path, family):
    assert faults(kloupe, tmp_path, FAMILIES[family]) == []


@pytest.mark.parametrize("arch", ["gfx900", "sm_52"])
def test_in_built_code(kloupe, tmp_path, arch):
    families = [*REALS, "integers", "conversions", "moves", "dot_products",
                *(["media"] if arch.startswith("gfx") else [])]
    calls = [dataclasses.replace(call, widths=(width,)) for family in families
             for call in FAMILIES[family] if "native_" not in call.text
             for width, like, wanted in [("", "", MENDED), ("3", "4", MENDED_VECTORS)]
             if like in call.widths and (WHOLE or wanted.search(call.text))]
    assert faults(kloupe, tmp_path, calls, arch) == []


# These ask about the launch or an image, or belong to a sub-group or another vendor.
NOT_PURE = re.compile(r"get_|read_image|sub_group_|intel_|arm_|is_valid|to_(global|local|private)")


def test_no_builtin_that_clang_declares_is_left_out(tool):
    header = Path(tool("clang-22", "-print-resource-dir").strip()) / "include/opencl-c.h"
    declared = set(re.findall(r"__(?:cnfn|purefn) ([a-z]\w+)\(", header.read_text()))
    assert len(declared) > 500
    swept = {name for calls in FAMILIES.values() for call in calls
             for name in re.findall(r"\w+", call.text)} | {"vload"}
    stems = {re.sub(r"(?<=[a-z])(2|3|4|8|16)?(_sat)?(_rt.)?$", "", name)
             if name.startswith(("convert_", "vload")) else name for name in declared}
    assert sorted(name for name in stems - swept if not NOT_PURE.match(name)) == []


def test_a_variable_of_three_lanes_can_be_reached_as_another_vector(kloupe, tmp_path):
    calls = [Call(f"(WIDE(int))(({{ int3 v = 0; *({type_}4 *)&v = as_{type_}4({value}); "
                  f"{type_}4 w = *({type_}4 *)&v; as_{whole}(w){lane} + v.x; }}))", "int", ("int",),
                  lambda x: 2 * x, widths=("",))
             for type_, value, whole, lane in [("uchar", "x", "int", ""),
                                               ("float", "(int4)x", "int4", ".z")]]
    assert faults(kloupe, tmp_path, calls) == []
