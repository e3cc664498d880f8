"""The likelihood of a one-state model by quadrature, as an independent reference."""

import math


def compute_grid_loglik(observations, log_density, initial, coefficient, sd, bounds):
    """For x0 ~ normal(*initial) and x ~ normal(coefficient * x, sd), with one step before each row.

    The spacing is sd / 3. Transitions are cut off at 25 sds.
    """
    spacing = sd / 3
    size = int((bounds[1] - bounds[0]) / spacing)
    states = [bounds[0] + spacing * i for i in range(size)]

    def get_mass(x, mean, scale):
        return spacing * math.exp(-0.5 * ((x - mean) / scale) ** 2) / (scale * math.tau**0.5)

    transitions = []
    for target in states:
        sources = [i for i, x in enumerate(states) if abs(target - coefficient * x) < 25 * sd]
        masses = [get_mass(target, coefficient * states[i], sd) for i in sources]
        transitions.append((sources[0] if sources else 0, masses))
    weights = [get_mass(x, *initial) for x in states]
    loglik = 0
    for y in observations:
        weights = [
            sum(map(float.__mul__, masses, weights[first : first + len(masses)]))
            * math.exp(log_density(y, x))
            for x, (first, masses) in zip(states, transitions, strict=True)
        ]
        total = sum(weights)
        loglik += math.log(total)
        weights = [weight / total for weight in weights]
    return loglik


def poisson_log_density(y, mean):
    return y * math.log(mean) - mean - math.lgamma(y + 1)


def normal_log_density(y, mean, sd):
    return -0.5 * ((y - mean) / sd) ** 2 - math.log(sd * math.tau**0.5)


def student_t_log_density(y, df, location, scale):
    constant = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - 0.5 * math.log(df * math.pi)
    return (
        constant - math.log(scale) - (df + 1) / 2 * math.log1p(((y - location) / scale) ** 2 / df)
    )


def neg_binomial_log_density(y, mean, size):
    combinations = math.lgamma(y + size) - math.lgamma(size) - math.lgamma(y + 1)
    return combinations + size * math.log(size / (size + mean)) + y * math.log(mean / (size + mean))
