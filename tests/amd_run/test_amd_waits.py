"""Each wait is taken out of compiled code in turn. A plain model of the counters, after AMD's
manuals, says whether that matters: the engine must find exactly those, and name the same cure."""

import re
import struct
from dataclasses import dataclass

import pytest
from amd_launches import GPUS, as_binary, build, run

# With no branch, every instruction runs once, in all lanes.
SOURCE = """
kernel void k(global const uint *in, global uint *out, uint n) {
  local uint tile[128];
  uint i = get_local_id(0), a = in[i], b = in[i / 2], c = in[n];
  out[i + 128] = a + 1;
  tile[i] = a * b + c;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint far = tile[127 - i], near = tile[i / 4], own = tile[i ^ 1];
  out[i + 256] = far * 3;
  out[i] = own + ((volatile global const uint *)in)[near % 128];
}"""
ARGUMENTS = [{"buffer": "uint", "count": 128, "range": [0, 1]},
             {"buffer": "uint", "count": 384, "fill": 0}, {"value": "uint", "data": [5]}]
NO_OPERATION = struct.pack("I", 0xbf800000)


@dataclass
class InFlight:
    queue: str
    registers: set
    writes_lds: bool = False
    later: int = 0  # Operations of its queue since. Scalar loads keep no order, so none counts.


def registers_in(text):
    return {f"{file}{number}"
            for file, one, low, high in re.findall(r"\b([sv])(?:(\d+)|\[(\d+):(\d+)\])", text)
            for number in range(int(one or low), int(one or high) + 1)}


def limits_of(instruction):
    """By the names of the counters."""
    name, operands = instruction["mnemonic"], instruction["operands"]
    if name == "s_waitcnt":
        return {key: int(count) for key, count in re.findall(r"(\w+)cnt\((\d+)\)", operands)}
    if name in ("s_wait_loadcnt_dscnt", "s_wait_storecnt_dscnt"):
        return {name[7:-9]: int(operands, 0) >> 8, "ds": int(operands, 0) & 255}
    return {name[7:-3]: int(operands, 0)} if re.fullmatch(r"s_wait_\w+cnt", name) else {}


def first_fault(code, generation):
    """The address of the first instruction that comes too early, and the waits that it needs."""
    counters = ({"scalar": "km", "lds": "ds", "vector": "load"} if generation == 12 else
                {"scalar": "lgkm", "lds": "lgkm", "vector": "vm", "data": "exp"})
    flying = []

    def issue(queue, registers, **more):
        for each in flying:
            each.later += each.queue == queue != "scalar"
        flying.append(InFlight(queue, registers, **more))

    for instruction in code:
        name, limits = instruction["mnemonic"], limits_of(instruction)
        flying = [each for each in flying if each.later < limits.get(counters[each.queue], 99)]
        if limits.get("vm") == 0:
            flying = [each for each in flying if each.queue != "data"]
        queue = ("scalar" if name.startswith("s_load") else "lds" if name.startswith("ds_") else
                 "vector" if re.match("(buffer|flat|global)_(load|store)", name) else None)
        stores = "store" in name or "write" in name
        first, _, rest = instruction["operands"].partition(",")
        reads = registers_in(instruction["operands"] if stores else rest)
        writes = set() if stores else registers_in(first)

        def is_disturbed(each):
            if each.queue == "data":
                return queue != "vector" and writes & each.registers
            lands_later = queue == each.queue and (
                queue == "lds" or queue == "vector" and generation < 12)
            return (reads & each.registers or writes & each.registers and not lands_later
                    or each.writes_lds and name in ("s_barrier", "s_barrier_signal"))
        if early := [each for each in flying if is_disturbed(each)]:
            return instruction["address"], {
                (counter, min(each.later for each in early if counters[each.queue] == counter))
                for counter in {counters[each.queue] for each in early}}
        if queue and not (queue == "vector" and stores and generation >= 10):
            issue(queue, writes, writes_lds=queue == "lds" and stores)
        if queue == "vector" and stores and generation == 6:
            issue("data", registers_in(first))
    return None


@pytest.mark.parametrize("gpu", GPUS)
def test_each_wait_taken_out(kloupe, tmp_path, gpu):
    (tmp_path / "k.cl").write_text(SOURCE)
    path = build(kloupe, tmp_path, tmp_path / "k.cl", [gpu])[gpu]
    whole, mutant = path.read_bytes(), tmp_path / "mutant.co"
    [module] = kloupe.json("disasm", path, "--kernel", "k")["modules"]
    code = module["functions"][0]["instructions"]
    start = whole.index(bytes.fromhex("".join(each["bytes"] for each in code)))
    launch = as_binary({"kernel": "k", "global": [128], "local": [128], "args": ARGUMENTS}, mutant)
    assert not first_fault(code, int(gpu[3:-2]))
    needed = 0
    for wait in filter(limits_of, code):
        at = start + wait["address"] - code[0]["address"]
        mutant.write_bytes(whole[:at] + NO_OPERATION + whole[at + 4:])
        fault = first_fault([each for each in code if each is not wait], int(gpu[3:-2]))
        findings = run(kloupe, tmp_path, launch, status=int(bool(fault)))[0]["findings"]
        assert all(each["kind"] == "missing-wait" for each in findings)
        if fault:
            needed += 1
            found = min(findings, key=lambda each: each["address"])
            cure = re.search(r"put `s_wait(?:cnt |_)(\w+)cnt[ (](\d+)", found["message"])
            assert found["address"] == fault[0] and (cure[1], int(cure[2])) in fault[1], wait
    assert needed >= 5
