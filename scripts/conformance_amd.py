"""Runs piglit's kernels as AMD machine code.

Each launch must leave the values that piglit expects, with no finding. If it does not, the engine
also runs the source, which tells a fault of the test from one of ours.
"""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import piglit_files

GPUS = ["gfx601", "gfx700", "gfx803", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"]


@dataclass
class Outcome:
    findings: set[str]
    buffers: dict[int, bytes]
    error: str = ""


def first_error(result: subprocess.CompletedProcess[str]) -> str:
    return next((line.partition("error: ")[2] for line in result.stderr.splitlines()
                 if "error: " in line), f"exit status {result.returncode}")


def run(kloupe: Path, launch: dict[str, Any], path: Path) -> Outcome:
    path.write_text(json.dumps(launch))
    out = path.with_name("out")
    for stale in out.glob("arg*.bin"):
        stale.unlink()
    result = subprocess.run([kloupe, "run", "--json", "--timeout", "60", "--out", out, path],
                            capture_output=True, text=True)
    if result.returncode not in (0, 1) or not result.stdout:
        return Outcome(set(), {}, first_error(result).removeprefix(f"{path}: "))
    report = json.loads(result.stdout)
    return Outcome({each["kind"] for each in report["findings"]},
                   {int(file.stem[3:]): file.read_bytes() for file in out.glob("arg*.bin")},
                   "" if report["outcome"] == "finished" else report["outcome"])


def compare(test: piglit_files.Test, code: Outcome, source: Outcome | None) -> set[str]:
    """What is wrong with the machine code's outcome, by the source's or else by piglit's values."""
    if code.error:
        return {f"stops {test.kernel}: {code.error}"}
    if source and source.error:
        return {f"stops the source of {test.kernel}: {source.error}"}
    if source and source.findings:
        return {f"{kind} in {test.kernel}" for kind in source.findings}
    results = {f"only the code has {kind} in {test.kernel}" for kind in code.findings}
    for index, output in test.outputs.items():
        wanted = output.elements(source.buffers[index]) if source else output.array()
        if not output.accepts(output.elements(code.buffers[index]), wanted):
            results.add(f"differs {test.kernel}")
    return results


def try_program(kloupe: Path, program: piglit_files.Program, gpu: str,
                folder: Path) -> tuple[set[str], int]:
    """What is wrong, and how many launches ran. The files of those that went wrong stay."""
    folder.mkdir(parents=True, exist_ok=True)
    built = subprocess.run([kloupe, "build", program.source, "--arch", gpu, "--options",
                            program.options, "-o", folder], capture_output=True, text=True)
    if built.returncode != 0:
        return {f"does not build: {first_error(built)}"}, 0
    binary = folder / f"{program.source.stem}.{gpu}.co"
    [module] = json.loads(subprocess.check_output([kloupe, "info", "--json", binary]))["modules"]
    spaces = {function["name"]: [each.get("space", "") for each in function.get("arguments", [])]
              for function in module["functions"]}
    results: set[str] = set()
    launches = 0
    for number, test in enumerate(program.tests):
        if test.has_images or test.kernel not in spaces:
            results.add(f"skipped {test.kernel}: "
                        + ("it takes images" if test.has_images else "the build lacks it"))
            continue
        launch, path = test.launch(spaces[test.kernel]), folder / f"{number}.json"
        code = run(kloupe, {"version": 2, "binary": binary.name, **launch}, path)
        launches += 1
        wrong = compare(test, code, None)
        if wrong and not code.error:
            wrong = compare(test, code, run(
                kloupe, {"source": str(program.source), "options": program.options, **launch},
                folder / f"{number}.source.json"))
        if not wrong:
            path.unlink()
        results |= wrong
    return results, launches
