"""Uniform and divergent branches: chosen cases, and random programs against a simulated warp."""

import collections
import random

import pytest
from nvidia_files import HEADER, functions

U, D = "uniform", "divergent"
PROLOGUE = """.reg .pred p, q; .reg .b32 t, n, x, y, i; .reg .b64 a, b; .local .b8 depot[8];
    mov.u32 t, %tid.x; ld.param.u32 n, [count]; ld.param.u64 a, [data];"""


def exit_if(register):
    return f"setp.eq.u32 q, {register}, 7; @q exit;"


# Each body, and the verdict on each of its branches in order.
CASES = {
    "thread id": (exit_if("t"), [D]),
    "parameter": (exit_if("n"), [U]),
    "block id": ("mov.u32 x, %ctaid.y;" + exit_if("x"), [U]),
    "lane id": ("mov.u32 x, %laneid;" + exit_if("x"), [D]),
    "unknown special register": ("mov.u32 x, %newthing;" + exit_if("x"), [D]),
    "reused register": (exit_if("t") + "mov.u32 t, n;" + exit_if("t"), [D, U]),
    "shadowed register": ("{ .reg .b32 t; mov.u32 t, 1;" + exit_if("t") + "}" + exit_if("t"),
                          [U, D]),
    "load from one address": ("ld.global.u32 x, [a];" + exit_if("x"), [U]),
    "load by thread": ("mad.wide.u32 b, t, 4, a; ld.u32 x, [b+4];" + exit_if("x"), [D]),
    "stack": ("mov.u64 b, depot; cvta.local.u64 b, b; ld.u32 x, [b];" + exit_if("x"), [D]),
    "store writes no register": ("st.global.u32 [a], t; ld.u32 x, [a];" + exit_if("x"), [U]),
    "atomic": ("atom.global.add.u32 x, [a], 1;" + exit_if("x"), [D]),
    "vector result": ("cvt.u64.u32 b, t; mov.b64 {x, y}, b;" + exit_if("y"), [D]),
    "second predicate": ("setp.eq.u32 p|q, t, 0; @q exit;", [D]),
    "carry": ("add.cc.u32 x, t, n; addc.u32 y, 0, 0;" + exit_if("y"), [D]),
    "guarded write": ("mov.u32 x, 0; setp.eq.u32 p, t, 0; @p mov.u32 x, 1;" + exit_if("x"), [D]),
    "guarded overwrite": ("setp.eq.u32 p, n, 0; @p mov.u32 t, 1;" + exit_if("t"), [D]),
    "vote": ("setp.eq.u32 p, t, 0; vote.sync.any.pred q, p, -1; @q exit;", [U]),
    "broadcast": ("shfl.sync.idx.b32 x, t, 0, 31, -1;" + exit_if("x"), [U]),
    "broadcast in halves": ("shfl.sync.idx.b32 x, t, 0, 4127, -1;" + exit_if("x"), [D]),
    "call result": ("{ .param .b32 r; call (r), g; ld.param.b32 x, [r]; }" + exit_if("x"), [D]),
    "promised": ("setp.eq.u32 p, t, 0; @p bra.uni L; mov.u32 x, 0; L:", [U]),
    "jump table": ("T: .branchtargets A, B; brx.idx t, T; A: mov.u32 n, 0; B:" + exit_if("n"),
                   [D, D]),
    "join of divergent sides": (
        "mov.u32 x, 0; setp.eq.u32 p, t, 0; @p bra L; mov.u32 x, 1;" + exit_if("x") + "L:"
        + exit_if("x") + exit_if("n"), [D, U, D, U]),
    "join of uniform sides": (
        "mov.u32 x, 0; setp.eq.u32 p, n, 0; @p bra L; mov.u32 x, 1; L:" + exit_if("x"), [U, U]),
    "loop after a bounds check": (
        "setp.ge.u32 p, t, n; @p bra E; mov.u32 i, 0;"
        "L: add.u32 i, i, 1; setp.lt.u32 p, i, n; @p bra L; E:", [D, U]),
    "loop around a divergent if with an early exit": (
        "mov.u32 i, 0; L: setp.eq.u32 p, t, i; @p bra J;" + exit_if("i")
        + "J: add.u32 i, i, 1; setp.lt.u32 p, i, n; @p bra L;" + exit_if("i"), [D, U, U, U]),
    "counter after a divergent loop": (
        "mov.u32 i, 0; L: add.u32 i, i, 1;" + exit_if("i") + "setp.lt.u32 p, i, t; @p bra L;"
        + exit_if("i"), [U, D, D]),
    "loop with two entries": (
        "mov.u32 i, 0; setp.eq.u32 p, t, 0; @p bra B; A: add.u32 i, i, 1;"
        "B: setp.lt.u32 p, i, n; @p bra A;", [D, D]),
}


def function(name, body, kind=".entry"):
    return f"{kind} {name}(.param .u32 count, .param .u64 data) {{ {PROLOGUE} {body} ret; }}\n"


def verdicts(graph):
    return [block["branch"] for block in graph["blocks"] if "branch" in block]


@pytest.fixture(scope="module")
def analysed(kloupe):
    text = HEADER + ".extern .func (.param .b32 r) g();\n" + function("f", exit_if("n"), ".func")
    text += "".join(function(name.replace(" ", "_"), body) for name, (body, _) in CASES.items())
    return functions(kloupe.json("cfg", "-", input=text))


@pytest.mark.parametrize("name", CASES)
def test_case(analysed, name):
    assert verdicts(analysed[name.replace(" ", "_")]) == CASES[name][1]


def test_arguments_of_a_function_may_vary(analysed):
    assert verdicts(analysed["f"]) == [D]


def test_thousands_of_branches_to_one_exit_stay_within_the_limit(kloupe):
    body = "setp.eq.u32 p, t, 0;" + "@p bra END;" * 10000 + exit_if("n") + "END:"
    graph = functions(kloupe.json("cfg", "-", input=HEADER + function("k", body)))["k"]
    assert verdicts(graph) == [D] * 10000 + [U]


class Program:
    """A random nest of ifs and loops, both as PTX and as Python for one thread. In Python each
    branch records its way, with the rounds of the loops around it: threads that agree on those
    run it together."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.ptx = ["mov.u32 x, 0; mov.u32 y, 1; mov.u32 i, 2;"]
        self.python = ["def run(t, n, took):", " x, y, i = 0, 1, 2"]
        self.branches = 0
        self.block(1, [])

    def branch(self, loops, target):
        """Adds a branch that is taken unless the Python condition that it gives holds."""
        register, bit = self.random.choice("txyiinn"), self.random.choice([1, 2, 4])
        self.ptx.append(f"and.b32 v, {register}, {bit}; setp.eq.u32 p, v, 0; @p {target};")
        self.branches += 1
        rounds = "".join(f"round{loop}," for loop in loops)
        return f"took({self.branches - 1}, ({rounds}), {register} & {bit} != 0)"

    def block(self, depth, loops):
        for _ in range(self.random.randint(1, 3)):
            self.statement(depth, loops)

    def statement(self, depth, loops):
        pad, label = " " * depth, len(self.python)
        kind = self.random.choice(["set", "set", "jump"] + ["if", "loop"] * (depth < 4))
        if kind == "set":
            to, source = self.random.choice("xyi"), self.random.choice("txxyyiinnn0")
            step = self.random.randint(0, 3)
            self.ptx.append(f"add.u32 {to}, {source}, {step};")
            self.python.append(f"{pad}{to} = {source} + {step}")
        elif kind == "jump":
            word = self.random.choice(["return"] + ["break", "continue"] * bool(loops))
            target = "END" if word == "return" else f"{word}{loops[-1]}"
            self.python.append(f"{pad}if not {self.branch(loops, 'bra ' + target)}: {word}")
        elif kind == "if":
            self.python.append(f"{pad}if {self.branch(loops, f'bra else{label}')}:")
            self.block(depth + 1, loops)
            self.ptx.append(f"bra join{label}; else{label}:")
            self.python.append(f"{pad}else:")
            self.block(depth + 1, loops)
            self.ptx.append(f"join{label}:")
        else:
            # A thread that is still in the loop after four rounds is followed no further.
            inner = loops + [label]
            self.ptx.append(f"continue{label}:")
            self.python += [f"{pad}for round{label} in range(5):",
                            f"{pad} if round{label} == 4: return",
                            f"{pad} if not {self.branch(inner, f'bra break{label}')}: break"]
            self.block(depth + 1, inner)
            self.ptx.append(f"bra continue{label}; break{label}:")

    def divergent_branches(self):
        scope = {}
        exec("\n".join(self.python), scope)
        ways = collections.defaultdict(set)
        for n in range(8):
            def took(branch, rounds, way):
                ways[n, branch, rounds].add(way)
                return way

            for thread in range(8):
                scope["run"](thread, n, took)
        return {branch for (_, branch, _), seen in ways.items() if len(seen) > 1}


def test_no_branch_that_diverges_in_a_simulated_warp_is_called_uniform(kloupe):
    programs = [Program(seed) for seed in range(800)]
    text = HEADER + "".join(function(f"k{number}", f".reg .b32 v; {' '.join(program.ptx)} END:")
                            for number, program in enumerate(programs))
    graphs = functions(kloupe.json("cfg", "-", input=text))
    seen = collections.Counter()
    for number, program in enumerate(programs):
        found, diverged = verdicts(graphs[f"k{number}"]), program.divergent_branches()
        assert len(found) == program.branches
        assert all(found[branch] == D for branch in diverged), "\n".join(program.python)
        seen.update(found + ["diverged"] * len(diverged))
    assert seen["diverged"] > 300 and seen[U] > seen[D] / 2
