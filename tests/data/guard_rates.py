"""Measures how often the table guards refuse valid series and detect faulty ones.

Run `PYTHONPATH=tests python3 tests/data/guard_rates.py [SERIES_PER_FAMILY]` for a table of rates.
"""

import itertools
import math
import random
import sys
import tempfile
from pathlib import Path

from harness import run_skua

MODEL = "counter C\ninitial { z = 0 }\nstep { C += 1 }\nobserve { y ~ normal(C, 1) }\n"
GUARDS = {"code": "code for a missing", "total": "running total:", "batch": "seem to include"}


def find_guard(values, directory):
    """The name of the guard that refuses a series read against a counter, or None."""
    model, data = Path(directory, "guard.skua"), Path(directory, "guard.csv")
    model.write_text(MODEL)
    rows = (f"{time},{'NA' if value is None else value}\n" for time, value in enumerate(values))
    data.write_text("time,y\n" + "".join(rows))
    done = run_skua(f"check {model} {data} --threads 1", status=(0, 2))
    if done.returncode == 0:
        return None
    return next((name for name, text in GUARDS.items() if text in done.stderr), "other")


def draw_count(rng, mean, size=math.inf):
    """Negative binomial, or Poisson by default. Large means use the normal approximation."""
    if size < math.inf:
        mean *= rng.gammavariate(size, 1 / size)
    if mean > 100:
        return max(0, round(rng.gauss(mean, math.sqrt(mean))))
    count, elapsed = 0, rng.expovariate(1)
    while elapsed < mean:
        count, elapsed = count + 1, elapsed + rng.expovariate(1)
    return count


def draw_log_uniform(rng, low, high):
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def draw_counts(rng, means):
    size = rng.choice([math.inf, math.inf, 100, 20, 5])
    return [draw_count(rng, mean, size) for mean in means]


def draw_growth_curve(rng):
    first, growth = draw_log_uniform(rng, 1, 500), draw_log_uniform(rng, 0.03, 0.7)
    length = min(rng.randint(8, 60), max(8, int(12 / growth)))
    return [first * math.exp(growth * day) for day in range(length)]


def simulate_exponential(rng):
    return draw_counts(rng, draw_growth_curve(rng))


def simulate_noise_free(rng):
    return [round(mean) for mean in draw_growth_curve(rng)]


def simulate_drifting_growth(rng):
    level, growth, means = draw_log_uniform(rng, 5, 2000), rng.uniform(0.05, 0.4), []
    drift = draw_log_uniform(rng, 0.005, 0.05)
    for _ in range(rng.randint(10, 40)):
        means.append(level)
        level *= math.exp(growth + rng.gauss(0, drift))
        growth += rng.gauss(-0.003, drift / 4)
    return draw_counts(rng, means)


def simulate_sir(rng, until_peak=False):
    population = draw_log_uniform(rng, 1e3, 1e7)
    recovery = rng.uniform(0.1, 0.4)
    contact, reporting = recovery * rng.uniform(1.4, 3.5), rng.uniform(0.1, 1)
    susceptible, infectious, means = population, draw_log_uniform(rng, 10, population / 50), []
    for _ in range(120):
        force = -math.expm1(-contact * infectious / population)
        cases = min(susceptible, draw_count(rng, susceptible * force))
        susceptible -= cases
        infectious += cases - min(infectious, draw_count(rng, infectious * recovery))
        means.append(cases * reporting)
    peak = means.index(max(means))
    end = max(8, rng.randint(peak // 2, peak + 1)) if until_peak else min(120, 2 * peak + 10)
    return draw_counts(rng, means[:end])


def simulate_early_sir(rng):
    return simulate_sir(rng, until_peak=True)


def simulate_early_seir(rng):
    """Nobody is infectious at first, so incidence climbs from 0 before it grows exponentially."""
    exposed, infectious, means = draw_log_uniform(rng, 10, 5000), 0, []
    onset, recovery = rng.uniform(0.15, 0.5), rng.uniform(0.1, 0.4)
    contact = recovery * rng.uniform(1.2, 3)
    for _ in range(rng.randint(10, 50)):
        cases, onsets = contact * infectious, onset * exposed
        exposed += cases - onsets
        infectious += onsets - recovery * infectious
        means.append(cases)
    return draw_counts(rng, means)


def simulate_endemic(rng):
    mean, amplitude = draw_log_uniform(rng, 0.5, 2000), rng.uniform(0, 1)
    days = range(rng.randint(28, 100))
    return draw_counts(rng, [mean * math.exp(amplitude * math.sin(day / 10)) for day in days])


def simulate_measurements(rng):
    level, sd = rng.choice([0, 2, 10, 50, 100, 1000]), draw_log_uniform(rng, 0.1, 30)
    decimals, values = rng.choice([0, 1, 2]), []
    for _ in range(rng.randint(15, 150)):
        level += rng.gauss(0, sd / 3)
        values.append(round(level + rng.gauss(0, sd), decimals))
    return values


def simulate_any_counts(rng):
    return rng.choice([simulate_endemic, simulate_endemic, simulate_sir])(rng)


def simulate_random_blanks(rng):
    fraction = rng.uniform(0.03, 0.25)
    return [None if rng.random() < fraction else value for value in simulate_any_counts(rng)]


def simulate_lost_weekends(rng):
    return [None if day % 7 > 4 else value for day, value in enumerate(simulate_any_counts(rng))]


def carry_over(values, is_blank, blank=None):
    """Adds the values of blank days to the next day's."""
    reported, backlog = [], 0
    for day, value in enumerate(values):
        backlog += value
        reported.append(blank if is_blank(day) else backlog)
        backlog *= is_blank(day)
    return reported


def simulate_weekend_batches(rng):
    first_blank = rng.choice([5, 5, 6])
    return carry_over(simulate_any_counts(rng), lambda day: day % 7 >= first_blank)


def simulate_irregular_batches(rng):
    values = simulate_any_counts(rng)
    blanks = {day for day in range(len(values)) if rng.random() < 0.2}
    return carry_over(values, blanks.__contains__)


def simulate_total(rng):
    return list(itertools.accumulate(simulate_any_counts(rng)))


def simulate_early_total(rng):
    return list(itertools.accumulate(simulate_early_sir(rng)))


def simulate_revised_total(rng):
    totals = simulate_total(rng)
    for day in sorted(rng.sample(range(5, len(totals)), 2)):
        correction = totals[day] - totals[day - 1] + 1 + totals[day - 1] // 50
        totals[day:] = [max(0, total - correction) for total in totals[day:]]
    return totals


def simulate_stalled_total(rng):
    return list(itertools.accumulate(carry_over(simulate_any_counts(rng), lambda d: d % 7 > 4, 0)))


def insert_code(rng, values, code):
    for day in rng.sample(range(len(values)), rng.randint(1, 5)):
        values[day] = code
    return values


def simulate_negative_code(rng):
    values = rng.choice([simulate_any_counts, simulate_measurements])(rng)
    return insert_code(rng, values, rng.choice([-999, -999.99, -9999] + [-99] * (min(values) > 0)))


def simulate_positive_code(rng):
    values = rng.choice([simulate_any_counts, simulate_measurements])(rng)
    return insert_code(rng, values, 10 ** max(2, math.ceil(math.log10(2 * max(*values, 1)))) - 1)


def simulate_minus_one(rng):
    return insert_code(rng, simulate_any_counts(rng), -1)


# Each family of series, and the guard that should refuse it.
FAMILIES = {
    simulate_exponential: None,
    simulate_noise_free: None,
    simulate_drifting_growth: None,
    simulate_early_sir: None,
    simulate_early_seir: None,
    simulate_sir: None,
    simulate_endemic: None,
    simulate_measurements: None,
    simulate_random_blanks: None,
    simulate_lost_weekends: None,
    simulate_total: "total",
    simulate_early_total: "total",
    simulate_revised_total: "total",
    simulate_stalled_total: "total",
    simulate_weekend_batches: "batch",
    simulate_irregular_batches: "batch",
    simulate_negative_code: "code",
    simulate_positive_code: "code",
    simulate_minus_one: "code",
}


def find_guards(simulate, series_count, directory):
    """The guard that refuses each of a family's seeded series."""
    return [find_guard(simulate(random.Random(seed)), directory) for seed in range(series_count)]


def main():
    series_count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    with tempfile.TemporaryDirectory() as directory:
        for simulate, expected in FAMILIES.items():
            guards = find_guards(simulate, series_count, directory)
            counts = {name: guards.count(name) for name in set(guards) - {None}}
            kind = "faulty" if expected else "valid"
            print(f"{simulate.__name__:28} {kind:6} refused of {series_count}: {counts}")


if __name__ == "__main__":
    main()
