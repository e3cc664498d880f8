"""Simulation-based calibration (Talts et al. 2018) of the default fit, stopping rule included.

If the posterior is right, the truth behind data simulated from the prior is one more draw from it,
so its rank among the draws is uniform. REPLICATES sets the number of fits for each model.
"""

import math
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from exact.ranks import run_replicate

REPLICATE_COUNT = int(os.environ.get("REPLICATES", 60))

EPIDEMIC = """param beta ~ lognormal(log(0.9), 0.3)
    param rho ~ beta(4, 3)
    start 0
    counter onsets
    initial { S = 40; x = 3 }
    observe { y ~ poisson(rho * onsets + 0.1) }
    reactions"""
REACTIONS = "{ S -> x + onsets at beta * S * x / 43; x -> at 0.4 * x }"
MODELS = {
    "step": """param b ~ uniform(-0.9, 0.9)
        param sigma ~ gamma(shape = 4, rate = 10)
        initial { x ~ normal(2, 0.5) }
        step { x ~ normal(2 + b * (x - 2), sigma) }
        observe { y ~ poisson(exp(x)) }""",
    "exact": f"{EPIDEMIC} {REACTIONS}",
    "leap": f"{EPIDEMIC} (dt = 0.5, method = leap) {REACTIONS}",
}

# Neyman's smooth test. Each polynomial of a uniform rank has mean 0 and variance 1, and they detect
# a posterior that is off centre, too wide or narrow, or skewed.
POLYNOMIALS = {
    "centre": lambda v: math.sqrt(3) * v,
    "width": lambda v: math.sqrt(5) * (3 * v**2 - 1) / 2,
    "skew": lambda v: math.sqrt(7) * (5 * v**3 - 3 * v) / 2,
}
MAX_Z_SCORE = 3.7  # one of 27 scores exceeds it by chance in 0.6% of runs


def run_calibration(model, options=""):
    """Returns the absolute z-scores by name, and the number of trusted fits."""
    path = Path("model.skua").resolve()
    path.write_text(model)
    with ProcessPoolExecutor() as pool:
        fits = list(pool.map(partial(run_replicate, path, options), range(1, REPLICATE_COUNT + 1)))
    z_scores = {}
    for name in fits[0].ranks:
        for moment, polynomial in POLYNOMIALS.items():
            total = sum(polynomial(2 * fit.ranks[name] - 1) for fit in fits)
            z_scores[f"{moment} of {name}"] = abs(total) / math.sqrt(REPLICATE_COUNT)
    trusted_count = sum(fit.is_trusted for fit in fits)
    worst = max(z_scores, key=z_scores.get)
    print(f"{trusted_count} of {REPLICATE_COUNT} trusted; max |z| {z_scores[worst]:.2f}, {worst}")
    return z_scores, trusted_count


@pytest.mark.parametrize("name", MODELS)
def test_ranks_are_uniform(name):
    z_scores, trusted_count = run_calibration(MODELS[name])
    assert len(z_scores) == 9
    assert max(z_scores.values()) < MAX_Z_SCORE
    assert trusted_count >= 0.97 * REPLICATE_COUNT


def test_ranks_are_not_uniform_when_the_estimate_is_refreshed():
    z_scores, _ = run_calibration(
        MODELS["step"], "--inexact-refresh --particles 2 --iterations 500"
    )
    assert max(z_scores.values()) > MAX_Z_SCORE
