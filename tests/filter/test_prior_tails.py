"""Truncated gamma and beta priors with large shapes, whose mass enters the evidence."""

import pytest
from harness import assert_near, run_json, write_files


# The means are from R's pgamma and pbeta.
@pytest.mark.parametrize(
    ("prior", "expected_mean", "sd"),
    [
        ("gamma(shape = 9e5, rate = 9e5) in (0.999, 1.1)", 1.0003235049, 1e-3),
        ("beta(1e6, 2e6) in (0.3333, 0.34)", 0.3335297428, 2e-4),
    ],
)
def test_truncated_prior_is_normalised(prior, expected_mean, sd):
    model = f"param p ~ {prior}\ninitial {{ x = 0 }}\nstep {{ }}\n"
    model += "observe { y ~ normal(x + 1e-9 * p, 1) }"
    write_files({"model.skua": model, "data.csv": "time,y\n1,0\n"})
    result = run_json("grid model.skua data.csv")
    assert_near(result["log_evidence"], -0.9189385, 1e-4)
    assert_near(result["parameters"]["p"]["mean"], expected_mean, 1e-3 * sd)
