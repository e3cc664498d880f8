"""Installs the R package against the built library, and runs its testthat files."""

import os
import shutil

import pytest
from harness import PROGRAM, SOURCE, read_csv, run_command

TEST_FILES = sorted(path.name for path in (SOURCE / "r/tests/testthat").glob("test*.R"))


@pytest.fixture(scope="module")
def testthat_run(tmp_path_factory):
    """Returns a row for each test_that(), and testthat's own report."""
    if "-fsanitize" in os.environ.get("SKUA_CFLAGS", ""):
        pytest.skip("R cannot load a sanitized library")
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    if run_command(["Rscript", "-e", "library(testthat)"], (0, 1)).returncode:
        pytest.skip("testthat is not installed")
    directory = tmp_path_factory.mktemp("r")
    (directory / "library").mkdir()
    shutil.copytree(SOURCE / "r", directory / "r")
    environment = os.environ | {
        "SKUA_BUILD": str(PROGRAM.parent),
        "SKUA_SOURCE": str(SOURCE),
        "R_LIBS": str(directory / "library"),
    }
    options = {"cwd": directory, "env": environment}
    install = ["R", "CMD", "INSTALL", "--preclean", "--no-docs", "--no-test-load"]
    run_command([*install, "-l", "library", "r"], **options)
    script = SOURCE / "tests/r/run_testthat.R"
    done = run_command(["Rscript", script, "r/tests/testthat", "results.csv"], **options)
    return read_csv(directory / "results.csv"), done.stdout + done.stderr


@pytest.mark.parametrize("name", TEST_FILES)
def test_testthat_file(testthat_run, name):
    results, report = testthat_run
    rows = [row for row in results if row["file"] == name]
    assert rows, report
    assert not [row["test"] for row in rows if row["failed"] == "TRUE"], report
    if skipped := [row["test"] for row in rows if row["skipped"] == "TRUE"]:
        pytest.skip(f"testthat skipped {skipped}")
