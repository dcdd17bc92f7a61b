"""Containers that no compiler at hand writes, built without kloupe; and ways to look at files."""

import functools
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "data/kernels.cl"
END = struct.pack("<I", 0xBF810000)
# v_mov_b32 v1, 0; s_mov_b32 s3, 0; s_endpgm on gfx6 and gfx7.
CODE = struct.pack("<II", 0x7E020280, 0xBE830380) + END
OTHER_CODE = struct.pack("<I", 0x7E000281) + END
BITCODE = b"BC\xc0\xde" + bytes(12)
DRIVER = b"@(#) OpenCL 1.2 AMD-APP (1124.2).  Driver version: 1124.2 (VM)"


def run(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    result = subprocess.run(list(map(str, command)), capture_output=True, **options)
    assert result.returncode == 0, result.stderr
    return result


@functools.cache
def compiled(arch, *flags, triple="amdgcn-amd-amdhsa", source=None):
    """An object file from Clang."""
    return run("clang-22", "-x", "cl", "-cl-std=CL2.0", "-cl-kernel-arg-info",
               "-O2", "-c", "-nogpulib", "-target", triple, f"-mcpu={arch}", *flags, "-", "-o", "-",
               input=(source or SOURCE.read_text()).encode()).stdout


def link(folder, name, contents, *flags):
    (folder / "linked.o").write_bytes(contents)
    run("ld.lld-22", "-shared", *flags, folder / "linked.o", "-o", folder / name)
    return folder / name


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def elf(machine, sections, symbols, is64=False, kind=2, flags=0, abi=0):
    """`sections` are (name, flags, bytes); `symbols` are (name, section, value, size, info)."""
    strings, table = b"\0", bytes(24 if is64 else 16)
    for name, section, value, size, info in symbols:
        index = 4 + [each[0] for each in sections].index(section)
        table += (struct.pack("<IBBHQQ", len(strings), info, 0, index, value, size) if is64 else
                  struct.pack("<IIIBBH", len(strings), value, size, info, 0, index))
        strings += name.encode() + b"\0"
    every = [".shstrtab", ".strtab", ".symtab"] + [each[0] for each in sections]
    names = b"\0" + b"".join(name.encode() + b"\0" for name in every)
    listed = [(3, 0, names), (3, 0, strings), (2, 0, table)]
    listed += [(7 if name == ".note" else 1, bits, data) for name, bits, data in sections]
    start = 64 if is64 else 52
    layout = "<IIQQQQIIQQ" if is64 else "<10I"
    body, headers = b"", bytes(struct.calcsize(layout))
    for name, (section_type, bits, data) in zip(every, listed):
        headers += struct.pack(layout, names.index(b"\0" + name.encode() + b"\0") + 1, section_type,
                               bits, 0, start + len(body), len(data), 2 * (section_type == 2), 0, 1,
                               (24 if is64 else 16) * (section_type == 2))
        body += data
    header = b"\x7fELF" + bytes([1 + is64, 1, 1, abi]) + bytes(8)
    header += struct.pack("<HHIQQQI6H" if is64 else "<HH5I6H", kind, machine, 1, 0, 0,
                          start + len(body), flags, start, 0, 0, struct.calcsize(layout),
                          len(every) + 1, 1)
    return header + body + headers


def note(owner, kind, data):
    owner += b"\0"
    return words(len(owner), len(data), kind) + owner + bytes(-len(owner) % 4) + data


def cal_image(code, machine=0x1B, with_il=False, registers=(0x80001041, 2, 0x80001042, 12)):
    """A CAL image. Old drivers put an entry of binary AMD IL before that of the code."""
    info = words(*registers, 0x80001045, 0, 0x2E13, 2 << 15 | 0x98)
    entries = [(machine, note(b"ATI CAL", 1, info), code)]
    if with_il:
        entries.insert(0, (25, note(b"ATI CAL", 1, b""), words(0x3FFF0159, 40)))
    count = len(entries)
    names = b"\0.shstrtab\0.text\0"
    directory_at = 52 + 32 * (1 + 2 * count)
    table_at = directory_at + 20 * count + len(names)
    at = table_at + 40 * (2 + count)
    segments = words(0x70000002, directory_at, 0, 0, 20 * count, 0, 0, 0)
    table = bytes(40) + words(1, 3, 0, 0, table_at - len(names), len(names), 0, 0, 0, 0)
    directory = body = b""
    for number, notes, text in entries:
        directory += words(number, 4, at, len(notes + text), 0)
        segments += words(4, at, 0, 0, len(notes), 0, 0, 0)
        segments += words(1, at + len(notes), 0, 0, len(text), len(text), 0, 0)
        table += words(11, 1, 0, 0, at + len(notes), len(text), 0, 0, 0, 0)
        body += notes + text
        at += len(notes + text)
    header = b"\x7fELF\1\1\1\x64\1" + bytes(7) + struct.pack(
        "<HH5I6H", 2, 0x7D, 1, 0, 52, table_at, 1, 52, 32, 1 + 2 * count, 40, 2 + count, 1)
    return header + segments + directory + names + table + body


def catalyst12(names=("scale", "other"), is64=False, machine=0x3FF, **image_options):
    text, data = b"", b""
    options = b"-cl-mad-enable -D N=4"
    symbols = [("__OpenCL_compile_options", ".comment", 0, len(options), 1)]
    for name, code in zip(names, (CODE, OTHER_CODE)):
        image = cal_image(code, **image_options)
        metadata = (f";ARGSTART:__OpenCL_{name}_kernel\n;device:capeverde\n;memory:hwlocal:512\n"
                    ";value:n:float:4:1:32\n;pointer:out:u32:1:1:0:uav:12:4:RW:0:0\n"
                    ";sampler:near:0:0:0\n;reflection:0:uint*\n;reflection:1:sampler_t\n"
                    f";reflection:2:float4\n;ARGEND:__OpenCL_{name}_kernel\n").encode()
        symbols += [(f"__OpenCL_{name}_kernel", ".text", len(text), len(image), 2),
                    (f"__OpenCL_{name}_metadata", ".rodata", len(data), len(metadata), 1),
                    (f"__OpenCL_{name}_header", ".rodata", len(data + metadata), 32, 1)]
        text += image
        data += metadata + words(0, 0, 0, 512, 0, 1, 0, 0)
    symbols.append(("__OpenCL_source", ".source", 0, 4, 1))
    return elf(machine, [(".source", 0, b"__kernel void scale() {}\n"), (".llvmir", 0, BITCODE),
                         (".amdil", 0, b"il_cs_2_0\n"), (".comment", 0, options + DRIVER),
                         (".rodata", 2, data), (".text", 6, text)], symbols, is64)


def kernel_header():
    """For 2 VGPRs, 12 SGPRs and 512 bytes of LDS."""
    header = bytearray(256)
    struct.pack_into("<IIQQ", header, 0, 1, 0, 1, 256)
    struct.pack_into("<5I", header, 48, 0xC0040, 0x84, 8, 0, 512)
    struct.pack_into("<HH", header, 84, 12, 2)
    return bytes(header)


def catalyst20(early):
    """The first drivers wrote a blob for each kernel, and later ones one code object."""
    kernels = [("scale", kernel_header() + CODE), ("other", kernel_header() + OTHER_CODE)]
    text, symbols = b"", []
    for name, kernel in kernels:
        if early:
            blob = words(0xA60).ljust(0xA60, b"\0") + kernel
            symbols.append((f"__ISA_&__OpenCL_{name}_kernel_binary", ".text", len(text), len(blob),
                            2))
            text += blob
        else:
            text += bytes(-len(text) % 256)
            symbols.append((f"&__OpenCL_{name}_kernel", ".hsatext", len(text), len(kernel), 0x1A))
            text += kernel
    if not early:
        version = note(b"AMD", 3, struct.pack("<HH3I", 4, 7, 7, 0, 0) + b"AMD\0AMDGPU\0\0")
        text = elf(224, [(".hsatext", 7, text), (".note", 0, version)], symbols, True, 1, abi=64)
        symbols = []
    metadata = bytearray(0xE0)
    struct.pack_into("<Q", metadata, 0, 0xE0)
    struct.pack_into("<I", metadata, 160, 1)
    metadata += b"\0\0" + struct.pack("<5Q12I", 88, 3, 5, 0, 0, *[0] * 6, 4, 1, 0, 5, 0, 0)
    metadata += bytes(88) + b"out\0uint*\0"
    symbols.append(("__OpenCL_&__OpenCL_scale_kernel_metadata", ".rodata", 0, len(metadata), 1))
    return elf(0xAF5B, [(".rodata", 2, bytes(metadata)), (".text", 6, text)], symbols, True,
               flags=6)


def gallium():
    config = words(0xB848, 0xC0040, 0xB84C, 2 << 15 | 0x84, 0xB860, 0) * 2
    inner = elf(0, [(".text", 6, CODE.ljust(256, b"\0") + OTHER_CODE),
                    (".AMDGPU.config", 0, config)],
                [("scale", ".text", 0, 0, 0x10), ("other", ".text", 256, 0, 0x10)], kind=1)
    table = b"".join(words(5) + name + words(0, offset, 1, 2, 8, 8, 8, 0, 0)
                     for name, offset in [(b"scale", 0), (b"other", 256)])
    return words(2) + table + words(1, 0, 0, len(inner), len(inner) + 4, len(inner)) + inner


# Each has the kernels "scale" and "other", but for the bare image.
MADE = {
    "catalyst-1.2": (catalyst12, "gfx601"),
    "catalyst-1.2 64": (lambda: catalyst12(is64=True), "gfx601"),
    "catalyst-1.2 old": (lambda: catalyst12(with_il=True), "gfx601"),
    "catalyst-2.0": (lambda: catalyst20(False), "gfx700"),
    "catalyst-2.0 early": (lambda: catalyst20(True), "gfx704"),
    "gallium": (gallium, "gfx601"),
}


def write(folder, contents, name="input.bin"):
    (folder / name).write_bytes(contents)
    return folder / name


def bundle(folder, *flags, archs=("gfx803", "gfx1100")):
    inputs = [link(folder, f"{arch}.co", compiled(arch)) for arch in archs]
    targets = ["host-x86_64-unknown-linux-gnu-"]
    targets += [f"hipv4-amdgcn-amd-amdhsa--{arch}" for arch in archs]
    run("clang-offload-bundler-22", "--type=o", "--bundle-align=4096", *flags,
        f"--targets={','.join(targets)}", "--input=/dev/null",
        *[f"--input={each}" for each in inputs], f"--output={folder / 'bundle'}")
    return folder / "bundle"


def offload_binary(folder):
    image = link(folder, "gfx803.co", compiled("gfx803"))
    run("llvm-offload-binary-22", "-o", folder / "packed",
        f"--image=file={image},triple=amdgcn-amd-amdhsa,arch=gfx803,kind=hip")
    return folder / "packed"


def host_program(folder, section, contents):
    source = f'.section {section},"a"\n.incbin "{write(folder, contents, "payload")}"\n.zero 8192\n'
    host = run("llvm-mc-22", "-triple=x86_64-linux", "-filetype=obj", input=source.encode()).stdout
    return link(folder, "host.so", host)


def functions(kloupe, path, *arguments, **options):
    """The functions of the first module that has any, by name."""
    modules = kloupe.json("info", path, *arguments, **options)["modules"]
    return {each["name"]: each for each in next(m for m in modules if m["functions"])["functions"]}


def code_of(kloupe, path, *arguments):
    """The bytes of each function's instructions, by name."""
    return {function["name"]: bytes.fromhex("".join(i["bytes"] for i in function["instructions"]))
            for module in kloupe.json("disasm", path, *arguments)["modules"]
            for function in module["functions"]}


def insert_lines(source, name, lines):
    """Puts `lines` at the start of the first function of that name."""
    edited, count = re.subn(rf'^\.(kernel|function) "?{re.escape(name)}"?\n',
                            lambda found: found[0] + lines + "\n", source, 1, re.MULTILINE)
    assert count == 1
    return edited
