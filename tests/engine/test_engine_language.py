"""What PoCL cannot be the oracle for: OpenCL C 2.0 and 3.0, half, printf, and faulty kernels."""

import numpy as np
import pytest
from engine_launches import CL2, counting, ints, run_clean, unset, value, write_launch


@pytest.mark.parametrize("scope, size", [("work_group", 24), ("sub_group", 8), ("sub_group", 16)])
def test_collectives(kloupe, tmp_path, scope, size):
    out = run_clean(kloupe, tmp_path, f"""
        kernel void k(global int8 *out) {{
          int i = get_global_id(0), x = i * 37 % 23 - 9;
          out[i] = (int8)({scope}_reduce_add(x), {scope}_reduce_max((uint)x),
                          {scope}_scan_inclusive_min((float)x), {scope}_scan_exclusive_add((long)x),
                          {scope}_broadcast(x, 3), {scope}_any(x == 4), {scope}_all(x > -9),
                          {scope}_scan_exclusive_max(x));
        }}""", [unset(44 * 8)], "--sub-group-size", size, size=[44], local=[24], options=CL2)
    values = np.arange(44) * 37 % 23 - 9
    expected = []
    for group in (values[:24], values[24:]):
        for x in np.split(group, range(size, len(group), size)):
            expected += [[x.sum(), x.astype("u4").max().astype("i4"), x[:j + 1].min(), x[:j].sum(),
                          x[3], 4 in x, x.min() > -9, max(x[:j], default=-2**31)]
                         for j in range(len(x))]
    assert out.reshape(-1, 8).tolist() == expected


def test_non_uniform_groups_and_sub_group_ids(kloupe, tmp_path):
    out = run_clean(kloupe, tmp_path, """
        kernel void k(global int8 *out) {
          out[get_global_linear_id()] = (int8)(
              get_local_size(0), get_enqueued_local_size(0), get_local_linear_id(),
              get_num_sub_groups(), get_sub_group_id(), get_sub_group_local_id(),
              get_sub_group_size(), get_global_size(7) + get_local_id(3));
        }""", [unset(7 * 3 * 8)], "--sub-group-size", 4, size=[7, 3], local=[4, 2],
                    offset=[5, 6], options="-cl-std=CL3.0").reshape(3, 7, 8)
    assert out[1, 3].tolist() == [4, 4, 7, 2, 1, 3, 4, 1]
    assert out[1, 6].tolist() == [3, 4, 5, 2, 1, 1, 2, 1]
    assert out[2, 6].tolist() == [3, 4, 2, 1, 0, 2, 3, 1]


def test_generic_pointers_and_program_scope_variables(kloupe, tmp_path):
    out = run_clean(kloupe, tmp_path, """
        global int start[2] = {40, 50};
        global int *global second = &start[1];
        int space(int *p) { return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p); }
        kernel void k(global int *out) {
          local int shared;
          static global atomic_int calls = ATOMIC_VAR_INIT(7);
          int own = 3;
          out[0] = space(out); out[1] = space(&shared); out[2] = space(&own);
          out[3] = get_fence((int *)&shared) == CLK_LOCAL_MEM_FENCE;
          out[4] = *second + start[0];
          out[5] = atomic_compare_exchange_strong(&calls, &own, 0);
          out[6] = own;
          out[7] = atomic_compare_exchange_weak(&calls, &own, 1) + atomic_fetch_min(&calls, -5);
          out[8] = atomic_load(&calls);
          out[9] = ^(int x) { return x + own; }(2);
        }""", [unset(10)], size=[1], local=[1], options=CL2)
    assert out.tolist() == [1, 2, 4, 1, 90, 0, 7, 2, -5, 9]


def test_half(kloupe, tmp_path):
    out = run_clean(kloupe, tmp_path, """
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global half8 *out, global const half *in, half scale) {
          int i = get_global_id(0);
          half x = in[i], whole;
          half2 pair = (half2)(x, scale);
          half part = modf(x, &whole);
          out[i] = (half8)(x * scale, sqrt(fabs(pair)).x, part, whole, nextafter(x, (half)9),
                           convert_half(i * 1001), isless(pair, (half2)0).x, convert_int_rtp(x));
        }""", [unset(512, "half"), counting(64, "half", -4, 0.125), value(0.3, element="half")],
                    dtype="f2")
    x = (np.arange(64) * 0.125 - 4).astype("f2")
    expected = [x * np.float16(0.3), np.sqrt(abs(x)), *np.modf(x), np.nextafter(x, np.float16(9)),
                (np.arange(64) * 1001).astype("f2"), -1 * (x < 0), np.ceil(x)]
    np.testing.assert_array_equal(out.reshape(-1, 8).T, expected)


def test_vector_builtins_of_special_values(kloupe, tmp_path):
    out = run_clean(kloupe, tmp_path, """
        kernel void k(global float4 *out) {
          out[0] = fract((float4)(INFINITY, -INFINITY, NAN, -1.25f), out + 1);
          float2 whole;
          out[2] = (float4)(modf((float2)(INFINITY, 2.5f), &whole),
                            convert_float2(log1p((double2)(INFINITY, 0))));
        }""", [unset(12)], dtype="f4", size=[1], local=[1])
    np.testing.assert_array_equal(out, [0, 0, np.nan, 0.75, np.inf, -np.inf, np.nan, -2,
                                        0, 0.5, np.inf, 0])
    assert np.signbit(out[:2]).tolist() == [False, True]


def test_mutual_recursion_with_a_barrier(kloupe, tmp_path):
    out = run_clean(kloupe, tmp_path, """
        int odd(int n, int *calls);
        int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        int even(int n, int *calls) { ++*calls; return n == 0 ? 1 : odd(n - 1, calls); }
        int odd(int n, int *calls) {
          barrier(CLK_LOCAL_MEM_FENCE);
          return n == 0 ? 0 : even(n - 1, calls);
        }
        kernel void k(global int *out) {
          int calls = 0, is_even = even(get_group_id(0), &calls);
          out[get_global_id(0)] = 100 * fibonacci(get_global_id(0)) + 10 * calls + is_even;
        }""", [unset(8)], size=[8], local=[2])
    assert out.tolist() == [11, 111, 110, 210, 321, 521, 820, 1320]


def test_printf(kloupe, tmp_path):
    launch = write_launch(tmp_path, r"""
        kernel void k(global int *out) {
          int i = get_global_id(0);
          printf("%d|%5.2f|%-4s|%c|%#x|%lu|%hhd|%%|", -i, i / 4.0f, "ab", 'A' + i, 255, -1L, 257);
          printf("%v3hlg|%v2hhu|%+.1v2lf\n", (float3)(1, 2.5f, i), (uchar2)(255, 3), (double2)i);
        }""", [ints(1)], size=[2], local=[1])
    expected = ("0| 0.00|ab  |A|0xff|18446744073709551615|1|%|1,2.5,0|255,3|+0.0,+0.0\n"
                "-1| 0.25|ab  |B|0xff|18446744073709551615|1|%|1,2.5,1|255,3|+1.0,+1.0\n")
    assert kloupe("run", launch).stdout == expected
    assert kloupe.json("run", launch)["printed"] == expected


def test_required_size_is_the_default(kloupe, tmp_path):
    out = run_clean(kloupe, tmp_path, """
        __attribute__((reqd_work_group_size(8, 1, 1)))
        kernel void k(global int *out) { out[get_global_id(0)] = get_local_size(0); }
        """, [unset(64)], local=None)
    assert set(out) == {8}


@pytest.mark.parametrize("checks, status", [("all", 1), ("none", 0)])
def test_bad_write_is_dropped_and_bad_read_is_zero(kloupe, tmp_path, checks, status):
    launch = write_launch(tmp_path, """
        typedef struct { int cells[2]; int guard; } Box;
        kernel void k(global int *out, global Box *box, int far) {
          box->cells[far] = 99;
          *(global int *)(size_t)far = 99;
          out[1L << 40] = 99;
          out[0] = box->cells[far];
          out[1] = box[far].guard;
          out[2] = box->guard;
        }""", [ints(3, fill=5), ints(3, fill=7), value(2)], size=[1], local=[1])
    kloupe("run", launch, "--checks", checks, "--out", tmp_path, status=status)
    assert np.fromfile(tmp_path / "arg0.bin", "i4").tolist() == [0, 0, 7]


@pytest.mark.parametrize("body, name", [
    ('__asm__("exit;");', "inline assembly"),
    ("enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *out = 1; });",
     "device-side enqueue"),
    ("} kernel void with_pipe(read_only pipe int p) { int x; read_pipe(p, &x);", "pipes")])
def test_refused_by_name(kloupe, tmp_path, body, name):
    launch = write_launch(tmp_path, f"kernel void k(global int *out) {{ {body} }}", [ints(1)],
                          options=CL2, kernel="with_pipe" if name == "pipes" else "k")
    assert f"does not support {name}" in kloupe("run", launch, status=2).stderr


@pytest.mark.parametrize("options, expected", [("", 2), ("-cl-denorms-are-zero", 0)])
def test_denormals_are_kept_unless_the_options_say_otherwise(kloupe, tmp_path, options, expected):
    launch = write_launch(tmp_path, """
        kernel void k(global int *bits) { bits[0] = as_int(as_float(bits[0]) * 2.0f); }""",
                          [ints(1, fill=1)], size=[1], local=[1], options=options)
    kloupe("run", launch, "--out", tmp_path)
    assert np.fromfile(tmp_path / "arg0.bin", "i4").tolist() == [expected]


def test_isinf_is_minus_one_in_a_vector_and_one_in_a_scalar(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global int *out) {
          float x = as_float(out[0]);
          vstore2(isinf((float2)(-x, 1)), 0, out);
          vstore2(convert_int2(isinf((double2)(NAN, x))), 1, out);
          out[4] = isinf(x);
        }""", [ints(5, fill=0x7f800000)], size=[1], local=[1])
    kloupe("run", launch, "--out", tmp_path)
    assert np.fromfile(tmp_path / "arg0.bin", "i4").tolist() == [-1, 0, 0, -1, 1]


def test_recursive_call_gets_the_address_of_its_callers_variable(kloupe, tmp_path):
    out = run_clean(kloupe, tmp_path, """
        int f(int *p, int n) { int x = *p + 1; return n ? f(&x, n - 1) : x; }
        kernel void k(global int *out) { int a = 5; *out = f(&a, 3); }""", [unset(1)])
    assert out.tolist() == [9]


def test_each_call_of_a_recursion_has_its_variables_aligned(kloupe, tmp_path):
    source = """int sum(int n) {
      char bytes[5] __attribute__((aligned(4)));
      int own __attribute__((aligned(16))) = n;
      *(int *)bytes = n;
      return n ? sum(n - 1) + *(int *)bytes + own : 0;
    }
    kernel void k(global int *out) { *out = sum(4); }"""
    assert run_clean(kloupe, tmp_path, source, [ints(1)], size=(1,), local=(1,)) == 20


def test_an_opencl_2_device_has_the_features_that_it_does_not_list(kloupe, tmp_path):
    out = run_clean(kloupe, tmp_path, """
        global atomic_int total = ATOMIC_VAR_INIT(5);
        int widthOf(read_write image2d_t image) { return get_image_width(image); }
        kernel void k(global int *out) {
          int *any = out;
          int sum = work_group_reduce_add(1) + atomic_load(&total);
          if (get_global_id(0) == 0) *to_global(any) = sum;
        }""", [ints(1)], options=CL2, device={"version": 200})
    assert out.tolist() == [21]
