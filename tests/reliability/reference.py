"""Quadrature and exact filters for the reference posteriors. Nothing here runs skua."""

import json
import sys
import zlib
from pathlib import Path

import numpy as np
from scipy import special

REFINEMENTS = (1, 1.5)
# Max change of a mean or sd between REFINEMENTS, in posterior sds. A default MCSE is 0.03.
MAX_RELATIVE_ERROR = 0.003
MODELS = {}


class Case:
    """One model's directory, data generator and grid refinement."""

    def __init__(self, directory, refinement):
        self.data_path = directory / "data.csv"
        self.refinement = refinement
        # RandomState's stream is the same in every NumPy version.
        self.rng = np.random.RandomState(zlib.crc32(directory.name.encode()))

    def read_data(self):
        return np.loadtxt(self.data_path, delimiter=",", skiprows=1, unpack=True)

    def write_data(self, **columns):
        """Write data.csv (time is 1, 2, ... by default) and return its rounded columns."""
        columns = {"time": np.arange(len(columns["y"])) + 1, **columns}
        table = np.column_stack(list(columns.values())).round(3) + 0.0
        np.savetxt(self.data_path, table, "%.10g", ",", header=",".join(columns), comments="")
        return self.read_data()

    def make_axis(self, low, high, count, bounded=""):
        """Return cell midpoints. Refinement adds cells and extends each end not in `bounded`."""
        extension = 0.2 * (self.refinement - 1) * (high - low)
        low -= 0 if bounded in ("low", "both") else extension
        high += 0 if bounded in ("high", "both") else extension
        count = round(count * self.refinement)
        return low + (np.arange(count) + 0.5) * (high - low) / count

    def make_grid(self, *axes):
        """Return one broadcastable array for each tuple of arguments to make_axis."""
        return np.ix_(*(self.make_axis(*axis) for axis in axes))


def register_model(kind, *options):
    """Register solve_NAME(case), which returns a log density on a grid and the quantities.

    A quantity is an array of values on the grid, or a list of its first four raw moments
    conditional on each grid point.
    """

    def register_solver(solver):
        MODELS[solver.__name__.removeprefix("solve_")] = (solver, kind, list(options))
        return solver

    return register_solver


def compute_normal_moments(mean, variance):
    return [
        mean,
        mean**2 + variance,
        mean**3 + 3 * mean * variance,
        mean**4 + 6 * mean**2 * variance + 3 * variance**2,
    ]


def compute_gamma_moments(shape, rate):
    return [special.poch(shape, order) / rate**order for order in range(1, 5)]


def log_normal_pdf(x, mean, sd):
    return -0.5 * ((x - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))


def log_poisson_pmf(count, mean):
    return special.xlogy(count, mean) - mean - special.gammaln(count + 1)


def run_grid_filter(initial, transition, likelihoods):
    """Return the log-likelihood of a finite-state model, batched over the leading axes.

    `initial` is the distribution at the first row, `transition[..., i, j]` is P(j | i), and
    `likelihoods` yields each row's likelihood by state.
    """
    predicted, log_likelihood = initial, 0
    for likelihood in likelihoods:
        joint = predicted * likelihood
        total = np.maximum(joint.sum(-1, keepdims=True), 1e-300)
        log_likelihood = log_likelihood + np.log(total[..., 0])
        if transition.ndim == 2:  # shared by the whole batch, and possibly sparse
            predicted = (joint / total) @ transition
        else:
            predicted = np.einsum("...i,...ij->...j", joint / total, transition)
    return log_likelihood


def discretize_normal(states, mean, sd):
    """Return probabilities on equally spaced `states`. Mass outside their range is dropped."""
    return np.exp(log_normal_pdf(states, mean, sd)) * (states[1] - states[0])


def run_kalman_filter(observations, mean, variance, coefficient, process_sd, observation_sd):
    """Return the log-likelihood of a scalar AR(1) state, given its moments at the first row."""
    log_likelihood = 0
    for y in observations:
        total_variance = variance + observation_sd**2
        log_likelihood = log_likelihood + log_normal_pdf(y, mean, np.sqrt(total_variance))
        gain = variance / total_variance
        mean = coefficient * (mean + gain * (y - mean))
        variance = coefficient**2 * variance * (1 - gain) + process_sd**2
    return log_likelihood


def summarize_posterior(log_density, quantities):
    """Return each quantity's mean, sd and kurtosis."""
    weights = special.softmax(log_density)
    summaries = {}
    for name, values in quantities.items():
        moments = values if isinstance(values, list) else [values**k for k in range(1, 5)]
        m1, m2, m3, m4 = (float(np.sum(weights * moment)) for moment in moments)
        variance = m2 - m1**2
        kurtosis = (m4 - 4 * m3 * m1 + 6 * m2 * m1**2 - 3 * m1**4) / variance**2
        summaries[name] = (m1, variance**0.5, kurtosis)
    return summaries


def write_expected(directory):
    solver, kind, options = MODELS[directory.name]
    coarse, fine = (summarize_posterior(*solver(Case(directory, r))) for r in REFINEMENTS)
    quantities = {}
    for name, (mean, sd, kurtosis) in fine.items():
        mean_error, sd_error = abs(mean - coarse[name][0]), abs(sd - coarse[name][1])
        if not max(mean_error, sd_error) <= MAX_RELATIVE_ERROR * sd:
            sys.exit(
                f"{directory.name}: the mean, sd and kurtosis of {name} changed from "
                f"{coarse[name]} to {fine[name]} on refinement; use a finer or wider grid"
            )
        # The errors include the rounding of the mean and sd.
        quantities[name] = {
            "mean": float(f"{mean:.8g}"),
            "sd": float(f"{sd:.8g}"),
            "kurtosis": round(kurtosis, 2),
            "mean_error": float(f"{mean_error + 1e-7 * abs(mean):.2g}"),
            "sd_error": float(f"{sd_error + 1e-7 * sd:.2g}"),
        }
        print(f"{directory.name} {name}: {quantities[name]}", flush=True)
    expected = {"kind": kind, "options": options, "quantities": quantities}
    (directory / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")


def write_set(set_name):
    """Write the data and references of the models named on the command line, or of all."""
    for name in sys.argv[1:] or MODELS:
        write_expected(Path(__file__).parent / set_name / name)
