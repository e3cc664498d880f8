"""Numbers that stand for a missing value, --missing and --accept-column."""

import shlex
from pathlib import Path

import pytest
from data.tables import FIT_OPTIONS, compute_loglik, copy_fault, format_table, sum_normal_logliks
from harness import (
    ANY_VERDICT,
    PROGRAM,
    assert_mean,
    assert_refused,
    assert_same_draws,
    copy_replacing,
    read_json,
    run_command,
    run_json,
    run_skua,
    write_files,
)

MODEL = "initial { x = 20 }\nstep { x = x }\nobserve { y ~ normal(x, 1) }\n"
DRIVEN = """covariate c (between = linear)
param b ~ normal(0, 1)
initial { x = 0 }
step { x = x }
observe { y ~ normal(b * c, 1) }
"""
LEVELS = [20.4, 19.1, 21.3, 20.2, 18.7, 19.9, 20.8, 21.6, 19.5, 20.1, 18.9, 20.6]
LEVELS_LOGLIK = sum_normal_logliks(level - 20 for level in LEVELS)


def test_sentinel_is_refused_and_then_fitted_as_missing():
    copy_fault("sentinel")
    assert_refused("fit model.skua data.csv", "row 19, column `level`", "--missing=-999.99")
    fit = run_json(f"fit model.skua data.csv --missing=-999.99 {FIT_OPTIONS}")
    assert_mean(fit["parameters"]["s"], 0.274, 0.001)
    assert_mean(fit["parameters"]["o"], 0.276, 0.001)


@pytest.mark.parametrize("code", [-1, -9, -99, 99, 999.9, 9999, -9999, 9998, -888, 32767, 1e30])
@pytest.mark.parametrize("row", [0, 5, 12])
def test_other_codes(code, row):
    values = [*LEVELS[:row], code, *LEVELS[row:]]
    write_files({"model.skua": MODEL, "data.csv": format_table(y=values)})
    assert_refused("check model.skua data.csv", f"row {row + 2}, column `y`", "missing value")
    assert compute_loglik(f"--missing {code}") == pytest.approx(LEVELS_LOGLIK)


def test_each_of_several_codes_is_refused_in_turn():
    values = [*LEVELS[:4], -99, *LEVELS[4:], "-999.0", "N.D.", "."]
    write_files({"model.skua": MODEL, "data.csv": format_table(y=values)})
    assert_refused("check model.skua data.csv", "`N.D.` is not a finite number", "--missing")
    text = "--missing n.d. --missing ."
    assert_refused(f"check model.skua data.csv {text}", "--missing=-99\\.")
    assert_refused(f"check model.skua data.csv {text} --missing=-99", "--missing=-999\\.")
    assert compute_loglik(f"{text} --missing=-99 --missing=-999") == pytest.approx(LEVELS_LOGLIK)


@pytest.mark.parametrize(
    ("cell", "option"), [("-99,9", "-99.9"), ("-99,90", "-99,9"), ("-99.9", "-99.9")]
)
def test_code_among_decimal_commas(cell, option):
    table = format_table(y=LEVELS).replace(",", ";").replace(".", ",") + f"13;{cell}\n"
    write_files({"model.skua": MODEL, "data.csv": table})
    assert compute_loglik(f"--missing={option}") == pytest.approx(LEVELS_LOGLIK)


def test_missing_leaves_the_time_column_alone():
    table = format_table(times=[-1, 0, 1], y=[21, -1, 20])
    write_files({"model.skua": MODEL, "data.csv": table})
    assert compute_loglik("--missing=-1") == pytest.approx(sum_normal_logliks([1, 0]))


def test_accept_column_keeps_the_value():
    write_files({"model.skua": MODEL, "data.csv": format_table(Y=[*LEVELS, 99])})
    assert_refused("check model.skua data.csv", "--accept-column Y")
    expected = LEVELS_LOGLIK + sum_normal_logliks([79])
    assert compute_loglik("--accept-column y") == pytest.approx(expected)
    assert_refused("check model.skua data.csv --accept-column z", "which --accept-column names")


@pytest.mark.parametrize(
    "values",
    [
        [-1, 1, 1, -1, 1, -1, -1, 1],
        [-1, 0, 1, 0, -1, 1, 0, -1, 1, -1],
        [0, 0, 99, 0, 0, 99, 0, 0],
        [93, 95, 99, 97, 99, 96, 98, 99, 94, 99],
        [1, 2, 5, 13, 38, 99],
        [3.2, -1, 0.4, -2.5, 1.1, -1, 2.0],
    ],
)
def test_valid_values_that_resemble_codes(values):
    write_files({"model.skua": MODEL, "data.csv": format_table(y=values)})
    assert compute_loglik() == pytest.approx(sum_normal_logliks(y - 20 for y in values))


def test_covariate_files_are_guarded_and_take_the_options():
    files = {"model.skua": DRIVEN, "data.csv": format_table(y=[*LEVELS, None])}
    write_files(files | {"c.csv": format_table(c=[*LEVELS, -999])})
    assert_refused("check model.skua data.csv --covariates c.csv", "c.csv, row 14, column `c`")
    loglik = compute_loglik("--covariates c.csv --missing=-999 --set b=1")
    assert loglik == pytest.approx(sum_normal_logliks([0] * len(LEVELS)))


def test_predict_guards_its_own_covariate_file():
    future = format_table(times=range(13, 26), c=[*LEVELS, 999])
    data = format_table(y=LEVELS, c=LEVELS)
    write_files({"model.skua": DRIVEN, "data.csv": data, "future.csv": future})
    run_skua(f"fit model.skua data.csv -o fit {FIT_OPTIONS}")
    predict = "predict fit --ahead 13 --draws 5 --covariates future.csv"
    assert_refused(predict, "future.csv, row 14", "--missing 999")
    assert_refused(f"{predict} --missing=999", "the value is missing")
    run_skua(f"{predict} --accept-column c")


def test_repeated_options_survive_in_the_fit_and_its_reproduce_command():
    model = "param b ~ normal(20, 5)\n" + MODEL.replace("20", "b")
    values = [*LEVELS, -99, "no data", '"a,b"']
    write_files({"model.skua": model, "data.csv": format_table(y=values)})
    options = "--missing=-99 --missing 'no data' --missing a,b --iterations 200"
    first = run_json(f"fit model.skua data.csv {options} {FIT_OPTIONS}", ANY_VERDICT)
    Path("model-fit").rename("first")
    assert run_json("summary first", ANY_VERDICT)["parameters"] == first["parameters"]
    run_skua("predict first --draws 5")
    command = read_json("first/fit.json")["command"]
    assert "--missing -99 --missing 'no data' --missing a,b" in command.replace("=", " ")
    run_command(["sh", "-c", command], ANY_VERDICT)
    assert_same_draws("first", "model-fit")


def test_mpi_workers_read_tables_as_the_first_rank_does(open_mpi):
    copy_fault("week_as_days")
    copy_replacing("data.csv", "data.csv", ",57$", ",-1")
    fit = "fit model.skua data.csv --missing=-1 --difference cases --filter bootstrap"
    fit += f" --particles 2000 --warmup 10 --iterations 10 --paths 0 {FIT_OPTIONS}"
    mpirun = f"mpirun --allow-run-as-root --oversubscribe --bind-to none -n 2 {PROGRAM}"
    run_command(shlex.split(f"{mpirun} {fit} -o shared --quiet"), ANY_VERDICT)
    run_skua(f"{fit} -o single", ANY_VERDICT)
    assert_same_draws("shared", "single")
