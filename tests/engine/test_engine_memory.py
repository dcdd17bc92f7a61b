"""Bounds, null, alignment, read-only memory, division and recursion: each bug with its twin."""

import pytest
from engine_launches import CL2, Twins, counting, ints, value

IMAGE = {"image": "2d", "order": "rgba", "type": "float", "size": [8, 4], "fill": 1}

CASES = [
    Twins("negative_index", """
        kernel void k(global int *out, global const int *in) {
          int i = get_global_id(0);
          out[i] = in[BUG ? i - 1 : max(i - 1, 0)];  // <- out-of-bounds-read
        }""", [ints(64), ints(64)], "reads `in[-1]`, and `in` holds 64 int"),
    Twins("far_index_reaches_no_other_buffer", """
        kernel void k(global int *out, global int *other) {
          out[BUG ? other - out : 0] = 1;  // <- out-of-bounds-write
        }""", [ints(64), ints(64)], "`out` holds 64 int"),
    Twins("unsigned_wrap", """
        kernel void k(global int *out) {
          uint i = get_global_id(0);
          if (BUG || i > 0) out[i - 1] = 1;  // <- out-of-bounds-write
        }""", [ints(64)], "`out[4294967295]`"),
    Twins("constant_table", """
        constant int squares[4] = {0, 1, 4, 9};
        kernel void k(global int *out) {
          int i = get_global_id(0);
          out[i] = squares[i % (4 + BUG)];  // <- out-of-bounds-read
        }""", [ints(64)], "`squares[4]`, and `squares` holds 4 int"),
    Twins("constant_index_in_helper", """
        int pick(int *values, int at) {
          return values[at];  // <- out-of-bounds-read
        }
        kernel void k(global int *out) {
          int values[2] = {1, 2};
          out[get_global_id(0)] = pick(values, 1 + BUG);
        }""", [ints(64)], "`values[2]`"),
    Twins("unused_read", """
        kernel void k(global int *out) {
          int never_used = out[63 + BUG];  // <- out-of-bounds-read
        }""", [ints(64)]),
    Twins("pointer_to_scalar", """
        kernel void k(global int *out) {
          int x = 1, *p = &x;
          out[get_global_id(0)] = p[BUG];  // <- out-of-bounds-read
        }""", [ints(64)], "`x`"),
    Twins("middle_dimension", """
        kernel void k(global int *out, int j) {
          int cube[2][3][4] = {0};
          out[get_global_id(0)] = cube[0][j + BUG][1];  // <- out-of-bounds-read
        }""", [ints(64), value(2)], "`cube[0][3][1]`, and `cube[0]` holds 3 int[4]"),
    Twins("row_pointer_and_flat_pointer", """
        int sum(const int *p, int n) {
          int total = 0;
          while (n--) total += *p++;  // <- out-of-bounds-read
          return total;
        }
        kernel void k(global int *out, int row) {
          int grid[3][4] = {0};
          out[get_global_id(0)] = sum(&grid[0][0], 12) + sum(grid[row], 4 + BUG);
        }""", [ints(64), value(1)], "`grid[1][4]`"),
    Twins("member_of_struct_argument", """
        typedef struct { int taps[3]; int count; } Filter;
        kernel void k(global int *out, Filter f) {
          out[get_global_id(0)] = f.taps[f.count - 1 + BUG];  // <- out-of-bounds-read
        }""", [ints(64), value(1, 2, 3, 3)], "`f.taps` holds 3 int"),
    Twins("open_ended_member", """
        typedef struct { int count; int items[1]; } List;
        kernel void k(global int *out, global const List *list) {
          out[get_global_id(0)] = list->items[6 + BUG];  // <- out-of-bounds-read
        }""", [ints(64), ints(8)]),
    Twins("pointer_chosen_at_run_time", """
        kernel void k(global int *out, global int *small, global int *large) {
          int i = get_global_id(0);
          global int *p = i < 8 + BUG ? small : large;
          out[i] = p[i];  // <- out-of-bounds-read
        }""", [ints(64), ints(8), ints(64)], "`small[8]`"),
    Twins("pointer_kept_in_memory", """
        kernel void k(global int *out, global int *a, global int *b) {
          global int *table[2] = {a, b};
          int i = get_global_id(0);
          out[i] = table[i & 1][i / 2 + BUG * (i & 1)];  // <- out-of-bounds-read
        }""", [ints(64), ints(32), ints(32)], "`b[32]`"),
    Twins("pointer_through_integer", """
        kernel void k(global int *out) {
          ulong address = (ulong)out + 4 * (get_global_id(0) + BUG);
          *(global int *)address = 1;  // <- out-of-bounds-write
        }""", [ints(64)], "`out[64]`"),
    Twins("generic_pointer", """
        void set(int *p, int at) {
          p[at] = 1;  // <- out-of-bounds-write
        }
        kernel void k(global int *out) {
          int own[4], i = get_global_id(0);
          set(i & 1 ? (int *)own : (int *)out, i & 1 ? 3 + BUG : i);
        }""", [ints(64)], "`own[4]`", {"options": CL2}),
    Twins("struct_copy", """
        typedef struct { int a, b, c; } Triple;
        kernel void k(global Triple *out) {
          Triple t = {1, 2, 3};
          out[get_global_id(0) + BUG] = t;  // <- out-of-bounds-write
        }""", [ints(192)], "`out[64]`, and `out` holds 64 Triple"),
    Twins("vector_lane_by_index", """
        kernel void k(global int *out) {
          int4 v = 7;
          int i = get_global_id(0);
          out[i] = v[i % (4 + BUG)];  // <- out-of-bounds-read
        }""", [ints(64)], "`v[4]`, and `v` holds 4 int"),
    Twins("second_result_of_builtin", """
        kernel void k(global float *out) {
          sincos(1.0f, out + get_global_id(0) + BUG);  // <- out-of-bounds-write
        }""", [ints(64)], "`sincos` writes `out[64]`"),
    Twins("vload3_is_packed", """
        kernel void k(global float *out, global const float *in) {
          int i = get_global_id(0);
          out[i] = vload3(i, in + BUG).z;  // <- out-of-bounds-read
        }""", [ints(64), ints(192)], "`vload3` reads `in[190]` to `in[192]`"),
    Twins("async_copy_too_long", """
        kernel void k(global int *in) {
          local int tile[16];
          event_t e = async_work_group_copy(tile, in, 16 + BUG, 0);  // <- out-of-bounds-write
          wait_group_events(1, &e);
        }""", [ints(64)], "`tile[16]`"),
    Twins("image_write", """
        kernel void k(write_only image2d_t out) {
          write_imagef(out, (int2)(get_global_id(0) + BUG, 0), 0.5f);  // <- out-of-bounds-write
        }""", [IMAGE], "pixel (8, 0), and `out` has 8 by 4", {"size": [8], "local": [8]}),
    Twins("image_read_without_addressing", """
        constant sampler_t s = CLK_FILTER_NEAREST | (BUG ? CLK_ADDRESS_NONE : CLK_ADDRESS_CLAMP);
        kernel void k(global float4 *out, read_only image2d_t in) {
          int i = get_global_id(0);
          out[i] = read_imagef(in, s, (int2)(i, 0));  // <- out-of-bounds-read
        }""", [ints(256), IMAGE]),
    Twins("null_argument", """
        kernel void k(global int *out, global const int *mask) {
          int i = get_global_id(0);
          out[i] = BUG || mask ? mask[i] : 0;  // <- null-access
        }""", [ints(64), None], "`mask` is null"),
    Twins("null_from_helper", """
        global int *find(global int *in, int key) { return key < 60 ? in + key : 0; }
        kernel void k(global int *out) {
          global int *p = find(out, get_global_id(0));
          if (BUG || p) *p = 1;  // <- null-access
        }""", [ints(64)], "null pointer"),
    Twins("vector_cast_of_odd_element", """
        kernel void k(global float4 *out, global const float *in) {
          out[get_global_id(0)] = *(global const float4 *)(in + 4 - BUG);  // <- misaligned
        }""", [ints(256), ints(8)], "at byte 12 of `in`, which is not a multiple of 16"),
    Twins("packed_member", """
        typedef struct __attribute__((packed)) { char tag; int n; } Record;
        kernel void k(global int *out, global Record *in) {
          global int *n = (global int *)((global char *)in + 1);
          out[get_global_id(0)] = BUG ? *n : in->n;  // <- misaligned
        }""", [ints(64), ints(2)]),
    Twins("write_to_constant", """
        constant int table[2] = {1, 2};
        kernel void k(global int *out) {
          *(global int *)(BUG ? (ulong)table : (ulong)out) = 3;  // <- read-only-write
        }""", [ints(64)], "`table` is constant memory"),
    Twins("atomic_on_read_only", """
        kernel void k(global int *out, global int *in) {
          atomic_inc(BUG ? in : out);  // <- read-only-write
        }""", [ints(1), ints(1, fill=0, access="read_only")]),
    Twins("read_of_write_only", """
        kernel void k(global int *out) {
          int i = get_global_id(0);
          out[i] = BUG ? out[i] + 1 : 1;  // <- write-only-read
        }""", [ints(64, fill=0, access="write_only")]),
    Twins("remainder_in_helper", """
        ulong wrap(ulong x, ulong n) {
          return x % n;  // <- division-by-zero
        }
        kernel void k(global int *out, global const int *in) {
          int i = get_global_id(0);
          out[i] = wrap(i, in[i] + !BUG) + INT_MIN / (in[0] - 1);
        }""", [ints(64), counting(64)]),
    Twins("recursion", """
        int depth(int n) {
          int own[2] = {n, 1};
          if (!BUG && n == 0) return 0;
          return depth(n - 1) + own[1] + (own[0] - n);  // <- runaway-recursion
        }
        kernel void k(global int *out) { out[get_global_id(0)] = depth(1000); }
        """, [ints(64)], "calls nest more than"),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_memory_bug_and_twin(kloupe, tmp_path, case):
    case.check(kloupe, tmp_path)
