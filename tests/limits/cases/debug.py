"""The debugger's limits. A command that is refused does not end the session, so its status is 0."""

import json

from cases import case

COMPILES = "the program is compiled first"


def command(text):
    return ["debug", "--batch", "-ex", text, "--", "true"]


def on_kernel(folder, macros, *commands):
    (folder / "k.cl").write_text(macros + "\nkernel void k(global int *out) { out[0] = 1; }\n")
    (folder / "k.json").write_text(json.dumps(
        {"source": "k.cl", "kernel": "k", "global": [1],
         "args": [{"buffer": "int", "count": 2000}]}))
    return ["debug", "--batch", *(word for text in commands for word in ("-ex", text)), "k.json"]


def message(folder, body):
    (folder / "stdin").write_bytes(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    return ["dap"]


@case("more than 500 tokens", status=0)
def long_expression(folder):
    return command("print " + "(" * 50000)


@case("width or precision is at most 1000", status=0)
def wide_field(folder):
    return command('printf "%.2000000000f", 1.0')


@case("macros are nested more than 100 deep", status=0, late=COMPILES)
def deep_macros(folder):
    return on_kernel(folder, "".join(f"#define M{n} M{n + 1}\n" for n in range(200)), "print M0")


@case("macros takes more than 100000 tokens", status=0, late=COMPILES)
def doubling_macros_of_nothing(folder):
    macros = "".join(f"#define M{n} M{n + 1} M{n + 1}\n" for n in range(50)) + "#define M50"
    return on_kernel(folder, macros, "print M0")


@case("watchpoint covers at most 4096 bytes", status=0, late=COMPILES)
def wide_watchpoint(folder):
    return on_kernel(folder, "", "start", "watch *out@2000")


@case("standard input: a line has more than 65536 bytes")
def long_line(folder):
    (folder / "stdin").write_bytes(b"p" * 1000000)
    return ["debug", "--", "true"]


@case("script: a file of commands has at most 1048576 bytes")
def long_script(folder):
    (folder / "script").write_bytes(b"n\n" * 600000)
    return ["debug", "-x", "script", "--", "true"]


@case("a header does not end.* within 4096 bytes")
def long_header(folder):
    (folder / "stdin").write_bytes(b"Content-Length: " + b"0" * 100000)
    return ["dap"]


@case("not a length of at most 16777216 bytes")
def long_message(folder):
    (folder / "stdin").write_bytes(b"Content-Length: 16777217\r\n\r\n")
    return ["dap"]


@case("nested more than 64 deep")
def deep_message(folder):
    return message(folder, b"[" * (16 << 20))


@case("more than 100000 values")
def crowded_message(folder):
    return message(folder, b"[" + b"{}," * 5000000 + b"{}]")
