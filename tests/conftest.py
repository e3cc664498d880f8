"""Fixtures for the black-box tests, which run the program named by the SKUA variable."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess

import pytest

pytest.register_assert_rewrite("harness")

from harness import PROGRAM, SOURCE, copy_replacing  # noqa: E402


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def program_on_path(monkeypatch):
    """Makes `skua` in a script or a recorded command the program under test."""
    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=os.pathsep)


@pytest.fixture
def seabird_files(working_directory):
    """Writes birds.csv, and models for a particle filter (counts) and the Kalman filter (logs)."""
    shutil.copy(SOURCE / "examples/seabird/seabird.csv", "birds.csv")
    shutil.copy(SOURCE / "examples/seabird/seabird.skua", "counts.skua")
    observe = "observe { log_count ~ normal(x, 0.3) }"
    copy_replacing("counts.skua", "logs.skua", r"^observe .*", observe)


@pytest.fixture
def open_mpi(monkeypatch):
    if not shutil.which("ompi_info") or b"MPI_Init" not in PROGRAM.read_bytes():
        pytest.skip("skua was not built with Open MPI")
    # Open MPI never frees what it allocates at initialisation.
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


@pytest.fixture
def start_process(working_directory):
    """Starts a command line in the background. `process.log` is the path of its stderr.

    Teardown kills the process group of each process that is still running.
    """
    processes = []

    def start(line):
        log = working_directory / f"process-{len(processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                shlex.split(line), stdout=subprocess.DEVNULL, stderr=output, start_new_session=True
            )
        process.log = log
        processes.append(process)
        return process

    yield start
    for process in processes:
        if process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
