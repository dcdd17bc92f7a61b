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
    compare_with_source(kloupe, tmp_path, [launch], some_gpus(number + 2), tolerance=1e-4)


@pytest.mark.parametrize("part", range(7 if SWEEP else 1))
def test_correct_cases(kloupe, shared, tmp_path, part):
    for number, path in list(enumerate(sorted(shared.glob("cases/ok_*.json"))))[part::7]:
        launch = json.loads(path.read_text())
        shutil.copy(path.with_suffix(".cl"), tmp_path)
        compare_with_source(kloupe, tmp_path, [launch], some_gpus(number))


def piglit_argument(words):
    """From what follows the number in "arg_in: 0 buffer int[2] repeat 1"."""
    kind, data = (words[1], words[2:]) if words[0] == "buffer" else (words[0], words[1:])
    element, _, count = kind.rstrip("]").partition("[")
    data = [word for word in data[:data.index("tolerance") if "tolerance" in data else None]
            if word != "repeat"]
    numbers = [int(word, 0) if re.fullmatch(r"-?(0x[\da-fA-F]+|0|[1-9]\d*)", word)
               else float.fromhex(word) if "x" in word else float(word) for word in data]
    numbers = [number if abs(number) < float("inf") else str(number) for number in numbers]
    if words[0] != "buffer":
        return {"value": element, "data": numbers}
    total = int(count) * int(re.sub(r"\D", "", element) or 1)
    return {"buffer": element, "count": int(count), "data": (numbers * total)[:total]}


def piglit_launches(path):
    """The first test of each kernel in one of program-tester's files."""
    text = path.read_text().replace("\\\n", " ")
    launches, defaults = {}, {}
    for section in re.split(r"^\s*\[(?:config|test)\].*", text[:text.index("!*/")], flags=re.M)[1:]:
        rows = re.findall(r"^\s*(\w+)\s*:([^#\n]*)", section, flags=re.M)
        fields = {**defaults, **{key: value.split() for key, value in rows}}
        defaults = defaults or fields
        arguments = {}
        for key, value in sorted(rows, key=lambda row: row[0], reverse=True):
            if key in ("arg_in", "arg_out"):
                argument = piglit_argument(value.split()[1:])
                if key == "arg_out":
                    argument["data"] = [0] * len(argument["data"])
                arguments[int(value.split()[0])] = argument
        if arguments:
            def sizes(key):
                return [int(size) for size in fields[key][:int(fields.get("dimensions", "1")[0])]]
            launch = {"source": path.name, "kernel": fields["kernel_name"][0],
                      "options": " ".join(fields.get("build_options", [])),
                      "global": sizes("global_size") if "global_size" in fields else [1],
                      "args": [arguments[index] for index in sorted(arguments)]}
            for ours, theirs in ("local", "local_size"), ("offset", "global_offset"):
                if theirs in fields:
                    launch[ours] = sizes(theirs)
            launches.setdefault(launch["kernel"], launch)
    return list(launches.values())


PIGLIT = sorted(Path("/usr/lib").glob("*/piglit/tests/cl/program/execute/*.cl"))


@pytest.mark.parametrize("path", [path for path in PIGLIT if SWEEP or path.stem in (
    "bswap", "switch-case")], ids=lambda path: path.stem)
def test_piglit(kloupe, tmp_path, path):
    shutil.copy(path, tmp_path)
    try:
        launches = piglit_launches(path)
    except (ValueError, IndexError, KeyError):
        launches = []

    def source_is_clean(launch):
        (tmp_path / "source.json").write_text(json.dumps(launch))
        return kloupe("run", tmp_path / "source.json", status=(0, 1, 2)).returncode == 0
    launches = list(filter(source_is_clean, launches)) if SWEEP else launches[:2]
    if not launches:
        pytest.skip("it has no launch that a launch file can state and the engine finds correct")
    # This one has inline assembly that needs gfx8.
    gpus = GPUS[2:] if path.stem == "calls" else some_gpus(PIGLIT.index(path))
    compare_with_source(kloupe, tmp_path, launches, gpus, tolerance=1e-6)
