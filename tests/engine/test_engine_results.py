"""The engine's results against PoCL's."""

import os
from pathlib import Path

import numpy as np
import pytest
from engine_launches import counting, ints, write_launch
from engine_pocl import TYPES, run_on_both
from engine_random import arguments, random_kernel

HERE = Path(__file__).parent
CORRECT = sorted(HERE.glob("data/cases/ok_*.json"))
BENCHMARKS = sorted(HERE.parent.parent.glob("bench/kernels/*.json"))
SEEDS = range(int(os.environ.get("KLOUPE_RANDOM_KERNELS", 6)))


@pytest.mark.parametrize("launch", CORRECT, ids=lambda path: path.stem)
def test_results_equal_pocl(kloupe, tmp_path, launch):
    if launch.stem == "ok_struct_padding_global":
        compared = np.tile([True] + [False] * 15 + [True] * 16, 64)
    elif launch.stem == "ok_vec3_store":
        compared = np.tile([True] * 12 + [False] * 4, 64)
    else:
        compared = slice(None)
    for index, (ours, theirs) in enumerate(run_on_both(kloupe, launch, tmp_path)):
        bytes_ = compared if index == 0 else slice(None)
        np.testing.assert_array_equal(ours.view("u1")[bytes_], theirs.view("u1")[bytes_])


@pytest.mark.parametrize("launch", BENCHMARKS, ids=lambda path: path.stem)
def test_benchmark_equals_pocl(kloupe, tmp_path, launch):
    # OpenCL lets dot, rsqrt, exp and pow differ in their last bits. The forces reach 10,000.
    allowed = {"nbody": 0.005, "tonemap": 1}.get(launch.stem, 0)
    for ours, theirs in run_on_both(kloupe, launch, tmp_path):
        np.testing.assert_allclose(ours.astype("f8"), theirs, rtol=0, atol=allowed)
        assert launch.stem == "nbody" or np.count_nonzero(ours != theirs) < 20


@pytest.mark.parametrize("seed", SEEDS)
def test_random_kernel_equals_pocl(kloupe, tmp_path, seed):
    # Only the larger launch is worth optimizing, so the two take different ways to machine code.
    items = 8192 if seed % 2 else 64
    launch = write_launch(tmp_path, random_kernel(seed), arguments(items), size=[items])
    for checks in ("all", "memory"):
        for ours, theirs in run_on_both(kloupe, launch, tmp_path, "--checks", checks):
            np.testing.assert_array_equal(ours, theirs)


def tabulate(kloupe, folder, element, expressions, setup, inputs):
    """Evaluates each expression in 64 work-items. Yields it with both columns of results."""
    stores = "\n".join(f"out[{row} * 64 + i] = {text};" for row, text in enumerate(expressions))
    source = f"""#pragma OPENCL EXTENSION cl_khr_fp64 : enable
        kernel void k(global {element} *out, global const {inputs["buffer"]} *in) {{
          int i = get_global_id(0);
          {setup}
          {stores}
        }}"""
    out = {"buffer": element, "count": 64 * len(expressions)}
    ours, theirs = run_on_both(kloupe, write_launch(folder, source, [out, inputs]), folder)[0]
    return zip(expressions, ours.reshape(-1, 64), theirs.reshape(-1, 64))


UNARY = """acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi degrees
    erf erfc exp exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb radians rint round
    rsqrt sign sin sinh sinpi sqrt tan tanh tanpi tgamma trunc""".split()
BINARY = """atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow remainder
    step dot""".split()


@pytest.mark.parametrize("real, tolerance", [("float", 2e-6), ("double", 1e-14)])
def test_math_builtins(kloupe, tmp_path, real, tolerance):
    expressions = [f"{name}(x)" for name in UNARY] + [f"{name}(x, y)" for name in BINARY] + [
        "fma(x, y, x)", "ldexp(x, i - 30)", "pown(x, i - 30)", "rootn(x, 3)", "powr(fabs(x), y)",
        "ilogb(s)", "mix(s, 2 * s, s)", "clamp(s, -s * s, s * s)",
        "smoothstep(-s * s, s * s, s)", "length(v)",
        "normalize(v).y", "cross(v, v.zxy).x", "fract(x, &t)", "t", "modf(x, &t)", "t",
        "sincos(v, &u).y", "u.z", "frexp(x, &n)", "n", "remquo(s, s * s, &n)", "n % 8",
        "lgamma_r(s, &n)", "n", "isinf(1 / floor(x))", "isless(v, v.zyx).x", "signbit(x)"]
    setup = (f"{real} x = in[i], y = fabs(in[i * 7 % 64]), s = in[12 + i / 2], t; int n; "
             f"{real}3 v = ({real}3)(s, 1 - s, 2), u;")
    special = [np.nan, np.inf, -np.inf, 0, -0.0, 1, -1, 2.5, 1e-30, 1e30, -1e30, -128.5]
    numbers = np.array([*special, *np.linspace(-3.01, 3.7, 64 - len(special))], TYPES[real])
    numbers.tofile(tmp_path / "in.bin")
    inputs = {"buffer": real, "file": "in.bin"}
    for text, ours, theirs in tabulate(kloupe, tmp_path, real, expressions, setup, inputs):
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, err_msg=text)


def test_integer_builtins_and_conversions(kloupe, tmp_path):
    expressions = []
    for kind in ("char", "ushort", "int", "ulong"):
        x, y = f"({kind})a", f"({kind})b"
        expressions += [f"{name}({x})" for name in ("abs", "clz", "popcount")]
        expressions += [f"{name}({x}, {y})" for name in (
            "abs_diff", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate", "max")]
        expressions += [f"mad_sat({x}, {y}, {x})", f"convert_{kind}_sat(a >> i)"]
        expressions += [f"convert_{kind}2_sat_{mode}((float2)(f)).y"
                        for mode in ("rte", "rtz", "rtp", "rtn")]
    expressions += [f"as_int(convert_float_{mode}(a))" for mode in ("rte", "rtz", "rtp", "rtn")]
    expressions += [f"(vstore_half_{mode}(f * f * f / 7, 0, (half *)&h), h)"
                    for mode in ("rte", "rtz", "rtp", "rtn")]
    expressions += ["as_int(vload_half(0, (half *)&h))", "upsample((int)a, (uint)b)",
                    "convert_int_sat(f / 0)", "convert_ulong2_sat((double2)f / 0).y",
                    "mad24(i, i, i)", "any((int2)(a, b))", "all((int2)(a, b))",
                    "shuffle2((long2)(a, b), (long2)(1, 2), (ulong2)(i)).x"]
    setup = ("long a = in[i] * 0x9e3779b97f4a7c15, b = (long)((ulong)a * a) >> 7; "
             "float f = (i - 30) * 6.75f; ushort h;")
    inputs = counting(64, "ulong")
    for text, ours, theirs in tabulate(kloupe, tmp_path, "long", expressions, setup, inputs):
        np.testing.assert_array_equal(ours, theirs, err_msg=text)


def test_work_item_functions_and_atomics(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global uint *out, global int *cells) {
          local uint seen;
          if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) seen = 0;
          barrier(CLK_LOCAL_MEM_FENCE);
          uint hash = get_work_dim(), at = 0;
          for (uint d = 0; d < 3; d++) {
            hash = hash * 31 + get_global_id(d) + 5 * get_local_id(d) + 25 * get_group_id(d);
            hash = hash * 31 + get_local_size(d) + 7 * get_num_groups(d);
            at = at * get_global_size(d) + get_global_id(d) - get_global_offset(d);
          }
          atomic_max(&seen, hash);
          atomic_min(cells, (int)hash); atomic_max(cells + 1, (int)hash);
          atomic_xor(cells + 2, hash); atomic_sub(cells + 3, hash); atomic_dec(cells + 4);
          barrier(CLK_LOCAL_MEM_FENCE);
          out[at] = hash ^ seen;
        }""", [ints(144), ints(5)], size=[4, 6, 6], local=[2, 3, 2], offset=[10, 20, 30])
    for ours, theirs in run_on_both(kloupe, launch, tmp_path):
        np.testing.assert_array_equal(ours, theirs)
