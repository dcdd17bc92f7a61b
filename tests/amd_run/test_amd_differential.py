"""Kernels built for each GPU give the outputs of their source, with no finding."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from amd_launches import GPUS, SWEEP, compare_with_source, some_gpus

sys.path.append(str(Path(__file__).parent.parent / "engine"))
engine_random = __import__("engine_random")

DATA = Path(__file__).parent / "data"
EXACT = "-cl-fp32-correctly-rounded-divide-sqrt"


def zeros(element, count):
    return {"buffer": element, "count": count, "fill": 0}


ARITHMETIC = {
    "source": "arithmetic.cl", "options": EXACT, "kernel": "k", "global": [96], "local": [48],
    "args": [zeros("uint", 96 * 20), zeros("float", 96 * 9), zeros("double", 96 * 5),
             zeros("uint", 6), zeros("uchar", 96 * 3), {"local": 192},
             {"value": "long", "data": [-7, 1 << 20, 0x30002]}, {"value": "char", "data": [-3]},
             {"value": "float4", "data": [1, 2.5, 3, -4]}]}


def test_arithmetic(kloupe, tmp_path):
    shutil.copy(DATA / "arithmetic.cl", tmp_path)
    compare_with_source(kloupe, tmp_path, [ARITHMETIC], GPUS)


def test_arithmetic_in_waves_of_64(kloupe, tmp_path):
    shutil.copy(DATA / "arithmetic.cl", tmp_path)
    compare_with_source(kloupe, tmp_path, [ARITHMETIC], ["gfx1100"], options="-mwavefrontsize64")


def test_unoptimized_code(kloupe, tmp_path):
    (tmp_path / "k.cl").write_text(engine_random.random_kernel(1000))
    launch = {"source": "k.cl", "kernel": "k", "global": [128], "local": [16],
              "args": engine_random.arguments(128)}
    compare_with_source(kloupe, tmp_path, [launch], some_gpus(3, 2), options="-cl-opt-disable")


@pytest.mark.parametrize("seed", range(100 if SWEEP else 3))
def test_random_kernel(kloupe, tmp_path, seed):
    (tmp_path / "k.cl").write_text(engine_random.random_kernel(seed))
    launch = {"source": "k.cl", "kernel": "k", "global": [128], "local": [16],
              "args": engine_random.arguments(128)}
    compare_with_source(kloupe, tmp_path, [launch], some_gpus(seed * 3, 2))


@pytest.mark.parametrize("number, name", enumerate(
    ["histogram", "matmul", "nbody", "reduce", "tonemap"]))
def test_benchmark(kloupe, root, tmp_path, number, name):
    launch = json.loads((root / f"bench/kernels/{name}.json").read_text())
    shutil.copy(root / "bench/kernels" / launch["source"], tmp_path)
    if not SWEEP:
        launch["global"] = [2 * size for size in launch["local"]]
    # On the last bodies, forces that add up to 18,000 nearly cancel.
    tolerance = 5e-3 if SWEEP and name == "nbody" else 1e-4
    compare_with_source(kloupe, tmp_path, [launch], some_gpus(number + 2), tolerance)


@pytest.mark.parametrize("part", range(7 if SWEEP else 1))
def test_correct_cases(kloupe, shared, tmp_path, part):
    for number, path in list(enumerate(sorted(shared.glob("cases/ok_*.json"))))[part::7]:
        launch = json.loads(path.read_text())
        shutil.copy(path.with_suffix(".cl"), tmp_path)
        compare_with_source(kloupe, tmp_path, [launch], some_gpus(number))


@pytest.mark.parametrize("number, name", enumerate(
    ["execute/bswap.cl", "execute/switch-case.cl", "execute/builtin/atomic/atomic_add-local.cl",
     "builtin/math/builtin-float-sincos-1.0.generated.cl"]))
def test_piglit(tool, root, tmp_path, number, name):
    """`./dev conformance` has them all."""
    names = [f"amd/{gpu}/{name}" for gpu in some_gpus(2 * number)]
    output = tool(sys.executable, "-B", root / "scripts/conformance.py", *names, "--work", tmp_path)
    launches = re.findall(r"\((\d+) launches\)", output)
    assert len(launches) == len(names) and "0" not in launches
