"""Each pure builtin against an exact reference, within the error that the specification allows."""

import json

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


@pytest.mark.parametrize("family", FAMILIES)
def test_in_the_engine(kloupe, tmp_path, family):
    sweep = Sweep(FAMILIES[family])
    (tmp_path / "k.cl").write_text(sweep.source)
    (tmp_path / "input").write_bytes(sweep.input)
    launch = {"source": "k.cl", "options": "-cl-std=CL3.0", "kernel": "k", "global": [sweep.size],
              "args": [{"buffer": "uchar", "file": "input"},
                       {"buffer": "uchar", "count": sweep.output_bytes, "fill": 0}]}
    (tmp_path / "k.json").write_text(json.dumps(launch))
    kloupe("run", tmp_path / "k.json", "--checks", "none", "--out", tmp_path)
    assert sweep.faults((tmp_path / "arg1.bin").read_bytes()) == []
