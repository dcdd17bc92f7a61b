"""Each mistake with asynchronous copies, barriers and products, beside its correct twin."""
import json

import pytest

HEAD = """.version 8.5
.target sm_90a
.address_size 64
.visible .entry k(.param .u64 buffer) {
  .shared .align 1024 .b8 tile[4096];
  .shared .align 8 .b64 full;
  .reg .b32 %r<8>, %thread, %mine; .reg .b64 %d, %data, %own; .reg .pred %p, %first;
  mov.u32 %thread, %tid.x; setp.eq.u32 %first, %thread, 0;
  ld.param.u64 %data, [buffer]; mad.wide.u32 %own, %thread, 16, %data;
  mov.u32 %mine, tile; mad.lo.u32 %mine, %thread, 16, %mine;
"""
COPY = "cp.async.ca.shared.global [%mine], [%own], 16; cp.async.commit_group;\n"
INIT = "@%first mbarrier.init.shared.b64 [full], 1; bar.sync 0;\n"
BULK = """@%first mbarrier.arrive.expect_tx.shared.b64 _, [full], {};
@%first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes
  [tile], [%data], 2048, [full];
"""
WAIT = "again: mbarrier.try_wait.parity.shared.b64 %p, [full], 0; @!%p bra again;"
FILL = "st.shared.v4.b32 [%mine], {0, 0, 0, 0}; bar.sync 0;\n"
PRODUCT = FILL + """mov.u32 %r4, tile; bfe.u32 %r4, %r4, 4, 14; cvt.u64.u32 %d, %r4;
wgmma.fence.sync.aligned;
wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0, %r1, %r2, %r3}, %d, %d, 0, 1, 1, 0, 0;
wgmma.commit_group.sync.aligned; mov.b32 %r5, %r1;
"""
STORE = FILL + """@%first cp.async.bulk.global.shared::cta.bulk_group [%data], [tile], 2048;
cp.async.bulk.commit_group;
"""
READ = "ld.shared.u32 %r0, [%mine]; // here"

CASES = {
    "own copy": ("missing-wait", COPY + "{}\n" + READ, "", "cp.async.wait_group 0;"),
    "one group too few":
    ("missing-wait", "cp.async.commit_group;" + COPY + "cp.async.wait_group {};\n" + READ, "1",
     "0"),
    "another's copy": ("data-race", COPY + "{} bar.sync 0;\nxor.b32 %mine, %mine, 16;" + READ, "",
                       "cp.async.wait_all;"),
    "bulk copy": ("missing-wait", INIT + BULK.format(2048) + "{}\n" + READ, "bar.sync 0;", WAIT),
    "too many bytes expected": ("deadlock", INIT + BULK + WAIT + " // here", "4096", "2048"),
    "no init": ("uninitialized", "{}@%first mbarrier.arrive.shared.b64 _, [full]; // here", "",
                INIT),
    "source of a store":
    ("missing-wait", STORE + "{} bar.sync 0;\n@%first st.shared.u32 [%mine], 1; // here", "",
     "cp.async.bulk.wait_group.read 0;"),
    "accumulator":
    ("missing-wait",
     PRODUCT + "wgmma.wait_group.sync.aligned {};\nst.global.u32 [%own], %r5; // here", "1", "0"),
    "half of an accumulator":
    ("missing-wait", PRODUCT + ".reg .b16 %h<2>; mov.b32 {%h0, %h1}, %r1; mov.b32 %r5, {%h1, 0};"
     "wgmma.wait_group.sync.aligned {};\nst.global.u32 [%own], %r5; // here", "1", "0"),
    "matrix of a product": ("missing-wait",
                            PRODUCT + "{}\n@%first st.shared.u32 [tile], 1; // here", "",
                            "wgmma.wait_group.sync.aligned 0;"),
    "row past the end":
    ("out-of-bounds-read",
     FILL + "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [tile+{}]; // here", "4096", "16"),
    "unset factor":
    ("uninitialized", "{}ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%mine];\n"
     "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r1, %r2}, {%r0}, {%thread}, {0, 0};\n"
     "st.global.u32 [%own], %r1; // here", "", FILL),
    "no texture": ("null-access", "setp.lt.u32 %p, %thread, {};\n"
                   "@%p tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%data, {%thread}]; // here", "1",
                   "0"), }


def run(kloupe, folder, body, status):
    text = HEAD + body + "\nret;\n}\n"
    (folder / "k.ptx").write_text(text)
    (folder / "k.json").write_text(
        json.dumps({
            "version": 2,
            "binary": "k.ptx",
            "kernel": "k",
            "grid": [1],
            "block": [128],
            "args": [{
                "buffer": "int",
                "count": 512,
                "range": [0, 1]}]}))
    return text, kloupe("run", "--json", folder / "k.json", status=status)


@pytest.mark.parametrize("name", CASES)
def test_the_mistake_is_found_and_its_twin_is_clean(kloupe, tmp_path, name):
    kind, body, wrong, right = CASES[name]
    text, result = run(kloupe, tmp_path, body.replace("{}", wrong), 1)
    found = [(each["kind"], each["line"]) for each in json.loads(result.stdout)["findings"]]
    assert found == [(kind, text[:text.index("// here")].count("\n") + 1)]
    run(kloupe, tmp_path, body.replace("{}", right), 0)


@pytest.mark.parametrize("line, message", [
    ("mma.sync.aligned.m16n8k9.row.col.f32.f16.f16.f32 %r0, %r0, %r0, %r0;", "no such shape"),
    ("mma.sync.aligned.m16n8k16.row.col.s32.f16.f16.s32 %r0, %r0, %r0, %r0;", "do not go together"),
    ("cp.async.ca.shared.global [%mine], [%own], 5;", "4, 8 or 16 bytes, not 5"),
    ("tex.2dms.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%d, {%r0, %r0, %r0, %r0}];",
     "multi-sample textures")])
def test_what_cannot_run_is_named_with_its_line(kloupe, tmp_path, line, message):
    error = run(kloupe, tmp_path, line, 2)[1].stderr
    assert "k.ptx:11" in error and message in error


@pytest.mark.parametrize("name", ["half", "half_sm90", "tf32"])
def test_tritons_products_are_the_gpus_bit_for_bit(kloupe, shared, tmp_path, name):
    folder = shared / f"ptx-launches/triton_matmul_{name}"
    kloupe("run", folder / "launch.json", "--out", tmp_path)
    assert (tmp_path / "arg0.bin").read_bytes() == (folder / "out0.bin").read_bytes()
