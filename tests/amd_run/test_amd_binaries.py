"""Other people's binaries, in every container, give the outputs of their sources."""

import json

import numpy as np
import pytest


def test_public_launches(kloupe, shared, tmp_path):
    paths = sorted(shared.glob("amd-launches/*/launch.json"))
    assert paths
    failures = []
    for path in paths:
        launch, out = json.loads(path.read_text()), tmp_path / path.parent.name
        expect = launch.get("expect", {})
        report = kloupe.json("run", path, "--out", out, status=(0, 1))
        failures += [f"{out.name}: {each['kind']} at {each['address']:#x}: {each['message']}"
                     for each in report["findings"]
                     if not (each["kind"] == "data-race" and expect.get("may_race"))]
        for index, argument in enumerate(launch["args"]):
            if "output" not in argument:
                continue
            within = expect.get("within", {}).get(str(index))
            dtype = {"float": "f4", "double": "f8"}[within["type"]] if within else "u1"
            wanted = np.fromfile(path.parent / argument["output"], dtype)
            actual = np.fromfile(out / f"arg{index}.bin", dtype)
            if not (np.allclose(actual, wanted, within["relative"], within["absolute"], True)
                    if within else np.array_equal(actual, wanted)):
                failures.append(f"{out.name}: argument {index} differs")
    assert not failures, "\n".join(failures)
