"""Help, and bad input: each gets the right exit status and a message that says what to do."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import (
    ANY_VERDICT,
    assert_fails,
    assert_same_files,
    copy_replacing,
    run_command,
    run_json,
    run_skua,
    write_files,
)

pytestmark = pytest.mark.usefixtures("seabird_files")

FIT = "fit counts.skua birds.csv"


def test_help_and_version():
    assert re.match("skua [0-9]", run_skua("--version", quiet=False).stdout)
    assert re.search("resume *DIR", run_skua("--help", quiet=False).stdout)
    for line in ["loglik --help", "help loglik"]:
        output = run_skua(line, quiet=False).stdout
        assert "--runs" in output
        assert "--chains" not in output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Usage"),
        ("fitt", "no command"),
        ("fit counts.skua", "MODEL DATA"),
        ("summary a b", "too many"),
        (f"{FIT} --partciles 5", "--partciles"),
        (f"{FIT} --ahead 5", "for: predict"),
        (f"{FIT} --particles 5 --deterministic", "not both"),
        (f"{FIT} --filter best", "auto|bootstrap"),
        *[
            (f"{FIT} --particles '{value}'", "whole number")
            for value in ["0", "-3", "2.5", "many", "", "5x", "nan"]
        ],
        (f"{FIT} --seed 9007199254740992", "--seed"),
        *[
            (f"{FIT} --set {value}", "a=1,b=2.5")
            for value in ["b", "b=", "b=x", "b=1,", "=1", "b=0,5", "b,log_sigma=1"]
        ],
        (f"{FIT} --set bb=1", "bb"),
        (f"{FIT} --init mu=1", "it has b, log_sigma"),
        (f"{FIT} --init b=0.1 --set b=0.2", "not both"),
        ("loglik counts.skua birds.csv --set b=0.5", "log_sigma="),
        ("simulate counts.skua", "--times"),
        (f"{FIT} --filter kalman", "counts.skua:"),
    ],
)
def test_invalid_commands_and_options(line, message):
    assert_fails(line, 2, message)
    assert not Path("counts-fit").exists()


def test_numbers_are_decimal():
    result = run_json(
        "loglik counts.skua birds.csv --set b=0.7,log_sigma=-1 --particles 010 --runs 1e1"
    )
    assert result["particles"] == result["runs"] == 10


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.skua birds.csv", "absent.skua"),
        ("fit counts.skua absent.csv", "absent.csv"),
        ("fit birds.csv counts.skua", "birds.csv:1"),
        ("fit counts.skua two_columns.csv", "count"),
        ("fit syntax_error.skua birds.csv", "^"),
        ("summary .", "not a fit"),
        ("resume absent-fit", "absent-fit"),
        (f"{FIT} --proposal three_by_three.csv", "2 free parameters"),
    ],
)
def test_invalid_files(line, message):
    copy_replacing("birds.csv", "two_columns.csv", r"^([^,\n]*,[^,\n]*),.*", r"\1")
    copy_replacing("counts.skua", "syntax_error.skua", r"poisson\(", "poisson((")
    write_files({"three_by_three.csv": "1,0,0\n0,1,0\n0,0,1\n"})
    assert_fails(line, 2, message)
    assert not Path("counts-fit").exists()


def test_system_failures():
    no_compiler = {"SKUA_CC": "/no/such/cc", "SKUA_CACHE": str(Path("cache").resolve())}
    assert_fails(FIT, 1, "compiler", env=os.environ | no_compiler)
    assert_fails("fit logs.skua birds.csv -o /proc/fit", 1, "choose another directory with -o")


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="the system has no /dev/full")
def test_a_failed_write_to_stdout_is_reported():
    done = run_command(["sh", "-c", "skua simulate logs.skua --times 1:9 >/dev/full"], 1)
    assert "cannot write" in done.stderr


def test_excessive_memory_is_refused_at_the_start():
    model = """initial { x[1..400] = 0 }
        step { for k in 1..400 { x[k] ~ normal(x[k], 1) } }
        param a ~ normal(0, 1); observe { count ~ poisson(exp(a + sum(x))) }"""
    write_files({"wide.skua": model})
    line = "fit wide.skua birds.csv --filter bootstrap --particles 1e8 --threads 64"
    assert_fails(line, 1, "GB of memory")
    assert not Path("wide-fit").exists()


def test_a_failed_fit_preserves_the_existing_one():
    run_skua("fit logs.skua birds.csv -o existing --seed 1")
    shutil.copytree("existing", "before")
    assert_fails("fit logs.skua birds.csv -o existing", 2, "--force")
    assert_fails("fit logs.skua absent.csv -o existing --force", 2, "absent.csv")
    copy_replacing(
        "counts.skua", "impossible.skua", re.escape("poisson(exp(x))"), "binomial(3, inv_logit(x))"
    )
    assert_fails("fit impossible.skua birds.csv -o existing --force", 1, "count")
    assert_same_files("before", "existing")

    assert_fails("fit impossible.skua birds.csv", 1, "count")
    assert not Path("impossible-fit").exists()
    assert_fails("fit logs.skua birds.csv -o . --force", 2, "not a fit")

    write_files({"existing/notes.txt": "notes\n"})
    run_skua(
        "fit existing/model.skua existing/data.csv -o existing --force --chains 2", ANY_VERDICT
    )
    assert Path("existing/notes.txt").read_text() == "notes\n"
    assert Path("existing/chain-2.csv").stat().st_size > 0
    assert not Path("existing/chain-3.csv").exists()
