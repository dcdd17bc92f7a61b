"""The quick form, which runs rows of work-items in vectors, against the exact one."""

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
        results.append((report["findings"], [file.read_bytes() for file in sorted(out.iterdir())]))
    assert results[0] == results[1]
    return report["row_lanes"], [finding["kind"] for finding in report["findings"]]


@pytest.mark.parametrize("seed, lanes", [(1, 16), (2, 8), (3, 4), (4, 16)])
def test_random_kernels(kloupe, tmp_path, seed, lanes):
    source = random_kernel(seed, plain=True)
    launch = write_launch(tmp_path, source, arguments(128), size=[128])
    assert both_ways(kloupe, tmp_path, launch, lanes) == (lanes, [])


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


@pytest.mark.parametrize("lanes", [4, 16])
def test_lanes_that_part_and_meet(kloupe, tmp_path, lanes):
    launch = write_launch(tmp_path, CONTROL, [ints(512), counting(512, start=1, step=3), value(5)],
                          size=[32, 16], local=[8, 8])
    assert both_ways(kloupe, tmp_path, launch, lanes) == (min(lanes, 8), [])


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


def test_a_large_launch_runs_in_rows_unasked(kloupe, tmp_path):
    launch = write_launch(tmp_path, """
        kernel void k(global int *out) { out[get_global_id(0)] += get_group_id(0); }""",
                          [counting(8192)], size=[8192])
    assert kloupe.json("run", launch, "--out", tmp_path)["row_lanes"] >= 8
    numbers = np.arange(8192)
    assert (np.fromfile(tmp_path / "arg0.bin", "i4") == numbers + numbers // 16).all()
