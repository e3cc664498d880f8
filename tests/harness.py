"""Runs the skua program, for the black-box tests."""

import csv
import json
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[1]
SHARED = SOURCE.parent / "shared"
PROGRAM = Path(os.environ.get("SKUA", SOURCE / "build/skua")).resolve()
os.environ.setdefault("SKUA_CACHE", str(PROGRAM.parent / "kernel-cache"))
# Above 1 in builds with a sanitizer.
TIMEOUT_MULTIPLIER = float(os.environ.get("SKUA_TIMEOUT_MULTIPLIER", 1))
# A short fit need not pass its convergence checks.
ANY_VERDICT = (0, 3)

# tests/allowed_skips.txt lists this reason.
requires_shared = pytest.mark.skipif(not (SHARED / "data").is_dir(), reason="../shared is absent")


def run_command(command, status=0, **options):
    """Runs a list of arguments. `status` is the expected exit status, or a tuple of them."""
    timeout = options.pop("timeout", 600 * TIMEOUT_MULTIPLIER)
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    expected = status if isinstance(status, tuple) else (status,)
    assert done.returncode in expected, (
        f"status {done.returncode}, not {status}: {shlex.join(map(str, command))}\n"
        f"{done.stdout[-2000:]}\n{done.stderr}"
    )
    return done


def run_skua(line, status=0, quiet=True, **options):
    """Runs a command line, split as by the shell. `status` is one exit status or a tuple."""
    arguments = shlex.split(line) + (["--quiet"] if quiet else [])
    return run_command([PROGRAM, *arguments], status, **options)


def run_json(line, status=0, **options):
    return json.loads(run_skua(line + " --json", status, **options).stdout)


def assert_refused(line, *patterns):
    """The command exits with status 2, prints no result, and its error matches each pattern."""
    done = run_skua(line, status=2)
    assert done.stdout == ""
    for pattern in patterns:
        assert re.search(pattern, done.stderr), done.stderr


def assert_fails(line, status, *messages, **options):
    """The command exits with `status`, prints no result, and its error contains each message."""
    done = run_skua(line, status, quiet=False, **options)
    assert done.stdout == ""
    for message in messages:
        assert message in done.stderr, done.stderr


def assert_near(actual, expected, tolerance, label=""):
    assert abs(actual - expected) <= tolerance, f"{label}: {actual} is not {expected} ± {tolerance}"


def assert_mean(summary, expected, reference_error=0.0):
    """A parameter's posterior mean is within four Monte Carlo standard errors of `expected`."""
    assert abs(summary["mean"] - expected) <= 4 * summary["mcse"] + reference_error, summary


def write_files(files):
    for name, contents in files.items():
        Path(name).write_text(contents)


def write_script(path, body):
    """Writes an executable shell script, such as a mock of another program."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def copy_replacing(source, destination, pattern, replacement):
    """Copies a text file, replacing a multiline regular expression, which must match."""
    text, match_count = re.subn(pattern, replacement, Path(source).read_text(), flags=re.MULTILINE)
    assert match_count, f"{pattern} is not in {source}"
    Path(destination).write_text(text)


def parse_csv(text):
    """Rows as dictionaries, without comment lines. Numbers are floats, and NA is NaN."""

    def parse_cell(cell):
        try:
            return float("nan" if cell == "NA" else cell)
        except ValueError:
            return cell

    lines = (line for line in text.splitlines() if not line.startswith("#"))
    return [{key: parse_cell(cell) for key, cell in row.items()} for row in csv.DictReader(lines)]


def read_csv(path):
    return parse_csv(Path(path).read_text())


def read_json(path):
    return json.loads(Path(path).read_text())


def read_tree(directory):
    """Maps each relative path under `directory` to its bytes, or to None for a directory."""
    assert Path(directory).is_dir()
    return {
        str(path.relative_to(directory)): path.read_bytes() if path.is_file() else None
        for path in Path(directory).rglob("*")
    }


def assert_same_files(first, second, pattern=""):
    """Two directories are identical in the files whose paths match `pattern`, and have some."""
    trees = read_tree(first), read_tree(second)
    names = sorted(name for name in trees[0] | trees[1] if re.match(pattern, name))
    different = [name for name in names if trees[0].get(name, 0) != trees[1].get(name, 0)]
    assert names and not different, f"{first} and {second} differ in {different}"


def assert_same_draws(first, second):
    assert_same_files(first, second, r"chain-\d+\.csv$")


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout * TIMEOUT_MULTIPLIER
    while not condition():
        assert time.monotonic() < deadline, f"the condition is still false after {timeout} s"
        time.sleep(0.02)
