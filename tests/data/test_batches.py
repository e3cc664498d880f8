"""Values that include the blank rows before them, and `window = since_observed`."""

import itertools
import math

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
from harness import (
    assert_mean,
    assert_refused,
    copy_replacing,
    parse_csv,
    run_json,
    run_skua,
    write_files,
)

# Each observation shows the counter's value to within 0.01.
PRECISE = """param r ~ normal(10, 0.0001)
counter C (window = since_observed)
initial { z ~ normal(0, 1) }
step { C += r; z ~ normal(z, 1) }
observe { y ~ normal(C, 0.001) }
"""


def read_values(line):
    rows = parse_csv(run_skua(f"{line} --seed 1 --threads 1").stdout)
    return [None if math.isnan(row["y"]) else round(row["y"]) for row in rows]


def test_weekend_batch_is_refused_and_then_fitted_since_observed():
    copy_fault("weekend_batch")
    assert_refused("fit model.skua data.csv", "row 8", r"counter C \(window = since_observed\)")
    copy_replacing("model.skua", "model.skua", "^counter C", "counter C (window = since_observed)")
    fit = run_json(f"fit model.skua data.csv {FIT_OPTIONS}")
    assert_mean(fit["parameters"]["r"], (1 + 560) / (0.01 + 56))  # the conjugate gamma posterior


@pytest.mark.parametrize(
    "values",
    [
        [9, 11, 10, 12, 8, 10, None, 21] + [9, 11, 10, 12, 8, None, 19] * 3 + [10, 11],
        [9, 11, 10, 12, 8, 10, 11, 9, None, None, None, None, 52, 10, 9, 12, 10, 8],
        [9, 11, None, 22, 8, 10, 12, None, None, 29, 10, 9, None, 19, 11, 10, None, None, 33, 9],
    ],
    ids=["sundays", "holiday", "irregular"],
)
def test_other_batches(values):
    write_counter_problem(values)
    assert_refused("check model.skua data.csv", "seem to include them")
    write_counter_problem(values, "since_observed")
    filled = [row for row, value in enumerate(values) if value is not None]
    terms = [
        (values[row], 10 * (row - before)) for before, row in itertools.pairwise([-1, *filled])
    ]
    assert compute_loglik() == pytest.approx(sum_poisson_logliks(terms))


def test_blanks_whose_counts_were_lost_are_accepted():
    values = [9, 11, 10, 12, 8, None, None] * 6
    write_counter_problem(values)
    assert compute_loglik() == pytest.approx(sum_poisson_logliks((y, 10) for y in values if y))


@pytest.mark.parametrize("name", ["kalman", "twisted", "bootstrap"])
def test_every_filter_resets_at_filled_cells(name):
    model = """start 0
    counter C (window = since_observed)
    initial { e = 0 }
    step { e ~ normal(0, 0.5); C += e }
    observe { y ~ normal(C, 1) }"""
    table = format_table(y=[None, 1.5, -0.4, None, None, 2.0, 0.3])
    write_files({"model.skua": model, "data.csv": table})
    expected = 0
    for value, span in (1.5, 2), (-0.4, 1), (2.0, 3), (0.3, 1):
        sd = math.sqrt(1 + 0.25 * span)
        expected += sum_normal_logliks([value / sd]) - math.log(sd)
    particles = "" if name == "kalman" else "--particles 100000"
    tolerance = 0.02 if particles else 1e-9
    assert compute_loglik(f"--filter {name} {particles}") == pytest.approx(expected, abs=tolerance)


def test_simulate_and_predict_keep_the_windows():
    values = [10, None, None, 30, 10, None]
    write_files({"model.skua": PRECISE, "data.csv": format_table(y=values)})
    assert read_values("simulate model.skua --like data.csv") == values
    assert read_values("simulate model.skua --times 1,2,5") == [10, 10, 30]
    run_skua(f"fit model.skua data.csv -o fit {FIT_OPTIONS}")
    for origin in "initial", "fitted", "previous":
        assert read_values(f"predict fit --draws 1 --from {origin}") == values
    assert read_values("predict fit --draws 1 --ahead 2") == [20, 10]


def test_each_element_of_an_array_follows_its_own_column():
    model = """counter C[1..2] (window = since_observed)
    initial { z = 0 }
    step { C[i in 1..2] += 10 * i }
    observe { y[i in 1..2] ~ poisson(C[i]) }"""
    table = format_table(y1=[9, None, 22, 8], y2=[None, 41, None, 38])
    write_files({"model.skua": model, "data.csv": table})
    terms = [(9, 10), (22, 20), (8, 10), (41, 40), (38, 40)]
    assert compute_loglik() == pytest.approx(sum_poisson_logliks(terms))


def test_columns_that_share_a_counter_must_be_filled_alike():
    model = PRECISE.replace("observe {", "observe { w ~ poisson(C);")
    write_files({"model.skua": model, "data.csv": format_table(y=[10, 10, 10], w=[9, None, 21])})
    assert_refused("check model.skua data.csv", "row 3", "its own counter")
