"""An observation sd of 0: exact under the Kalman filter, and refused by the others."""

import math
import statistics

import pytest
from filter.grid_filter import normal_log_density
from harness import (
    assert_near,
    assert_refused,
    parse_csv,
    read_csv,
    run_json,
    run_skua,
    write_files,
)

AR1 = """param phi ~ uniform(-1, 1)
initial { x ~ normal(0, 1 / sqrt(1 - phi^2)) }
step { x ~ normal(phi * x, 1) }
observe { y ~ normal(x, 0) }
"""
DATA = "time,y\n1,0.5\n2,NA\n3,-0.2\n"


def test_ar1_likelihood_matches_its_closed_form():
    write_files({"model.skua": AR1, "data.csv": DATA})
    result = run_json("loglik model.skua data.csv --set phi=0.7")
    assert result["filter"] == "kalman"
    assert_near(result["loglik"], -2.504139, 1e-6)


def test_ma1_likelihood_matches_the_innovations_algorithm():
    model = """initial { e ~ normal(0, 1); lagged ~ normal(0, 1) }
        step { lagged = e; e ~ normal(0, 1) }
        observe { y ~ normal(e + 0.6 * lagged, 0) }"""
    data = [math.sin(1.7 * i) for i in range(60)]
    rows = "".join(f"{time},{y!r}\n" for time, y in enumerate(data, 1))
    write_files({"model.skua": model, "data.csv": "time,y\n" + rows})
    expected, mean, variance = 0, 0, 1.36
    for y in data:
        expected += normal_log_density(y, mean, variance**0.5)
        mean, variance = 0.6 * (y - mean) / variance, 1.36 - 0.36 / variance
    assert_near(run_json("loglik model.skua data.csv")["loglik"], expected, 1e-9)


def test_paths_and_replicates_pass_through_the_observations():
    write_files({"model.skua": AR1, "data.csv": DATA})
    run_skua("fit model.skua data.csv -o fit --seed 1 --max-time 60")
    first, missing, last = read_csv("fit/states.csv")
    assert (first["mean"], last["mean"]) == pytest.approx((0.5, -0.2))
    assert max(first["sd"], last["sd"]) < 1e-12
    # Given phi its variance is 1 / (1 + phi^2), and its mean is under 0.15 in size.
    assert 0.7 < missing["sd"] < 1.05
    replicates = parse_csv(run_skua("predict fit --from fitted --draws 20 --seed 1").stdout)
    assert [row["y"] for row in replicates if row["time"] == 3] == pytest.approx([-0.2] * 20)
    for options in ("--from previous", "--from initial", "--ahead 1"):
        replicates = parse_csv(run_skua(f"predict fit {options} --seed 1").stdout)
        assert statistics.stdev(row["y"] for row in replicates) > 0.9


@pytest.mark.parametrize(
    "options", ["--filter bootstrap", "--filter twisted", "--particles 100", "--deterministic"]
)
@pytest.mark.parametrize("command", ["loglik --set phi=0.7", "fit --max-time 20"])
def test_other_filters_refuse_it(command, options):
    write_files({"model.skua": AR1, "data.csv": DATA})
    assert_refused(
        f"{command} model.skua data.csv {options}", "model.skua:4:25", "sd is 0", "--filter kalman"
    )


def test_nonlinear_model_is_refused_with_the_obstacle():
    write_files({"model.skua": AR1.replace("phi * x", "sin(x)"), "data.csv": DATA})
    assert_refused("loglik model.skua data.csv --set phi=0.7", "sd above 0", "not linear")
