"""When MPI is started, and which launches are refused."""

import os
import shlex
import shutil
from pathlib import Path

import pytest
from harness import PROGRAM, read_json, run_command, run_skua

pytestmark = pytest.mark.usefixtures("seabird_files", "open_mpi")

MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none"
FIT = "fit logs.skua birds.csv --threads 1 --max-time 120 --paths 4 --no-report --quiet"
LAUNCHER_VARIABLES = ["PMI_SIZE", "SLURM_STEP_NUM_TASKS"]


def make_environment(**variables):
    return os.environ | variables


def run_ranks(lines, status, **variables):
    ranks = " : ".join(f"-n 1 {shlex.quote(str(PROGRAM))} {line}" for line in lines)
    return run_command(shlex.split(f"{MPIRUN} {ranks}"), status, env=make_environment(**variables))


@pytest.mark.parametrize(
    "last", [f"{FIT} --seed 2 -o a", f"{FIT} --seed 1 -o b", "loglik logs.skua birds.csv"]
)
def test_different_command_lines_are_refused(last):
    done = run_ranks([f"{FIT} --seed 1 -o a"] * 2 + [last], 2)
    assert done.stderr.count("MPI rank 2 has a different command line") == 1
    assert "SKUA_MPI=0" in done.stderr
    assert not Path("a").exists()


def test_ranks_with_different_copies_of_an_input_are_refused():
    Path("other").mkdir()
    shutil.copy("logs.skua", "other")
    Path("other/birds.csv").write_text("time,log_count\n1,4\n")
    rank = f"{shlex.quote(str(PROGRAM))} {FIT} --seed 1 -o a"
    command = shlex.split(f"{MPIRUN} -n 1 {rank} : -n 1 -wdir other {rank}")
    done = run_command(command, 2, env=make_environment())
    assert "birds.csv differs between MPI ranks 0 and 1" in done.stderr
    Path("other/birds.csv").unlink()
    run_command(command, env=make_environment())


def test_ranks_are_independent_with_mpi_disabled():
    run_ranks([f"{FIT} --seed 1 -o a", f"{FIT} --seed 2 -o b"], 0, SKUA_MPI="0")
    assert [read_json(f"{name}/summary.json")["seed"] for name in "ab"] == [1, 2]


@pytest.mark.parametrize("variable", LAUNCHER_VARIABLES)
def test_size_that_differs_from_the_launchers_is_refused(variable):
    done = run_skua(f"{FIT} --seed 1 -o a", 2, env=make_environment(**{variable: "4"}))
    assert f"{variable} is 4, but" in done.stderr
    assert "SKUA_MPI=0" in done.stderr
    assert not Path("a").exists()
    run_skua(f"{FIT} --seed 1 -o a", env=make_environment(SKUA_MPI="0", **{variable: "4"}))


def test_other_commands_do_not_start_mpi():
    run_skua(f"{FIT} --seed 1 -o a")
    # Open MPI cannot start with a component that does not exist.
    environment = make_environment(SLURM_STEP_NUM_TASKS="4", OMPI_MCA_pml="absent")
    for line in [
        "--version",
        "help fit",
        "fit logs.skua --help",
        "example",
        "check logs.skua birds.csv",
        "simulate logs.skua --times 1:3 --set b=0.5,log_sigma=-1 --seed 1",
        "summary a",
        "predict a --ahead 1 --draws 5 --seed 1",
    ]:
        assert run_skua(line, env=environment).stdout
