"""Each form of each scalar and warp instruction gives what an H100 gave."""

import os
import re

import numpy as np
import pytest

import instruction_sweep as sweep
from ptx_runs import write_launch

CHECKSUMS = dict(reversed(line.split("\t"))
                 for line in (sweep.DATA / "sweep.tsv").read_text().splitlines())
APPROXIMATE = np.load(sweep.DATA / "sweep_approximate.npz")
FORMS_PER_RUN = 400
EXACT_RUNS = [list(CHECKSUMS)[first:first + FORMS_PER_RUN]
              for first in range(0, len(CHECKSUMS), FORMS_PER_RUN)]


@pytest.fixture(scope="module")
def operands(tmp_path_factory):
    path = tmp_path_factory.mktemp("sweep") / "operands.bin"
    sweep.operands().tofile(path)
    return path


def answers_of(kloupe, folder, operands, forms):
    launch = write_launch(
        folder, sweep.HEADER + sweep.kernel("k", forms), grid=[sweep.THREADS // sweep.BLOCK],
        block=[sweep.BLOCK], args=[{"buffer": "ulong", "file": os.path.relpath(operands, folder)},
                                   {"buffer": "ulong", "count": len(forms) * sweep.THREADS}])
    kloupe("run", launch, "--checks", "memory", "--out", folder)
    return np.fromfile(folder / "arg1.bin", "u8").reshape(len(forms), sweep.THREADS)


@pytest.mark.parametrize("forms", EXACT_RUNS, ids=lambda forms: forms[0].split()[0])
def test_exact_instructions_agree_bit_for_bit(kloupe, tmp_path, operands, forms):
    answers = answers_of(kloupe, tmp_path, operands, forms)
    assert [form for form, row in zip(forms, answers)
            if sweep.checksum(form, row) != CHECKSUMS[form]] == []


def numbers(kind, bits):
    if kind.endswith("x2"):
        return numbers(kind[:-2], np.concatenate([bits & 0xffff, bits >> 16]))
    if kind == "bf16":
        return numbers("f32", bits << 16)
    size = int(kind[1:]) // 8
    with np.errstate(invalid="ignore"):
        return bits.astype(f"u{size}").view(f"f{size}").astype("f8")


def bounds(name, kind):
    """The manual's relative and absolute error, with room for our own rounding."""
    if kind == "f64":
        return 2 ** -19, 0
    if kind != "f32":
        return (2 ** -7, 2 ** -8 * (name == "tanh")) if "b" in kind else (2 ** -9.9, 2 ** -24)
    return {"sin": (0, 2 ** -20), "cos": (0, 2 ** -20), "lg2": (2 ** -21.5, 2 ** -22),
            "tanh": (2 ** -11, 0)}.get(name, (2 ** -21.5, 2 ** -148))


def test_approximate_instructions_lie_within_the_manuals_bounds(kloupe, tmp_path, operands):
    forms = list(APPROXIMATE)
    angles = numbers("f32", np.array(sweep.column("f", 0), "u8"))
    for form, row in zip(forms, answers_of(kloupe, tmp_path, operands, forms)):
        name, kind = re.match(r"(\w+)\S*\.(\w+) ", form).groups()
        ours, theirs = numbers(kind, row), numbers(kind, APPROXIMATE[form])
        relative, absolute = bounds(name, kind)
        agrees = np.isclose(ours, theirs, relative, absolute, equal_nan=True)
        if name in ("sin", "cos"):
            agrees |= np.isfinite(angles) & (abs(angles) > 2 * np.pi)
        assert agrees.all(), (form, np.flatnonzero(~agrees)[:5], ours[~agrees], theirs[~agrees])
