"""The PTX that `kloupe build` makes of a correct OpenCL kernel gives that kernel's outputs."""

import json

import numpy as np

FLOATS = {"half": "f2", "float": "f4", "double": "f8"}


def outputs_of(kloupe, launch, folder, *options):
    kloupe("run", launch, "--out", folder, *options)
    return {path.name: path.read_bytes() for path in folder.glob("arg*.bin")}


def compare(kloupe, path, folder):
    launch = json.loads(path.read_text())
    source = path.parent / launch.pop("source")
    kloupe("build", source, "--arch", "sm_80", "--options", launch.pop("options", ""), "-o", folder)
    (folder / "launch.json").write_text(json.dumps(
        {**launch, "version": 2, "binary": f"{source.stem}.sm_80.ptx"}))
    ours = outputs_of(kloupe, folder / "launch.json", folder / "ptx", "--checks", "memory")
    for name, wanted in outputs_of(kloupe, path, folder / "source", "--checks", "memory").items():
        kind = FLOATS.get(launch["args"][int(name[3:-4])].get("buffer", "").rstrip("0123456789"))
        if kind:
            np.testing.assert_allclose(np.frombuffer(ours[name], kind), np.frombuffer(wanted, kind),
                                       1e-5, 1e-6, err_msg=f"{path.name} {name}")
        else:
            assert ours[name] == wanted, (path.name, name)


def test_correct_cases_give_their_sources_outputs(kloupe, shared, tmp_path):
    paths = sorted(shared.glob("cases/ok_*.json"))
    assert paths
    for path in paths:
        compare(kloupe, path, tmp_path / path.stem)
