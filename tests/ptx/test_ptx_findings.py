"""Faulty PTX and its correct twins, and PTX that cannot be run."""

import re

import pytest

from ptx_runs import kernel, line_of, run, write_launch

SHARED = ".shared .u32 a[32]; .shared .u32 b[32]; .extern .shared .u32 more[];"
OWN = "mov.u32 %r1, a; mad.lo.u32 %r1, %t, 4, %r1;\n"
HALF = "setp.ge.u32 %p0, %t, 16; @%p0 exit;\n"

# The body, with WRONG|RIGHT between angle brackets, then the finding and some of its words.
FAULTS = {
    "next shared array": (OWN + "st.shared.u32 [b], 0; st.shared.u32 [%r1+<4|0>], 1; // <-",
                          "out-of-bounds-write", "`a"),
    "dynamic shared memory": ("st.shared.u32 [more+<64|60>], 1; // <-", "out-of-bounds-write",
                              "more"),
    "shared address as a generic one": (
        "mov.u64 %rd0, a; <|cvta.shared.u64 %rd0, %rd0;> st.u32 [%rd0], 1; // <-",
        "out-of-bounds-write", ""),
    "local": (".local .u32 l[2]; mov.u32 %r1, l; st.local.u32 [%r1+<8|4>], 1; // <-",
              "out-of-bounds-write", "`l"),
    "buffer": ("ld.global.u32 %r0, [%own+<900|896>]; // <-", "out-of-bounds-read", "out"),
    "vector": ("ld.global.v2.u32 {%r0, %r1}, [%base+<4|8>]; // <-", "misaligned", ""),
    "division": ("add.u32 %r1, %t, <0|1>; div.u32 %r0, 7, %r1; // <-", "division-by-zero", ""),
    "lanes": (OWN + "st.shared.u32 [%r1], %t; <|bar.warp.sync -1;> ld.shared.u32 %r0, [a]; // <-",
              "data-race", "thread"),
    "mask without its caller": ("vote.sync.any.pred %p0, 1, <0xfffffffe|-1>; // <-",
                                "barrier-divergence", "lacks lane 0"),
    "mask with lanes that never come": (
        "setp.lt.u32 %p0, %t, 16;\n@%p0 bar.warp.sync <-1|0xffff>; // <- here\nbar.sync 0;",
        "barrier-divergence", "lane 16"),
    "absent lane": (HALF + "shfl.sync.down.b32 %r1, %t, 1, <31|15>, 0xffff; add.u32 %r1, %r1, 1;\n"
                    "st.global.u32 [%own], %r1; // <-", "uninitialized", "shfl"),
    "computed, then copied": (
        OWN + "ld.shared.u32 %r2, [%r1]; <add.u32 %r2, %r2, 1;|> st.shared.u32 [%r1], %r2;\n"
        "bar.sync 0; ld.shared.u32 %r2, [a]; st.global.u32 [%own], %r2; // <-", "uninitialized",
        "`a`"),
    "doubled": (OWN + "ld.shared.u32 %r2, [%r1]; shl.b32 %r2, %r2, <1|8>;\n"
                "st.global.u32 [%own], %r2; // <-", "uninitialized", "`a`"),
    "reset of a counter": (
        "membar.gl; atom.global.inc.u32 %r0, [%base], 99; setp.eq.u32 %p0, %r0, <30|31>;\n"
        "@%p0 st.global.u32 [%base], 0; // <-", "data-race", "atomically"),
    "register": ("<|mov.u32 %r7, 0;> setp.eq.u32 %p0, %r7, 0; @%p0 exit; // <-", "uninitialized",
                 "%r7"),
    "barrier count": ("bar.sync 1, <48|32>; // <-", "barrier-divergence", "multiple of 32"),
    "barrier that never fills": ("bar.sync 1, <64|32>; // <-", "deadlock", "bar.sync"),
    "trap": ("setp.eq.u32 %p0, %t, <5|50>; @%p0 trap; // <-", "assertion", "trap"),
    "brx": ("ways: .branchtargets A; brx.idx <1|0>, ways; A: // <-", "out-of-bounds-read", "brx"),
    "freed": ("mov.u64 %rd1, 4; call (%rd0), malloc, (%rd1); <call free, (%rd0);|>\n"
              "st.u32 [%rd0], 1; // <-", "use-after-free", ""),
}


def choose(body, wrong):
    start = re.search(r"<(?!-\s)", body).start()
    end = body.index(">", start)
    return body[:start] + body[start + 1:end].split("|")[0 if wrong else 1] + body[end + 1:]


@pytest.mark.parametrize("name", FAULTS)
def test_fault_and_its_correct_twin(kloupe, tmp_path, name):
    body, kind, words = FAULTS[name]
    text = kernel(choose(body, wrong=True), SHARED)
    findings = run(kloupe, tmp_path, text, status=1, shared=64)["findings"]
    assert (findings[0]["kind"], findings[0]["file"]) == (kind, "k.ptx")
    assert findings[0]["line"] == line_of(text, "// <-")
    assert words in findings[0]["message"] and "address" in findings[0]
    run(kloupe, tmp_path, kernel(choose(body, wrong=False), SHARED), shared=64)


# As Triton writes them: threads from 16 on have no element of their own, but do the same work.
REPLICAS = """and.b32 %r1, %t, 15; mad.wide.u32 %rd0, %r1, 4, %base; ld.global.u32 %r0, [%rd0];
    and.b32 %r2, %t, 48; setp.eq.u32 %p0, %r2, 0; add.u32 %r0, %r0, 1;\n"""
TILE_FAULTS = {
    "a copy that is stored": (
        REPLICAS + "<|@%p0> st.global.u32 [%own+256], %r0;\n@%p0 st.global.u32 [%rd0], %r0; // <-",
        "data-race"),
    "a copy that is passed on": (
        REPLICAS + "shfl.sync.bfly.b32 %r0, %r0, <16|8>, 31, -1;\n"
        "@%p0 st.global.u32 [%rd0], %r0; // <-", "data-race"),
    "a copy that only another store needs": (
        REPLICAS + "ld.global.u32 %r3, [%base]; setp.eq.u32 %p1, %t, <1|0>;"
        "@%p1 st.global.u32 [%base+256], %r3;\n@%p0 st.global.u32 [%rd0], %r0; // <-", "data-race"),
    "a quotient": ("""mov.u32 %r1, 0; setp.lt.u32 %p0, %t, 40; @%p0 mov.u32 %r1, 3;
        div.u32 %r0, 12, %r1; // <-
        <|@%p0> st.global.u32 [%own], %r0;""", "division-by-zero"),
}


@pytest.mark.parametrize("name", TILE_FAULTS)
def test_idle_threads_of_a_tile_count_only_if_their_result_is_used(kloupe, tmp_path, name):
    body, kind = TILE_FAULTS[name]
    wrong, right = (kernel(choose(body, is_wrong)).replace("out) {", "out) .reqntid 64 {")
                    for is_wrong in (True, False))
    findings = run(kloupe, tmp_path, wrong, status=1, block=[64])["findings"]
    assert [(each["kind"], each["line"]) for each in findings] == [(kind, line_of(wrong, "// <-"))]
    assert run(kloupe, tmp_path, right, block=[64])["out"][0] == (4 if "div" in body else 1)


def test_a_tiles_division_by_zero_needs_only_the_memory_checks(kloupe, tmp_path):
    body = TILE_FAULTS["a quotient"][0] + "\nadd.u32 %r5, %r6, 1; st.global.u32 [%own+512], %r5;"
    wrong, right = (kernel(choose(body, is_wrong)).replace("out) {", "out) .reqntid 64 {")
                    for is_wrong in (True, False))
    [finding] = run(kloupe, tmp_path, wrong, "--checks", "memory", status=1, block=[64])["findings"]
    assert (finding["kind"], finding["line"]) == ("division-by-zero", line_of(wrong, "// <-"))
    assert run(kloupe, tmp_path, right, "--checks", "memory", block=[64])["findings"] == []
    [finding] = run(kloupe, tmp_path, right, status=1, block=[64])["findings"]
    assert finding["kind"] == "uninitialized"


@pytest.mark.parametrize("debug", ["-lineinfo", "-G"])
def test_a_finding_names_the_users_line_and_the_calls(kloupe, tool, tmp_path, debug):
    source = tmp_path / "count.cu"
    source.write_text("""__device__ void count(unsigned *bins, int bin) {
          atomicAdd(bins + bin, 1); // <-
        }
        extern "C" __global__ void k(unsigned *bins) { count(bins, threadIdx.x * 9); }""")
    tool("nvcc", "-ptx", debug, source, "-o", tmp_path / "count.ptx")
    ptx = (tmp_path / "count.ptx").read_text()
    text = kloupe("run", write_launch(tmp_path, ptx), status=1).stdout
    assert text.startswith(f"{source}:2:")
    assert "atomicAdd(bins + bin, 1);" in text and f"in count, called from k at {source}:4" in text
    assert "thread 29 of block 0" in text and "param_0" in text
    assert f"line {line_of(ptx, 'atom.')} of its PTX" in text


def test_tritons_comments_lead_from_its_library_to_the_users_line(kloupe, tmp_path):
    text = kernel(""".loc 2 170 27 // standard.py:170:27 @[ standard.py:191:40 @[ mine.py:51:38 ] ]
        trap;""") + '.file 1 "/home/mine.py"\n.file 2 "/lib/triton/language/standard.py"\n'
    [finding] = run(kloupe, tmp_path, text, status=1)["findings"]
    assert (finding["file"], finding["line"]) == ("/home/mine.py", 51)
    # The comment does not tell two files of one name apart.
    [finding] = run(kloupe, tmp_path, text + '.file 3 "/other/mine.py"\n', status=1)["findings"]
    assert (finding["file"], finding["line"]) == ("/lib/triton/language/standard.py", 170)


REFUSALS = {
    "tcgen05.fence::before_thread_sync;": "does not support tcgen05.fence",
    "add.fancy.u32 %r0, %r1, %r2;": "does not support the .fancy of add.fancy.u32",
    "call cudaLaunchDeviceV2, ();": "device-side launches",
    "call missing, ();": "no module defines the function missing",
    "add.u32 %r0, %r1;": "add.u32 needs more than 2 operands",
    "add.u32 %r0, %r1, %r2, %r3;": "add.u32 takes 3 operands, not 4",
    "add.u64 %rd0, %r1, 1;": "the register %r1 is .b32",
    "mov.u32 %r99, 1;": "%r99 is not declared",
    "ld.global.u32 %r0, [%own;": "']' is missing",
    "mov.u32 %r0, 0x;": "0x is not a number",
    "bra NOWHERE;": "there is no label NOWHERE",
    ".local .b8 huge[1 << 40]; mov.u64 %rd0, huge;": "past the limit",
}


@pytest.mark.parametrize("line", REFUSALS)
def test_what_cannot_run_is_named_with_its_line(kloupe, tmp_path, line):
    text = kernel(line + " // <-")
    error = kloupe("run", write_launch(tmp_path, text), status=2).stderr
    assert f"k.ptx:{line_of(text)}: " in error and REFUSALS[line] in error


@pytest.mark.parametrize("keys, words", [
    ({"args": [{"value": "int", "data": 1}]}, "args[0] is a value of 4 bytes, but `.u64 out`"),
    ({"args": []}, "`out`, is missing"),
    ({"global": [32]}, 'has both "global" and "grid"'),
    ({"arch": "sm_75"}, "no PTX that sm_75 can run"),
    ({"block": [64]}, "is not the kernel's .reqntid"),
    ({"cluster": [2]}, "must divide the grid"),
])
def test_a_wrong_launch_says_what_is_wrong(kloupe, tmp_path, keys, words):
    text = kernel("").replace("out) {", "out) .reqntid 32 {")
    assert words in kloupe("run", write_launch(tmp_path, text, **keys), status=2).stderr


@pytest.mark.parametrize("directive, right, wrong, words", [
    (".maxntid 16, 4, 1", {"block": [64]}, {"block": [13, 5]}, "the 64 of the kernel's .maxntid"),
    ("", {"block": [32, 32]}, {"block": [1025]}, "too large for a GPU"),
    ("", {"block": [1, 1, 64]}, {"block": [1, 1, 65]}, "too large for a GPU"),
    (".maxclusterrank 2", {"cluster": [2]}, {"cluster": [4]}, "kernel's .maxclusterrank"),
    (".reqnctapercluster 2", {"cluster": [2]}, {"cluster": [4]}, ".reqnctapercluster, [2, 1, 1]"),
])
def test_a_launch_that_a_gpu_refuses_is_refused(kloupe, tmp_path, directive, right, wrong, words):
    text = kernel("").replace("out) {", f"out) {directive} {{")
    assert run(kloupe, tmp_path, text, grid=[4], **right)["findings"] == []
    assert words in kloupe("run", write_launch(tmp_path, text, grid=[4], **wrong), status=2).stderr


def test_a_block_that_is_left_open_keeps_to_maxntid(kloupe, tmp_path):
    text = kernel("mov.u32 %r0, %ntid.x; mov.u32 %r1, %ctaid.x; or.b32 %r1, %r1, %t;"
                  "setp.eq.u32 %p0, %r1, 0; @%p0 st.global.u32 [%base], %r0;")
    text = text.replace("out) {", "out) .maxntid 48 {")
    launch = write_launch(tmp_path, text)
    launch.write_text(launch.read_text().replace('"grid": [1], "block": [32]', '"global": [512]'))
    kloupe("run", launch, "--out", tmp_path / "out")
    assert (tmp_path / "out/arg0.bin").read_bytes()[:4] == bytes([32, 0, 0, 0])


@pytest.mark.parametrize("text, words", [
    ("// k\n\x1b[1m" + kernel("").replace(".", "\x1b[0m."),
     "k.ptx:2: the text holds a terminal's colour"),
    ("// a\0b\n" + kernel(""), "k.ptx:1: the text holds a NUL byte"),
    (".kernel k\n  s_nop 0\n  \x1b[34ms_endpgm\x1b[0m\n",
     "k.ptx:3: the text holds a terminal's colour"),
    ("kernel void k() {}\n", "k.ptx holds neither PTX nor AMD code"),
], ids=["colour", "nul", "assembly", "source"])
def test_text_that_is_no_code_gets_its_cause(kloupe, tmp_path, text, words):
    assert words in kloupe("run", write_launch(tmp_path, text), status=2).stderr
