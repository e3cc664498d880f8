"""The command grid, against closed forms and independent quadrature."""

import math

import pytest
from analysis.gaussian import (
    B_GRID,
    EVIDENCE,
    Normal,
    compute_mixture_moments,
    compute_posterior_mean,
    run_kalman,
    write_problem,
)
from harness import SHARED, assert_near, assert_refused, requires_shared, run_json, write_files

GRID = "grid m.skua one.csv"


@pytest.fixture(autouse=True)
def problem_files(working_directory):
    write_problem()
    write_files({"one.csv": "time,y\n1,2\n"})


def write_model(priors, mean, sd):
    """The one observation, y = 2, is normal with the given mean and sd."""
    model = f"""{priors}
        initial {{ x ~ normal({mean}, {0.6 * sd}) }}
        step {{ x = x }}
        observe {{ y ~ normal(x, {0.8 * sd}) }}"""
    write_files({"m.skua": model})


def normal_log_density(x, variance):
    return -(math.log(2 * math.pi * variance) + x**2 / variance) / 2


def test_a_bounded_parameter_its_density_and_a_derived_value():
    result = run_json("grid ar.skua ar.csv")
    b = result["parameters"]["b"]
    mean, sd = compute_mixture_moments(Normal(B_GRID, 0))
    assert_near(b["mean"], mean, 1e-6)
    assert_near(b["sd"], sd, 1e-6)
    assert_near(result["parameters"]["b2"]["mean"], compute_posterior_mean(B_GRID**2), 1e-6)
    assert_near(result["log_evidence"], math.log(EVIDENCE), 1e-6)
    assert 0 < result["edge_mass"] < 1e-8
    assert len(b["at"]) > 20
    for value, density in zip(b["at"], b["density"], strict=True):
        assert_near(density, math.exp(run_kalman(value).loglik) / 2 / EVIDENCE, 1e-3)


def test_a_narrow_ridge_far_from_the_prior_mean():
    write_model("param a ~ normal(0, 0.1)\nparam c ~ normal(0, 0.1)", "a + c", 0.004)
    result = run_json(GRID)
    total = 0.02 + 0.004**2
    variance = 0.01 - 0.01**2 / total
    assert_near(result["parameters"]["a"]["mean"], 0.02 / total, 1e-7)
    assert_near(result["parameters"]["c"]["sd"], math.sqrt(variance), 1e-7)
    assert_near(result["correlation"][0][1], -(0.01**2) / total / variance, 1e-7)
    assert_near(result["log_evidence"], normal_log_density(2, total), 1e-6)


def test_three_parameters_with_hierarchical_priors():
    write_model("param a ~ normal(0, 1)\nparam c ~ normal(a, 1)\nparam d ~ normal(c, 1)", "d", 1)
    result = run_json(GRID)
    for name, mean in {"a": 0.5, "c": 1, "d": 1.5}.items():
        assert_near(result["parameters"][name]["mean"], mean, 1e-6)
    assert_near(result["log_evidence"], normal_log_density(2, 4), 1e-6)


def test_bounds_that_depend_on_another_parameter():
    write_model("param a ~ uniform(0, 1)\nparam c ~ uniform(0, a)", "0", 1)
    result = run_json(GRID)
    c = result["parameters"]["c"]
    assert_near(c["mean"], 1 / 4, 1e-6)
    assert_near(c["sd"], math.sqrt(7) / 12, 1e-6)
    assert_near(result["log_evidence"], normal_log_density(2, 1), 1e-6)
    assert c["density"] == []


def test_two_separated_modes():
    write_model("param a ~ normal(0.5, 2)", "abs(a)", 0.01)
    evidence = sum(math.exp(normal_log_density(x, 4 + 0.01**2)) for x in [1.5, 2.5])
    assert_near(run_json(GRID)["log_evidence"], math.log(evidence), 1e-6)


def test_unsupported_models_are_refused_with_the_reason():
    write_model("param a[1..4] ~ normal(0, 1)", "sum(a)", 1)
    assert_refused(GRID, "up to 3 free parameters, and this model has 4")
    assert_refused("grid ar.skua ar.csv --set b=0", "no parameter is free")
    model = """param a ~ normal(0, 1)
        initial { x ~ normal(a, 1) }
        step { x = x }
        observe { y ~ poisson(exp(x)) }"""
    write_files({"m.skua": model})
    assert_refused(GRID, "(?s)Kalman filter.*4")


@requires_shared
def test_the_seabird_posterior_has_its_reference_digits():
    result = run_json(f"grid '{SHARED}/models/seabird_lognormal.skua' '{SHARED}/data/seabird.csv'")
    parameters = result["parameters"]
    moments = [parameters[name][key] for name in ["b", "log_sigma"] for key in ["mean", "sd"]]
    assert [f"{value:.4f}" for value in moments] == ["0.6238", "0.1451", "-1.3290", "0.2016"]
    assert f"{result['correlation'][0][1]:.2f}" == "-0.42"
    assert f"{result['log_evidence']:.3f}" == "-34.744"
