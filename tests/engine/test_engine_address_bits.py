"""A device with 32-bit addresses: known sizes, and the 64-bit results where no size shows."""

import os

import numpy as np
import pytest
from engine_launches import CL2, Twins, counting, ints, run_clean, value, write_launch
from engine_random import arguments, random_kernel

NARROW = {"device": {"address_bits": 32, "version": 200}}
ONE = {"size": (1,), "local": (1,), "options": CL2, **NARROW}
NODE = """
typedef struct Node {
  char tag; global int *cells[2]; size_t count; global struct Node *next;
} Node;
"""


def test_sizes_and_wrap_around(kloupe, tmp_path):
    expected = {
        "sizeof(size_t) + sizeof(ptrdiff_t) + sizeof(intptr_t) + sizeof(uintptr_t)": 16,
        "sizeof(global int *) + sizeof(local int *) + sizeof(private int *) + sizeof(int *)": 16,
        "sizeof(Node)": 20,
        "(char *)&nodes[2].next - (char *)nodes": 56,
        "sizeof(struct { global int *p; long x; })": 16,
        "sizeof get_global_id(0)": 4,
        "get_global_id(0) - 1": 2**32 - 1,
        "(get_global_size(0) << 31) * 2": 0,
        "get_local_size(0) << 33": 2,
        "(get_group_id(0) - 1) / 2": 2**31 - 1,
        "get_num_groups(0) + get_global_linear_id() - 2u == -1": 1,
        "(ulong)in >> 32": 0,
        "(ulong)(in - 0x3f000000) >> 32": 0,
        "(in + 3)[zero - 1]": 2,
        "vload2(zero - 1, in + 4).y": 3,
        "*(global int *)((ulong)in + 20 + (1ul << 32))": 5,
        "*(global int *)(uint)(in + 6)": 6,
        "in - (in + 5)": -5,
        "(global char *)in + 0x7fffffff < (global char *)in": 1,
    }
    lines = "".join(f"out[{index}] = {text};\n" for index, text in enumerate(expected))
    source = NODE + ("kernel void k(global long *out, global int *in, uint zero) {\n"
                     f"Node nodes[3];\n{lines}}}")
    found = run_clean(kloupe, tmp_path, source, [
        counting(len(expected), "long"), counting(8), value(0)], dtype="i8", **ONE)
    assert dict(zip(expected, found.tolist())) == expected


def test_pointers_in_memory_have_four_bytes(kloupe, tmp_path):
    source = NODE + """
    typedef struct { global int *all[100]; } Many;
    global int table[4] = {10, 11, 12, 13};
    global Node first = {1, {table + 1, &table[3]}, 7, &first};
    global size_t numbers[2] = {(size_t)&table[2], 99};
    Node swapped(Node node) {
      global int *held = node.cells[0];
      node.cells[0] = node.cells[1], node.cells[1] = held;
      return node;
    }
    Many spread(global int *p) { Many m; for (int i = 0; i < 100; ++i) m.all[i] = p + i; return m; }
    Node last(Node node, int *private *depth, int more) {
      int *own = *depth;
      ++*own;
      return more ? last(swapped(node), &own, more - 1) : node;
    }
    kernel void k(global int *out, global uint *raw, global int *in) {
      global Node *nodes = (global Node *)raw;
      nodes[1] = swapped(first);
      first.cells[1] = in + 9;
      out[0] = *nodes[1].cells[0] * 100 + *nodes[1].next->cells[1];
      out[1] = raw[6] - raw[7] + 100 * raw[8];
      out[2] = *(global int *)numbers[0] + numbers[1];
      union { global int *p[2]; uint2 bits; } both = {{in, in + 3}};
      out[3] = both.bits.y - both.bits.x;
      out[4] = *spread(in).all[77];
      int depth = 0, *counter = &depth;
      out[5] = *last(first, &counter, 3).cells[0];
      out[6] = depth;
      global int *moved = in;
      *(uint *)&moved += 8;
      out[7] = ^(int by) { return moved[by] + depth; }(1);
      global int *expected = in + 9;
      __atomic_compare_exchange_n(&first.cells[1], &expected, in + 4, false, 5, 5);
      out[8] = *__atomic_exchange_n(&first.cells[1], in, 5);
    }"""
    found = run_clean(kloupe, tmp_path, source, [ints(9), ints(10), counting(100)], **ONE)
    assert found.tolist() == [1309, 708, 111, 12, 77, 9, 4, 7, 4]


def test_a_struct_argument_has_the_devices_size(kloupe, tmp_path):
    source = """typedef struct { global int *unused; int x; } Pair;
    kernel void k(global int *out, Pair pair) { *out = pair.x + !pair.unused; }"""
    assert run_clean(kloupe, tmp_path, source, [ints(1), value(0, 41, element="int2")], **ONE) == 42


def test_events_and_local_pointers(kloupe, tmp_path):
    source = """kernel void k(global int *out, global int *in) {
      local int a[16], b[16], *local rows[2];
      event_t events[2] = {async_work_group_copy(a, in, 16, 0),
                           async_work_group_strided_copy(b, in, 16, 2, 0)};
      wait_group_events(2, events);
      size_t i = get_local_id(0);
      if (i < 2) rows[i] = i ? b : a;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = rows[i & 1][i];
    }"""
    found = run_clean(kloupe, tmp_path, source, [ints(16), counting(32)], size=(16,), **NARROW)
    assert found.tolist() == [i << (i & 1) for i in range(16)]


def test_printf(kloupe, tmp_path):
    source = """kernel void k(global int *p) {
      printf("%u %zu %s %p\\n", get_global_id(0) - 1, sizeof p, "text", (global int *)0 + 4);
    }"""
    assert "4294967295 4 text 0x10\n" in kloupe(
        "run", write_launch(tmp_path, source, [ints(1)], **ONE)).stdout


@pytest.mark.parametrize("twins", [
    Twins("member", NODE + """
      kernel void k(global int *in, int n) {
        Node node = {0, {in, in}};
        *in = !node.cells[n + BUG]; // <- out-of-bounds-read
      }""", [ints(1), value(1)], "node.cells[2]", ONE),
    Twins("stored", """
      kernel void k(global int *in, global int *global *list) {
        list[1] = in + 3 + BUG;
        *list[1] = 1; // <- out-of-bounds-write
      }""", [ints(4), ints(2)], "`in`", ONE),
    Twins("unset", """
      kernel void k(global int *in, int n) {
        global int *list[2];
        list[0] = in;
        if (list[n + BUG]) // <- uninitialized
          *in = 1;
      }""", [ints(1), value(0)], "list", ONE),
    Twins("format", """
      kernel void k() {
        printf(BUG ? "%lu" : "%u", get_global_id(0)); // <- invalid-argument
      }""", [], "32-bit integer", ONE),
], ids=str)
def test_findings(kloupe, tmp_path, twins):
    twins.check(kloupe, tmp_path)


@pytest.mark.parametrize("seed", range(int(os.environ.get("KLOUPE_RANDOM_KERNELS", 2))))
def test_random_kernel_gives_the_same_with_either_width(kloupe, tmp_path, seed):
    wide, narrow = (run_clean(kloupe, tmp_path, random_kernel(seed), arguments(64),
                              device={"address_bits": bits}) for bits in (64, 32))
    np.testing.assert_array_equal(narrow, wide)


@pytest.mark.parametrize("fields, says", [
    ({"device": {"address_bits": 48}}, "expected 32 or 64"),
    ({"offset": [2**32 - 1]}, "do not fit the device's 32-bit size_t"),
    ({"memory": [{"buffer": "int", "count": 1, "svm_address": "0x7f0000000000"}]},
     "shared virtual memory on a device with 32-bit addresses"),
], ids=["bits", "offset", "svm"])
def test_what_does_not_fit_is_refused(kloupe, tmp_path, fields, says):
    launch = write_launch(tmp_path, "kernel void k() {}", [], **{**ONE, **fields})
    assert says in kloupe("run", launch, status=2).stderr
