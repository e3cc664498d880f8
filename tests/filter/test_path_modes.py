"""The twisted filter where the path has several modes, or the data conflict with the dynamics."""

import statistics

import pytest
from filter.mode_cases import CASES, OUTBREAK, create_student_t_case
from harness import assert_mean, assert_near, read_csv, run_json, run_skua, write_files

BACKGROUND_MODEL = """
param bg ~ gamma(shape = 2, rate = 0.4)
initial { x ~ normal(-7, 0.5) }
step { x ~ normal(x, 0.2) }
observe { y ~ poisson(bg + exp(x)) }
"""


def write_background_problem():
    rows = "".join(f"{time},{y}\n" for time, y in enumerate(OUTBREAK, 1))
    write_files({"model.skua": BACKGROUND_MODEL, "data.csv": "time,y\n" + rows})


@pytest.mark.parametrize("name", CASES)
def test_twisted_likelihood_matches_a_grid_filter(name):
    write_files(CASES[name].get_files())
    result = run_json(
        "loglik model.skua data.csv --filter twisted --particles 64 --runs 2000 --seed 1"
    )
    expected = CASES[name].compute_loglik()
    assert_near(result["loglik"], expected, 4 * result["se"] + 0.002)
    # One rare large run can widen the standard error, but does not move the median.
    assert_near(statistics.median(result["values"]), expected, 0.15)


def test_second_mode_is_found_with_two_states():
    """The sum of two independent random walks is the one-state case's random walk."""
    case = CASES["background"]
    model = """start 0
        initial { u ~ normal(-3, 0.3); v ~ normal(-4, 0.4) }
        step { u ~ normal(u, 0.12); v ~ normal(v, 0.16) }
        observe { y ~ poisson(4.95 + exp(u + v)) }"""
    write_files(case.get_files() | {"model.skua": model})
    result = run_json("loglik model.skua data.csv --seed 1")
    assert result["sd"] < 0.3
    assert_near(result["loglik"], case.compute_loglik(), 4 * result["se"] + 0.002)


def test_large_level_shift_with_heavy_tails_is_within_the_documented_error():
    """The time of the shift is far from normal, so the weights are heavy-tailed."""
    case = create_student_t_case([0] * 20 + [6] * 20)
    write_files(case.get_files())
    result = run_json("loglik model.skua data.csv --filter twisted --seed 1")
    assert_near(result["loglik"], case.compute_loglik(), 0.25)
    assert run_json("loglik model.skua data.csv --seed 1", status=3)["se"] == "nan"


def test_noise_falls_with_the_particle_count_under_conflict():
    write_files(CASES["background_distant_start"].get_files())
    assert run_json("loglik model.skua data.csv --particles 2000 --seed 1")["sd"] < 0.1


def test_rows_and_threads_do_not_change_an_estimate_from_two_modes():
    write_files(CASES["square"].get_files())
    command = "loglik model.skua data.csv --filter twisted --particles 5000 --runs 1 --seed 1"
    serial = run_json(command + " --threads 1")
    detailed = run_json(command + " --threads 3 --rows")
    assert detailed["loglik"] == serial["loglik"]
    assert_near(sum(row["loglik"] for row in detailed["rows"]), serial["loglik"], 1e-9)


def test_default_likelihood_finds_the_outbreak():
    write_background_problem()
    result = run_json("loglik model.skua data.csv --set bg=4.95 --seed 1")
    assert_near(result["loglik"], -137.20, 4 * result["se"] + 0.005)


@pytest.mark.parametrize("options", ["", "--filter twisted"])
def test_posterior_matches_quadrature(options):
    write_background_problem()
    fit = run_json(f"fit model.skua data.csv --seed 1 --no-report --max-time 60 {options}")
    assert_mean(fit["parameters"]["bg"], 5.885)
    assert_near(fit["parameters"]["bg"]["sd"], 0.604, 0.06)


def test_paths_visit_two_modes_in_proportion():
    """Given |x| near 2, the prior normal(0.1, 1) makes x positive with probability 0.594."""
    files = CASES["square"].get_files()
    model = files["model.skua"].replace("x^2, 0.5", "x^2, sd")
    write_files(files | {"model.skua": "param sd ~ uniform(0.49, 0.51)\n" + model})
    run_skua("fit model.skua data.csv -o fit --filter twisted --ess 2000 --seed 1 --max-time 60")
    last_states = [row["x"] for row in read_csv("fit/paths.csv") if row["time"] == 40]
    positive_fraction = sum(x > 0 for x in last_states) / len(last_states)
    assert_near(positive_fraction, 0.594, 4 * 0.5 / len(last_states) ** 0.5)
    assert_near(read_csv("fit/states.csv")[0]["mean"], 2 * (2 * 0.594 - 1), 0.25)
