"""Paths of the hidden states and predictions, against the Kalman filter and smoother."""

import functools
import math
import os
from pathlib import Path
from statistics import fmean

import pytest
from analysis.gaussian import (
    B_GRID,
    KALMAN,
    MODEL,
    OBSERVATION_SD,
    STEP_SD,
    Normal,
    Y,
    compute_mixture_moments,
    run_kalman,
    write_problem,
)
from harness import (
    SOURCE,
    assert_near,
    assert_refused,
    parse_csv,
    read_csv,
    read_json,
    run_command,
    run_json,
    run_skua,
    write_files,
)

DRAW_COUNT = 8000
FILTER_OPTIONS = {
    "bootstrap": "--filter bootstrap --particles 24",
    "twisted": "--filter twisted --particles 3",
    "kalman": "--filter kalman",
}
FIT = f"fit ar.skua ar.csv --ess {DRAW_COUNT} --paths {DRAW_COUNT} --seed 1 --no-report"

for_each_filter = pytest.mark.parametrize("filter_name", FILTER_OPTIONS)


@pytest.fixture(scope="module")
def get_fit(tmp_path_factory):
    """Returns the directory of the fit with the named filter, which tests must not modify."""
    directory = tmp_path_factory.mktemp("fits")
    write_problem(directory)

    @functools.cache
    def create_fit(filter_name):
        run_skua(f"{FIT} {FILTER_OPTIONS[filter_name]} -o {filter_name}", cwd=directory)
        return directory / filter_name

    return create_fit


@pytest.fixture(autouse=True)
def problem_files(working_directory):
    write_problem()


def assert_moments(rows, expected, ess=DRAW_COUNT / 2):
    """Each row is within 4.5 standard errors of its mixture, for an effective sample size `ess`."""
    for row, components in zip(rows, expected, strict=True):
        mean, sd = compute_mixture_moments(components)
        assert_near(row["mean"], mean, 4.5 * sd / math.sqrt(ess), f"mean at {row['time']}")
        assert_near(row["sd"], sd, 4.5 * sd / math.sqrt(2 * ess), f"sd at {row['time']}")


def add_observation_noise(states, sd=OBSERVATION_SD):
    return [Normal(state.mean, state.variance + sd**2) for state in states]


def predict_summary(directory, options):
    done = run_skua(f"predict '{directory}' {options} --summary --draws {DRAW_COUNT}")
    return parse_csv(done.stdout)


def select_variable(rows, variable):
    return [row for row in rows if row["variable"] == variable]


@for_each_filter
def test_paths_agree_with_the_kalman_smoother(get_fit, filter_name):
    directory = get_fit(filter_name)
    assert "bit for bit" not in " ".join(read_json(directory / "summary.json")["warnings"])
    assert_moments(read_csv(directory / "states.csv"), KALMAN.smoothed)


@for_each_filter
def test_forecasts_agree_with_the_kalman_forecast(get_fit, filter_name):
    rows = predict_summary(get_fit(filter_name), "--ahead 4")
    assert [(row["from"], row["time"], row["variable"]) for row in rows] == [
        ("forecast", time, variable) for time in [16, 17, 18, 19] for variable in "xy"
    ]
    states = run_kalman(B_GRID, 4).predicted[len(Y) :]
    assert_moments(select_variable(rows, "x"), states)
    assert_moments(select_variable(rows, "y"), add_observation_noise(states))


@for_each_filter
def test_one_step_predictions_agree_with_the_kalman_filter(get_fit, filter_name):
    rows = predict_summary(get_fit(filter_name), "--from previous")
    # Twenty draws share each filter and its parameters.
    assert_moments(rows, add_observation_noise(KALMAN.predicted), DRAW_COUNT / 4)


def test_paths_at_another_vector_width_are_close_and_have_a_warning():
    targets = run_command([SOURCE / "tools/vector-targets"]).stdout.split()
    if len(targets) == 1:
        pytest.skip("the CPU has only one vector width")
    narrowest, widest = (
        os.environ | {"SKUA_CFLAGS": f"{os.environ.get('SKUA_CFLAGS', '')} {target}"}
        for target in [targets[0], targets[-1]]
    )
    run_skua(f"{FIT} {FILTER_OPTIONS['bootstrap']} -o run", env=widest)
    result = run_json(f"predict run --from fitted --summary --draws {DRAW_COUNT}", env=narrowest)
    assert "only nearly exact" in " ".join(result["warnings"])
    assert_moments(select_variable(parse_csv(result["csv"]), "x"), KALMAN.smoothed)


def test_replicates_from_the_initial_state_and_from_the_fitted_states(get_fit):
    prior_states = [Normal(0, 1)]
    for _ in Y[1:]:
        prior_states.append(Normal(0, B_GRID**2 * prior_states[-1].variance + STEP_SD**2))
    for origin, states in {"initial": prior_states, "fitted": KALMAN.smoothed}.items():
        rows = select_variable(predict_summary(get_fit("bootstrap"), f"--from {origin}"), "y")
        assert_moments(
            [row for row in rows if row["from"] == origin], add_observation_noise(states)
        )


def test_a_scenario_changes_the_forecast_and_not_the_fitted_states(get_fit):
    rows = predict_summary(get_fit("bootstrap"), "--ahead 1 --set b=2,noise=3")
    last = KALMAN.smoothed[-1]
    state = Normal(2 * last.mean, 4 * last.variance + STEP_SD**2)
    assert_moments(rows, [state, *add_observation_noise([state], 3)])


def test_each_path_identifies_the_draw_of_its_parameters():
    write_files({"copy.skua": MODEL.replace("initial {", "initial { copy = b;")})
    run_skua(
        "fit copy.skua ar.csv -o run --particles 24 --filter bootstrap --chains 3"
        " --iterations 5000 --seed 2 --no-report"
    )
    chains = {chain: read_csv(f"run/chain-{chain}.csv") for chain in [1, 2, 3]}
    paths = read_csv("run/paths.csv")
    assert len(paths) == 1000 * len(Y)
    for row in paths + parse_csv(run_skua("predict run --draws 50").stdout):
        assert_near(row["copy"], chains[row["chain"]][int(row["iteration"]) - 1]["b"], 1e-9)
    final_values = [row["x"] for row in paths if row["time"] == len(Y)]
    final_summary = [row for row in read_csv("run/states.csv") if row["state"] == "x"][-1]
    assert_near(final_summary["mean"], fmean(final_values), 1e-9)


def test_predictions_depend_on_the_seed_and_not_on_the_thread_count(get_fit):
    def run_predict(options):
        line = f"predict '{get_fit('bootstrap')}' --ahead 2 --from fitted --draws 450 {options}"
        return run_skua(line).stdout.splitlines()

    assert run_predict("--threads 1") == run_predict("--threads 3")
    assert run_predict("--seed 1") != run_predict("--seed 2")


def test_a_forecast_uses_and_requires_future_covariates():
    model = """param b ~ normal(0, 1)
        covariate u
        initial { x = 0 }
        step { x = x + 1 }
        observe { y ~ normal(b + 100 * u, 1) }"""
    data = "time,y,u\n1,0.2,0\n2,-0.1,0\n3,0.3,0\n"
    write_files({"forced.skua": model, "forced.csv": data, "future.csv": "time,u\n4,1\n5,2\n"})
    run_skua("fit forced.skua forced.csv --seed 1 --no-report")
    rows = predict_summary("forced-fit", "--ahead 2 --covariates future.csv")
    for row, expected in zip(select_variable(rows, "y"), [100.1, 200.1], strict=True):
        assert_near(row["mean"], expected, 0.15)
    assert_refused("predict forced-fit --ahead 2", "`u`")


def test_a_scenario_with_invalid_arguments_is_untrusted(get_fit):
    done = run_skua(f"predict '{get_fit('kalman')}' --set noise=1 --set b=inf --draws 5", 3)
    assert "5 of the 5 replicates met an invalid argument" in done.stderr
    assert math.isnan(parse_csv(done.stdout)[-1]["y"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--from previous --ahead 1", "--from previous"),
        ("--checks --set b=0", "--checks"),
        ("--covariates ar.csv", "--ahead"),
        ("--set nothing=1", "nothing"),
    ],
)
def test_contradictory_options_are_refused(get_fit, options, message):
    assert_refused(f"predict '{get_fit('kalman')}' {options}", message)


def test_paths_0_and_no_report_omit_their_files():
    run_skua("fit ar.skua ar.csv -o run --paths 0 --no-report")
    for name in ["states.csv", "paths.csv", "report.html"]:
        assert not Path("run", name).exists()
