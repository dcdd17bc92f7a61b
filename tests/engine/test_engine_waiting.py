"""Work-items that wait for each other, what their atomics order, and variables that have ended."""

import pytest
from engine_launches import CL2, Twins, ints, run_clean, write_launch

ONE_EACH = {"options": CL2, "size": [2], "local": [1]}
CASES = [
    Twins("two_locks", """
        kernel void k(global int *total, global atomic_int *locks) {
          global atomic_int *lock = locks + (BUG & get_global_id(0));
          while (atomic_exchange(lock, 1)) {}
          *total += 1;  // <- data-race
          atomic_store(lock, 0);
        }""", [ints(1), ints(2)], launch={"options": CL2}),
    Twins("atomics_of_a_narrow_scope", """
        kernel void k(global atomic_int *total) {
          atomic_fetch_add_explicit(total, 1, memory_order_relaxed,  // <- data-race
                                    BUG ? memory_scope_work_group : memory_scope_device);
        }""", [ints(1)], "scope", ONE_EACH),
    Twins("fence_of_a_narrow_scope", """
        kernel void k(global int *data, global atomic_int *flag) {
          if (get_global_id(0) == 0) {
            data[0] = 1;  // <- data-race
            atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release,
                                   BUG ? memory_scope_work_group : memory_scope_device);
            atomic_store_explicit(flag, 1, memory_order_relaxed);
          } else if (atomic_load_explicit(flag, memory_order_acquire))
            data[1] = data[0];  // related
        }""", [ints(2), ints(1)], launch=ONE_EACH),
    Twins("local_lock_orders_local_memory_only", """
        #define ORDER(o) (BUG ? o : memory_order_seq_cst)
        kernel void k(global int *total) {
          local atomic_int lock;
          if (get_local_id(0) == 0) atomic_init(&lock, 0);
          barrier(CLK_LOCAL_MEM_FENCE);
          while (atomic_exchange_explicit(&lock, 1, ORDER(memory_order_acquire))) {}
          *total += 1;  // <- data-race
          atomic_store_explicit(&lock, 0, ORDER(memory_order_release));
        }""", [ints(1)], launch={"options": CL2, "size": [16]}),
    Twins("store_after_two_atomic_loads", """
        kernel void k(global atomic_int *cell, global int *out) {
          int i = get_global_id(0);
          if (i < 2) out[i] = atomic_load_explicit(cell, memory_order_relaxed);
          if (i == 2 && BUG) atomic_store_explicit(cell, 1, memory_order_relaxed);  // <- data-race
          if (i == 3) out[i] = *(global int *)cell;  // related
        }""", [ints(1), ints(4)], launch={"options": CL2}),
    Twins("failed_compare_and_swap_only_reads", """
        kernel void k(global int *cell, global int *out) {
          if (get_global_id(0) == 0) out[0] = *cell;  // related
          else atomic_cmpxchg(cell, 1 - BUG, 5);  // <- data-race
        }""", [ints(1), ints(1)], "likely harmless", ONE_EACH),
    Twins("second_writer_of_one_value", """
        kernel void k(global int *out) {
          int l = get_local_id(0);
          if (l == 0 || l == 40) out[0] = 1;  // related
          sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
          if (!BUG) barrier(CLK_GLOBAL_MEM_FENCE);
          if (l == 1) out[0] = 2;  // <- data-race
        }""", [ints(1)], launch={"options": CL2, "local": [64]}),
    Twins("flag_that_nobody_sets", """
        kernel void k(global atomic_int *flags) {
          if (get_global_id(0) == 63) atomic_store(flags + 1 - BUG, 1);
          int spins = 0;
          while (!atomic_load(flags + 1)) ++spins;  // <- deadlock
          atomic_fetch_add(flags + 2, spins);
        }""", [ints(3)], "waits for `flags[1]` to change", {"options": CL2}),
    Twins("lock_held_at_a_barrier", """
        kernel void k(global int *lock) {
          while (atomic_cmpxchg(lock, 0, 1)) {}  // <- deadlock
          if (!BUG) atomic_xchg(lock, 0);
          barrier(CLK_GLOBAL_MEM_FENCE);  // related
          if (BUG) atomic_xchg(lock, 0);
        }""", [ints(1)], "work-item 1 waits for `lock[0]`", {"size": [16]}),
    Twins("whole_group_spins", """
        kernel void k(global int *flag) {
          local int seen;
          if (get_global_id(0) == 63 && !BUG) atomic_xchg(flag, 1);
          int done;
          do {  // <- deadlock
            if (get_local_id(0) == 0) seen = atomic_or(flag, 0);
            barrier(CLK_LOCAL_MEM_FENCE);
            done = seen;
            barrier(CLK_LOCAL_MEM_FENCE);
          } while (!done);
        }""", [ints(1)]),
    Twins("address_of_a_variable_is_returned", """
        int *pick(int *theirs) {
          int own = 2;  // related
          return BUG ? &own : theirs;
        }
        kernel void k(global int *out) {
          int kept = 1;
          out[get_global_id(0)] = *pick(&kept);  // <- use-after-free
        }""", [ints(64)], "`own`, whose function has returned"),
    Twins("address_of_a_variable_is_kept", """
        typedef struct { int *p; } Box;
        int use(Box *box) {
          return box->p[1];  // <- use-after-free
        }
        int fill(Box *box) {
          int own[2] = {1, 2};  // related
          box->p = own;
          return BUG ? 0 : use(box);
        }
        kernel void k(global int *out) {
          Box box;
          for (int round = 0; round < 2; round++)
            out[get_global_id(0)] = fill(&box) + (BUG ? use(&box) : 0);
        }""", [ints(64)]),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_fault_and_twin(kloupe, tmp_path, case):
    case.check(kloupe, tmp_path)


def test_a_lock_inside_a_sub_group_is_taken_in_a_fixed_order(kloupe, tmp_path):
    # The last work-item opens the lock, and so has it first.
    order = run_clean(kloupe, tmp_path, """
        kernel void k(global int *order, global atomic_int *lock, global int *next) {
          if (get_local_id(0) == 7) atomic_store(lock, 0);
          while (atomic_exchange(lock, 1)) {}
          order[(*next)++] = get_local_id(0);
          atomic_store(lock, 0);
          sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
        }""", [ints(8), ints(1, fill=1), ints(1)], size=[8], local=[8], options=CL2)
    assert list(order) == [7, 0, 1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("wait, local, warning", [
    ("while (!atomic_load(ready + i + 1)) {}", 64, "another work-item of its group"),
    ("while (!atomic_load(ready + i + 1)) {}", 4, "a later work-group"),
    ("for (int n = 0; n < 1 << 30 && !atomic_load(ready + i + 1); n++) {}", 16, None),
], ids=["work-item", "group", "counting"])
def test_each_waits_for_the_next(kloupe, tmp_path, wait, local, warning):
    launch = write_launch(tmp_path, f"""
        kernel void k(global int *sums, global atomic_int *ready) {{
          int i = get_global_id(0);
          if (i < 63) {wait}
          sums[i] = sums[i + 1] + 1;
          atomic_store(ready + i, 1);
        }}""", [ints(65), ints(64)], local=[local], options=CL2)
    errors = kloupe("run", launch, "--out", tmp_path).stderr
    assert (tmp_path / "arg0.bin").read_bytes()[0] == 64
    assert not warning or f"k.cl:3: this loop waits for {warning}" in errors


def test_a_barrier_across_many_groups(kloupe, tmp_path):
    sums = run_clean(kloupe, tmp_path, """
        kernel void k(global int *sums, global int *parts, global atomic_int *arrived) {
          int i = get_global_id(0), n = get_global_size(0);
          parts[i] = i;
          barrier(CLK_GLOBAL_MEM_FENCE);
          if (get_local_id(0) == 0) {
            atomic_fetch_add(arrived, 1);
            while (atomic_load(arrived) < get_num_groups(0)) {}
          }
          barrier(CLK_GLOBAL_MEM_FENCE);
          sums[i] = parts[n - 1 - i];
        }""", [ints(8192), ints(8192), ints(1)], size=[8192], options=CL2)
    assert list(sums) == list(range(8191, -1, -1))


def test_races_that_one_barrier_would_mend_are_one_finding(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global int *g) {
          int i = get_local_id(0), s = g[2 - 2 * i] + g[3 - 2 * i];
          barrier(CLK_LOCAL_MEM_FENCE);
          g[2 * i] = s + 1;
          g[2 * i + 1] = s + 2;
        }""", [ints(4)], size=[2], local=[2])
    [found] = kloupe.json("run", launch, status=1)["findings"]
    assert found["count"] == 4 and "k.cl:3, lacks CLK_GLOBAL_MEM_FENCE" in found["hints"][0]
