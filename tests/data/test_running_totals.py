"""Cumulative columns, and --difference."""

import itertools
import statistics

import pytest
from data.tables import (
    FIT_OPTIONS,
    compute_loglik,
    copy_fault,
    format_table,
    sum_normal_logliks,
    sum_poisson_logliks,
    write_counter_problem,
)
from harness import assert_refused, parse_csv, run_skua, write_files

DAILY = [12, 7, 9, 14, 10, 6, 11, 13, 8, 10, 15, 9, 7, 12, 10, 5, 11, 9, 13, 8, 10]
TOTALS = list(itertools.accumulate(DAILY))


def test_running_total_is_refused_and_then_fitted_as_increments():
    copy_fault("running_total")
    assert_refused("fit model.skua data.csv", "running total", "--difference deaths")
    run_skua(f"fit model.skua data.csv --difference deaths -o fit {FIT_OPTIONS}")
    rows = parse_csv(run_skua("predict fit --from fitted --draws 100 --seed 1").stdout)
    daily_mean = (813 - 22) / 39
    assert statistics.mean(row["deaths"] for row in rows) == pytest.approx(daily_mean, abs=1)


@pytest.mark.parametrize(
    "values",
    [
        TOTALS,
        [total + 50000 for total in TOTALS],
        TOTALS[:10] + [total - 25 for total in TOTALS[10:]],
        [TOTALS[day - max(0, day % 7 - 4)] for day in range(len(TOTALS))],
        [None if day in (4, 11) else total for day, total in enumerate(TOTALS)],
        TOTALS + TOTALS,
        [0, 0, 1, 3, 8, 21, 48, 95, 160, 221, 262, 285, 294, 298, 299, 299, 300, 300, 300],
        [20 * day for day in range(1, 21)],
    ],
    ids=["plain", "late", "revised", "flat", "blanks", "restarted", "outbreak", "constant_rate"],
)
def test_other_running_totals_are_refused(values):
    write_counter_problem(values)
    assert_refused("check model.skua data.csv", "running total", "--accept-column y")
    run_skua("check model.skua data.csv --accept-column y")


def test_a_name_can_reveal_a_total_that_grows_exponentially():
    values = [3, 8, 15, 31, 55, 118, 209, 430]
    model = "counter C\ninitial { z = 0 }\nstep { C += 1 }\nobserve { NAME ~ poisson(C) }"
    for name, status in ("cases", 0), ("cum_cases", 2):
        files = {"model.skua": model.replace("NAME", name)}
        write_files(files | {"data.csv": format_table(**{name: values})})
        run_skua("check model.skua data.csv", status)


def test_a_total_that_reads_no_counter_is_accepted():
    model = "initial { x = 10 }\nstep { x += 10 }\nobserve { y ~ poisson(x) }"
    write_files({"model.skua": model, "data.csv": format_table(y=TOTALS)})
    assert compute_loglik() == pytest.approx(
        sum_poisson_logliks((y, 10 * i) for i, y in enumerate(TOTALS, 1))
    )


def test_difference_drops_the_first_value_and_lists_falls():
    write_counter_problem([100, 112, 119, 110, 124, 124])
    expected = sum_poisson_logliks([(12, 10), (7, 10), (14, 10), (0, 10)])
    assert compute_loglik("--difference y") == pytest.approx(expected)
    assert "row 5 (119 to 110)" in run_skua("check model.skua data.csv --difference y").stderr


def test_difference_follows_time_when_the_newest_row_is_first():
    write_counter_problem([])
    write_files({"data.csv": format_table(times=[3, 2, 1], y=[119, 112, 100])})
    expected = sum_poisson_logliks([(12, 10), (7, 10)])
    assert compute_loglik("--difference y") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("window", "terms"),
    [
        (None, [(12, 10), (9, 10)]),
        ("gap", [(12, 10), (9, 10)]),
        (3, [(31, 30)]),
        ("since_observed", [(12, 10), (31, 30), (9, 10)]),
    ],
)
def test_an_increment_is_used_only_for_the_period_that_it_covers(window, terms):
    write_counter_problem([None, 100, 112, None, None, 143, 140, 149], window)
    assert compute_loglik("--difference y") == pytest.approx(sum_poisson_logliks(terms))


def test_difference_of_an_array_and_of_a_covariate():
    model = """covariate c (between = constant)
    initial { x = 0 }
    step { x = x }
    observe { y[1..2] ~ normal(c, 1) }"""
    data = format_table(y1=[10, 13, 18], y2=[0, 4, 6])
    write_files({"model.skua": model, "data.csv": data, "c.csv": format_table(c=[50, 53, 57])})
    loglik = compute_loglik("--covariates c.csv --difference y --difference c")
    assert loglik == pytest.approx(sum_normal_logliks([0, 1, 1, -2]))


def test_difference_refuses_what_it_cannot_do():
    write_counter_problem([5, None, 25, None, 44])
    check = "check model.skua data.csv --difference"
    assert_refused(f"{check} deaths", "no column `deaths`, which --difference names")
    assert_refused(f"{check} time", "the time column")
    assert_refused(f"{check} y", "window = since_observed")
