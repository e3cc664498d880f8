"""tools/run-tests, with mocks of Meson and pytest."""

import json
import os
from pathlib import Path

import pytest
from harness import SOURCE, run_command, write_script

PASSED_AND_SKIPPED = "[ RUN      ] a\n[       OK ] a\n[ RUN      ] b\n[  SKIPPED ] b\n"


@pytest.fixture(autouse=True)
def mock_environment(working_directory, monkeypatch):
    Path("build/meson-logs").mkdir(parents=True)
    Path("build/locales/de_DE.UTF-8").mkdir(parents=True)
    monkeypatch.setenv("PATH", str(working_directory / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PYTEST", "pytest")
    monkeypatch.delenv("CI", raising=False)
    mock_meson([])
    mock_pytest([])


def mock_meson(records, status=0):
    lines = (json.dumps({"name": "skua:base / text", **record}) + "\n" for record in records)
    Path("log").write_text("".join(lines))
    body = f'[ "$1" = test ] || exit 0; cp log build/meson-logs/testlog.json; exit {status}'
    write_script("bin/meson", body)


def mock_pytest(elements, status=0):
    cases = (f'<testcase classname="tests.cli.test_x" name="y">{e}</testcase>' for e in elements)
    Path("report").write_text(f"<testsuite>{''.join(cases)}</testsuite>")
    write_script(
        "bin/pytest", f'cd "{Path.cwd()}"; cp report build/meson-logs/pytest.xml; exit {status}'
    )


def run_tests(status, *options):
    """Returns the lines of the output."""
    return run_command([SOURCE / "tools/run-tests", "build", *options], status).stdout.splitlines()


def test_counts_the_cases_of_every_runner():
    records = [
        {"result": "OK", "stdout": PASSED_AND_SKIPPED},
        {"result": "FAIL", "stdout": "[ RUN      ] a\n[       OK ] a\n[ RUN      ] crashes\n"},
        {"result": "FAIL", "stdout": "ok a\nnot ok b\nnot ok c\nok d # SKIP reason\n"},
        {"result": "TIMEOUT", "stdout": "ok a\n"},
        {"result": "SKIP"},
        {"result": "OK"},
    ]
    mock_meson(records, status=3)
    mock_pytest(["", "", "<failure/>", "<error/>", '<skipped message="reason"/>'], status=1)
    assert run_tests(1, "--no-pytest")[-1] == "5 passed, 4 failed, 3 skipped"
    assert run_tests(1)[-1] == "7 passed, 6 failed, 4 skipped"


@pytest.mark.parametrize("mock_runner", [mock_meson, mock_pytest])
def test_a_runner_that_fails_without_a_failed_case_fails_the_run(mock_runner):
    mock_runner([], status=2)
    assert run_tests(1)[-1] == "0 passed, 1 failed, 0 skipped"


def test_ci_fails_the_skips_that_are_not_listed(monkeypatch):
    names = ["skua:base / text", "skua:exact+slow / reference"]
    mock_meson([{"name": name, "result": "OK", "stdout": PASSED_AND_SKIPPED} for name in names])
    mock_pytest(['<skipped message="no MPI"/>', '<skipped message="../shared is absent"/>'])
    assert run_tests(0)[-1] == "2 passed, 0 failed, 4 skipped"
    monkeypatch.setenv("CI", "true")
    assert run_tests(1) == [
        "failed: base/text::b: skipped, and not in tests/allowed_skips.txt",
        "skipped: exact/reference::b",
        "failed: cli/test_x::y (no MPI): skipped, and not in tests/allowed_skips.txt",
        "skipped: cli/test_x::y (../shared is absent)",
        "2 passed, 2 failed, 2 skipped",
    ]


def test_an_unknown_suite_is_an_error():
    done = run_command([SOURCE / "tools/run-tests", "build", "--suite", "filtre"], 2)
    assert "tests/filtre" in done.stderr
