"""The quick form, which runs rows of work-items in vectors, against the exact one."""

import os
import random

import numpy as np
import pytest
from engine_launches import counting, ints, unset, value, write_launch
from engine_random import arguments, random_kernel


def both_ways(kloupe, folder, launch, lanes, *flags):
    """Checks that both forms give the same, and gives the lanes that ran and the findings."""
    results = []
    for rows in (0, lanes):
        out = folder / f"rows{rows}"
        report = kloupe.json("run", launch, "--out", out, *flags, status=(0, 1),
                             env={"KLOUPE_ROWS": str(rows)})
        results.append((report["findings"], report["printed"],
                        [file.read_bytes() for file in sorted(out.iterdir())]))
    assert results[0] == results[1]
    return report["row_lanes"], [finding["kind"] for finding in report["findings"]]


def singly(kloupe, folder, launch, *flags):
    """Whether the quick form for single work-items ran, and the findings."""
    kinds = both_ways(kloupe, folder, launch, 1, *flags)[1]
    result = kloupe("run", launch, *flags, status=(0, 1), env={"KLOUPE_ROWS": "1"})
    return "did not run in rows" not in result.stderr, kinds


SEEDS = int(os.environ.get("ROWS_SEEDS", 4))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_kernels(kloupe, tmp_path, seed):
    lanes = [16, 8, 4][seed % 3]
    source = random_kernel(seed)
    launch = write_launch(tmp_path, source, arguments(128), size=[128])
    assert both_ways(kloupe, tmp_path, launch, lanes) == (lanes, [])


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_random_kernels_in_the_rows_of_a_profile(kloupe, tmp_path, seed):
    lanes = [64, 32][seed % 2]
    source = random_kernel(seed).replace("tile[16]", "tile[64]")
    launch = write_launch(tmp_path, source, arguments(256), size=[256], local=[64])
    assert both_ways(kloupe, tmp_path, launch, lanes) == (lanes, [])


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_kernels_singly(kloupe, tmp_path, seed):
    launch = write_launch(tmp_path, random_kernel(seed), arguments(128), size=[128])
    assert singly(kloupe, tmp_path, launch) == (True, [])


CONTROL = """
    kernel void k(global int *out, global const int *in, int n) {
      local int tile[8][8];
      int x = get_local_id(0), y = get_local_id(1), sum = 0;
      int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
      tile[y][x] = in[i];
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int a = 0; a < n; a++) {
        if ((i + a) % 3 == 0) continue;
        for (int b = 0; b < 8; b++) {
          if (tile[b][(x + a) & 7] % 7 == 0) goto done;
          if (b == n) break;
          sum += tile[x][b] / (a + 1);
        }
        switch (sum & 3) { case 0: sum += 5; break; case 1: sum ^= a; case 2: sum += x; }
      }
      if (i > 0) sum += in[i - 1u];
    done:
      if (y == 3) return;
      for (uint v = i; v > 1; v = v & 1 ? 3 * v + 1 : v / 2) sum++;
      out[i] = sum + convert_int_rte(sqrt((float)i) * exp(x * 0.5f));
    }"""


@pytest.mark.parametrize("lanes, used", [(4, 4), (16, 8), (64, 64)])
def test_lanes_that_part_and_meet(kloupe, tmp_path, lanes, used):
    launch = write_launch(tmp_path, CONTROL, [ints(512), counting(512, start=1, step=3), value(5)],
                          size=[32, 16], local=[8, 8])
    assert both_ways(kloupe, tmp_path, launch, lanes) == (used, [])


def test_groups_that_fill_no_vector(kloupe, tmp_path):
    launch = write_launch(tmp_path, CONTROL.replace("tile[b][(x + a) & 7]", "tile[b % 3][x]")
                          .replace("tile[x][b]", "tile[y][b % 7]"),
                          [ints(126), counting(126, start=1, step=3), value(5)],
                          size=[14, 9], local=[7, 3])
    assert singly(kloupe, tmp_path, launch) == (True, [])


@pytest.mark.parametrize("lanes", [1, 8])
def test_a_product_of_constants_is_fused_in_every_form(kloupe, tmp_path, lanes):
    launch = write_launch(tmp_path, """
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global float4 *out, global const float *in) {
          float a = 0.1f, b = 0.3f, x = in[get_global_id(0)];
          half c = a, d = b, e = -0.03f;
          out[get_global_id(0)] =
              (float4)(a * b + x, mad(a, b, x), dot((float2)(a, x), (float2)(b, 1)), c * d + e);
        }""", [counting(256, "float"), counting(64, "float", -0.04, 0.0003)])
    assert both_ways(kloupe, tmp_path, launch, lanes) == (lanes, [])
    x = (-0.04 + 0.0003 * np.arange(64)).astype("f4")
    fused = (float(np.float32(0.1)) * float(np.float32(0.3)) + x.astype("f8")).astype("f4")
    out = np.fromfile(tmp_path / "rows0/arg0.bin", "f4").reshape(64, 4)
    assert (out[:, :3] == fused[:, None]).all()


@pytest.mark.parametrize("element", ["uchar", "short", "int", "long"])
def test_accesses_of_each_width_and_spacing(kloupe, tmp_path, element):
    """With all lanes, and with some."""
    places = ["i", "2 * i", "3 * i + 1", "5 * i", "i * 37 % 64"]
    steps = [f"((global {element}{width} *)out)[{place}] += "
             f"((global {element}{width} *)in)[{place}];"
             f"out += 320 * {width or 1}; in += 320 * {width or 1};"
             for width in ("", 2, 4, 8) for place in places[:None if width in ("", 4) else 1]]
    count = 320 * (5 + 2 + 20 + 8)
    launch = write_launch(tmp_path, f"""
        void steps(global {element} *out, global const {element} *in, int i) {{ {" ".join(steps)} }}
        kernel void k(global {element} *out, global const {element} *in, uint some) {{
          int i = get_global_id(0);
          if (i < 32 || some >> i % 32 & 1) steps(out, in, i);
        }}""", [{"buffer": element, "count": count, "fill": 3},
                {"buffer": element, "count": count, "data": [n * 7 % 101 for n in range(count)]},
                value(0x5a0f31e6)])
    assert both_ways(kloupe, tmp_path, launch, 16) == (16, [])


@pytest.mark.parametrize("body, kind", [
    ("out[i + 1] = 1;", "out-of-bounds-write"),
    ("out[i] = in[i - 1];", "out-of-bounds-read"),
    ("out[i] = 9 / (in[i] - 700);", "division-by-zero"),
    ("out[i] = i == 901 ? never[i] : 0;", "uninitialized"),
    ("if (l != 7) tile[l] = i; barrier(CLK_LOCAL_MEM_FENCE); out[i] = tile[31 - l];",
     "uninitialized"),
    ("if (i != 333) barrier(CLK_LOCAL_MEM_FENCE);", "barrier-divergence"),
    ("out[i / 2] = i;", "data-race"),
    ("out[i == 1023 ? 0 : i] = i;", "data-race"),
    ("if (i == 1000) out[5] = 1; else never[i] = out[i];", "data-race"),
    ("tile[l] = i; out[i] = tile[l & ~1];", "data-race"),
    ("never[i] = out[i & ~1]; if (l & 1) out[i - 1] = 1;", "data-race"),
    ("never[i] = out[i & ~1]; if (~l & 1) out[i] = 1;", "data-race"),
    ("out[i] = i; barrier(CLK_LOCAL_MEM_FENCE); never[i] = out[i ^ 16];", "data-race"),
    ("out[i] = i; barrier(CLK_GLOBAL_MEM_FENCE); never[i] = out[i ^ 32];", "data-race"),
    ("out[i] = i; barrier(CLK_GLOBAL_MEM_FENCE); never[i] = out[i ^ 16];", None),
])
def test_a_fault_is_left_to_the_exact_form(kloupe, tmp_path, body, kind):
    launch = write_launch(tmp_path, f"""
        kernel void k(global int *out, global const int *in, global int *never) {{
          local int tile[32];
          int i = get_global_id(0), l = get_local_id(0);
          {body}
        }}""", [ints(1024), counting(1024), unset(1024)], size=[1024], local=[32])
    lanes, kinds = both_ways(kloupe, tmp_path, launch, 16, "--threads", 2)
    assert (lanes, kinds[:1]) == ((1, [kind]) if kind else (16, []))
    assert singly(kloupe, tmp_path, launch, "--threads", 2) == (not kind, kinds)
    # Coverage has rows of a whole warp.
    counted = both_ways(kloupe, tmp_path, launch, 16, "--threads", 2, "--lcov", tmp_path / "k.info")
    assert counted == (1 if kind else 32, kinds)


@pytest.mark.parametrize("x, expected", [
    ("i % 32", (16, [])),
    ("i % 32 / 2", (1, ["data-race"])),
])
def test_each_pixel_has_one_writer(kloupe, tmp_path, x, expected):
    image = {"image": "2d", "size": [32, 32], "order": "RGBA", "type": "FLOAT", "fill": 0}
    launch = write_launch(tmp_path, f"""
        kernel void k(write_only image2d_t out) {{
          int i = get_global_id(0);
          write_imagef(out, (int2)({x}, i / 32), (float4)(i));
        }}""", [image], size=[1024], local=[32])
    assert both_ways(kloupe, tmp_path, launch, 16) == expected


def test_a_stored_pointer_that_leads_into_a_written_argument(kloupe, tmp_path):
    address = 0x7000000000
    launch = write_launch(tmp_path, """
        kernel void k(global int *shared, global ulong *stored, global int *out) {
          int i = get_global_id(0);
          shared[i] = i;
          out[i] = ((global int *)stored[0])[(i + 500) % 1024];
        }""", [{"memory": 0}, {"buffer": "ulong", "count": 1, "fill": address}, ints(1024)],
                          size=[1024], local=[32], memory=[{**ints(1024), "svm_address": address}])
    assert both_ways(kloupe, tmp_path, launch, 16) == (1, ["data-race"])


def test_a_race_after_different_barriers_with_only_races_checked(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global int *out) {
          local int tile[16];
          int l = get_local_id(0);
          if (l < 16) { barrier(CLK_LOCAL_MEM_FENCE); tile[l] = l; }
          else { barrier(CLK_LOCAL_MEM_FENCE); out[get_global_id(0)] = tile[l - 16]; }
        }""", [ints(1024)], size=[1024], local=[32])
    assert both_ways(kloupe, tmp_path, launch, 16, "--checks", "races") == (1, ["data-race"])


def exchanges(seed):
    """Reads and writes of neighbours' cells, with barriers that may or may not be enough."""
    choose = random.Random(seed).choice
    steps = []
    for _ in range(3):
        memory, fence = choose([("tile", "LOCAL"), ("own", "GLOBAL")])
        for access in ("{} = sum;", "sum += {};", "sum ^= {};"):
            shared = ["& 30", "& 62"] if access.startswith("sum") else []
            mask = choose(["^ 0", "^ 1", "^ 20", "^ 32", *shared])
            flag = f"CLK_{choose([fence] * 20 + ['LOCAL', 'GLOBAL'])}_MEM_FENCE"
            waits = [f"barrier({flag});"] * 4 + [f"sub_group_barrier({flag});"] * 3 + [""]
            steps += [access.format(f"{memory}[l {mask}]"), choose(waits)]
    return """
        kernel void k(global int *out, global int *work) {
          local int tile[64];
          int l = get_local_id(0), sum = l;
          global int *own = work + 64 * get_group_id(0);
          %s
          out[get_global_id(0)] = sum;
        }""" % "\n".join(steps)


def test_tags_pass_just_the_exchanges_that_have_no_race(kloupe, tmp_path):
    verdicts = set()
    for seed in range(4 * SEEDS):
        launch = write_launch(tmp_path, exchanges(seed), [ints(128), ints(128)], size=[128],
                              local=[64], options="-cl-std=CL3.0")
        lanes, kinds = both_ways(kloupe, tmp_path, launch, 8, "--checks", "all,same-value-races")
        assert (lanes == 8) == (kinds == []), seed
        assert singly(kloupe, tmp_path, launch, "--checks", "all,same-value-races") == (
            not kinds, kinds)
        verdicts.add(lanes)
    assert verdicts == {1, 8}


def tile_launch(folder, stores):
    return write_launch(folder, f"""
        kernel void k(global int *out) {{
          local int tile[32];
          int l = get_local_id(0);
          tile[l] = 0;
          barrier(CLK_LOCAL_MEM_FENCE);
          {stores}
          barrier(CLK_LOCAL_MEM_FENCE);
          out[get_global_id(0)] = tile[31 - l];
        }}""", [ints(64)], size=[64], local=[32])


@pytest.mark.parametrize("stores, races", [
    ("tile[min(l, 20)] = min(l, 20) * 3;", False),
    ("tile[0] = 7;", False),
    ("tile[l] = 1; tile[l] = l;", False),
    ("tile[l] = 5; tile[l ^ 17] = 5;", False),
    ("tile[min(l, 30)] = l;", True),
    ("tile[l & 15] = l;", True),
    ("if (l == 1) { tile[0] = 1; tile[0] = 2; } if (l == 0) tile[0] = 2;", True),
    ("tile[3] = 4; if (l == 9) tile[3] = 5;", True),
    ("if (l == 1) tile[0] = 0x101; if (l == 0) *(local char *)tile = 1;", True),
])
def test_stores_of_one_value_stay_in_the_quick_form(kloupe, tmp_path, stores, races):
    launch = tile_launch(tmp_path, stores)
    lanes, kinds = both_ways(kloupe, tmp_path, launch, 8)
    assert (lanes, kinds[:1]) == ((1, ["data-race"]) if races else (8, []))
    assert singly(kloupe, tmp_path, launch) == (not races, kinds)


def test_stores_of_one_value_race_if_that_is_asked_for(kloupe, tmp_path):
    launch = tile_launch(tmp_path, "tile[0] = 7;")
    assert both_ways(kloupe, tmp_path, launch, 8, "--checks", "all,same-value-races") == (
        1, ["data-race"])


def test_random_stores_to_a_tile(kloupe, tmp_path):
    verdicts = set()
    for seed in range(3 * SEEDS):
        choose = random.Random(seed).choice
        stores = " ".join(
            f"if ({choose(['l == 1', 'l == 2', 'l == 9', 'l < 3', 'l > 28', '1'])}) "
            f"tile[{choose(['l', 'l', 'l / 2', '1', '(l * 7 + 2) % 32'])}] = "
            f"{choose(['0', '1', '1', '1', 'l & 1'])};" for _ in range(3))
        verdicts.add(both_ways(kloupe, tmp_path, tile_launch(tmp_path, stores), 8)[0])
    assert verdicts == {1, 8}


def test_single_work_items_leave_computing_with_unset_bits_to_the_exact_form(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global int *out, int n) {
          int own[4];
          own[n] = 3;
          out[get_global_id(0)] = (own[n] + own[0] * (n == 0)) * 5;
        }""", [ints(15), value(2)], size=[15], local=[5])
    assert singly(kloupe, tmp_path, launch) == (False, [])


@pytest.mark.parametrize("rows", ["0", "8"])
def test_a_large_kernel_from_the_cache_has_the_same_findings(kloupe, tmp_path, rows):
    """One of them is worded by a service, and a line that moves is not taken from the cache."""
    def run(blank_lines, size):
        launch = write_launch(tmp_path, "kernel void k(global int *out, int n) {"
                              + "\n" * blank_lines
                              + "int i = get_global_id(0), x = i;\n"
                              + "x = (x ^ x >> 3) * 5 + (x & n);" * 450
                              + "\nout[i] = x + mul24(i > 63 ? 1 << 30 : 1, n); }",
                              [ints(64), value(3)], size=[size])
        report = kloupe.json("run", launch, "--out", tmp_path, status=(0, 1),
                             env={"KLOUPE_ROWS": rows, "XDG_CACHE_HOME": str(tmp_path)})
        return report["findings"], report["row_lanes"], (tmp_path / "arg0.bin").read_bytes()

    for size in (64, 80):
        first = run(1, size)
        assert run(1, size) == first
    assert sorted((finding["kind"], finding["line"]) for finding in first[0]) == [
        ("invalid-argument", 4), ("out-of-bounds-write", 4)]
    assert {finding["line"] for finding in run(3, 80)[0]} == {6}


def test_the_next_run_remembers_that_a_kernel_was_hot(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global uint *out, int rounds) {
          uint x = get_global_id(0);
          for (int i = 0; i < rounds; i++) x = (x ^ x >> 7) * 2654435761u + i;
          out[get_global_id(0)] = x;
        }""", [counting(16, "uint"), value(25_000_000)], size=[16])
    runs = [(kloupe.json("run", launch, "--out", tmp_path)["row_lanes"],
             (tmp_path / "arg0.bin").read_bytes()) for _ in range(2)]
    assert runs[0][0] == 1 and runs[1][0] >= 8 and runs[0][1] == runs[1][1]


@pytest.mark.parametrize("body, lanes", [
    ("out[i] = sub_group_scan_inclusive_add(i) + sub_group_shuffle_xor(i, 19);", 16),
    ("out[i] = work_group_reduce_max(in[i] % 11);", 16),
    ("out[i] = i % 3 ? sub_group_non_uniform_reduce_add(i) : 0;", 1),
    ("out[i] = atomic_add(total, i);", 16),
    ("if (i % 3) out[atomic_inc(total)] = i;", 16),
    ("for (int j = 0; j < 2; j++) out[i] += atomic_inc(total);", 1),
    ("out[i] = atomic_inc(total); atomic_add(total, 2);", 1),
    ('if (in[i] < 0) printf("%d", atomic_inc(total)); out[i] = 1;', 16),
    ('if (in[i] % 300 == 0) printf("%d ", i);', 1),
    ("for (int j = 0; j < in[3]; j++) out[(i + j / 9) % 1024] = j;", 16),
    ("local int *from = a, *to = b; a[l] = i;"
     "for (int j = 0; j < in[3]; j++) { barrier(CLK_LOCAL_MEM_FENCE); to[l] = from[63 - l] + j;"
     "local int *t = from; from = to; to = t; } out[i] = from[l];", 16),
])
def test_what_else_runs_in_rows(kloupe, tmp_path, body, lanes):
    launch = write_launch(tmp_path, f"""
        kernel void k(global int *out, global const int *in, global int *total) {{
          local int a[64], b[64];
          int i = get_global_id(0), l = get_local_id(0);
          {body}
        }}""", [ints(1024), counting(1024), ints(1)], size=[1024], local=[64],
                          options="-cl-std=CL3.0")
    assert both_ways(kloupe, tmp_path, launch, 16, "--threads", 2) == (lanes, [])


def test_threads_print_and_draw_tickets_as_one_would(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global int *total, int draws) {
          if (get_local_id(0) == 5) printf("%d ", draws ? atomic_inc(total) : (int)get_group_id(0));
        }""", [ints(1), value(0)], size=[65536], local=[16])
    expected = "".join(f"{group} " for group in range(4096))
    assert kloupe.json("run", launch, "--threads", 4)["printed"] == expected
    launch.write_text(launch.read_text().replace("[0]", "[1]"))
    assert kloupe.json("run", launch, "--threads", 4)["printed"] == expected


def test_a_barrier_that_the_optimizer_removes(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global int *out, uint n) {
          if (n * 2 % 2) barrier(CLK_LOCAL_MEM_FENCE);
          out[get_global_id(0)] = 1;
        }""", [ints(8192), value(3)], size=[8192])
    assert both_ways(kloupe, tmp_path, launch, 8) == (8, [])


def test_a_large_launch_runs_in_rows_unasked(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global int *out) { out[get_global_id(0)] += get_group_id(0); }""",
                          [counting(8192)], size=[8192])
    assert kloupe.json("run", launch, "--out", tmp_path)["row_lanes"] >= 8
    numbers = np.arange(8192)
    assert (np.fromfile(tmp_path / "arg0.bin", "i4") == numbers + numbers // 16).all()


def test_a_value_that_only_the_next_iteration_reads(kloupe, tmp_path):
    source = """kernel void k(global int *out, global const int *in) {
                  int i = get_global_id(0), now = i, before = 0;
                  for (int step = 0; step < in[i]; step++) {
                    int next = in[now & 127];
                    out[i] += before;
                    before = now;
                    now = next;
                  }
                }"""
    launch = write_launch(tmp_path, source, [counting(128), counting(128, start=1)], size=[128])
    assert both_ways(kloupe, tmp_path, launch, 8) == (8, [])
