"""Write data.csv and expected.json for the tuning set: generate_tuning.py [MODEL...].

Each solver restates tuning/NAME/model.skua. Log densities omit constant terms, and include the
Jacobian where the grid is on a log scale. Solvers that call read_data have fixed data.
"""

import numpy as np
from reference import (
    compute_gamma_moments,
    compute_normal_moments,
    discretize_normal,
    log_normal_pdf,
    log_poisson_pmf,
    register_model,
    run_grid_filter,
    run_kalman_filter,
    write_set,
)
from scipy import linalg, signal, sparse, special, stats


@register_model("modes")
def solve_change_point(case):
    _, y = case.read_data()
    # The likelihood depends only on floor(t1) and floor(t2), and both rates are conjugate.
    first, last, offset = np.ix_(np.arange(200), np.arange(200), case.make_axis(0, 1, 16, "both"))
    t1 = first + offset
    prior = np.clip(last + 1 - t1, 0, 1) / (200 - t1)
    cumulative = np.append(0, y.cumsum())
    count, length = np.maximum(cumulative[last] - cumulative[first], 0), np.maximum(last - first, 0)
    high, base = (2 + count, 0.2 + length), (2 + y.sum() - count, 0.4 + 200 - length)
    log_density = special.xlogy(1, prior)
    for shape, rate in (high, base):
        log_density += special.gammaln(shape) - shape * np.log(rate)
    moments = {"high": compute_gamma_moments(*high), "base": compute_gamma_moments(*base)}
    return log_density, {"t1": t1, **moments}


@register_model("modes")
def solve_two_path_modes(case):
    _, y = case.read_data()
    bg, x = case.make_axis(0, 18, 90, "low"), case.make_axis(-14, 6, 320)
    log_likelihood = run_grid_filter(
        discretize_normal(x, -7, 0.5),
        discretize_normal(x, x[:, None], 0.2),
        (np.exp(log_poisson_pmf(count, bg[:, None] + np.exp(x))) for count in y),
    )
    return log_likelihood + np.log(bg) - 0.4 * bg, {"bg": bg}


@register_model("modes")
def solve_unknown_frequency(case):
    time = 7 * np.arange(1, 31) + case.rng.normal(0, 0.25, 30).round(1)
    time, y = case.write_data(time=time, y=case.rng.normal(1.6 * np.sin(0.7 * time + 1), 1))
    frequency = case.make_axis(0.01, 0.3, 6000, "both")
    phase = 2 * np.pi * frequency[:, None] * time
    # Given the frequency, (a, b) is a conjugate linear regression.
    design = np.stack([np.sin(phase), np.cos(phase)], axis=1)
    covariance = np.linalg.inv(design @ design.transpose(0, 2, 1) + np.eye(2) / 4)
    mean = np.einsum("fij,fj->fi", covariance, design @ y)
    log_density = 0.5 * (np.sum(mean * (design @ y), 1) + np.log(np.linalg.det(covariance)))
    a = compute_normal_moments(mean[:, 0], covariance[:, 0, 0])
    return log_density, {"frequency": frequency, "a": a}


@register_model("modes")
def solve_spectral_line(case):
    y = case.rng.poisson(10, 150)
    y[[30, 31, 111, 112]] = 23, 21, 27, 19
    time, y = case.write_data(y=y)
    center, log_height, background = case.make_grid(
        (0, 150, 1500, "both"), (-3, 5, 50), (8.5, 11.5, 16)
    )
    height = np.exp(log_height)
    log_density = (1 + y.sum()) * np.log(background) - 150.2 * background
    log_density = log_density + log_normal_pdf(log_height, np.log(10), 1) + 0 * center
    for position, count in zip(time, y, strict=True):
        nearby = np.abs(center.ravel() - position) < 6  # beyond 10 widths the profile is < 1e-21
        line = height * np.exp(-0.5 * ((position - center[nearby]) / 0.6) ** 2)
        log_density[nearby] += count * np.log1p(line / background) - line
    return log_density, {"center": center, "height": height}


@register_model("modes")
def solve_flip_flop(case):
    def compute_log_curve(time, absorption, elimination):
        decay = np.exp(-elimination * time) * special.exprel((elimination - absorption) * time)
        return np.log(100 * absorption * time * decay)

    time = np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24])
    y = case.rng.lognormal(compute_log_curve(time, 1.2, 0.15) - np.log(10), 0.05)
    time, y = case.write_data(time=time, y=y)
    log_absorption, log_elimination = case.make_grid((-2.5, 1, 500), (-2.5, 1, 500))
    absorption, elimination = np.exp(log_absorption), np.exp(log_elimination)
    # Given the rates, each row is a normal observation of the log volume.
    rows = [compute_log_curve(t, absorption, elimination) for t in time]
    residuals = np.array(rows) - np.log(y)[:, None, None]
    variance = 1 / (12 / 0.05**2 + 1 / 1.2**2)
    mean = variance * (residuals.sum(0) / 0.05**2 + np.log(6) / 1.2**2)
    log_density = (
        log_normal_pdf(residuals, mean, 0.05).sum(0)
        + log_normal_pdf(mean, np.log(6), 1.2)
        + log_normal_pdf(log_absorption, np.log(0.6), 1.2)
        + log_normal_pdf(log_elimination, np.log(0.3), 1.2)
    )
    volume = [np.exp(k * mean + k**2 * variance / 2) for k in range(1, 5)]
    return log_density, {"absorption": absorption, "volume": volume}


@register_model("modes")
def solve_temperature_threshold(case):
    temperature = case.rng.uniform(5, 34.7, 120).round(1)
    y = case.rng.poisson(np.where(temperature > 18, 11.5, 10))
    temperature[[50, 51]], y[[50, 51]] = (35.0, 35.0), (26, 26)  # a second, narrow mode
    _, temperature, y = case.write_data(temperature=temperature, y=y)
    # The likelihood is constant between multiples of 0.1, and base is conjugate.
    threshold, log_ratio = case.make_grid((5, 35, 600, "both"), (-3, 3, 400))
    is_above = temperature > threshold
    count, length = (is_above @ y)[:, None], is_above.sum(1, keepdims=True)
    shape, rate = 2 + y.sum(), 0.2 + 120 - length + length * np.exp(log_ratio)
    log_density = count * log_ratio - shape * np.log(rate) + log_normal_pdf(log_ratio, 0, 0.7)
    return log_density, {"threshold": threshold, "ratio": np.exp(log_ratio)}


def integrate_normal_effects(y, observation_sd, mu, tau):
    """Return the log-likelihood of (mu, tau) and the conditional moments of the first effect."""
    sds = np.broadcast_to(observation_sd, y.shape)
    log_likelihood = sum(log_normal_pdf(y[i], mu, np.hypot(tau, sds[i])) for i in range(len(y)))
    gain = tau**2 / (tau**2 + sds[0] ** 2)
    return log_likelihood, compute_normal_moments(mu + gain * (y[0] - mu), gain * sds[0] ** 2)


@register_model("funnel")
def solve_funnel(case):
    _, y = case.read_data()
    mu, log_precision = case.make_grid((-2, 4, 120), (-5, 10, 200))
    tau = np.exp(-log_precision / 2)
    log_likelihood, theta = integrate_normal_effects(y, 1, mu, tau)
    log_prior = log_normal_pdf(mu, 0, 5) + 0.001 * (log_precision - np.exp(log_precision))
    return log_likelihood + log_prior, {"mu": mu, "tau": tau, "theta[1]": theta}


@register_model("funnel")
def solve_funnel_noncentered(case):
    log_density, quantities = solve_funnel(case)
    quantities["first_effect"] = quantities.pop("theta[1]")
    return log_density, quantities


@register_model("funnel")
def solve_weak_effects(case):
    sds = case.rng.randint(9, 19, 10)
    _, sds, y = case.write_data(standard_error=sds, y=case.rng.normal(6, np.hypot(sds, 4)))
    mu, log_tau = case.make_grid((-20, 25, 100), (-16, 6, 200))
    tau = np.exp(log_tau)
    log_likelihood, theta = integrate_normal_effects(y, sds, mu, tau)
    log_prior = log_normal_pdf(mu, 0, 5) - np.log1p((tau / 5) ** 2) + log_tau
    return log_likelihood + log_prior, {"mu": mu, "log_tau": log_tau, "theta[1]": theta}


@register_model("funnel")
def solve_strong_effects(case):
    _, y = case.write_data(y=case.rng.normal(2, 2, 8))
    mu, log_tau = case.make_grid((-12, 15, 200), (-2, 3.5, 100))
    tau = np.exp(log_tau)
    log_likelihood, effect = integrate_normal_effects(y, 0.2, mu, tau)
    log_prior = log_normal_pdf(mu, 0, 5) + log_normal_pdf(tau, 0, 3) + log_tau
    return log_likelihood + log_prior, {"mu": mu, "tau": tau, "first_effect": effect}


@register_model("funnel")
def solve_lognormal_effects(case):
    _, y = case.write_data(y=case.rng.poisson(case.rng.lognormal(1.3, 0.4, 12)))
    mu, sigma, z = case.make_grid((-2, 4, 80), (0, 3, 100, "low"), (-7, 7, 160))
    rate = np.exp(mu + sigma * z)
    log_terms = [log_poisson_pmf(count, rate) - z**2 / 2 for count in y]
    log_others = sum(special.logsumexp(term, 2, keepdims=True) for term in log_terms[1:])
    log_density = log_terms[0] + log_others + log_normal_pdf(mu, 1, 2) - sigma
    return log_density, {"mu": mu, "sigma": sigma, "rate[1]": rate}


@register_model("funnel")
def solve_gamma_effects(case):
    hours = case.rng.randint(1, 9, 10)
    y = case.rng.poisson(hours * case.rng.gamma(4, 0.2, 10))
    _, hours, y = case.write_data(hours=hours, y=y)
    log_mean, log_shape = case.make_grid((-5, 5, 150), (-5, 10, 120))
    shape, rate = np.exp(log_shape), np.exp(log_shape - log_mean)
    log_density = log_normal_pdf(log_mean, 0, 1.5) + log_normal_pdf(log_shape, 1, 1.5)
    for count, exposure in zip(y, hours, strict=True):
        log_density += stats.nbinom.logpmf(count, shape, rate / (rate + exposure))
    first_rate = compute_gamma_moments(shape + y[0], rate + hours[0])
    return log_density, {"log_mean_rate": log_mean, "log_shape": log_shape, "rate[1]": first_rate}


@register_model("ridge")
def solve_calendar_trend(case):
    year = np.arange(2001, 2021)
    year, y = case.write_data(time=year, y=case.rng.normal(10 + 0.2 * (year - 2010), 0.5))
    # The shear from (intercept, slope) to (level in 2010, slope) has a Jacobian of 1.
    level, slope, log_sigma = case.make_grid((8.5, 11.5, 60), (-0.05, 0.45, 60), (-2.2, 1, 50))
    intercept, sigma = level - 2010 * slope, np.exp(log_sigma)
    log_density = sum(log_normal_pdf(y[i], intercept + slope * year[i], sigma) for i in range(20))
    log_density += log_normal_pdf(intercept, 0, 1000) + log_normal_pdf(slope, 0, 10)
    return log_density + log_normal_pdf(log_sigma, 0, 1), {"intercept": intercept, "sigma": sigma}


@register_model("ridge")
def solve_abundance_detection(case):
    _, y = case.write_data(y=case.rng.poisson(90, 40))
    # The grid is on log(abundance * detection) and logit(detection).
    log_mean, logit_detection = case.make_grid((4.3, 4.7, 60), (-9, 9, 150))
    detection = special.expit(logit_detection)
    log_abundance = log_mean - np.log(detection)
    log_density = y.sum() * log_mean - 40 * np.exp(log_mean)
    log_density = log_density + log_normal_pdf(log_abundance, np.log(300), 1)
    log_density += 1.5 * np.log(detection) + 3 * np.log1p(-detection)
    return log_density, {"log_abundance": log_abundance, "detection": detection}


@register_model("heavy tails")
def solve_separation(case):
    dose = np.sort(case.rng.uniform(-2, 2, 16))
    _, dose, y = case.write_data(dose=dose, y=dose > 0.2)
    asinh_intercept, log_slope = case.make_grid((-22, 22, 1200), (-4, 22, 400))
    intercept, slope = np.sinh(asinh_intercept), np.exp(log_slope)
    log_density = np.log(np.cosh(asinh_intercept)) - np.log1p((intercept / 10) ** 2)
    log_density = log_density + log_slope - np.log1p((slope / 2.5) ** 2)
    for value, sign in zip(dose, 2 * y - 1, strict=True):
        log_density += special.log_expit(sign * (intercept + slope * value))
    return log_density, {"log_slope": log_slope, "response_at_zero": special.expit(intercept)}


@register_model("noisy tails")
def solve_birth_death(case):
    _, y = case.write_data(y=[4, 5, 2, 1, 0, 0, 1, 0, 0, 0, 1, 3, 2, 6, 5, 2, 1, 0, 0, 0])
    log_birth, log_death = case.make_grid((-3.5, 2, 40), (-3.5, 2, 40))
    birth, death, size = np.exp(log_birth), np.exp(log_death), np.arange(41)
    birth_rates, death_rates = size * (1 - size / 40), size
    birth_generator = np.diag(birth_rates[:-1], 1) - np.diag(birth_rates)
    death_generator = np.diag(death_rates[1:], -1) - np.diag(death_rates)
    transition = linalg.expm(
        birth[..., None, None] * birth_generator + death[..., None, None] * death_generator
    )
    likelihoods = (stats.binom.pmf(count, size, 0.6) for count in y)
    log_density = run_grid_filter(transition[..., 8, :], transition, likelihoods)
    log_density += log_normal_pdf(log_birth, np.log(0.4), 0.7)
    log_density += log_normal_pdf(log_death, np.log(0.5), 0.7)
    return log_density, {"birth": birth, "death": death}


@register_model("noisy tails")
def solve_reed_frost(case):
    _, y = case.write_data(y=[1, 0, 1, 0, 2, 6, 7, 3, 0, 1, 0, 0])
    log_r0, logit_reporting = case.make_grid((-1.5, 2.2, 36), (-3, 7, 36))
    reporting = special.expit(logit_reporting)
    susceptible, infected = np.array([(s, i) for s in range(40) for i in range(41 - s)]).T
    sources, targets = np.nonzero(susceptible[:, None] - infected == susceptible)
    likelihoods = [stats.binom.pmf(count, infected, reporting.T) for count in y]
    log_likelihoods = []
    for r0 in np.exp(log_r0.ravel()):
        risk = -np.expm1(-r0 * infected[sources] / 40)
        probabilities = stats.binom.pmf(infected[targets], susceptible[sources], risk)
        transition = sparse.csr_array((probabilities, (sources, targets)), (len(infected),) * 2)
        initial = transition[[-1]].toarray()  # the last state is S = 39, I = 1
        log_likelihoods.append(run_grid_filter(initial, transition, likelihoods))
    log_prior = log_normal_pdf(log_r0, np.log(1.5), 0.6)
    log_prior = log_prior + 4 * np.log(reporting) + 2 * np.log1p(-reporting)
    return np.array(log_likelihoods) + log_prior, {"R0": np.exp(log_r0), "reporting": reporting}


@register_model("noisy tails", "--filter", "bootstrap")
def solve_precise_observations(case):
    states = signal.lfilter([1], [1, -0.8], case.rng.normal(0, 0.5, 30))
    _, y = case.write_data(y=case.rng.normal(states, 0.25))
    log_process_sd, log_observation_sd = case.make_grid((-4, 1, 100), (-6, 1, 100))
    process_sd = np.exp(log_process_sd)
    log_density = run_kalman_filter(y, 0, 1, 0.8, process_sd, np.exp(log_observation_sd))
    log_density += log_normal_pdf(log_process_sd, np.log(0.5), 0.7)
    log_density += log_normal_pdf(log_observation_sd, np.log(0.3), 0.7)
    return log_density, {"process_sd": process_sd, "log_observation_sd": log_observation_sd}


@register_model("variance near 0")
def solve_constant_level(case):
    _, y = case.write_data(y=case.rng.normal(3, 1, 80))
    log_precision, log_sd = case.make_grid((-3, 15, 150), (-2, 1, 100))
    sd = np.exp(log_sd)
    log_density = run_kalman_filter(y, 0, 100, 1, np.exp(-log_precision / 2), sd)
    log_density += 0.01 * log_precision - 1e-5 * np.exp(log_precision) + log_sd - np.log1p(sd**2)
    return log_density, {"log_level_sd": -log_precision / 2, "observation_sd": sd}


@register_model("outlier")
def solve_count_outlier(case):
    y = case.rng.poisson(8, 30)
    y[17] = 45
    _, y = case.write_data(y=y)
    mu, sigma = case.make_grid((0.5, 3.8, 44), (0, 0.8, 40, "low"))
    z = case.make_axis(-14, 14, 140)  # x / sigma, whose transition matrix has no parameter
    mean = np.exp(mu[..., None] + sigma[..., None] * z)
    log_density = run_grid_filter(
        discretize_normal(z, 0, 1 / 0.6),
        discretize_normal(z, 0.8 * z[:, None], 1),
        (np.exp(log_poisson_pmf(count, mean)) for count in y),
    )
    log_density += log_normal_pdf(mu, 2, 1) + log_normal_pdf(sigma, 0, 0.1)
    return log_density, {"mu": mu, "sigma": sigma}


@register_model("mass at a bound")
def solve_rare_prevalence(case):
    _, y = case.write_data(y=case.rng.binomial(200, 0.012, 15))
    # The prior is uniform in prevalence^0.3.
    root, logit_specificity = case.make_grid((0, 0.45, 300, "low"), (2.5, 16, 400))
    prevalence, specificity = root ** (1 / 0.3), special.expit(logit_specificity)
    probability = 0.85 * prevalence + (1 - specificity) * (1 - prevalence)
    log_density = stats.binom.logpmf(y.sum(), 200 * 15, probability)
    log_density += 200 * np.log(specificity) + 1.5 * special.log_expit(-logit_specificity)
    return log_density, {"prevalence": prevalence, "specificity": specificity}


@register_model("solver limit", "--deterministic")
def solve_stiff_ode(case):
    time, y = case.read_data()
    log10_k = case.make_axis(-2, 6, 2000, "both")
    bound = -50 * np.expm1(-2 * 10 ** log10_k[:, None] * time)
    return log_normal_pdf(y, bound, 2).sum(1), {"log10_k": log10_k}


if __name__ == "__main__":
    write_set("tuning")
