"""laplace(location, scale) as a draw, an observation and a prior, against SciPy."""

import numpy as np
import pytest
from harness import (
    ANY_VERDICT,
    assert_mean,
    assert_near,
    assert_refused,
    parse_csv,
    run_json,
    run_skua,
    write_files,
)
from scipy import integrate, stats

LOCATION, SCALE = 1.0, 2.0
# The last two are so far out that their probability underflows.
INTERVALS = [
    (-np.inf, np.inf),
    (0, np.inf),
    (-6, 2),
    (3, 4),
    (-np.inf, -3),
    (4001, np.inf),
    (-4004, -4001),
]


def format_distribution(interval, location=LOCATION):
    bounds = "" if np.isinf(interval).all() else f" in ({interval[0]}, {interval[1]})"
    return f"laplace({location}, {SCALE}){bounds}"


class Reference:
    """The truncated distribution, by quadrature of SciPy's density relative to the mode."""

    def __init__(self, interval):
        self.mode = float(np.clip(LOCATION, *interval))
        lower, upper = np.clip(interval, self.mode - 40 * SCALE, self.mode + 40 * SCALE)
        self.grid = np.union1d(np.linspace(lower, upper, 400001), [self.mode])
        density = np.exp(self.get_relative_log_density(self.grid))
        self.cumulative = integrate.cumulative_trapezoid(density, self.grid, initial=0)
        self.mass = self.cumulative[-1]
        self.mean = integrate.trapezoid(density * self.grid, self.grid) / self.mass

    def get_relative_log_density(self, x):
        # Beyond the location, the density relative to the mode is a Laplace's centred there.
        return stats.laplace.logpdf(x, self.mode, SCALE)

    def get_cdf(self, x):
        return np.interp(x, self.grid, self.cumulative / self.mass)


def write_model(location=LOCATION):
    """A state x and a column y for each interval."""
    distributions = [format_distribution(interval, location) for interval in INTERVALS]
    states = "\n".join(f"x{i} ~ {text}" for i, text in enumerate(distributions))
    columns = "\n".join(f"y{i} ~ {text}" for i, text in enumerate(distributions))
    initial = "; ".join(f"x{i} = 0" for i in range(len(INTERVALS)))
    blocks = f"step {{\n{states}\n}}\nobserve {{\n{columns}\n}}\n"
    write_files({"m.skua": f"start 0\ninitial {{ m = {LOCATION}; {initial} }}\n{blocks}"})


@pytest.mark.parametrize("location", [LOCATION, "m"])
def test_draws_follow_the_cdf(location):
    write_model(location)
    rows = parse_csv(run_skua("simulate m.skua --times 1:50 --runs 200 --seed 1").stdout)
    for i, interval in enumerate(INTERVALS):
        for name in (f"x{i}", f"y{i}"):
            draws = [row[name] for row in rows]
            assert interval[0] <= min(draws) and max(draws) <= interval[1]
            assert stats.kstest(draws, Reference(interval).get_cdf).pvalue > 1e-4, interval


def test_deterministic_draws_are_the_truncated_means():
    write_model()
    row = parse_csv(run_skua("simulate m.skua --times 1:1 --deterministic --seed 1").stdout)[-1]
    for i, interval in enumerate(INTERVALS):
        assert_near(row[f"x{i}"], Reference(interval).mean, 1e-6, interval)


def test_log_density_is_normalised_on_each_interval():
    write_model("m")
    values = [-0.5, 7.5, 1.5, 3.2, -9.5, 4003.5, -4002.5]
    header = ",".join(f"y{i}" for i in range(len(values)))
    write_files({"d.csv": f"time,{header}\n1,{','.join(map(str, values))}\n"})
    references = map(Reference, INTERVALS)
    expected = sum(
        reference.get_relative_log_density(value) - np.log(reference.mass)
        for reference, value in zip(references, values, strict=True)
    )
    result = run_json("loglik m.skua d.csv --particles 16 --runs 2 --seed 1 --threads 1")
    assert_near(result["loglik"], expected, 1e-6)


@pytest.mark.parametrize("filter_name", ["auto", "bootstrap", "twisted"])
def test_likelihood_of_a_normal_state_matches_quadrature(filter_name):
    model = "start 0\ninitial { x = 0 }\nstep { x ~ normal(0, 1) }\nobserve { y ~ laplace(x, 0.5) }"
    write_files({"m.skua": model, "d.csv": "time,y\n1,0.3\n2,-2.1\n3,1.2\n"})
    x = np.linspace(-10, 10, 200001)
    expected = sum(
        np.log(integrate.trapezoid(stats.norm.pdf(x) * stats.laplace.pdf(y, x, 0.5), x))
        for y in (0.3, -2.1, 1.2)
    )
    options = f"--filter {filter_name} --particles 2000 --runs 40 --seed 1 --threads 1"
    result = run_json(f"loglik m.skua d.csv {options}")
    assert result["se"] < 0.05
    assert_near(result["loglik"], expected, 4 * result["se"])


def test_posterior_under_a_hierarchical_truncated_prior_matches_quadrature():
    model = """param a ~ laplace(1, 2)
param b ~ laplace(a, 0.5) in (0, inf)
start 0
initial { x = b }
step { x = b }
observe { y ~ normal(x, 1) }
"""
    write_files({"m.skua": model, "d.csv": "time,y\n1,0.4\n2,1.1\n"})
    a, b = np.meshgrid(np.arange(-29.99, 10, 0.02), np.arange(0.005, 7, 0.01))
    weight = stats.laplace.pdf(a, 1, 2) * stats.laplace.pdf(b, a, 0.5) / stats.laplace.sf(0, a, 0.5)
    weight *= stats.norm.pdf(0.4, b) * stats.norm.pdf(1.1, b)
    options = "--ess 4000 --seed 1 --threads 1 --no-report --max-time 30s -o fit"
    result = run_json(f"fit m.skua d.csv {options}", ANY_VERDICT)
    assert_mean(result["parameters"]["a"], np.average(a, weights=weight), 1e-3)
    assert_mean(result["parameters"]["b"], np.average(b, weights=weight), 1e-3)


def test_negative_scale_is_refused():
    write_files(
        {"m.skua": "initial { x = 0 }\nstep { x ~ laplace(x, -1) }\nobserve { y ~ normal(x, 1) }"}
    )
    assert_refused("check m.skua", "the `scale` of laplace must be")
