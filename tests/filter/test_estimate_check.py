"""`skua loglik` gives no standard error for a useless estimate, and raises no false alarm."""

import pytest
from filter.mode_cases import CASES
from harness import SHARED, assert_near, requires_shared, run_json, run_skua, write_files

# The gamma noise rules out the twisted and Kalman filters.
GAMMA_MODEL = """
initial { x = 10 }
step { x ~ gamma(shape = 100, scale = 0.1) }
observe { y ~ normal(x, SD) }
"""


def write_gamma_problem(sd, data):
    rows = "".join(f"{time},{y}\n" for time, y in enumerate(data, 1))
    model = "start 0" + GAMMA_MODEL.replace("SD", str(sd))
    write_files({"model.skua": model, "data.csv": "time,y\n" + rows})


def assert_unreliable(options, cause):
    command = f"loglik model.skua data.csv --seed 1 {options}"
    result = run_json(command, status=3)
    assert result["se"] == "nan"
    assert cause in result["warnings"][0]
    assert "standard error" not in run_skua(command, status=3).stdout
    return result


def test_outlier_is_named():
    write_gamma_problem(0.5, [10, 9, 11, 20, 10, 9])
    result = assert_unreliable("", "a few of them carry the mean")
    assert [row["time"] for row in result["blamed_rows"]] == [4]
    assert "data.csv, row 5 (time 4): `y` is 20" in result["warnings"][0]


def test_large_sd_from_many_rows_is_unreliable():
    write_gamma_problem(0.3, [9, 11] * 200)
    assert_unreliable("--particles 20", "a few of them carry the mean")


def test_degenerate_row_is_found_when_the_runs_agree():
    """The weights are Pareto with an infinite mean up to x = 60. The exact value is -58.2."""
    model = "start 0\ninitial { x = 0 }\nstep { x ~ exponential(1) }\n"
    model += "observe { logdensity y = 1.2 * min(x, y) - 1.2 * y }\nsimulate { y = x }"
    write_files({"model.skua": model, "data.csv": "time,y\n1,60\n"})
    result = assert_unreliable("--runs 400", "effective particles even out of")
    assert result["loglik"] < -62
    assert result["sd"] < 2


def test_estimate_that_climbs_with_the_particle_count_is_unreliable():
    model = "start 0\ninitial { x = 0 }\nstep { x ~ bernoulli(0.02) }\n"
    model += "observe { y ~ normal(x, 0.1) }"
    write_files({"model.skua": model, "data.csv": "time,y\n1,1\n"})
    assert assert_unreliable("--particles 1 --runs 3", "it rises to -2.")["sd"] < 1e-9


def test_bootstrap_filter_in_the_wrong_mode_is_unreliable():
    write_files(CASES["background_distant_start"].get_files())
    result = assert_unreliable("--filter bootstrap", "use --filter twisted")
    assert result["sd"] < 0.1
    assert result["blamed_rows"][0]["time"] == 34


def test_estimate_far_below_the_exact_value_is_unreliable():
    model = (
        "initial { x ~ normal(0, 1) }\nstep { x ~ normal(x, 0.1) }\nobserve { y ~ normal(x, 1) }"
    )
    rows = "".join(f"{time},{6 * (time > 20)}\n" for time in range(1, 41))
    write_files({"model.skua": model, "data.csv": "time,y\n" + rows})
    assert_unreliable("--filter bootstrap", "use --filter kalman")


@pytest.mark.parametrize("options", ["", "--runs 2", "--particles 50", "--particles 3 --runs 5000"])
def test_sound_estimates_raise_no_alarm(options):
    write_gamma_problem(1, [10, 9, 11, 12, 10, 8, 9, 11])
    for seed in range(10):
        result = run_json(f"loglik model.skua data.csv --seed {seed} {options}")
        assert result["warnings"] == result["blamed_rows"] == []
        assert result["se"] < 0.3


@requires_shared
def test_published_noisy_experiment_keeps_its_standard_error():
    result = run_json(
        f"loglik {SHARED}/models/seabird_lognormal.skua {SHARED}/data/seabird.csv --seed 1"
        " --set b=0.7,log_sigma=-1.2039728 --filter bootstrap --particles 10 --runs 4000"
        " --resampling multinomial --resample-below 1"
    )
    assert result["sd"] > 2.5
    assert_near(result["loglik"], -31.6009704, 4 * result["se"])
