"""The host's rules, each broken and then kept by data/rules.c."""

import re
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "data/rules.c"
FUNCTIONS = {"rules": ["mappings", "arguments", "order", "transfers"]}


@pytest.fixture(scope="module")
def rules(tool, tmp_path_factory):
    program = tmp_path_factory.mktemp("rules") / "rules"
    tool("cc", "-g", "-w", "-pthread", SOURCE, "-o", program, "-lOpenCL")
    return program


def marks(scenario):
    found, function = [], None
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1):
        if start := re.match(r"static void (\w+)\(", line):
            function = start[1]
        if function in FUNCTIONS.get(scenario, [scenario]) and "// <- " in line:
            found.append((line.split("// <- ")[1], number))
    return found


@pytest.mark.parametrize("scenario", ["rules", "device", "released", "event", "wrong", "leaks"])
def test_a_broken_rule_is_named_at_its_call_and_a_kept_one_is_not(check, rules, scenario):
    command = (*(["--leaks"] if scenario == "leaks" else []), "--", rules, scenario)
    env = {"POCL_DEVICES": "pthread pthread"} if scenario == "device" else {}
    findings = check(*command, env=env, status=1).report["findings"]
    assert [(each["kind"], each["line"]) for each in findings] == marks(scenario) != []
    assert {each["file"] for each in findings} == {str(SOURCE)}
    if scenario == "released":
        assert SOURCE.read_text().splitlines()[findings[0]["related"][0]["line"] - 1].endswith(
            "// RELEASE")
    if scenario == "leaks":
        assert findings[0]["count"] == 3
    assert check(*command, "fixed", env=env).report["failed_calls"] == []


def test_a_baseline_hides_exactly_todays_findings(check, rules, tmp_path):
    check("--write-suppressions", "known", "--checks", "memory", "--", rules, "rules", status=1)
    report = check("--suppressions", "known", "--write-suppressions", "known", "--", rules, "rules",
                   status=1).report
    assert {each["kind"] for each in report["findings"]} == {
        "unordered-commands", "transfer-source-changed"}
    assert "constant-limit kernel=look function=arguments file=rules.c line=" in (
        tmp_path / "known").read_text()
    assert check("--suppressions", "known", "--", rules, "rules").report["suppressed"] == 9


def test_an_enqueue_waits_neither_for_the_host_nor_for_a_long_launch(check, rules):
    report = check("--", rules, "waiting", status=1).report
    assert "out-of-bounds-write" in [each["kind"] for each in report["findings"]]
    assert check("--", rules, "waiting", "fixed").stdout == "running\n"


def test_the_call_that_an_application_dies_in_is_named(check, app, bad_driver):
    result = check("--launch", 1, "--", app, "repeat", 2, env={**bad_driver, "CRASH_AT": "1"},
                   status=134)
    assert "inside clEnqueueNDRangeKernel for kernel add" in result.stderr


def test_kept_buffers_follow_every_way_of_changing_them(check, tool):
    script = SOURCE.with_name("shuffle.py")
    result = check("--kernel", "[mps]*", "--", sys.executable, script)
    assert result.stdout == tool(sys.executable, script)
    assert result.counts[0] > 100 and result.counts[1] == 0
