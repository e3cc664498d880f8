"""Several ranks on one machine, under Open MPI."""

import os
import shlex
import signal
from pathlib import Path

import pytest
from harness import (
    TIMEOUT_MULTIPLIER,
    assert_same_files,
    run_command,
    run_skua,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("seabird_files", "open_mpi")

MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none"
FIT = (
    "fit counts.skua birds.csv --filter bootstrap --particles 1000 --ess 400 --paths 50"
    " --no-report --seed 3 --quiet"
)


def run_mpi(line, status=0):
    return run_command(shlex.split(f"{MPIRUN} {line}"), status)


def test_any_rank_count_gives_the_same_fit():
    run_skua(f"{FIT} -o ranks-1")
    done = run_mpi(f"-n 2 skua {FIT} -o ranks-2")
    assert_same_files("ranks-1", "ranks-2")
    assert sum("converged" in line for line in done.stdout.splitlines()) == 1

    # The other ranks see none of the files, and have a cache of their own.
    remote, cache = Path("remote").resolve(), Path("cache").resolve()
    remote.mkdir()
    rank = f"skua {FIT} -o ranks-4"
    run_mpi(f"-n 1 {rank} : -n 3 -wdir '{remote}' env SKUA_CACHE='{cache}' {rank}")
    assert_same_files("ranks-1", "ranks-4")
    assert list(remote.iterdir()) == []
    assert list(cache.iterdir())


def test_the_failure_of_another_rank_is_reported():
    no_compiler = f"env SKUA_CC=/no/such/cc SKUA_CACHE='{Path.cwd()}/cache'"
    done = run_mpi(f"-n 1 skua {FIT} : -n 1 {no_compiler} skua {FIT}", 1)
    assert "process 1:" in done.stderr
    assert done.stdout == ""


def test_a_killed_rank_leaves_a_checkpoint(start_process):
    run_skua(f"{FIT} -o uninterrupted")
    rank = f"skua {FIT} -o run"
    record_pid = """sh -c 'echo $$ >pid; exec "$@"' -"""
    launcher = start_process(f"{MPIRUN} -n 1 {rank} : -n 1 {record_pid} {rank}")
    wait_until(Path("run/chain-4.csv").exists)
    os.kill(int(Path("pid").read_text()), signal.SIGKILL)
    assert launcher.wait(60 * TIMEOUT_MULTIPLIER) != 0
    run_mpi("-n 3 skua resume run")
    assert_same_files("uninterrupted", "run")
