"""What the debugger shows of a stopped kernel."""

import random
import struct
import zlib

import numpy as np

STOP = ("break #store work-item 5", "run")

EXPRESSIONS = {
    "v": "{20, 21, 22, 23}",
    "v.wzx": "{23, 22, 20}",
    "v.hi.s1 + v.even[0]": "43",
    "v > 21": "{0, 0, -1, -1}",
    "(int4)(1, (int2)(2), lid) * 2": "{2, 4, 4, 2}",
    "half_set": "{1, <unset>}",
    "half_set.y + 1": "<unset>",
    "mode": "FAST",
    "moved": "{position = {20.5, 21, 22}, tags = {5, 20}}",
    "(&body)->tags[1] == table[1]": "1",
    "in[1]@2": "{{4, 5, 6, 7}, {8, 9, 10, 11}}",
    "((global float *)in)[47]": "47",
    "*scratch@4": "{9, 11, 13, 15}",
    "tile": "{{9, 11, 13, 15}, {<unset>, <unset>, <unset>, <unset>}}",
    "&out[3] - out": "3",
    "sizeof(Body) + sizeof v.xyz": "48",
    "get_global_id(0) * 100 + get_group_id(0) * 10 + get_local_id(0)": "511",
    "(uchar)-1 + (char)200": "199",
    "-7 / 2 + (1u - 2 > 0)": "-2",
    "/x as_uint(1.0f)": "0x3f800000",
    "/t gid": "101",
    "/c 65": "65 'A'",
    "$1.x": "20",
    "$$2": "5",
    "(float)0x1000001000000001": "1.1529216e+18",
    "abs(INT_MIN)": "2147483648",
    "convert_uchar4_sat_rte((float4)(-1, 0.5f, 1.5f, 300))": "{0, 0, 2, 255}",
    "convert_char2_sat((int2)(-300, 300))": "{-128, 127}",
    "convert_int_rtn(-0.5f)": "-1",
    "mix(1.0f, 3.0f, 0.25f) + mad(2.0f, 3.0f, 4.0f)": "11.5",
    "distance((float2)(1, 1), (float2)(4, 5))": "5",
}


def test_expressions(debug):
    session = debug("walk.json", *STOP, *(f"print {text}" for text in EXPRESSIONS))
    assert dict(zip(EXPRESSIONS, session.values)) == EXPRESSIONS


def test_macros_and_names_that_hide_them(debug):
    values = {"TILE": "4", "SCALE": "2", "OPTION": "7", "AT(x, TILE - 2)": "13", "M_PI": "3",
              "SQUARE(SQUARE(1 + 1))": "16", "(WORD)-1": "4294967295", "UCHAR_MAX": "255",
              "as_uint(INFINITY) >> 23": "255", "(real) * 2": "6", "byte++": "255", "byte": "0"}
    session = debug("names.json", "break #use if AT(x, 1) == 9 && real == 3", "run",
                    *(f"print {text}" for text in values),
                    "print STEP", "print GLUE(1, 2)", "print AT(1)", errors=3)
    assert dict(zip(values, session.values)) == values
    for error, cause in zip(session.errors, ("more than one way", "# or ##", "takes 2 arguments")):
        assert cause in error


def test_ptype_lists_the_members_of_an_anonymous_union(debug):
    assert ("    union {\n        float4 place;  /* offset 16, size 16 */\n    };  /* offset 16"
            in debug("names.json", "ptype Spot").text)


def test_printf_and_strings(debug):
    session = debug("names.json", "break #use", "run", "x/2s text",
                    r"""printf "[%5s|%-3d|%c|%.500f]\n", text, real, ',', 1.0""")
    assert '\t"one"\n' in session.text and '+4>:\t"two"\n' in session.text
    assert f"[  one|3  |,|{1:.500f}]\n" in session.text


def test_a_union_with_a_billion_members_is_cut_short(debug, tmp_path):
    types = "".join(f"typedef union {{ U{n} a, b; }} U{n + 1};" for n in range(30))
    (tmp_path / "k.cl").write_text(
        f"typedef int U0; {types} kernel void k(global U30 *u) {{ u = 0; }}")
    (tmp_path / "k.json").write_text('{"source": "k.cl", "kernel": "k", "global": [1],'
                                     ' "args": [{"buffer": "int", "data": [7]}]}')
    value, = debug(tmp_path / "k.json", "start", "print *u").values
    assert value.count("= 7") == 200 and value.endswith("b = {...}}")


def test_integer_arithmetic_agrees_with_a_compiler(debug, tool, tmp_path):
    generator = random.Random(7)
    types = ["short", "unsigned short", "int", "unsigned int", "long", "unsigned long",
             "signed char", "unsigned char"]

    def expression(depth):
        if depth == 0:
            return f"({generator.choice(types)}){generator.randint(-2**40, 2**40)}"
        left, right = expression(depth - 1), expression(depth - 1)
        operator = generator.choice("+ - * & | ^ < >= == && || / % >> <<".split())
        if operator in ("/", "%", ">>", "<<"):
            right = f"(({right}) & 15 | 1)"
        text = f"{generator.choice(['', '~', '!'])}({left}) {operator} {right}"
        return f"({text})" if depth > 1 or operator in "/%>><<" else f"(0, {text})"

    expressions = [f"(long){expression(3)}" for _ in range(150)]
    calls = "".join(f'printf("%ld\\n", {text});' for text in expressions)
    (tmp_path / "a.c").write_text(f"#include <stdio.h>\nint main() {{ {calls} }}")
    tool("cc", "-w", "-fwrapv", tmp_path / "a.c", "-o", tmp_path / "a")
    session = debug("walk.json", *(f"print {text}" for text in expressions))
    assert session.values == tool(str(tmp_path / "a")).split()


def test_no_expression_ends_the_debugger(debug):
    wrong = ["v.q", "v.xyzwx", "*gid", "out[1 << 30]", "*(global int *)0", "gid / 0", "nothing",
             "body + 1", "v + half_set", "(Body)1", "in[0]@-1", "in[0]@1000000000", "1 +", "((((",
             "(" * 5000, "shift(body)", "v[9]", "0x", "'ab'", "3 = 4", "&1", "\x1b[2J", "$99",
             "*(void *)in", "(int[99999999999999][99999999999])v", "in[(int)half_set.y]"]
    session = debug("walk.json", *STOP, *(f"print {text}" for text in wrong), "print gid",
                    errors=len(wrong))
    assert session.values == ["5"]
    assert "'out' has 48 bytes" in session.errors[3]
    assert "\x1b" not in "".join(session.errors)


def test_frames_types_and_memory(debug):
    session = debug("walk.json", "break #square work-item 5 if i == 1", "run", "info locals",
                    "info args", "ptype body", "whatis &in[0]", "x/4fw in + 1", "x/2xb table",
                    "display sum", "next", "list")
    for expected in ("square = <unset>\ni = 1\n", "next = <unset>", "<scratch>",
                     "int tags[2];  /* offset 16, size 8 */", "type = global float4 *",
                     "<in+16>:\t4\t5\t6\t7\n", "<table>:\t0x0a\t0x00\n", "1: sum = 5"):
        assert expected in session.text


def test_assignments(debug):
    session = debug("walk.json", *STOP, "set var moved.position.zx = (float2)(1, 2)",
                    "set var next += 0.9", "p moved.position", "set var body = moved",
                    "p body.position.x", "delete", "continue", "p out[5]")
    assert session.values == ["{2, 21, 1}", "2", "15"]


def test_views_of_the_group(debug):
    session = debug("walk.json", "break #sum work-item 6 if i == 1", "run", "info work-items",
                    "across sum * 10", "p gid", "work-item 4", "info local-memory", "work-item 11",
                    "p sum", "barrier", "info buffers")
    rows = [" ".join(line.split()) for line in session.text.splitlines()]
    assert any(row.startswith("2 waiting 4-5 in walk at") for row in rows)
    assert "1 not started 7" in rows
    table = rows.index("work-item sum * 10")
    assert rows[table + 1:table + 5] == ["4 40", "5 50", "6 60", "7 70"]
    assert "scratch: local int [4] = {9, 11, <unset>, <unset>}" in rows
    assert session.items == ["6", "4", "11"]
    assert session.lines == ["sum", "barrier", "barrier", "after"]
    assert session.values == ["6", "23"]
    assert any(row.startswith("in: global float4 [12] = {{0, 1, 2, 3},") for row in rows)


def png_pixels(file):
    data = file.read_bytes()
    width, height = struct.unpack(">II", data[16:24])
    start = data.index(b"IDAT")
    length, = struct.unpack(">I", data[start - 4:start])
    raw = np.frombuffer(zlib.decompress(data[start + 4:start + 4 + length]), np.uint8)
    rows = raw.reshape(height, 1 + 3 * width).astype(int)
    image = np.zeros((height + 1, 3 * width + 3), int)
    for y, x in np.ndindex(height, 3 * width):
        a, b, c = image[y + 1, x], image[y, x + 3], image[y, x]
        paeth = min((a, b, c), key=lambda near: abs(a + b - c - near))
        image[y + 1, x + 3] = (rows[y, x + 1] + (0, a, b, (a + b) // 2, paeth)[rows[y, 0]]) % 256
    return image[1:, 3:].reshape(height, width, 3).tolist()


def test_saves_a_buffer(debug, tmp_path):
    session = debug("image.json", "run", f"save {tmp_path}/a.npy pixels",
                    f"save {tmp_path}/a.png pixels")
    array = np.load(tmp_path / "a.npy")
    assert (array.shape, array.dtype) == ((2, 4), np.float32)
    np.testing.assert_array_equal(array.ravel()[:7], [0, np.nan, 2, 3, 1, 2, 3])
    top, bottom = png_pixels(tmp_path / "a.png")
    assert top == [[0] * 3, [255, 0, 255], [170] * 3, [255] * 3]
    assert bottom[3] == [0, 255, 255]
    assert "1 NaN (magenta)" in session.text


def test_a_device_with_32_bit_addresses(debug, tmp_path):
    (tmp_path / "k.cl").write_text("""typedef struct { char tag; global int *p[2]; size_t n; } Span;
int sum(global int *p, size_t n) { return p[0] + p[n]; }
kernel void k(global int *out, global int *in) {
  size_t i = get_global_id(0);
  global int *next = in + i;
  Span span = {1, {in, next}, i - 4};
  out[i] = *next + sum(span.p[1], 0);
  out[i] += 0;
}""")
    (tmp_path / "k.json").write_text("""{"source": "k.cl", "kernel": "k", "global": [4096],
      "local": [64], "device": {"address_bits": 32},
      "args": [{"buffer": "int", "count": 4096},
               {"buffer": "int", "count": 4096, "range": [0, 1]}]}""")
    expected = {"sizeof span": "16", "sizeof(size_t) + sizeof next": "8", "span.n": "3996",
                "*span.p[1]": "4000", "span.p[0] - next": "-4000", "sum(next, 2)": "8002",
                "get_global_id(0) - 4001": "4294967295", "(char *)&span.n - (char *)&span": "12"}
    session = debug(tmp_path / "k.json", "break 7 if get_global_id(0) - 4001 == 0xffffffff", "run",
                    *(f"print {text}" for text in expected), "set var next = in + 1", "next",
                    "print out[i]")
    assert session.values == [*expected.values(), "8001"]
