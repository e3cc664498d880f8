"""The log evidence of a hierarchical model whose posterior is a funnel."""

import math
from pathlib import Path

import numpy as np
import pytest
from harness import assert_near, run_json, run_skua, write_files

FUNNEL = Path(__file__).parents[1] / "reliability/tuning/funnel"
CENTERED = (FUNNEL / "model.skua").read_text()
NONCENTERED = """
param mu ~ normal(0, 5)
param prec ~ gamma(shape = 0.001, rate = 0.001)
param z[1..24] ~ normal(0, 1)
initial { x = 0 }
step { x = 0 }
observe { y ~ normal(mu + z[t] / sqrt(prec), 1) }
"""


def integrate_log_evidence():
    """Given the precision, y is normal with covariance (1 + 1 / prec) I + 25 J."""
    y = np.genfromtxt(FUNNEL / "data.csv", delimiter=",", names=True)["y"]
    log_precision, spacing = np.linspace(-15, 15, 6001, retstep=True)
    variance = 1 + np.exp(-log_precision)
    mean_variance = variance + 25 * y.size
    loglik = -0.5 * (
        y.size * math.log(2 * math.pi)
        + (y.size - 1) * np.log(variance)
        + np.log(mean_variance)
        + np.sum((y - y.mean()) ** 2) / variance
        + y.size * y.mean() ** 2 / mean_variance
    )
    shape = rate = 0.001
    log_prior = (
        shape * (math.log(rate) + log_precision) - rate * np.exp(log_precision) - math.lgamma(shape)
    )
    return math.log(np.sum(np.exp(loglik + log_prior)) * spacing)


def test_quadrature_reproduces_the_reference_value():
    assert_near(integrate_log_evidence(), -51.18, 0.005)


@pytest.mark.parametrize("model", [CENTERED, NONCENTERED], ids=["centered", "noncentered"])
def test_log_evidence_of_a_funnel_agrees_with_quadrature(model):
    write_files({"model.skua": model, "data.csv": (FUNNEL / "data.csv").read_text()})
    for seed in [1, 2]:
        run_skua(f"fit model.skua data.csv -o fit{seed} --seed {seed} --paths 0 --no-report")
    for fit in run_json("compare fit1 fit2")["fits"]:
        assert fit["log_evidence_se"] < 0.07 and fit["pareto_k"] < 0.7
        assert_near(fit["log_evidence"], integrate_log_evidence(), 4 * fit["log_evidence_se"])
