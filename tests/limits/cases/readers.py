"""Containers, PTX and listings, as info, disasm and extract read them."""

import hashlib
import struct
import zlib

from . import case

PTX = ".version 8.0\n.target sm_75\n.address_size 64\n"
BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
MIB = 1 << 20
AMDGPU, CUDA, X86_64 = 224, 190, 62
PROGBITS, SYMTAB, STRTAB, RELA, NOTE = 1, 2, 3, 4, 7
CODE, COMPRESSED = 6, 0x800


def run(folder, contents, command="info", *arguments):
    (folder / "input").write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return [command, "input", *arguments]


def zstd(head, zeros):
    """A frame of `head` and then that many MiB of zeros, in blocks of four bytes."""
    blocks = [(len(head) << 3).to_bytes(3, "little") + head]
    blocks += [(128 << 13 | 2).to_bytes(3, "little") + b"\0"] * (8 * zeros)
    return b"\x28\xb5\x2f\xfd\0\x58" + b"".join(blocks) + b"\1\0\0"


def packed_bundle(packed, size, method=1, digest=bytes(8)):
    return b"CCOB" + struct.pack("<HHQQ", 3, method, 32 + len(packed), size) + digest + packed


def deflated(contents):
    return packed_bundle(zlib.compress(contents), len(contents), 0,
                         hashlib.md5(contents).digest()[:8])


def bundle(*entries):
    at, table = 32 + 25 * len(entries), b""
    for entry in entries:
        table += struct.pack("<3Q", at, len(entry), 1) + b"x"
        at += len(entry)
    return BUNDLE + struct.pack("<Q", len(entries)) + table + b"".join(entries)


def fatbin(packed, size, flags=0x8000, kind=2, copies=1):
    entry = struct.pack("<HHIQI8xI8x3Q", kind, 0x101, 64, len(packed), len(packed), 75, flags, 0,
                        size) + packed
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry) * copies) + entry * copies


def elf(machine, *sections, copies=1):
    """An object file. Each section is (name, type, flags, link, info, bytes), from number 2 on.
    The last is listed `copies` times."""
    names = b"".join(b"\0" + section[0].encode() for section in sections) + b"\0"
    body, headers = b"", [bytes(64)]
    for name, kind, flags, link, info, data in [("", STRTAB, 0, 0, 0, names), *sections]:
        headers.append(struct.pack("<IIQQQQIIQQ", names.find(name.encode() + b"\0"), kind, flags, 0,
                                   64 + len(body), len(data), link, info, 1,
                                   24 * (kind in (SYMTAB, RELA))))
        body += data + bytes(-len(data) % 8)
    headers += headers[-1:] * (copies - 1)
    return b"\x7fELF\2\1\1\x40" + bytes(8) + struct.pack(
        "<HHIQQQI6H", 1, machine, 1, 0, 0, 64 + len(body), 0x2A, 64, 0, 0, 64, len(headers),
        1) + body + b"".join(headers)


def with_one_name(machine, symbols, relocations):
    """Symbols and relocations that all have one long name."""
    table = b"".join(struct.pack("<IBBHQQ", 1, 0x12, 0, 2, 16 * at, 16) for at in range(symbols))
    return elf(machine, (".text", PROGBITS, CODE, 0, 0, bytes(16 * symbols)),
               (".strtab", STRTAB, 0, 0, 0, b"\0" + b"n" * 60000 + b"\0"),
               (".symtab", SYMTAB, 0, 3, 1, bytes(24) + table),
               (".rela.text", RELA, 0, 4, 2, struct.pack("<QIIq", 0, 1, 1, 0) * relocations))


def with_note(owner, kind, data):
    note = struct.pack("<3I", len(owner), len(data), kind) + owner + data
    return elf(AMDGPU, (".note", NOTE, 0, 0, 0, note))


@case(r"nested more than 16 deep", status=1)
def nested_containers(folder):
    contents = b"data"
    for _ in range(20):
        contents = bundle(contents)
    return run(folder, contents)


@case(r"and the file cannot hold over \d+", status=1)
def zstd_bomb_in_a_bundle(folder):
    return run(folder, packed_bundle(zstd(b"", 30), 30 * MIB))


@case(r"and the file cannot hold over \d+", status=1)
def zstd_bomb_in_a_fatbin(folder):
    return run(folder, fatbin(zstd(b"", 4096), 4096 * MIB))


@case(r"and the file cannot hold over \d+", status=1)
def bomb_in_a_bomb(folder):
    return run(folder, deflated(packed_bundle(zstd(b"", 200), 200 * MIB)))


@case(r"parts add up to more than 1024 times its size", status=1)
def many_small_bombs(folder):
    return run(folder, fatbin(zstd(b"", 4), 4 * MIB, kind=8, copies=100))


@case(r"parts add up to more than 1024 times its size", status=1)
def bomb_of_statements(folder):
    text = (PTX + ".entry k() {" + "ret;" * MIB + "}").encode()
    return run(folder, deflated(deflated(text)), "info")


@case(r"code adds up to more than 1024 times its size")
def bomb_of_code(folder):
    code = elf(X86_64, (".text", PROGBITS, CODE, 0, 0, bytes(8 * MIB) + b"\xc3"))
    return run(folder, deflated(deflated(code)), "cfg")


@case(r"the limit is 1073741824", status=1)
def part_past_a_gibibyte(folder):
    return run(folder, fatbin(zstd(b"", 1025), 1025 * MIB) + bytes(2 * MIB))


@case(r"unpacks to 5 bytes, not 524288000", status=1)
def false_size_in_a_bundle(folder):
    skippable = b"\x50\x2a\x4d\x18" + struct.pack("<I", MIB) + bytes(MIB)
    return run(folder, packed_bundle(zstd(b"hello", 0) + skippable, 500 * MIB))


@case(r"3 compressed bytes cannot hold the 1048576", status=1)
def false_size_of_lz4(folder):
    return run(folder, fatbin(b"\x20ab", MIB, flags=0x2000))


@case(r"unpacks to more than 100 bytes", status=1)
def zlib_larger_than_claimed(folder):
    return run(folder, b"CCOB" + struct.pack("<HHI8x", 1, 0, 100) + zlib.compress(bytes(9 * MIB)))


@case(r"compressed sections claim to unpack to 4294967296 bytes")
def compressed_debug_section(folder):
    packed = struct.pack("<IIQQ", 1, 0, 1 << 32, 1) + zlib.compress(b"")
    return run(folder, elf(AMDGPU, (".debug_line", PROGBITS, COMPRESSED, 0, 0, packed)), "disasm",
               "--source", "--kernel", "k")


@case(r"search for 'compressed-offload-bundle' stops after 1000 false starts", status=1)
def false_starts(folder):
    return run(folder, elf(X86_64, (".rodata", PROGBITS, 2, 0, 0, b"CCOB" * 2000)), "info",
               "--brief")


@case(r"sections overlap, and add up to more than 8 times")
def overlapping_gpu_sections(folder):
    return run(folder, elf(CUDA, (".nv.info", PROGBITS, 0, 0, 0, bytes(MIB)), copies=10000))


@case(r"sections overlap, and add up to more than 8 times")
def overlapping_host_sections(folder):
    return run(folder, elf(X86_64, (".text", PROGBITS, CODE, 0, 0, b"\xc3" * MIB), copies=10000))


@case(r"names add up to more than 64 times")
def symbols_with_one_name(folder):
    return run(folder, with_one_name(AMDGPU, 3000, 0))


@case(r"names add up to more than 64 times")
def host_symbols_with_one_name(folder):
    return run(folder, with_one_name(X86_64, 3000, 0))


@case(r"names add up to more than 64 times", status=1)
def relocations_with_one_name(folder):
    return run(folder, with_one_name(AMDGPU, 1, 3000))


@case(r"names add up to more than 64 times", status=1)
def cubin_relocations_with_one_name(folder):
    return run(folder, with_one_name(CUDA, 1, 3000))


@case(r"names add up to more than 64 times")
def listing_with_one_name(folder):
    lines = "".join(f"s_nop // {8 * at + 8:08X}: BF800000\n" for at in range(3000))
    return run(folder, f"shader main\n; kernel {'n' * 60000} for gfx600\n{lines}")


@case(r"k: the names in its code add up to more than \d+ MiB")
def calls_with_one_name(folder):
    name = "n" * 60000
    return run(folder, f"{PTX}.func f(); .alias f, {name};.entry k() {{{'call f;' * 1000}}}", "cfg")


@case(r"MessagePack metadata, but it is nested more than 32 deep", status=1)
def nested_message_pack(folder):
    return run(folder, with_note(b"AMDGPU\0\0", 32, b"\x91" * 100000))


@case(r"a list has more than 256 numbers", status=1)
def message_pack_of_zeros(folder):
    return run(folder, with_note(b"AMDGPU\0\0", 32, b"\xdd\0\x40\0\0" + bytes(4 * MIB)))


@case(r"YAML metadata is nested more than 32 deep", status=1)
def nested_yaml(folder):
    return run(folder, with_note(b"AMD\0", 10, b"[" * 10000))


@case(r"CAL directory of at most 64 entries")
def cal_entries(folder):
    header = b"\x7fELF\1\1\1\x64" + bytes(8) + struct.pack("<HH5I6H", 2, 0x7D, 1, 0, 52, 0, 0, 52,
                                                           32, 1, 0, 0, 0)
    return run(folder, header + struct.pack("<8I", 0x70000002, 84, 0, 0, 1300, 0, 0, 0)
               + bytes(1300))


@case(r"expected an entry's offset, size and ID")
def long_bundle_id(folder):
    return run(folder, BUNDLE + struct.pack("<4Q", 1, 0, 0, 5000) + b"x" * 5000)


@case(r"at most 64 strings", status=1)
def offload_strings(folder):
    return run(folder, b"\x10\xff\x10\xad" + struct.pack("<I8Q", 1, 1112, 32, 40, 0, 72, 65, 0, 0)
               + bytes(1040))


@case(r"braces are nested more than 1000 deep")
def nested_braces(folder):
    return run(folder, PTX + ".entry k()" + "{" * 100000)


@case(r"branch and call tables have too many entries")
def reused_branch_table(folder):
    labels = "".join(f"L{number}: ret;" for number in range(1000))
    return run(folder, f"{PTX}.entry k() {{ {labels} {'{' * 900} T: .branchtargets L<1000>;"
               f"{'brx.idx r, T;' * 5000}{'}' * 901}")


@case(r"records of inlined calls need more than 512 MiB", status=1)
def calls_inlined_into_themselves(folder):
    row = ".loc 1 1 1, function_name f, inlined_at 1 1 1\nret;\n"
    return run(folder, f"{PTX}.entry k() {{ {row * 6000} }}", "disasm", "--source", "-o", "out")
