"""The sub-group extensions and float atomics in the engine, against NumPy."""

import json

import numpy as np
import pytest
import sub_groups

INTEL = {"version": 300, "extensions": ["cl_intel_subgroups", "cl_intel_subgroups_short",
                                        "cl_intel_required_subgroup_size"]}


@pytest.fixture
def run(kloupe, tmp_path):
    def run(source, size, args, *flags, status=0, **more):
        (tmp_path / "k.cl").write_text(source)
        launch = {"source": "k.cl", "kernel": "k", "global": [size], "local": [size], "args": args,
                  "options": "-cl-std=CL3.0", **more}
        (tmp_path / "k.json").write_text(json.dumps(launch))
        return kloupe.json("run", tmp_path / "k.json", "--out", tmp_path, *flags, status=status)
    return run


def buffer(element, count, start=0, step=0):
    return {"buffer": element, "count": count, "range": [start, step]}


@pytest.mark.parametrize("size", [12, 64])
def test_each_khronos_function(run, tmp_path, size):
    run(sub_groups.SOURCE, sub_groups.GROUP,
        [{"buffer": "int", "data": sub_groups.VALUES.tolist()},
         buffer("double", len(sub_groups.CALLS) * sub_groups.GROUP)],
        "--sub-group-size", size, "--checks", "memory,races")
    assert sub_groups.faults((tmp_path / "arg1.bin").read_bytes(), size) == {}


def test_only_using_what_no_lane_gave_is_a_finding(run, tmp_path):
    source = """kernel void k(global int *sums) {
        int x = get_local_id(0);
        for (uint step = 16; step; step /= 2) x += sub_group_shuffle_down(x, step);
        if (get_sub_group_local_id() <= LAST) sums[get_sub_group_id()] = x;
      }"""
    run(source.replace("LAST", "0"), 64, [buffer("int", 2)])
    assert np.fromfile(tmp_path / "arg0.bin", "i4").tolist() == [496, 1520]
    found, = run(source.replace("<= LAST", "== 1"), 64, [buffer("int", 2)], status=1)["findings"]
    assert (found["kind"], found["line"], found["related"][0]["line"]) == ("uninitialized", 4, 3)
    assert "takes no part" in found["related"][0]["message"]


def test_lanes_that_leave_a_loop_meet_again(run, tmp_path):
    run("""kernel void k(global uint *out) {
        uint lane = get_sub_group_local_id(), seen = 0;
        for (uint turn = 0; turn < lane % 4; turn++) seen += sub_group_non_uniform_reduce_add(1);
        out[lane] = 100 * seen + sub_group_ballot_bit_count(sub_group_ballot(1));
      }""", 8, [buffer("uint", 8)])
    assert np.fromfile(tmp_path / "arg0.bin", "u4").tolist() == [8, 608, 1008, 1208] * 2


def test_intel_shuffles_and_blocks(run, tmp_path):
    run("""__attribute__((intel_reqd_sub_group_size(8)))
      kernel void k(global uint *in, global uint *out, global uint4 *moved, global ushort *narrow) {
        uint start = 16 * get_sub_group_id();
        uint2 rows = intel_sub_group_block_read2(in + start);
        intel_sub_group_block_write2(out + start, rows.yx);
        moved[get_local_id(0)] = (uint4)(intel_sub_group_shuffle_down(rows.x, rows.y, 3),
                                         intel_sub_group_shuffle_up(rows.x, rows.y, 3),
                                         intel_sub_group_shuffle_xor(rows, 1).y,
                                         intel_sub_group_shuffle(rows, 5).x);
        intel_sub_group_block_write_us(narrow + start / 2,
                                       intel_sub_group_scan_inclusive_add((ushort)rows.x));
      }""", 16, [buffer("uint", 32, 0, 1), buffer("uint", 32), buffer("uint", 64),
                 buffer("ushort", 16)], device=INTEL)
    rows, lanes = np.arange(32).reshape(2, 2, 8), np.arange(8)
    assert (np.fromfile(tmp_path / "arg1.bin", "u4") == rows[:, ::-1].ravel()).all()
    moved = [[start + lane + 3, start + lane + 5, start + 8 + (lane ^ 1), start + 5]
             for start in (0, 16) for lane in lanes]
    assert np.fromfile(tmp_path / "arg2.bin", "u4").reshape(-1, 4).tolist() == moved
    assert (np.fromfile(tmp_path / "arg3.bin", "u2") == rows[:, 0].cumsum(1).ravel()).all()


def test_intel_blocks_of_an_image(run, tmp_path):
    image = {"image": "2d", "size": [10, 3], "order": "R", "type": "UNSIGNED_INT32"}
    run("""__attribute__((intel_reqd_sub_group_size(8)))
      kernel void k(read_only image2d_t in, write_only image2d_t out) {
        intel_sub_group_block_write2(out, (int2)(12, 0),
                                     intel_sub_group_block_read2(in, (int2)(-8, 2)));
      }""", 8, [{**image, "range": [0, 1]}, {**image, "fill": 0}], device=INTEL,
        options="-cl-std=CL1.2")
    assert np.fromfile(tmp_path / "arg1.bin", "u4").reshape(3, 10).tolist() == [
        [0, 0, 0, 20, 20, 20, 21, 22, 23, 24]] * 2 + [[0] * 10]


@pytest.mark.parametrize("real, dtype", [("half", "f2"), ("float", "f4"), ("double", "f8")])
def test_float_atomics(run, tmp_path, real, dtype):
    run(f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
      kernel void k(global atomic_{real} *cells) {{
        {real} x = get_local_id(0) - 2.5f;
        atomic_fetch_add(cells, x);
        atomic_fetch_sub_explicit(cells + 1, x, memory_order_relaxed);
        atomic_fetch_min(cells + 2, x);
        atomic_fetch_max_explicit(cells + 3, x, memory_order_relaxed, memory_scope_device);
      }}""", 8, [buffer(real, 4)])
    assert np.fromfile(tmp_path / "arg0.bin", dtype).tolist() == [8, -8, -2.5, 4.5]


def test_they_build_for_gpus(kloupe, tmp_path):
    (tmp_path / "k.cl").write_text("""kernel void k(global uint *p, global atomic_float *sum) {
        uint x = p[get_global_id(0)];
        if (x % 3)
          p[x] = sub_group_clustered_reduce_xor(x, 4) + sub_group_rotate((char)x, 1) +
                 sub_group_ballot_exclusive_scan(sub_group_ballot(x & 1)) +
                 dot_4x8packed_uu_uint(x, p[1]);
        atomic_fetch_add(sum, x);
      #ifdef cl_amd_media_ops
        p[1] = amd_sad(amd_bitalign(x, p[2], 8), amd_bfe(x, p[3], 5), 0);
      #endif
      }""")
    for arch, wanted in [("gfx906", ["v_sad_u8", "v_alignbit_b32", "v_bfe_u32", "ds_bpermute"]),
                         ("sm_90", ["vote.sync.ballot", "activemask", "add.f32"])]:
        listing = kloupe("disasm", tmp_path / "k.cl", "--arch", arch,
                         "--options", "-cl-std=CL3.0").stdout
        assert [word for word in wanted if word not in listing] == []
