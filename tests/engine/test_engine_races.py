"""Races and divergence: each bug with its twin."""

import pytest
from engine_launches import CL2, Twins, counting, ints, value, write_launch

CASES = [
    Twins("different_values", """
        kernel void k(global int *out) {
          out[0] = BUG ? get_global_id(0) : 7;  // <- data-race
        }""", [ints(1)], "writes `out[0]`"),
    Twins("same_value_then_another", """
        kernel void k(global int *out) {
          out[0] = 1;  // related
          if (get_global_id(0) == 63) out[0] = 1 + BUG;  // <- data-race
        }""", [ints(1)]),
    Twins("increment_without_atomic", """
        kernel void k(global int *out) {
          if (BUG) ++*out;  // <- data-race
          else atomic_inc(out);
        }""", [ints(1)]),
    Twins("tile_reused_too_early", """
        kernel void k(global int *out) {
          local int tile[16];
          int l = get_local_id(0), sum = 0;
          for (int round = 0; round < 3; round++) {
            tile[l] = l + round;  // <- data-race
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += tile[15 - l];  // related
            if (!BUG) barrier(CLK_LOCAL_MEM_FENCE);
          }
          out[get_global_id(0)] = sum;
        }""", [ints(64)], "CLK_LOCAL_MEM_FENCE"),
    Twins("fence_flags_at_run_time", """
        kernel void k(global int *out, int flags) {
          local int tile[16];
          int l = get_local_id(0);
          tile[l] = l;  // <- data-race
          barrier(flags + BUG);
          out[get_global_id(0)] = tile[15 - l];  // related
        }""", [ints(64), value(1)]),
    Twins("first_reader_writes_after_wrong_fence", """
        kernel void k(global int *out, global int *cell) {
          out[get_global_id(0)] = *cell;  // related
          barrier(BUG ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
          if (get_global_id(0) == 0) *cell = 5;  // <- data-race
        }""", [ints(16), ints(1)], launch={"size": [16]}),
    Twins("lanes_of_one_vector", """
        kernel void k(global int4 *out) {
          int i = get_global_id(0);
          if (i & 1) out[i / 2].xy = (int2)(i, out[i / 2].y);  // related
          else if (BUG) out[i / 2].yw = i + 9;  // <- data-race
          else out[i / 2].zw = i;
        }""", [ints(128)], "`out[0].y`"),
    Twins("byte_inside_word", """
        kernel void k(global int *out) {
          int i = get_global_id(0);
          out[i] = i;  // related
          ((global char *)out)[4 * (i ^ BUG) + 1] = 9;  // <- data-race
        }""", [ints(64)]),
    Twins("aliased_arguments", """
        kernel void k(global int *out, global const int *in) {
          int i = get_global_id(0);
          out[i] = in[i ^ BUG] + 1;  // <- data-race
        }""", [counting(64), {"alias": 0}]),
    Twins("plain_read_of_counter", """
        kernel void k(global int *out, global int *counter) {
          atomic_inc(counter);  // <- data-race
          out[get_global_id(0)] = BUG ? *counter : atomic_or(counter, 0);  // related
        }""", [ints(64), ints(1)], "atomically"),
    Twins("last_group_sums_up", """
        kernel void k(global int *parts, global int *done) {
          local int last;
          if (get_local_id(0) == 0) {
            parts[get_group_id(0)] = 1;  // <- data-race
            if (!BUG) mem_fence(CLK_GLOBAL_MEM_FENCE);
            last = atomic_inc(done) == get_num_groups(0) - 1;
          }
          barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
          if (last && get_local_id(0) == 5)
            parts[4] = parts[0] + parts[1] + parts[2] + parts[3];  // related
        }""", [ints(5), ints(1)], "different work-groups"),
    Twins("lock_with_orders", """
        #define ORDER(o) (BUG ? memory_order_relaxed : o)
        kernel void k(global int *total, global atomic_int *lock) {
          while (atomic_exchange_explicit(lock, 1, ORDER(memory_order_acquire))) {}
          *total += 1;  // <- data-race
          atomic_store_explicit(lock, 0, ORDER(memory_order_release));
        }""", [ints(1), ints(1)], launch={"options": CL2}),
    Twins("write_after_release", """
        kernel void k(global int *data, global atomic_int *flag) {
          if (get_global_id(0) == 0) {
            data[0] = 1;
            atomic_store(flag, 1);
            data[2 - 2 * BUG] = 2;  // <- data-race
          } else if (get_global_id(0) == 63) {
            while (!atomic_load(flag)) {}
            data[1] = data[0];  // related
          }
        }""", [ints(3), ints(1)], launch={"options": CL2}),
    Twins("sub_group_barrier_orders_only_its_own", """
        kernel void k(global int *out) {
          local int tile[64];
          int l = get_local_id(0);
          tile[l] = l;  // <- data-race
          sub_group_barrier(CLK_LOCAL_MEM_FENCE);
          out[l] = tile[l ^ (BUG ? 32 : 31)];  // related
        }""", [ints(64)], launch={"options": CL2, "local": [64]}),
    Twins("barrier_is_no_wait", """
        kernel void k(global int *out, global const int *in) {
          local int tile[16];
          event_t e = async_work_group_copy(tile, in, 16, 0);  // related
          if (!BUG) wait_group_events(1, &e);
          barrier(CLK_LOCAL_MEM_FENCE);
          out[get_global_id(0)] = tile[3];  // <- data-race
          if (BUG) wait_group_events(1, &e);
        }""", [ints(64), ints(16)]),
    Twins("copy_out_needs_barrier", """
        kernel void k(global int *out) {
          local int tile[16];
          tile[get_local_id(0)] = 1;  // <- data-race
          if (!BUG) barrier(CLK_LOCAL_MEM_FENCE);
          event_t e = async_work_group_copy(out + 16 * get_group_id(0), tile, 16, 0);  // related
          wait_group_events(1, &e);
        }""", [ints(64)]),
    Twins("copy_never_waited_for", """
        kernel void k(global int *in) {
          local int tile[16];
          event_t e = async_work_group_copy(tile, in, 16, 0);  // <- missing-wait
          if (!BUG) wait_group_events(1, &e);
        }""", [ints(16)]),
    Twins("barrier_in_both_branches", """
        kernel void k(global int *out) {
          if ((BUG ? get_local_id(0) : get_group_id(0)) & 1)
            barrier(CLK_LOCAL_MEM_FENCE);  // <- barrier-divergence
          else
            barrier(CLK_LOCAL_MEM_FENCE);  // related
        }""", [ints(1)], "only 8 of the 16"),
    Twins("one_barrier_two_call_paths", """
        void meet(void) {
          barrier(CLK_LOCAL_MEM_FENCE);  // <- barrier-divergence
        }
        kernel void k(global int *out) {
          if (BUG && get_local_id(0) == 3) meet();
          else meet();
        }""", [ints(1)]),
    Twins("outer_iteration_differs", """
        kernel void k(global int *out) {
          for (int round = 0; round < 2; round++) {
            if (round == (BUG & get_local_id(0))) continue;
            for (int step = 0; step < 2; step++)
              barrier(CLK_LOCAL_MEM_FENCE);  // <- barrier-divergence
          }
        }""", [ints(1)], "same iteration"),
    Twins("uneven_loop_before_barrier", """
        kernel void k(global int *out) {
          int sum = 0;
          for (int j = 0; j < get_local_id(0); j++) {
            sum += j;
            if (BUG) barrier(CLK_LOCAL_MEM_FENCE);  // <- barrier-divergence
          }
          barrier(CLK_LOCAL_MEM_FENCE);  // related
          out[get_global_id(0)] = sum;
        }""", [ints(64)]),
    Twins("collective_under_condition", """
        kernel void k(global int *out) {
          if (get_local_id(0) < 16 - BUG)
            out[get_global_id(0)] = work_group_reduce_add(1);  // <- barrier-divergence
        }""", [ints(64)], "`work_group_reduce_add`", {"options": CL2}),
    Twins("copy_with_own_arguments", """
        kernel void k(global int *in) {
          local int tile[16];
          size_t count = BUG ? get_local_id(0) : 16;
          event_t e = async_work_group_copy(tile, in, count, 0);  // <- barrier-divergence
          wait_group_events(1, &e);
        }""", [ints(16)], "different arguments"),
    Twins("compare_and_swap_loop_starts_with_a_plain_read", """
        kernel void k(volatile global int *total) {
          int old;
          do
            old = BUG ? *total : atomic_or(total, 0);  // related
          while (atomic_cmpxchg(total, old, old + 2) != old);  // <- data-race
        }""", [ints(1)], "atomic_or(p, 0)"),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_race_and_twin(kloupe, tmp_path, case):
    case.check(kloupe, tmp_path)


def test_same_value_is_a_race_when_asked(kloupe, tmp_path):
    launch = write_launch(tmp_path, "kernel void k(global int *out) { *out = 1; }", [ints(1)])
    found = kloupe.json("run", launch, "--checks", "same-value-races", status=1)["findings"]
    assert [(f["kind"], f["count"]) for f in found] == [("data-race", 63)]


@pytest.mark.parametrize("checks, kinds", [("all", 4), ("memory", 2)])
def test_findings_do_not_depend_on_threads(kloupe, tmp_path, checks, kinds):
    launch = write_launch(tmp_path, """
        kernel void k(global int *out, global int *next, global int *never) {
          int i = get_global_id(0);
          out[atomic_inc(next) + 100] = 1000 / (i % 977);
          next[1 + i % 1009] += never[i % 3];
        }""", [ints(40000), ints(1010), {"buffer": "int", "count": 3}], size=[40000])
    runs = [kloupe.json("run", launch, "--checks", checks, "--threads", threads, status=1)
            for threads in (1, 2, 7)]
    assert len({f["kind"] for f in runs[0]["findings"]}) == kinds
    assert runs[0]["findings"] == runs[1]["findings"] == runs[2]["findings"]


def test_threads_agree_without_running_again(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global int *out) {
          int i = get_global_id(0);
          out[i + 5000] = 1000 / ((i + 1) % 977);
        }""", [ints(40000)], size=[40000])
    one, many = (kloupe.json("run", launch, "--threads", n, status=1)["findings"] for n in (1, 5))
    assert [(f["work_item"][0], f["count"]) for f in one] == [(976, 40), (35000, 5000)]
    assert many == one
