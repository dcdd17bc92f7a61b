"""What lies beyond single instructions: spaces, calls, linking, barriers and old files."""

import json

import numpy as np
import pytest

from ptx_runs import HEADER, kernel, run

STORE = "st.global.u32 [%own], %r0;"
FACTORIAL = """.func (.param .b32 result) factorial(.param .b32 n) {
.local .u32 kept; .reg .b32 %n, %less; .reg .pred %last;
ld.param.b32 %n, [n]; st.local.u32 [kept], %n; st.param.b32 [result], 1;
setp.eq.u32 %last, %n, 0; @%last ret;
sub.u32 %less, %n, 1;
{ .param .b32 in; .param .b32 out; st.param.b32 [in], %less;
  call (out), factorial, (in); ld.param.b32 %less, [out]; }
ld.local.u32 %n, [kept]; mul.lo.u32 %n, %n, %less; st.param.b32 [result], %n; ret; }"""
TWO_FUNCTIONS = """.func (.reg .u32 y) twice(.reg .u32 x) { add.u32 y, x, x; ret; }
.func (.reg .u32 y) square(.reg .u32 x) { mul.lo.u32 y, x, x; ret; }
.global .u64 table[2] = {twice, square};"""

# What comes before the kernel, its body, and what threads 0 to 3 leave in %r0.
PROGRAMS = {
    "recursion": (FACTORIAL, "add.u32 %r1, %t, 3; call (%r0), factorial, (%r1);",
                  [6, 24, 120, 720]),
    "indirect call": (TWO_FUNCTIONS, """and.b32 %r1, %t, 1; ld.global.u64 %rd0, table[%r1];
        add.u32 %r1, %t, 2; kind: .callprototype (.reg .u32 _) _ (.reg .u32 _);
        call (%r0), %rd0, (%r1), kind;""", [4, 9, 8, 25]),
    "struct by value": (""".func (.param .align 8 .b8 r[16]) swap(.param .align 8 .b8 s[12]) {
        .reg .b32 %a, %b; .reg .b64 %at; mov.u64 %at, s; ld.local.u32 %a, [%at+8];
        ld.param.u16 %b, [s+2]; st.param.v2.b32 [r+8], {%a, %b}; ret; }""",
                        """.param .align 8 .b8 in[12]; .param .align 8 .b8 back[16];
        st.param.b16 [in+2], 100; st.param.b32 [in+8], %t; call (back), swap, (in);
        ld.param.v2.b32 {%r1, %r2}, [back+8]; add.u32 %r0, %r1, %r2;""", [100, 101, 102, 103]),
    "exit in a function": (""".func leave(.reg .u32 n) {
        .reg .pred p; setp.eq.u32 p, n, 2; @p exit; }""",
                           "call leave, (%t); mov.u32 %r0, 7;",
                           [7, 7, 0, 7]),
    "brx": ("", """ways: .branchtargets A, B, A, C; min.u32 %r1, %t, 3; brx.idx %r1, ways;
        A: mov.u32 %r0, 5; bra DONE; B: mov.u32 %r0, 6; bra DONE; C: mov.u32 %r0, 9; DONE:""",
            [5, 6, 5, 9]),
    "initializers": (""".const .f32 grid[][2] = {{1.0, 2.5e0}, {-.5}};
        .global .u32 words[] = {(1 << 4) + 2, 0x10 * 2, 010, -1 > 0 ? 3 : 4};
        .global .u64 second = generic(words) + 4;
        .global .align 8 .u8 packed[8] = {0xFF(words), 0xFF00(words), 0xFF0000(words),
          0xFF000000(words), 0xFF00000000(words), 0xFF0000000000(words), 0xFF000000000000(words),
          0xFF00000000000000(words)};""",
                     """ld.global.u64 %rd0, [second]; ld.u32 %r1, [%rd0]; and.b32 %r5, %t, 3;
        ld.global.u64 %rd1, [packed]; mad.wide.u32 %rd1, %r5, 4, %rd1; ld.global.u32 %r2, [%rd1];
        mov.u32 %r3, grid; mad.lo.u32 %r3, %r5, 4, %r3; ld.const.f32 %f0, [%r3];
        mul.f32 %f0, %f0, 200.0; cvt.rzi.s32.f32 %r4, %f0;
        add.u32 %r0, %r1, %r2; add.u32 %r0, %r0, %r4;""", [250, 564, 2 ** 32 - 60, 36]),
    "generic addresses": (".shared .u32 s[32]; .const .u32 c;", """.local .u32 l;
        cvta.shared.u64 %rd0, s; mad.wide.u32 %rd0, %t, 4, %rd0; mov.u64 %rd1, l;
        cvta.local.u64 %rd1, %rd1; setp.eq.u32 %p0, %t, 1; selp.b64 %rd2, %rd0, %rd1, %p0;
        setp.eq.u32 %p0, %t, 2; selp.b64 %rd2, %own, %rd2, %p0;
        st.u32 [%rd2], 8; ld.u32 %r0, [%rd2];
        isspacep.shared %p1, %rd2; @%p1 add.u32 %r0, %r0, 1; isspacep.global %p1, %rd2;
        @%p1 add.u32 %r0, %r0, 2; isspacep.local %p1, %rd2; @%p1 add.u32 %r0, %r0, 4;""",
                          [12, 9, 10, 12]),
    "vector registers": ("", """.reg .v4 .u32 v, w; mov.v4.u32 v, {1, %t, 3, 4}; mov.v4.u32 w, v;
        mov.u32 w.x, 10; add.u32 %r0, w.r, w.y;""", [10, 11, 12, 13]),
    "alloca": ("", """stacksave.u64 %rd2; alloca.u64 %rd0, 16, 16; alloca.u64 %rd1, 8;
        st.local.u32 [%rd0], %t; st.local.u32 [%rd1], 4; ld.local.u32 %r0, [%rd0];
        stackrestore.u64 %rd2;""", [0, 1, 2, 3]),
    "activemask": ("", """setp.lt.u32 %p0, %t, 2; @%p0 bra LOW; activemask.b32 %r0; bra DONE;
        LOW: activemask.b32 %r0; DONE: activemask.b32 %r1; popc.b32 %r1, %r1;
        xor.b32 %r0, %r0, %r1;""", [35, 35, 2 ** 32 - 36, 2 ** 32 - 36]),
    "shuffles in two branches": ("", """and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra EVEN;
        shfl.sync.bfly.b32 %r0, %t, 1, 31, -1; bra DONE;
        EVEN: shfl.sync.bfly.b32 %r0, 50, 1, 31, -1; DONE:""", [1, 50, 3, 50]),
    "128-bit atomics": (".shared .align 16 .b8 cell[512];", """.reg .b128 %old, %new;
        mov.u32 %r1, cell; mad.lo.u32 %r1, %t, 16, %r1; mov.b128 %old, {1, 2};
        cvt.u64.u32 %rd0, %t; mov.b128 %new, {9, %rd0}; st.shared.b128 [%r1], %old;
        atom.shared.cas.b128 %old, [%r1], %old, %new; atom.shared.cas.b128 %old, [%r1], %old, %old;
        mov.b128 {%rd0, %rd1}, %old; add.u64 %rd0, %rd0, %rd1; cvt.u32.u64 %r0, %rd0;""",
                        [9, 10, 11, 12]),
    "a barrier that is optimized away": ("", """setp.eq.u32 %p0, 1, 2; @%p0 bar.sync 0;
        mov.u32 %r0, 1;""", [1, 1, 1, 1]),
    "reserved shared memory": ("", """mov.u32 %r1, %reserved_smem_offset_1;
        mad.lo.u32 %r1, %t, 4, %r1; atom.shared.add.u32 %r2, [%r1], %t;
        bar.sync 0; mov.u32 %r3, %reserved_smem_offset_1;
        ld.shared.u32 %r0, [%r3+12]; add.u32 %r0, %r0, %r2;""", [3, 3, 3, 3]),
    "what cannot be reached": (".func never() { tcgen05.fence::before_thread_sync; ret; }",
                               "mov.u32 %r0, 1; bra DONE; call never; DONE:", [1, 1, 1, 1]),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(kloupe, tmp_path, name):
    before, body, wanted = PROGRAMS[name]
    assert run(kloupe, tmp_path, kernel(body + STORE, before))["out"][:4] == wanted


# Where an H100 says that each generic address lies.
SPACES = {"cvta.param.u64 %rd0, out": "global param", "cvta.param.u64 %rd0, word": "global param",
          "cvta.param.u64 %rd0, wide": "global param", "cvta.const.u64 %rd0, c": "const",
          "cvta.shared.u64 %rd0, s": "shared", "cvta.local.u64 %rd0, l": "local",
          "mov.u64 %rd0, %base": "global", "mov.u64 %rd0, 0": "global"}


def test_the_space_of_each_generic_address(kloupe, tmp_path):
    spaces = ["global", "const", "param", "shared", "local"]
    body = "".join(
        f"{address}; isspacep.{space} %p0, %rd0; @%p0 st.global.u32 [%base+{20 * row + 4 * at}], 1;"
        for row, address in enumerate(SPACES) for at, space in enumerate(spaces))
    text = kernel(".local .u32 l;" + body, ".const .u32 c; .shared .u32 s;").replace(
        "out) {", "out, .param .u32 word, .param .align 8 .b8 wide[8]) {")
    found = run(kloupe, tmp_path, text, block=[1], args=[
        {"buffer": "uint", "count": 5 * len(SPACES), "fill": 0}, {"value": "int", "data": 1},
        {"value": "long", "data": 1}])["out"]
    assert found == [space in wanted.split() for wanted in SPACES.values() for space in spaces]


def test_named_barriers_hand_data_from_warp_to_warp(kloupe, tmp_path):
    text = kernel("""mov.u32 %r2, 0; mov.u32 %r0, 0; mov.u32 %r1, s; and.b32 %r3, %t, 31;
        mad.lo.u32 %r1, %r3, 4, %r1; setp.ge.u32 %p0, %t, 64; @%p0 exit;
        setp.ge.u32 %p0, %t, 32; @%p0 bra TAKE;
        GIVE: add.u32 %r2, %r2, 1; st.shared.u32 [%r1], %r2; bar.arrive 1, 64; bar.sync 2, 64;
        setp.lt.u32 %p1, %r2, 4; @%p1 bra GIVE; exit;
        TAKE: bar.sync 1, 64; ld.shared.u32 %r2, [%r1]; add.u32 %r0, %r0, %r2; bar.arrive 2, 64;
        setp.lt.u32 %p1, %r2, 4; @%p1 bra TAKE;""" + STORE, ".shared .u32 s[32];")
    assert run(kloupe, tmp_path, text, block=[96])["out"][:96] == [0] * 32 + [10] * 32 + [0] * 32


WARP_SUM = """mov.u32 %r1, s; mad.lo.u32 %r1, %t, 4, %r1; st.volatile.shared.u32 [%r1], %t;
    mov.u32 %r2, 16;
    NEXT: setp.ge.u32 %p0, %t, %r2; @%p0 bra SKIP; mad.lo.u32 %r3, %r2, 4, %r1;
    ld.volatile.shared.u32 %r4, [%r3]; ld.volatile.shared.u32 %r5, [%r1]; add.u32 %r4, %r4, %r5;
    st.volatile.shared.u32 [%r1], %r4;
    SKIP: shr.u32 %r2, %r2, 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra NEXT;
    ld.volatile.shared.u32 %r0, [s];""" + STORE


def test_a_warp_runs_in_lock_step_on_old_targets_and_on_request(kloupe, tmp_path):
    new = kernel(WARP_SUM, ".shared .u32 s[32];")
    assert run(kloupe, tmp_path, new.replace("sm_90", "sm_61"))["out"][:32] == [496] * 32
    assert run(kloupe, tmp_path, new, "--lock-step")["out"][:32] == [496] * 32
    findings = run(kloupe, tmp_path, new, "--checks", "races", status=1)["findings"]
    assert {finding["kind"] for finding in findings} == {"data-race"}


def test_polling_a_volatile_flag_is_synchronization(kloupe, tmp_path):
    text = kernel("""mov.u32 %r1, %ctaid.x; setp.eq.u32 %p0, %r1, 0; @%p0 bra WAIT;
        st.global.u32 [%base+4], 42; membar.gl; st.volatile.global.u32 [%base], 1; exit;
        WAIT: ld.volatile.global.u32 %r2, [%base]; setp.eq.u32 %p0, %r2, 0; @%p0 bra WAIT;
        ld.global.u32 %r0, [%base+4]; st.global.u32 [%base+8], %r0;""")
    assert run(kloupe, tmp_path, text, grid=[2], block=[1], cooperative=True)["out"][2] == 42


def test_modules_are_linked(kloupe, tmp_path):
    (tmp_path / "other.ptx").write_text(HEADER + """.visible .global .u32 bias = 30;
        .global .u32 hidden = 500;
        .visible .func (.reg .u32 y) scale(.reg .u32 x) { ld.global.u32 y, [hidden];
        mul.lo.u32 y, x, y; ret; }""")
    text = kernel("""call (%r0), scale, (%t); ld.global.u32 %r1, [bias]; add.u32 %r0, %r0, %r1;
        ld.global.u32 %r1, [hidden]; add.u32 %r0, %r0, %r1;""" + STORE,
                  """.extern .global .u32 bias; .global .u32 hidden = 1;
        .extern .func (.reg .u32 y) scale(.reg .u32 x);""")
    assert run(kloupe, tmp_path, text, link=["other.ptx"])["out"][:3] == [31, 531, 1031]


def test_ptx_1_with_32_bit_addresses(kloupe, tmp_path):
    text = """.version 1.2\n.target sm_10, map_f64_to_f32\n.entry k {
        .reg .u16 %rh<2>; .reg .u32 %r<6>; .param .u32 out; .param .s32 n; .shared .u32 s[32];
        mov.u16 %rh1, %ntid.x; cvt.u32.u16 %r1, %tid.x; mul.wide.u16 %r2, %rh1, 2;
        ld.param.s32 %r3, [n]; mul24.lo.s32 %r3, %r3, %r1; add.u32 %r2, %r2, %r3;
        mul.lo.u32 %r1, %r1, 4; mov.u32 %r4, s; add.u32 %r4, %r4, %r1; st.shared.u32 [%r4+0], %r2;
        bar.sync 0; ld.shared.u32 %r2, [s+8]; ld.param.u32 %r5, [out]; add.u32 %r5, %r5, %r1;
        st.global.u32 [%r5+0], %r2; exit; }"""
    arguments = [{"buffer": "uint", "count": 32}, {"value": "int", "data": 5}]
    assert run(kloupe, tmp_path, text, args=arguments)["out"] == [74] * 32


def test_printf_and_the_heap(kloupe, tmp_path):
    letters = ", ".join(map(str, b"%d %5.2f %lld|\0"))
    text = kernel(""".local .align 8 .b8 packed[24]; mov.u64 %rd3, 4; call (%rd0), malloc, (%rd3);
        st.u32 [%rd0], %t; ld.u32 %r1, [%rd0]; call free, (%rd0); st.local.u32 [packed], %r1;
        st.local.f64 [packed+8], 1.5; st.local.u64 [packed+16], -5000000000;
        cvta.global.u64 %rd1, format; cvta.local.u64 %rd2, packed;
        call (%r0), vprintf, (%rd1, %rd2);""" + STORE, f".global .b8 format[] = {{{letters}}};")
    document = run(kloupe, tmp_path, text, block=[2])
    assert document["printed"] == "0  1.50 -5000000000|1  1.50 -5000000000|"
    assert document["out"][0] == 3


def test_a_cuda_program_holds_its_ptx(kloupe, tool, tmp_path):
    (tmp_path / "k.cu").write_text("""struct Pair { int a; double b; };
        extern "C" __global__ void k(unsigned *out, Pair pair) {
          out[threadIdx.x] = __CUDA_ARCH__ + pair.a * pair.b; }""")
    tool("nvcc", "-fatbin", "-gencode=arch=compute_75,code=compute_75",
         "-gencode=arch=compute_86,code=compute_86", "k.cu", cwd=tmp_path)
    arguments = [{"buffer": "uint", "count": 32},
                 {"struct": [{"value": "int", "data": 2}, {"value": "double", "data": 1.5}]}]
    for keys, wanted in (({}, 863), ({"arch": "sm_80"}, 753)):
        document = run(kloupe, tmp_path, "", binary="k.fatbin", args=arguments, **keys)
        assert document["out"][0] == wanted


def test_public_launches_give_the_h100s_outputs(kloupe, shared, tmp_path):
    paths = sorted(shared.glob("ptx-launches/*/launch.json"))
    assert paths
    for path in paths:
        launch = json.loads(path.read_text())
        kloupe("run", path, "--out", tmp_path)
        for index, argument in enumerate(launch["args"]):
            if argument and "output" in argument:
                kind = {"half": "f2", "float": "f4", "double": "f8"}.get(argument["buffer"], "u1")
                tolerance = launch.get("expect", {}).get("tolerance", 0) if kind != "u1" else 0
                np.testing.assert_allclose(np.fromfile(tmp_path / f"arg{index}.bin", kind),
                                           np.fromfile(path.parent / argument["output"], kind),
                                           tolerance, tolerance, err_msg=str(path))
