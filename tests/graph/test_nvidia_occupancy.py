"""The occupancy of cubins, against the CUDA toolkit's calculator."""

import random
import re
import subprocess
from pathlib import Path


def kernel(name, values, shared, barrier):
    """It keeps `values` numbers alive across a barrier."""
    loads = "".join(f"ld.volatile.global.u32 %r{n}, [%a+{4 * n}];" for n in range(values))
    stores = "".join(f"st.volatile.global.u32 [%a+{4 * n}], %r{n};" for n in range(values))
    tile = f".shared .b8 tile[{shared}]; st.volatile.shared.u8 [tile], %r0;" if shared else ""
    return (f".visible .entry {name}(.param .u64 p) {{ .reg .b32 %r<{values}>; .reg .b64 %a;"
            f"ld.param.u64 %a, [p]; {loads} bar.sync {barrier}; {tile} {stores} ret; }}\n")


def test_occupancy_equals_the_calculator(kloupe, tool, toolkit, tmp_path):
    tool("clang++-22", f"-I{toolkit}/include", f"-I{toolkit}/targets/x86_64-linux/include",
         Path(__file__).parent / "data/calculator.cpp", "-o", tmp_path / "calculator")
    choose = random.Random(7)
    (tmp_path / "k.ptx").write_text(".version 8.0\n.target sm_75\n.address_size 64\n" + "".join(
        kernel(f"k{n}", choose.choice([2, 30, 45, 70, 130]), choose.choice([0, 100, 7000, 33000]),
               choose.choice([0, 0, 7])) for n in range(10)))
    questions, answers = [], []
    for sm in (75, 80, 86, 89, 90, 100, 120):
        said = subprocess.run(["ptxas", "-v", f"-arch=sm_{sm}", "k.ptx", "-o", "k.cubin"],
                              cwd=tmp_path, capture_output=True, text=True, check=True).stderr
        facts = {name: f"{registers} {shared or 0} {barriers}" for name, registers, barriers, shared
                 in re.findall(r"'(k\d+)'.*?Used (\d+) registers, used (\d+) barriers"
                               r"(?:, (\d+) bytes smem)?", said, re.S)}
        for block, dynamic in ((32, 0), (200, 0), (96, 20000), (1024, 70000)):
            document = kloupe.json("info", tmp_path / "k.cubin", "--group-size", block,
                                   "--dynamic-local", dynamic)
            for function in document["modules"][0]["functions"]:
                questions.append(f"{sm} {facts[function['name']]} {block} {dynamic}")
                answers.append(str(function["occupancy"]["waves"]))
    calculated = tool(tmp_path / "calculator", input="\n".join(questions)).split()
    assert list(zip(questions, answers)) == list(zip(questions, calculated))
    assert len(set(answers)) > 12
