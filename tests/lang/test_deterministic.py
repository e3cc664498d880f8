"""--deterministic on models that need the integer value of a draw."""

import pytest
from harness import SOURCE, assert_refused, parse_csv, run_skua, write_files

SIMULATE = "simulate model.skua --times 1 --set k=1 --seed 1 "


def write_model(step, observe="y ~ normal(x, k)"):
    write_files(
        {
            "model.skua": f"""param k ~ lognormal(0, 1)
                start 0
                initial {{ x = 0; z = 0; N = 200 }}
                step {{ {step} }}
                observe {{ {observe} }}"""
        }
    )


def test_deterministic_branch():
    directory = SOURCE / "tests/faults/deterministic_branch"
    assert_refused(
        f"fit {directory}/model.skua {directory}/data.csv --deterministic -o fit",
        "model.skua:7:",
        r"integer value of `bad`.*bernoulli draw \(line 5\)",
        "Omit --deterministic",
    )


@pytest.mark.parametrize(
    "step",
    [
        "let b ~ bernoulli(0.1); if b == 1 { x += 1 }",
        "let b ~ bernoulli(0.1); x += if b > 0.5 then 1 else 0",
        "let b ~ bernoulli(0.1); x += not b",
        "let b ~ bernoulli(0.1); x += round(b)",
        "let b ~ binomial(1, 0.1); let c = 1 - b; if c and t < 5 { x += c }",
        "let b[1..2] ~ bernoulli(0.1); if sum(b) >= 1 { x += 1 }",
        "let b ~ bernoulli(0.1); let loss = b * k; if loss > 0 { x += 1 }",
        "if z { x += 1 }; z ~ bernoulli(0.1)",
        "let n ~ poisson(0.1); if n > 0 { x += 1 }",
        "let n ~ poisson(0.1); if n > k { x += 1 }",
        "let n ~ poisson(0.1); z += n; x += 2 < z",
        "let n ~ poisson(3); x += mod(n, 2)",
        "N ~ binomial(N, 0.5); if N == 0 { N += 1 }",
    ],
)
def test_a_use_that_needs_integers_is_refused(step):
    write_model(step)
    assert_refused(SIMULATE + "--deterministic", "needs the integer value")


@pytest.mark.parametrize("observe", ["y ~ binomial(z, 0.5)", "y ~ poisson(if z then 9 else 1)"])
def test_a_use_in_observe_is_refused_only_when_deterministic(observe):
    write_model("z ~ bernoulli(0.3)", observe)
    assert_refused(SIMULATE + "--deterministic", "integer value of `z`")
    assert parse_csv(run_skua(SIMULATE).stdout)[0]["z"] in (0, 1)


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("let b ~ bernoulli(0.1); x -= b * log(2); if x < 1 { x = 4 }", 4),
        ("N ~ binomial(N, 0.75); if N > 100 { x = N }", 150),
        ("N ~ binomial(N, 0.5); x = if N > 0 then 50 / N else 0", 0.5),
        ("if N > 0 { let d ~ binomial(N, 0.1); N -= d; x += d }", 20),
        ("let d ~ poisson(300); if d > N { d = N }; N -= d; if N < 0 { N = 0 }; x = d", 200),
        ("let e ~ normal(1, 1); if e > 0 { x = 3 }", 3),
    ],
)
def test_a_use_that_suits_a_mean_is_accepted(step, expected):
    write_model(step)
    assert parse_csv(run_skua(SIMULATE + "--deterministic").stdout)[0]["x"] == expected
