"""Runs launches as AMD machine code, and compares them with their source."""

import json
import os
import textwrap

import numpy as np

GPUS = ["gfx601", "gfx700", "gfx803", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"]
# With this set, every kernel is tried on every GPU, which is slow.
SWEEP = bool(os.environ.get("KLOUPE_AMD_SWEEP"))


def some_gpus(number, count=1):
    """All in a sweep. Otherwise `count` of them, which differ from one number to the next."""
    return GPUS if SWEEP else [GPUS[(number + step * 4) % len(GPUS)] for step in range(count)]


def run(kloupe, folder, launch, *flags, status=0):
    """Gives the report, and each buffer's bytes by the number of its argument."""
    path, out = folder / "launch.json", folder / "out"
    path.write_text(json.dumps(launch))
    for stale in out.glob("arg*.bin"):
        stale.unlink()
    report = kloupe.json("run", path, "--out", out, *flags, status=status)
    return report, {int(file.stem[3:]): file.read_bytes() for file in out.glob("arg*.bin")}


def run_text(kloupe, folder, text, args, *flags, size=64, local=None, status=0, **fields):
    """Runs the kernel `k` of assembly text."""
    (folder / "k.s").write_text(textwrap.dedent(text).lstrip("\n"))
    return run(kloupe, folder, {"version": 2, "binary": "k.s", "kernel": "k", "global": [size],
                                "local": [local or size], "args": args, **fields},
               *flags, status=status)


def as_binary(launch, path):
    kept = {key: value for key, value in launch.items() if key not in ("source", "options")}
    return {**kept, "version": 2, "binary": str(path)}


def build(kloupe, folder, source, gpus, options=""):
    """Gives the code object for each GPU."""
    kloupe("build", source, "--arch", ",".join(gpus), "--options", options, "-o", folder)
    return {gpu: folder / f"{source.stem}.{gpu}.co" for gpu in gpus}


def differences(launch, expected, actual, tolerance):
    """One line for each buffer that differs. Floats may be `tolerance` apart, in proportion."""
    lines = []
    for index, wanted in expected.items():
        name = launch["args"][index]["buffer"].rstrip("0123456789")
        dtype = {"float": "f4", "double": "f8"}.get(name, "u4" if len(wanted) % 4 == 0 else "u1")
        left, right = np.frombuffer(wanted, dtype), np.frombuffer(actual[index], dtype)
        same = (np.isclose(left, right, tolerance, tolerance, equal_nan=True) if dtype[0] == "f"
                else left == right)
        if not same.all():
            at = np.flatnonzero(~same)
            lines.append(f"argument {index}: {len(at)} differ, at {at[:8]}: "
                         f"{right[at[:4]]} for {left[at[:4]]}")
    return lines


def compare_with_source(kloupe, folder, launches, gpus, tolerance=0.0, options=""):
    """The launches share one source. Each GPU's build must give its outputs, with no finding."""
    source = folder / launches[0]["source"]
    objects = build(kloupe, folder, source, gpus, f"{launches[0].get('options', '')} {options}")
    failures = []
    for launch in launches:
        _, expected = run(kloupe, folder, launch)
        for gpu, path in objects.items():
            report, actual = run(kloupe, folder, as_binary(launch, path), status=(0, 1))
            problems = [f"{each['kind']} at {each['address']:#x}: {each['message']}"
                        for each in report["findings"]]
            problems += differences(launch, expected, actual, tolerance)
            failures += [f"{launch['kernel']} on {gpu}: {problem}" for problem in problems]
    assert not failures, "\n".join(failures)
