"""Instructions that OpenCL C does not reach, against LLVM's own arithmetic on constants."""

import random
import re

import numpy as np
from amd_launches import run

CASES = 48
# Each takes the words a, b and c, which are also the floats x, y and z, and a and b the double d.
OPERATIONS = {
    "v_bfe_u32": "ubfe(a, b & 15, c & 15)", "v_bfe_i32": "sbfe(a, b & 15, c & 15)",
    "v_perm_b32": "perm(a, b, c & 0x0f0f0f0f)",
    "v_med3_f32": "fmed3f(x, y, z)", "v_fract_f32": "fractf(x)",
    "v_frexp_mant_f32": "frexp_mantf(x)", "v_frexp_exp_i32_f32": "frexp_expf(x)",
    "v_frexp_exp_i32_f64": "frexp_exp(d)", "v_ldexp_f32": "ldexpf(x, (int)b >> 23)",
    "v_cvt_pkrtz_f16_f32": "cvt_pkrtz(x, y)", "v_cmp_class_f32": "classf(x, b & 1023)",
    "v_cubeid_f32": "cubeid(x, y, z)", "v_cubesc_f32": "cubesc(x, y, z)",
    "v_cubetc_f32": "cubetc(x, y, z)", "v_cubema_f32": "cubema(x, y, z)",
    "v_trig_preop_f64": "trig_preop(d, c % 3)"}


def interesting_word(generator):
    return generator.choice([
        generator.getrandbits(32) & ~(1 << 30), generator.getrandbits(32) & ~(1 << 29),
        int(np.float32(generator.uniform(-300, 300)).view("u4")),
        int(np.float32(generator.uniform(-2, 2)).view("u4")), generator.getrandbits(23) + 1])


def test_the_engine_gives_what_llvm_folds(kloupe, tool, tmp_path):
    generator = random.Random(1)
    words = [[interesting_word(generator) for _ in range(3)] for _ in range(CASES)]
    steps = "".join(f"{{ __auto_type r = __builtin_amdgcn_{call}; ulong bits = 0;"
                    "__builtin_memcpy(&bits, &r, sizeof r); *out++ = bits; }"
                    for call in OPERATIONS.values())
    calls = "".join(f"compute(out + {row * len(OPERATIONS)}, {a}u, {b}u, {c}u);"
                    for row, (a, b, c) in enumerate(words))
    (tmp_path / "k.cl").write_text(f"""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        static __attribute__((always_inline))
        void compute(global ulong *out, uint a, uint b, uint c) {{
          float x = as_float(a), y = as_float(b), z = as_float(c);
          double d = as_double((uint2)(b, a));
          {steps}
        }}
        kernel void folded(global ulong *out, global uint *in) {{ {calls} }}
        kernel void computed(global ulong *out, global uint *in) {{
          uint row = __builtin_amdgcn_workitem_id_x();
          compute(out + row * {len(OPERATIONS)}, in[3 * row], in[3 * row + 1], in[3 * row + 2]);
        }}""")
    tool("clang-22", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx900", "-nogpulib", "-O2", "-S",
         "k.cl", cwd=tmp_path)
    results = {}
    for kernel, items in ("folded", 1), ("computed", CASES):
        listing = kloupe("disasm", tmp_path / "k.s", "--kernel", kernel).stdout
        assert {name for name in OPERATIONS if re.search(name, listing)} == (
            set(OPERATIONS) if kernel == "computed" else set())
        _, buffers = run(kloupe, tmp_path, {
            "version": 2, "binary": "k.s", "kernel": kernel, "global": [items], "local": [items],
            "args": [{"buffer": "ulong", "count": CASES * len(OPERATIONS), "fill": 0},
                     {"buffer": "uint", "data": sum(words, [])}]})
        results[kernel] = np.frombuffer(buffers[0], "u8").reshape(CASES, -1)
    assert not [f"{list(OPERATIONS)[column]} of {list(map(hex, words[row]))}: "
                f"{results['computed'][row, column]:#x} for {results['folded'][row, column]:#x}"
                for row, column in np.argwhere(results["computed"] != results["folded"])]
