"""Write data.csv and expected.json for the held-out set: generate_held_out.py [MODEL...].

Each solver restates held_out/NAME/model.skua. Log densities omit constant terms, and include the
Jacobian where the grid is on a transformed scale. Do not tune the sampler on these models.
"""

import numpy as np
from reference import (
    compute_normal_moments,
    discretize_normal,
    log_normal_pdf,
    log_poisson_pmf,
    register_model,
    run_grid_filter,
    run_kalman_filter,
    write_set,
)
from scipy import signal, special, stats


@register_model("modes")
def solve_spill_date(case):
    y = case.rng.poisson(5, 90)
    y[[22, 23, 24, 70, 71, 72]] = 17, 12, 8, 20, 9, 6
    time, y = case.write_data(y=y)
    # The likelihood is discontinuous at integer onsets, which are cell boundaries.
    onset, log_size, log_background = case.make_grid(
        (0, 90, 1080, "both"), (-1.5, 4.5, 36), (1.35, 1.9, 14)
    )
    size, background = np.exp(log_size), np.exp(log_background)
    log_density = log_normal_pdf(log_size, np.log(10), 0.8)
    log_density = log_density + log_normal_pdf(log_background, np.log(5), 1)
    for day, count in zip(time, y, strict=True):
        excess = size * (day >= onset) * np.exp(-(day - onset) / 1.5)
        log_density = log_density + log_poisson_pmf(count, background + excess)
    return log_density, {"onset": onset, "size": size}


@register_model("modes")
def solve_transit_period(case):
    time = np.sort(case.rng.choice(np.arange(1, 6000), 100, replace=False)) / 100
    time, y = case.write_data(time=time, y=case.rng.normal(-1.2 * (time % 4.3 < 0.25), 1))
    # The likelihood is constant between the periods at which a row enters or leaves a transit.
    edges = np.concatenate([time, time - 0.25])[:, None] / np.arange(1, 31)
    edges = np.unique(np.clip(edges, 2, 12).round(12))
    low, width = edges[:-1, None, None], np.diff(edges)[:, None, None]
    offset, depth = case.make_grid((0, 1, 2, "both"), (0, 8, 200, "low"))
    period = low + width * offset
    is_transit = time % period < 0.25
    total, count = (is_transit @ y)[..., None], is_transit.sum(-1, keepdims=True)
    log_density = np.log(width) - depth * total - count * depth**2 / 2 + log_normal_pdf(depth, 0, 4)
    return log_density, {"period": period, "depth": depth}


@register_model("modes")
def solve_length_mixture(case):
    _, y = case.write_data(y=case.rng.normal(np.where(case.rng.rand(60) < 0.72, 17, 23), 1))
    first, second, weight = case.make_grid((15, 25, 80), (15, 25, 80), (0, 1, 30, "both"))
    log_density = log_normal_pdf(first, 20, 10) + log_normal_pdf(second, 20, 10)
    log_density = log_density + 3 * np.log(weight) + np.log1p(-weight)
    for length in y:
        first_pdf, second_pdf = stats.norm.pdf(length, first), stats.norm.pdf(length, second)
        log_density += np.log(weight * first_pdf + (1 - weight) * second_pdf)
    return log_density, {"first_mean": first, "weight": weight}


@register_model("funnel")
def solve_nested_effects(case):
    regions = np.repeat(case.rng.normal(2, 0.7, 4), 3)
    _, y = case.write_data(y=case.rng.normal(regions, np.hypot(0.4, 1)))
    log_region, log_site = case.make_grid((-16, 4, 70), (-32, 4, 120))
    region_variance, site_variance = np.exp(log_region), np.exp(log_site)
    # Given the variances, mu and all effects are jointly normal with y.
    is_same_region = np.kron(np.eye(4), np.ones((3, 3)))
    covariance = 25 + region_variance[..., None, None] * is_same_region
    covariance = covariance + (1 + site_variance[..., None, None]) * np.eye(12)
    precision = np.linalg.inv(covariance)
    log_density = -0.5 * (precision @ y @ y + np.linalg.slogdet(covariance)[1])
    log_density += log_region - 0.5 * region_variance + 0.5 * (log_site - site_variance)
    first_site = compute_normal_moments(y[0] - precision[..., 0, :] @ y, 1 - precision[..., 0, 0])
    return log_density, {
        "log_region_variance": log_region,
        "log_site_variance": log_site,
        "site[1]": first_site,
    }


@register_model("funnel")
def solve_beta_effects(case):
    operations = case.rng.randint(15, 120, 12)
    y = case.rng.binomial(operations, case.rng.beta(9, 51, 12))
    _, operations, y = case.write_data(operations=operations, y=y)
    logit_mean, log_concentration = case.make_grid((-4, 1, 100), (-2, 13, 100))
    mean, concentration = special.expit(logit_mean), np.exp(log_concentration)
    a, b = mean * concentration, (1 - mean) * concentration
    log_density = np.log(mean) + 3 * np.log1p(-mean)
    log_density = log_density + log_normal_pdf(log_concentration, np.log(50), 1.5)
    for count, total in zip(y, operations, strict=True):
        log_density += stats.betabinom.logpmf(count, total, a, b)
    first_risk = [
        special.poch(a + y[0], k) / special.poch(concentration + operations[0], k)
        for k in range(1, 5)
    ]
    return log_density, {
        "mean_risk": mean,
        "log_concentration": log_concentration,
        "risk[1]": first_risk,
    }


@register_model("ridge")
def solve_unsaturated_enzyme(case):
    substrate = np.tile([0.1, 0.2, 0.4, 0.6, 0.8, 1], 3)
    y = case.rng.normal(200 * substrate / (40 + substrate), 0.2)
    _, substrate, y = case.write_data(substrate=substrate, y=y)
    # The shear from log(max_rate) to log(efficiency) has a Jacobian of 1.
    log_efficiency, log_half, log_sigma = case.make_grid(
        (1.35, 2.2, 110), (-0.5, 12, 80), (-2.9, -0.1, 30)
    )
    max_rate, half, sigma = np.exp(log_efficiency + log_half), np.exp(log_half), np.exp(log_sigma)
    log_density = log_normal_pdf(log_efficiency + log_half, np.log(50), 2)
    log_density = log_density + log_normal_pdf(log_half, np.log(10), 2) + log_sigma - 2 * sigma
    for value, rate in zip(substrate, y, strict=True):
        log_density += log_normal_pdf(rate, max_rate * value / (half + value), sigma)
    return log_density, {
        "log_half_saturation": log_half,
        "efficiency": np.exp(log_efficiency),
        "sigma": sigma,
    }


@register_model("heavy tails")
def solve_triplicate_assay(case):
    _, y = case.write_data(y=[9.8, 10.5, 10.1])
    asinh_offset, log_sigma = case.make_grid((-9, 9, 900), (-4, 9, 130))
    mu, sigma = 10 + np.sinh(asinh_offset), np.exp(log_sigma)
    log_density = np.log(np.cosh(asinh_offset)) - np.log1p((mu / 25) ** 2)
    log_density = log_density + log_sigma - np.log1p((sigma / 25) ** 2)
    log_density += sum(log_normal_pdf(value, mu, sigma) for value in y)
    fraction = special.ndtr((11 - mu) / sigma)
    return log_density, {"log_sigma": log_sigma, "fraction_below_limit": fraction}


@register_model("noisy tails")
def solve_ricker_counts(case):
    states = [0.5]
    for _ in range(24):
        states.append(case.rng.normal(states[-1] + 2.6 - np.exp(states[-1]), 0.25))
    _, y = case.write_data(y=case.rng.poisson(8 * np.exp(states)))
    growth, log_sigma = case.make_grid((2.1, 3.1, 20), (-3, 0, 18))
    x = case.make_axis(-6, 2.6, 240)
    initial = discretize_normal(x, 0.5, 0.5)
    likelihoods = np.exp(log_poisson_pmf(y[:, None], 8 * np.exp(x)))

    @np.vectorize
    def compute_log_likelihood(growth, sigma):
        transition = discretize_normal(x, (x + growth - np.exp(x))[:, None], sigma)
        transition[transition < 1e-100] = 0  # subnormal products are slow
        return run_grid_filter(initial, transition, likelihoods)

    sigma = np.exp(log_sigma)
    log_prior = log_normal_pdf(growth, 2.5, 0.5) + log_normal_pdf(log_sigma, np.log(0.2), 0.7)
    return compute_log_likelihood(growth, sigma) + log_prior, {"growth": growth, "sigma": sigma}


@register_model("variance near 0")
def solve_exact_gauge(case):
    _, y = case.write_data(y=signal.lfilter([1], [1, -0.8], case.rng.normal(0, 0.7, 80)))
    persistence, log_process, log_error = case.make_grid(
        (0.2, 1, 60, "high"), (-3.5, 0.7, 36), (-70, 1, 200)
    )
    process_variance, error_variance = np.exp(log_process), np.exp(log_error)
    log_density = run_kalman_filter(
        y, 0, 4, persistence, process_variance**0.5, error_variance**0.5
    )
    log_density += log_process - process_variance + 0.2 * log_error - error_variance
    return log_density, {
        "persistence": persistence,
        "process_variance": process_variance,
        "log_error_variance": log_error,
    }


@register_model("outlier")
def solve_roost_outlier(case):
    y = case.rng.poisson(8, 25)
    y[13] = 38
    _, y = case.write_data(y=y)
    logit_survival, log_arrival_rate = case.make_grid((-2.5, 4, 36), (-1.5, 2.7, 36))
    survival, arrival_rate = special.expit(logit_survival), np.exp(log_arrival_rate)
    size = np.arange(55)
    thinning = stats.binom.pmf(size, size[:, None], survival[..., None, None])
    arrivals = stats.poisson.pmf(size - size[:, None], arrival_rate[..., None, None])
    log_density = run_grid_filter(
        stats.poisson.pmf(size, 8),
        thinning @ arrivals,
        (stats.poisson.pmf(count, size + 0.5) for count in y),
    )
    log_density += 8 * np.log(survival) + 3 * np.log1p(-survival)
    log_density += 4 * log_arrival_rate - 2 * arrival_rate
    return log_density, {"survival": survival, "arrival_rate": arrival_rate}


@register_model("solver limit", "--deterministic")
def solve_fast_exchange(case):
    def compute_plasma(time, exchange, elimination):
        # The two decay rates have the sum `total` and the product `product`.
        total, product = 1.5 * exchange + elimination, 0.5 * exchange * elimination
        fast = (total + np.sqrt(total**2 - 4 * product)) / 2
        slow = product / fast
        slow_fraction = (0.5 * exchange - slow) / (fast - slow)
        fast_term = (1 - slow_fraction) * np.exp(-fast * time)
        return 100 * (slow_fraction * np.exp(-slow * time) + fast_term)

    time = np.array([0.5, 1, 2, 3, 4, 6, 8, 12, 18, 24])
    time, y = case.write_data(time=time, y=case.rng.normal(compute_plasma(time, 40, 0.3), 1.5))
    log_exchange, log_elimination = case.make_grid((-1, 22, 230), (-1.7, -0.7, 60))
    exchange, elimination = np.exp(log_exchange), np.exp(log_elimination)
    log_density = log_normal_pdf(log_exchange, np.log(100), 3)
    log_density = log_density + log_normal_pdf(log_elimination, np.log(0.3), 1)
    for hour, amount in zip(time, y, strict=True):
        log_density += log_normal_pdf(amount, compute_plasma(hour, exchange, elimination), 1.5)
    return log_density, {"log_exchange": log_exchange, "elimination": elimination}


if __name__ == "__main__":
    write_set("held_out")
