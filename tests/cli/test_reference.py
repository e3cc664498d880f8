"""Default fits against posteriors found by quadrature, importance sampling and dust2."""

import pytest
from harness import SHARED, assert_mean, assert_near, requires_shared, run_json

pytestmark = pytest.mark.usefixtures("seabird_files")


def assert_posterior(result, reference_error=0.0, **moments):
    """`moments` are (mean, sd). `reference_error` is their own error, in posterior sds."""
    assert result["converged"]
    for name, (mean, sd) in moments.items():
        summary = result["parameters"][name]
        assert_mean(summary, mean, reference_error * sd)
        assert_near(summary["sd"] / sd, 1, 0.12 + reference_error, f"sd of {name}")


def fit_shared_model(model, data, options=""):
    return run_json(
        f"fit '{SHARED}/models/{model}.skua' '{SHARED}/data/{data}.csv' --seed 1 {options}"
    )


def test_seabird_lognormal():
    result = run_json("fit logs.skua birds.csv --seed 1")
    assert result["filter"] == "kalman"
    assert_posterior(result, b=(0.6238, 0.1451), log_sigma=(-1.3290, 0.2016))


def test_seabird_poisson():
    result = run_json("fit counts.skua birds.csv --seed 1")
    assert_posterior(result, b=(0.7265, 0.0954), log_sigma=(-1.2275, 0.1243))


@requires_shared
def test_sir():
    assert_posterior(
        fit_shared_model("sir", "sir_cases"),
        reference_error=0.05,
        beta=(0.324, 0.023),
        gamma=(0.170, 0.027),
        rho=(0.330, 0.022),
        k=(14.6, 2.6),
    )


@requires_shared
def test_seit4l():
    assert_posterior(
        fit_shared_model("seitl", "tristan_flu"),
        reference_error=0.03,
        R0=(6.36, 1.18),
        D_lat=(1.34, 0.41),
        D_inf=(2.12, 0.82),
        alpha=(0.471, 0.055),
        D_imm=(11.76, 1.82),
        rho=(0.693, 0.048),
    )


@requires_shared
def test_seitl():
    assert_posterior(
        fit_shared_model("seitl", "tristan_flu", "--set K=1"),
        reference_error=0.03,
        R0=(5.66, 1.04),
        D_lat=(1.23, 0.36),
        D_inf=(1.56, 0.65),
        alpha=(0.348, 0.091),
        D_imm=(15.35, 4.9),
        rho=(0.652, 0.049),
    )
