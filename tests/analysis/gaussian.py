"""A noisy autoregression with one parameter b, and its exact posterior.

The references are a scalar Kalman filter and smoother, integrated over a fine grid of b.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

OBSERVATION_SD = 0.5
STEP_SD = 0.6

# The outlier is what makes a small filter's own paths visibly biased.
Y = [0.3, 1.1, 0.9, 1.6, 0.2, -1.5, 0.4, None, 1.3, 0.8, -0.2, 0.1, -0.7, -0.3, 1.4]

MODEL = f"""const noise = {OBSERVATION_SD}
    param b ~ uniform(-1, 1)
    let b2 = b^2
    initial {{ x ~ normal(0, 1) }}
    step {{ x ~ normal(b * x, {STEP_SD}) }}
    observe {{ y ~ normal(x, noise) }}"""
DATA = "time,y\n" + "".join(f"{t},{'NA' if y is None else y}\n" for t, y in enumerate(Y, 1))


def write_problem(directory="."):
    Path(directory, "ar.skua").write_text(MODEL)
    Path(directory, "ar.csv").write_text(DATA)


class Normal(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray


class KalmanResult(NamedTuple):
    loglik: np.ndarray
    predicted: list[Normal]
    smoothed: list[Normal]


def run_kalman(b, forecast_length=0):
    """`b` is a number or an array. `forecast_length` appends rows that observe nothing."""
    predicted, filtered = [], []
    mean, variance, loglik = 0, 1, 0
    for y in Y + [None] * forecast_length:
        predicted.append(Normal(mean, variance))
        if y is not None:
            total = variance + OBSERVATION_SD**2
            loglik = loglik - (np.log(2 * np.pi * total) + (y - mean) ** 2 / total) / 2
            mean, variance = mean + variance / total * (y - mean), variance - variance**2 / total
        filtered.append(Normal(mean, variance))
        mean, variance = b * mean, b**2 * variance + STEP_SD**2
    smoothed = list(filtered)
    for t in reversed(range(len(filtered) - 1)):
        gain = b * filtered[t].variance / predicted[t + 1].variance
        smoothed[t] = Normal(
            filtered[t].mean + gain * (smoothed[t + 1].mean - predicted[t + 1].mean),
            filtered[t].variance + gain**2 * (smoothed[t + 1].variance - predicted[t + 1].variance),
        )
    return KalmanResult(loglik, predicted, smoothed)


B_GRID = (np.arange(2000) + 0.5) / 1000 - 1
KALMAN = run_kalman(B_GRID)
EVIDENCE = np.mean(np.exp(KALMAN.loglik))


def compute_posterior_mean(values):
    """`values` is a constant, or has one element for each of B_GRID."""
    return np.mean(np.exp(KALMAN.loglik) * values) / EVIDENCE


def compute_mixture_moments(components):
    """Returns the mean and sd of the posterior mixture of the normals `components`."""
    mean = compute_posterior_mean(components.mean)
    return mean, np.sqrt(
        compute_posterior_mean((components.mean - mean) ** 2 + components.variance)
    )
