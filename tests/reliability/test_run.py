"""The reliability runner's classification, against a program that prints a given summary."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SUITE_DIRECTORY = Path(__file__).parent
EXPECTED_PATH = SUITE_DIRECTORY / "tuning" / "stiff_ode" / "expected.json"


@pytest.mark.parametrize(
    ("status", "error_in_sds", "sd_ratio", "ess", "outcome", "runner_status"),
    [
        (0, 0.12, 1, 1000, "right", 0),
        (0, -0.13, 1, 1000, "wrong", 1),
        (0, 0, 0.8, 1000, "wrong", 1),
        (0, float("nan"), 1, 1000, "wrong", 1),
        (3, 0.05, 1, 1000, "false_alarm", 1),
        (3, 1, 1, 4, "justified_alarm", 0),
        (1, 0, 1, 1000, "error", 1),
    ],
)
def test_classifies_fit(tmp_path, status, error_in_sds, sd_ratio, ess, outcome, runner_status):
    expected = json.loads(EXPECTED_PATH.read_text())["quantities"]["log10_k"]
    estimate = {
        "mean": expected["mean"] + error_in_sds * expected["sd"],
        "sd": sd_ratio * expected["sd"],
        "mcse": expected["sd"] / ess**0.5,
        "ess_tail": ess,
    }
    summary = json.dumps({"parameters": {"log10_k": estimate}, "warnings": ["Text. [stuck]"]})
    program, output_path = tmp_path / "program", tmp_path / "fits.json"
    program.write_text(f"#!{sys.executable}\nprint({summary!r})\nraise SystemExit({status})\n")
    program.chmod(0o755)
    command = [SUITE_DIRECTORY / "run.py", "stiff_ode", "--seeds", "1", "--program", program]
    result = subprocess.run([*command, "--output", output_path], capture_output=True, text=True)
    assert result.returncode == runner_status, result.stderr
    assert [fit["outcome"] for fit in json.loads(output_path.read_text())] == [outcome]
    assert ("stuck:1" in result.stdout) == (outcome != "error")
