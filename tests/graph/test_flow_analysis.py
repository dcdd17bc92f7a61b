"""Dominators, loops and recursion against their definitions, on seeded random graphs."""

import random

import pytest

from graph_files import HEADER, from_edges, functions_of, kernel, random_edges

GRAPHS = [random_edges(seed, 2 + seed % 23) for seed in range(150)]


def reach(edges, starts, within):
    seen = set()
    pending = list(starts)
    while pending:
        node = pending.pop()
        if node in within and node not in seen:
            seen.add(node)
            pending += edges[node]
    return seen


def nearest_dominators(edges, root):
    """A node dominates those that the root cannot reach without it."""
    nodes = reach(edges, [root], range(len(edges)))
    below = {node: nodes - reach(edges, [root], nodes - {node}) - {node} for node in nodes}
    return [min((other for other in nodes if node in below[other]),
                key=lambda other: len(below[other]), default=None) for node in range(len(edges))]


def cycles(edges, nodes):
    after = {node: reach(edges, edges[node], nodes) for node in nodes}
    return {frozenset(other for other in after[node] if node in after[other])
            for node in nodes if node in after[node]}


@pytest.fixture(scope="module")
def analysed(kloupe):
    text = HEADER + "".join(from_edges(edges, f"k{n}") for n, edges in enumerate(GRAPHS))
    functions = functions_of(kloupe.json("cfg", "-", input=text))
    assert len(functions) == len(GRAPHS)
    return list(zip(GRAPHS, functions))


def test_edges_and_reachability(analysed):
    for edges, function in analysed:
        assert [block["successors"] for block in function["blocks"]] == edges
        assert ({block["id"] for block in function["blocks"] if block["reachable"]}
                == reach(edges, [0], range(len(edges))))


def test_dominators(analysed):
    for edges, function in analysed:
        assert [block["dominator"] for block in function["blocks"]] == nearest_dominators(edges, 0)


def test_post_dominators(analysed):
    for edges, function in analysed:
        out = len(edges)
        reverse = [[node for node in range(out) if to in edges[node]] for to in range(out)]
        reverse.append([node for node in range(out) if not edges[node]])
        expected = [None if node == out else node for node in nearest_dominators(reverse, out)]
        assert [block["post_dominator"] for block in function["blocks"]] == expected[:out]


def test_loops_are_the_nested_strongly_connected_components(analysed):
    for edges, function in analysed:
        loops = function["loops"]
        members = {loop["id"]: set() for loop in loops}
        for block in function["blocks"]:
            loop, depth = block["loop"], 0
            while loop is not None:
                members[loop].add(block["id"])
                loop, depth = loops[loop]["parent"], depth + 1
            assert block["loop_depth"] == depth

        def children(parent):
            return {frozenset(members[loop["id"]]) for loop in loops if loop["parent"] == parent}

        reachable = reach(edges, [0], range(len(edges)))
        assert children(None) == cycles(edges, reachable)
        for loop in loops:
            inside = members[loop["id"]]
            assert children(loop["id"]) == cycles(edges, inside - {loop["header"]})
            entries = inside & {0, *(to for node in reachable - inside for to in edges[node])}
            assert sorted(loop["entries"]) == sorted(entries)
            assert loop["irreducible"] == (len(entries) > 1)
            assert loop["block_count"] == len(inside)
            assert loop["instruction_count"] == 2 * len(inside)
    everything = [loop for _, function in analysed for loop in function["loops"]]
    assert any(loop["irreducible"] for loop in everything)
    assert any(loop["depth"] >= 3 for loop in everything)


def test_a_guarded_return_ends_its_block_and_leaves(kloupe):
    text = HEADER + kernel("@%p1 ret;\n@%p2 bra NEXT;\nNEXT: ret;")
    blocks = functions_of(kloupe.json("cfg", "-", input=text))[0]["blocks"]
    assert [block["successors"] for block in blocks] == [[1], [2], []]
    assert [block["leaves"] for block in blocks] == [True, False, True]
    assert [block["post_dominator"] for block in blocks] == [None, 2, None]


def test_a_very_deep_nest_needs_no_stack(kloupe):
    depth = 20000
    body = "".join(f"L{n}: add.u32 %r1, %r1, 1;\n" for n in range(depth))
    body += "".join(f"@%p1 bra L{n};\n" for n in reversed(range(depth)))
    outline = kloupe("cfg", "-", input=HEADER + kernel(body + "ret;")).stdout
    assert f"{2 * depth} blocks, {depth} loops" in outline


def test_recursion_is_reaching_oneself(kloupe):
    chance = random.Random(1)
    calls = [chance.sample(range(60), chance.choice([0, 1, 1, 2])) for _ in range(60)]
    text = HEADER + "".join(f".func f{n}();\n" for n in range(60))
    for caller, callees in enumerate(calls):
        text += f".func f{caller}() {{ {''.join(f'call f{n};' for n in callees)} ret; }}\n"
    graph = kloupe.json("cfg", "--calls", "-", input=text)["modules"][0]["call_graph"]
    assert [[int(call["name"][1:]) for call in node["calls"]] for node in graph] == calls
    expected = [n in reach(calls, calls[n], range(60)) for n in range(60)]
    assert [node["recursive"] for node in graph] == expected
    assert 1 < sum(expected) < 60
