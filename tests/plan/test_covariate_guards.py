"""Covariate tables that the steps would misread."""

import math
import shutil

import pytest
from harness import (
    SOURCE,
    assert_mean,
    assert_refused,
    copy_replacing,
    parse_csv,
    read_csv,
    run_json,
    run_skua,
    write_files,
)

SIMULATE = "simulate model.skua --covariates covariates.csv --set k=1 --seed 1 --times "


def write_problem(rows, between, dt, increment="c * dt"):
    option = f"(between = {between})" if between else ""
    write_files(
        {
            "model.skua": f"""start 0
                param k ~ lognormal(0, 1)
                covariate c {option}
                initial {{ N = 0 }}
                step (dt = {dt}) {{ N += {increment} }}
                observe {{ y ~ normal(N, k) }}""",
            "covariates.csv": "time,c\n" + "".join(f"{time},{value}\n" for time, value in rows),
        }
    )


def simulate_totals(times):
    return [row["N"] for row in parse_csv(run_skua(SIMULATE + times).stdout)]


@pytest.mark.parametrize("between", ["constant", "linear"])
@pytest.mark.parametrize("time_format", [".4f", ".2f", ".6f", "g"])
def test_unread_covariate_rows(between, time_format):
    rows = [(format(i / 12, time_format), 100 * (i % 12 == 2)) for i in range(37)]
    write_problem(rows, between, "1/12", "c * 12 * dt")
    assert simulate_totals("1:3") == pytest.approx([100, 200, 300], rel=1e-9)


def test_times_rounded_in_the_data_find_their_covariates():
    write_problem([(i / 12, i) for i in range(13)], "constant", "gap", "c")
    assert simulate_totals("0.0833,0.1667,0.25,0.3333,0.4167") == [0, 1, 3, 6, 10]


def test_an_exact_time_near_a_step_is_not_moved():
    write_problem([(0, 0), (2.005, 1), (9, 1)], "constant", 1)
    assert simulate_totals("3,4") == [0, 1]


@pytest.mark.parametrize("between", ["constant", "linear"])
@pytest.mark.parametrize("baseline", [0, 20])
@pytest.mark.parametrize("pulse_day", [10, 18])
def test_a_pulse_that_no_step_reads_is_refused(between, baseline, pulse_day):
    write_problem([(day, baseline + 100 * (day == pulse_day)) for day in range(22)], between, 7)
    assert_refused(
        SIMULATE + "7,14,21", f"covariates.csv, row {pulse_day + 2}: no step reads", "aggregate"
    )


@pytest.mark.parametrize("between", ["constant", "linear"])
def test_steps_may_subsample_a_smooth_series(between):
    temperatures = [10 + 8 * math.sin(day / 58) for day in range(365)]
    write_problem(enumerate(temperatures), between, 7)
    assert simulate_totals("364") == pytest.approx([7 * sum(temperatures[:364:7])])


@pytest.mark.parametrize(
    ("values", "increment"),
    [
        ((0, 1, 0, 0), "c * dt"),
        ((1, 0.4, 1, 1), "c * dt"),
        ((0, 2, 3, 3), "c * dt"),
        ((10, 20, 30, 40), "(c == 20) * dt"),
    ],
)
def test_a_switch_needs_between(values, increment):
    rows = list(zip((0, 3, 6, 9), values, strict=True))
    write_problem(rows, None, 1, increment)
    assert_refused(SIMULATE + "9", r"`c` looks like a switch", r"\(between = constant\)")
    write_problem(rows, "constant", 1)
    assert simulate_totals("9") == pytest.approx([3 * sum(values[:3])])
    write_problem(rows, "linear", 1)
    assert simulate_totals("9") == pytest.approx([3 * sum(values[:3]) + values[3] - values[0]])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(day, day % 2) for day in range(10)], 4),
        ([(0, 0), (9, 1)], 4),
        ([(0, 12), (3, 18), (6, 15), (9, 15)], 138),
    ],
)
def test_valid_tables_need_no_between(rows, expected):
    write_problem(rows, None, 1)
    assert simulate_totals("9") == pytest.approx([expected])


def test_indicator_covariate():
    shutil.copytree(SOURCE / "tests/faults/indicator_covariate", ".", dirs_exist_ok=True)
    fit = "fit model.skua data.csv --covariates covariates.csv --seed 1 --threads 1 --no-report"
    assert_refused(fit, "covariates.csv, row 3", "`lockdown`", r"\(between = constant\)")
    copy_replacing("model.skua", "model.skua", "^covariate lockdown", r"\g<0> (between = constant)")

    # The gamma prior on `base` integrates out, which leaves a quadrature over `cut`.
    rows = read_csv("data.csv")
    locked = [row["y"] for row in rows if 30 <= row["time"] < 60]
    shape = 2 + sum(row["y"] for row in rows)
    cuts = [(i + 0.5) / 2000 for i in range(2000)]
    log_densities = [
        sum(locked) * math.log1p(-cut) - shape * math.log(0.02 + len(rows) - cut * len(locked))
        for cut in cuts
    ]
    peak = max(log_densities)
    weights = [math.exp(value - peak) for value in log_densities]
    expected = sum(cut * w for cut, w in zip(cuts, weights, strict=True)) / sum(weights)
    assert expected == pytest.approx(0.596, abs=0.001)
    assert_mean(run_json(fit + " --max-time 60")["parameters"]["cut"], expected)


def test_a_forecast_file_is_guarded_too():
    write_problem([(day, 0) for day in range(5)], None, 1)
    write_files({"data.csv": "time,y\n2,0.5\n4,-0.3\n"})
    run_skua(
        "fit model.skua data.csv --covariates covariates.csv -o fit --seed 1 --threads 1 "
        "--no-report --max-time 60"
    )
    forecast = "predict fit --ahead 2 --draws 1 --covariates future.csv"
    write_files({"future.csv": "time,c\n4,0\n6,1\n8,1\n"})
    assert_refused(forecast, "future.csv, row 3", "looks like a switch")
    write_files({"future.csv": "time,c\n4,0\n4.25,0\n4.5,30\n4.75,0\n8,0\n"})
    assert_refused(forecast, "future.csv, row 4: no step reads")
    write_files({"future.csv": "time,c\n4,0\n8,40\n"})
    assert [row["N"] for row in parse_csv(run_skua(forecast).stdout)] == [10, 60]
