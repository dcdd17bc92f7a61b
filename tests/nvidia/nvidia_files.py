"""Makes NVIDIA's files for the tests, and reads what NVIDIA's tools say about them."""

import functools
import re
import struct
import tempfile
from pathlib import Path

DATA = Path(__file__).parent / "data"
FOLDER = tempfile.TemporaryDirectory(prefix="kloupe-nvidia-")
FIRST = "_Z5firstPfidc"
HEADER = ".version 8.0\n.target sm_75\n.address_size 64\n"


@functools.cache
def kernels_ptx(tool):
    path = Path(FOLDER.name) / "kernels.ptx"
    tool("nvcc", "-ptx", "-arch=sm_75", "-lineinfo", DATA / "kernels.cu", "-o", path)
    return path


@functools.cache
def kernels_cubin(tool, arch, *options):
    path = Path(FOLDER.name) / f"kernels{''.join(options)}.{arch}.cubin"
    tool("ptxas", f"-arch={arch}", "-lineinfo", *options, kernels_ptx(tool), "-o", path)
    return path


def as_old_abi(cubin, sm):
    """The same code with the header that CUDA 12 wrote."""
    old = bytearray(cubin)
    old[7:9] = b"\x33\x07"
    struct.pack_into("<I", old, 48, sm << 16 | 0x500 | sm)
    return bytes(old)


def fatbin_entry(payload, kind=1, sm=75, flags=0, unpacked=0):
    padded = payload + bytes(-len(payload) % 8)
    return struct.pack("<HHIQIIHHIIIQQQ", kind, 0x101, 64, len(padded),
                       len(payload) if unpacked else 0, 0, 0, 8, sm, 0, 0, 0x11 | flags, 0,
                       unpacked) + padded


def fatbin(*entries):
    body = b"".join(entries)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def functions(document):
    return {function["name"]: function
            for module in document["modules"] for function in module["functions"]}


def cuobjdump_resources(text):
    return {name: dict(item.split(":") for item in row.split())
            for name, row in re.findall(r"Function (\S+):\n(.*)", text)}


def our_steps(function):
    """Each pair of instruction addresses that control can go between, as blocks may be cut at
    different places."""
    blocks = function["blocks"]
    steps = set()
    for block in blocks:
        addresses = range(block["address"], block["address"] + 16 * block["instruction_count"], 16)
        steps.update(zip(addresses, addresses[1:]))
        steps.update((addresses[-1], blocks[to]["address"]) for to in block["successors"])
    return steps


def nvdisasm_steps(dot):
    """The same for each function in the output of nvdisasm -bbcfg -poff."""
    steps = {}
    for cluster in dot.split('subgraph "cluster_')[1:]:
        nodes = {name: [int(address, 16) for address in
                        re.findall(r"(?:>|\\l)([0-9a-f]{4,}):\\ ", label)]
                 for name, label in re.findall(r'^"(.*)"\n\[label="(.*)', cluster, re.M)}
        pairs = {pair for addresses in nodes.values() for pair in zip(addresses, addresses[1:])}
        for source, target in re.findall(r'^"([^"]*)":\S+ -> "([^"]*)"', cluster, re.M):
            if nodes[source] and nodes.get(target):
                pairs.add((nodes[source][-1], nodes[target][0]))
        steps[cluster.split('"')[0]] = pairs
    return steps
