"""Uses of uninitialized values: each bug with its twin."""

import pytest
from engine_launches import CL2, Twins, counting, ints, unset

CASES = [
    Twins("branch", """
        kernel void k(global int *out) {
          int i = get_global_id(0);
          int limit;  // related
          if (i < 64 - BUG) limit = 5;
          if (i < limit)  // <- uninitialized
            out[i] = 1;
        }""", [ints(64)], "a branch depends"),
    Twins("switch", """
        kernel void k(global int *out, global const int *mode) {  // related
          switch (BUG ? *mode : *out) {  // <- uninitialized
            case 1: out[1] = 1; break;
            case 2: out[2] = 1; break;
          }
        }""", [ints(64), unset(1)], "from `mode`"),
    Twins("index", """
        kernel void k(global int *out) {
          int at;  // related
          if (!BUG) at = 0;
          out[at] = 1;  // <- uninitialized
        }""", [ints(64)], "an address depends"),
    Twins("pointer_is_not_also_null", """
        kernel void k(global int *out) {
          global int *p;  // related
          if (!BUG) p = out;
          *p = 1;  // <- uninitialized
        }""", [ints(64)]),
    Twins("divisor_is_not_also_zero", """
        kernel void k(global int *out) {
          int n;  // related
          if (!BUG) n = 2;
          int unused = 10 / n;  // <- uninitialized
        }""", [ints(64)], "divisor"),
    Twins("accumulator_across_barrier", """
        kernel void k(global float *out) {
          float other = 1;
          float sum;  // related
          if (!BUG) sum = 0;
          for (int j = 0; j < 3; j++) { sum += sqrt(other); barrier(CLK_LOCAL_MEM_FENCE); }
          out[get_global_id(0)] = other + sum;  // <- uninitialized
        }""", [ints(64)], "from `sum`"),
    Twins("origin_survives_local_memory", """
        kernel void k(global int *out) {
          local int tile[16];
          int l = get_local_id(0);
          int mine;  // related
          if (l != 16 - BUG) mine = l;
          tile[l] = mine;
          barrier(CLK_LOCAL_MEM_FENCE);
          out[get_global_id(0)] = tile[15 - l];  // <- uninitialized
        }""", [ints(64)], "from `mine`"),
    Twins("local_memory_of_earlier_group", """
        kernel void k(global int *out, local int *tile) {  // related
          int l = get_local_id(0);
          if (!BUG || get_group_id(0) == 0) tile[l] = l;
          out[get_global_id(0)] = tile[l];  // <- uninitialized
        }""", [ints(64), {"local": 64}]),
    Twins("array_of_earlier_item", """
        kernel void k(global int *out) {
          int i = get_global_id(0);
          int seen[4];  // related
          seen[i & 3] = 1;
          out[i] = seen[BUG ? 0 : i & 3];  // <- uninitialized
        }""", [ints(64)]),
    Twins("member_through_call_and_copy", """
        typedef struct { char tag; int a, b; } Pair;
        Pair make(int a) {
          Pair p;  // related
          p.a = a;
          return p;
        }
        int read(Pair q) { return BUG ? q.b : q.a; }
        kernel void k(global int *out, global Pair *copies) {
          int i = get_global_id(0);
          copies[i] = make(i);
          out[i] = read(copies[i]);  // <- uninitialized
        }""", [ints(64), unset(192)]),
    Twins("output_parameter", """
        void lookup(int key, int *found) { if (!BUG || key < 9) *found = key; }
        kernel void k(global int *out) {
          int found;  // related
          lookup(get_global_id(0), &found);
          out[get_global_id(0)] = found;  // <- uninitialized
        }""", [ints(64)]),
    Twins("missing_return", """
        int sign_of(int x) {  // related
          if (x > 0) return 1;
          if (x < 0 || !BUG) return -1;
        }
        kernel void k(global int *out) {
          out[get_global_id(0)] = sign_of(get_global_id(0));  // <- uninitialized
        }""", [ints(64)]),
    Twins("jump_past_declaration", """
        kernel void k(global int *out) {
          if (BUG && get_global_id(0) == 3) goto store;
          int x = 1;  // related
        store:
          out[get_global_id(0)] = x;  // <- uninitialized
        }""", [ints(64)]),
    Twins("single_bits", """
        kernel void k(global int *out) {
          uint flags;  // related
          flags |= 0x10;
          out[get_global_id(0)] = (flags >> (4 + BUG)) & 1;  // <- uninitialized
        }""", [ints(64)]),
    Twins("half_of_union", """
        kernel void k(global int *out) {
          union { short halves[2]; int whole; } u;  // related
          u.halves[0] = 1;
          out[get_global_id(0)] = BUG ? u.whole : (short)u.whole;  // <- uninitialized
        }""", [ints(64)]),
    Twins("lanes_through_builtins", """
        kernel void k(global float *out, global const float *in) {
          float4 v;  // related
          v.xy = in[get_global_id(0)];
          float4 w = shuffle(select(exp(v), (float4)1, (int4)(0, 0, -1, 0)), (uint4)(3, 2, 1, 0));
          out[get_global_id(0)] = BUG ? w.x : w.y + w.z + w.w;  // <- uninitialized
        }""", [ints(64), counting(64, "float")]),
    Twins("counter_never_cleared", """
        kernel void k(global int *counter) {  // related
          if (!BUG && get_global_id(0) == 0) *counter = 0;
          barrier(CLK_GLOBAL_MEM_FENCE);
          atomic_inc(counter);  // <- uninitialized
        }""", [unset(1)], launch={"size": [16]}),
    Twins("masked_by_multiplying", """
        kernel void k(global int2 *out) {
          local int2 tile[16];  // related
          int i = get_local_id(0);
          if (i < 10) tile[i] = i;
          out[get_global_id(0)] = tile[i] * (int2)(i < 10, i < 10 + BUG);  // <- uninitialized
        }""", [unset(128)]),
    Twins("printed", """
        kernel void k(global int *out) {
          int x;  // related
          if (!BUG) x = 1;
          printf("%d", x);  // <- uninitialized
        }""", [ints(1)], "`printf`"),
    Twins("broadcast_takes_one_value", """
        kernel void k(global int *out) {
          int x;  // related
          if (get_local_id(0) == 2) x = 5;
          out[get_global_id(0)] = work_group_broadcast(x, 2 + BUG);  // <- uninitialized
        }""", [ints(64)], launch={"options": CL2}),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_unset_use_and_twin(kloupe, tmp_path, case):
    case.check(kloupe, tmp_path)
