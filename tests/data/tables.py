"""Helpers for the tests of tables."""

import math
import shutil

from harness import SOURCE, run_json, write_files

FIT_OPTIONS = "--seed 1 --threads 1 --no-report --max-time 60"
# The likelihood is then a product of Poisson probabilities, with a mean of 10 per time unit.
COUNTER_MODEL = """counter C {window}
initial {{ z = 0 }}
step {{ C += 10 }}
observe {{ y ~ poisson(C) }}
"""


def copy_fault(name):
    shutil.copytree(SOURCE / "tests/faults" / name, ".", dirs_exist_ok=True)


def format_table(times=None, **columns):
    """CSV with a `time` column, by default from 1. None is a missing value."""
    rows = list(zip(*columns.values(), strict=True))
    lines = [("time", *columns)]
    lines += [
        (time, *row) for time, row in zip(times or range(1, len(rows) + 1), rows, strict=True)
    ]
    return "".join(",".join("NA" if x is None else str(x) for x in line) + "\n" for line in lines)


def write_counter_problem(values, window=None):
    model = COUNTER_MODEL.format(window=f"(window = {window})" if window else "")
    write_files({"model.skua": model, "data.csv": format_table(y=values)})


def compute_loglik(options=""):
    return run_json(f"loglik model.skua data.csv --threads 1 --seed 1 {options}")["loglik"]


def sum_poisson_logliks(counts_and_means):
    return sum(y * math.log(mean) - mean - math.lgamma(y + 1) for y, mean in counts_and_means)


def sum_normal_logliks(residuals):
    return sum(-(residual**2) / 2 - math.log(2 * math.pi) / 2 for residual in residuals)
