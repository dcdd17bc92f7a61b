"""Each pure builtin against an exact reference, within the error that the specification allows."""

import dataclasses
import json
import re

import exact_integers
import exact_reals
import pytest
from sweep import DTYPES, INTEGERS, REALS, Sweep

FAMILIES = {
    **{real: exact_reals.calls_of(real) for real in REALS},
    "integers": [call for type_ in INTEGERS for call in exact_integers.calls_of(type_)],
    "conversions": [call for type_ in DTYPES for call in exact_integers.conversions_from(type_)],
    "media": [*exact_integers.media_calls()],
    "dot_products": [*exact_integers.dot_product_calls()]}


# Built code shares libclc with the engine, but for these, which differ from target to target.
MENDED = re.compile(r"mad_sat|normalize|pow\(|ldexp|exp2|fmod|isinf|fract|rsqrt|sinpi|length|amd_|"
                    r"vstore_half")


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
    kloupe("run", folder / "k.json", "--checks", "none", "--out", folder)
    return sweep.faults((folder / "arg1.bin").read_bytes())


@pytest.mark.parametrize("family", FAMILIES)
def test_in_the_engine(kloupe, tmp_path, family):
    assert faults(kloupe, tmp_path, FAMILIES[family]) == []


@pytest.mark.parametrize("arch", ["gfx900", "sm_52"])
def test_in_built_code(kloupe, tmp_path, arch):
    families = [*REALS, "integers", "conversions", *(["media"] if arch.startswith("gfx") else [])]
    calls = [dataclasses.replace(call, widths=("",)) for family in families
             for call in FAMILIES[family] if MENDED.search(call.text)]
    assert faults(kloupe, tmp_path, calls, arch) == []
