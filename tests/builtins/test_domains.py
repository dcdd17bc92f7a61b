"""Builtins outside their domain, NaNs, and the warnings about accesses.

In a source, `// <- TEXT` marks a line that must be named with this text. No other line may be.
"""

import json
import re

import pytest

FLOATS = {"buffer": "float", "data": [0, 1, -1, "inf", "nan", 3e38, 0, 0]}
WORDS = {"buffer": "uint", "count": 64, "fill": 1}


@pytest.fixture
def check(kloupe, tmp_path):
    def check(kind, source, args, *flags, options="", size=1):
        (tmp_path / "k.cl").write_text(source)
        (tmp_path / "k.json").write_text(json.dumps(
            {"source": "k.cl", "kernel": "k", "global": [size], "args": args, "options": options}))
        marks = {number: line.split("// <- ")[1]
                 for number, line in enumerate(source.splitlines(), 1) if kind and "// <- " in line}
        result = kloupe("run", "k.json", "--json", "-o", "report", *flags, cwd=tmp_path,
                        status=int(kind not in ("warning", None)))
        findings = json.loads((tmp_path / "report").read_text())["findings"]
        said = sorted([*((each["line"], each["kind"], each["message"]) for each in findings),
                       *((int(line), "warning", text) for line, text
                         in re.findall(r"warning: .*?k\.cl:(\d+): (.*)", result.stderr))])
        assert [each[:2] for each in said] == [(line, kind) for line in marks], said
        assert [each for each in said if marks[each[0]] not in each[2]] == []
    return check


def test_factors_of_24_bits(check):
    check("invalid-argument", """kernel void k(global int *p) {
        int most = p[0] << 23, unset;
        p[1] = mul24(most - 1, -most) + mul24(2u * most - 1, 1u);
        p[2] = mul24(most, 2); // <- `mul24` multiplies 8388608 by 2
        p[3] = mad24(3, -most - 1, 0); // <- 3 by -8388609
        p[4] = mul24((uint2)(1, 2u * most), (uint2)5).x; // <- 16777216 by 5
        p[5] = mad24(1, 1, 4 * most) + mul24((int2)(1, unset - 9 * most), (int2)1).x;
      }""", [{**WORDS, "buffer": "int"}])


def test_printf_formats(check):
    check("invalid-argument", r"""kernel void k(global float *p) {
        printf("%d %u %hhx %ld %c %s %5.2f %p %v2hlf %v2d %%", 1, 2u, (char)3, 4l, 'a', "b", *p, p,
               (float2)1, (int2)1, "spare");
        printf("%d", *p); // <- `%d` is given a floating-point number
        printf("%f", 1); // <- `%f` is given a 32-bit integer
        printf("%u", get_global_id(0)); // <- a 64-bit integer
        printf("%d %s", 1); // <- no argument for `%s`
        printf("%v4hlf", (float2)1); // <- a vector of 2
        printf("%v2hd", (int2)1); // <- a vector of 2 32-bit integers
        printf("%*d", 1, 2); // <- `%*` is no conversion
      }""", [FLOATS])


def test_image_functions(check):
    image = {"image": "2d", "size": [2, 2], "order": "R", "fill": 0}
    check("invalid-argument", """#define SAMPLER(name, bits) constant sampler_t name = bits;
      SAMPLER(nearest, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST)
      SAMPLER(linear, CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR)
      SAMPLER(scaled, CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST | CLK_NORMALIZED_COORDS_TRUE)
      SAMPLER(repeating, CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST)
      kernel void k(read_only image2d_t reals, read_only image2d_t counts,
                    write_only image2d_t out) {
        float2 at = 0;
        float4 f = read_imagef(reals, linear, at) + read_imagef(reals, nearest, (int2)0);
        uint4 u = read_imageui(counts, scaled, at) + read_imageui(counts, (int2)0);
        f += read_imagef(counts, nearest, at); // <- holds unsigned integers
        u += as_uint4(read_imagei(counts, (int2)0)); // <- `read_imagei` is undefined for `counts`
        u += read_imageui(counts, linear, at); // <- integer pixels
        f += read_imagef(reals, linear, (int2)0); // <- integer coordinates
        f += read_imagef(reals, scaled, (int2)0); // <- cannot be integers
        f += read_imagef(reals, repeating, at); // <- without normalized coordinates
        write_imagef(out, 0, f);
        write_imageui(out, 1, u); // <- `write_imageui` is undefined
      }""", [image, {**image, "type": "UNSIGNED_INT8"}, image])


NUMBERS = """kernel void k(global float *p) {
    float zero = p[0], one = p[1], minus = p[2], infinite = p[3], nan = p[4], unset;
    p[6] = zero / zero + one; // <- 0 / 0 gives NaN
    p[6] = sqrt(minus); // <- sqrt(-1) gives NaN
    p[6] = ((float4)(one, one, zero, one) / zero).z; // <- gives NaN in lane 2
    p[6] = nan * 2 + fmin(infinite, one);
    p[6] = ((float2)(one, zero) / (float2)(one, zero)).x;
    p[6] = length((float2)(one, zero) > 0 ? (float2)one / (float2)(one, zero) : 0);
    p[6] = select(log(minus), one, minus < 0) + fabs((float2)(unset / unset, one)).y;
"""


def test_where_nans_arise(check):
    source = NUMBERS + """p[6] = one / zero;
        p[6] = infinite - infinite; // <- inf - inf gives NaN
      }"""
    check("nan", source, [FLOATS], "--checks", "all,nan")
    check(None, source, [FLOATS])


def test_what_fast_math_promises(check):
    source = NUMBERS + """p[6] = one / zero; // <- 1 / 0 gives inf, which the fast-math options
        p[6] = p[5] * 2 + one; // <- gives inf
        p[6] = isnan(nan) + isinf(one); // <- `isnan` is given NaN
      }"""
    check("fast-math", source, [FLOATS], options="-cl-fast-relaxed-math")
    check(None, source, [FLOATS], "--checks", "races", options="-cl-finite-math-only")
    check(None, source, [FLOATS], options="-cl-mad-enable")


def test_incompatible_types(check):
    source = """kernel void k(global uint *p, local uint *scratch) {
        uint i = get_local_id(0), at = 16 * i + p[63], own = 7;
        p[at] = 1;
        ((global ulong *)p)[8 * i] = 0; // <- written as `long` here, and was written as `int`
        ((global float *)p)[at + 4] = p[at + 5] + ((global int *)p)[at + 5];
        ((global uint4 *)p)[4 * i + 2] = ((global uchar *)p)[4 * at + 20] + *(float *)&own;
        scratch[i] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        ((local float *)scratch)[at / 16] = 2;
      }"""
    check("warning", source, [WORDS, {"local": 8}], size=2)
    check(None, source, [WORDS, {"local": 8}], size=2, options="-fno-strict-aliasing")


def test_bases_with_too_little_alignment(check):
    check("warning", """kernel void k(global uchar *p, local char *bytes, local int *words) {
        local float tile[8], aligned[8] __attribute__((aligned(16)));
        uchar own[8];
        *(local int *)bytes = 1; // <- alignment of 4 bytes, and `bytes` is only promised 1
        local float4 *wide = (local float4 *)tile, *safe = (local float4 *)aligned;
        ushort *pairs = (ushort *)own;
        *wide = 1; // <- __attribute__((aligned(16)))
        pairs[1] = 1; // <- `own`
        *safe = *(global float4 *)p;
        vstore4((float4)1, 0, tile);
        *(local short *)words = 1;
        if (p[0] == 9) *(local long *)words = 1;
      }""", [{"buffer": "uchar", "count": 16, "fill": 0}, {"local": 8}, {"local": 8}])
