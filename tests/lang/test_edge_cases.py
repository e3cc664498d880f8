"""Common edge cases of models, through the command line."""

import json
import math
import re
from pathlib import Path

from harness import (
    ANY_VERDICT,
    assert_fails,
    assert_mean,
    assert_near,
    parse_csv,
    run_json,
    run_skua,
    write_files,
)

LOGLIK = "loglik m.skua d.csv"


def write_model(*lines):
    write_files({"m.skua": "\n".join(lines) + "\n"})


def write_data(*lines):
    write_files({"d.csv": "\n".join(lines) + "\n"})


def assert_loglik(expected, options=""):
    """For models whose noise does not affect the likelihood, which is then exact."""
    result = run_json(f"{LOGLIK} --particles 20 --runs 1 {options}")
    assert_near(result["loglik"], expected, 1e-6 + 1e-9 * abs(expected))


def test_a_counter_over_irregular_intervals_needs_a_window():
    blocks = "step { c += 1 }", "observe { y ~ binomial(c, 1) }"
    write_model("counter c", *blocks)
    write_data("time,y", "1,1", "2,1", "4,2", "5,1")
    assert_fails(LOGLIK, 2, "window = gap")
    write_model("counter c (window = gap)", *blocks)
    assert_loglik(0)


def test_a_covariate_outside_its_table():
    write_model(
        "covariate z", "initial { x = 0 }", "step { x += z }", "observe { y ~ normal(x, 1) }"
    )
    write_data("time,y", "1,0", "5,0")
    write_files({"z.csv": "time,z\n1,0\n3,0\n"})
    assert_fails(f"{LOGLIK} --covariates z.csv", 2, "z.csv")


def test_missing_observations():
    write_model("initial { x = 1 }", "step { }", "observe { a ~ poisson(x); b ~ poisson(10 * x) }")
    write_data("time,a,b", "1,0,", "2,,0", "3,,", "4,0,0")
    assert_loglik(-22)
    write_data("time,a,b", "1,0,", "2,0,")
    assert_fails(LOGLIK, 2, "every value is missing")


def test_log_densities_that_are_nan_or_infinite():
    write_model("initial { x = 3 }", "step { }", "observe { logdensity y = log(x - y) / y }")
    write_data("time,y", "1,1", "2,4")
    errors = run_skua(LOGLIK, 3).stderr
    assert "m.skua:3:11: at time 2" in errors
    assert "NaN" in errors
    write_data("time,y", "1,1", "2,0")
    assert "+inf" in run_skua(LOGLIK, 3).stderr


def test_invalid_arguments_count_by_their_weight():
    write_model(
        "param m ~ normal(0, 9)",
        "initial { x = 0 }",
        "step { x ~ normal(m, 1) }",
        "observe { y ~ poisson(x) }",
    )
    write_data("time,y", "1,0", "2,2")
    assert "poisson(mean = -" in run_skua(f"{LOGLIK} --set m=1 --seed 1", 3).stderr
    run_skua(f"{LOGLIK} --set m=3.5 --seed 1 --filter bootstrap")


def test_reactions_that_go_negative_or_explode():
    write_data("time,y", "1,1", "2,1")
    write_model("initial { x = 1 }", "reactions { x -> at 3 }", "observe { y ~ poisson(x + 1) }")
    assert "below 0" in run_skua(LOGLIK, 3).stderr
    write_model(
        "initial { x = 1 }", "reactions { x -> 2 x at 100 * x }", "observe { y ~ poisson(x) }"
    )
    assert "limit of 10000000 events" in run_skua(f"{LOGLIK} --particles 1 --runs 1", 3).stderr


def test_a_time_index_out_of_range():
    write_model(
        "const w = [1, 2]", "initial { x = 1 }", "step { }", "observe { y ~ poisson(x * w[t]) }"
    )
    write_data("time,y", "1,0", "2,0")
    assert_loglik(-3)
    write_data("time,y", "1,0", "3,0")
    assert_fails(LOGLIK, 2, "m.skua:4:")


def test_a_count_after_extinction():
    write_model(
        "param p ~ beta(1, 1)",
        "initial { x = 2 }",
        "step { x ~ binomial(x, p) }",
        "observe { y ~ binomial(x, 1) }",
    )
    write_data("time,y", "1,2", "2,0", "3,1")
    assert_fails("fit m.skua d.csv --seed 1", 1, "time 3", "the particles predicted 0")


def test_an_extreme_outlier():
    write_model("initial { x ~ uniform(0, 1e-9) }", "step { }", "observe { y ~ normal(x, 1) }")
    write_data("time,y", "1,0", "2,1e6", "3,0")
    assert_loglik(-5e11 - 2.7568156)


def test_counts_above_32_bits():
    write_model(
        "initial { n ~ binomial(6e9, 1) }",
        "step { }",
        "observe { a ~ poisson(5e9); b ~ binomial(n, 0.5) }",
    )
    write_data("time,a,b", "1,5000100000,3000000000")
    # R: dpois(5e9 + 1e5, 5e9, log = TRUE) + dbinom(3e9, 6e9, 0.5, log = TRUE)
    # Its terms are near 1e11, and so round to 1e-5.
    assert_near(run_json(LOGLIK)["loglik"], -24.56860, 1e-4)
    [row] = parse_csv(run_skua("simulate m.skua --like d.csv --seed 1").stdout)
    assert_near(row["a"], 5e9, 5 * math.sqrt(5e9))
    assert_near(row["b"], 3e9, 5 * math.sqrt(1.5e9))


def test_point_masses():
    write_model(
        "param one ~ beta(1, 1)",
        "let zero = 1 - one",
        "initial { x = 5 }",
        "step {",
        "let a ~ binomial(x, one); let b ~ binomial(x, zero); let c ~ binomial(zero, 0.5)",
        "let d ~ neg_binomial(mean = zero, size = 2); let e ~ poisson(zero)",
        "x ~ normal(a + b + c + d + e, zero) }",
        "observe { u ~ binomial(x, one); v ~ neg_binomial(mean = zero, size = 2) }",
    )
    write_data("time,u,v", "1,5,0", "2,5,0", "3,5,0")
    assert_loglik(0, "--set one=1")
    write_data("time,u,v", "1,5,0", "2,5,1")
    assert run_json(f"{LOGLIK} --set one=1", ANY_VERDICT)["loglik"] == "-inf"


def test_a_gamma_with_a_tiny_shape():
    """E exp(-x) is (1 + scale)^-shape."""
    write_model(
        "initial { x ~ gamma(shape = 0.001, scale = 1000) }",
        "step { }",
        "observe { y ~ poisson(x) }",
    )
    write_data("time,y", "1,0")
    result = run_json(f"{LOGLIK} --particles 100000 --seed 1")
    assert_near(result["loglik"], -0.001 * math.log(1001), 0.0003)


def test_a_parameter_that_rounds_onto_its_bound():
    """Most of this prior is within rounding of 0 or 1. The mean is by quadrature in R."""
    write_model(
        "param p ~ beta(0.01, 0.01)",
        "initial { x = 2 }",
        "step { }",
        "observe { y ~ poisson(x + p) }",
    )
    write_data("time,y", "1,2", "2,3", "3,3", "4,2")
    assert_mean(run_json("fit m.skua d.csv --seed 1 --no-report")["parameters"]["p"], 0.5133)


def test_unused_and_fixed_parameters():
    write_model(
        "param p ~ beta(1, 1)",
        "param idle ~ normal(3, 1)",
        "initial { x = 10 }",
        "step { }",
        "observe { y ~ binomial(x, p) }",
    )
    write_data("time,y", "1,2", "2,5")
    done = run_skua("fit m.skua d.csv --seed 1 --json --no-report")
    assert "is never used, so its posterior will be its prior" in done.stderr
    parameters = json.loads(done.stdout)["parameters"]
    assert_mean(parameters["p"], 8 / 22)
    assert_mean(parameters["idle"], 3)
    assert run_json("fit m.skua d.csv --set p=0.3,idle=1 --force")["parameters"] == {}
    assert re.search("(?m)^2,x,10,", Path("m-fit/states.csv").read_text())


def test_steps_on_rounding_boundaries():
    write_model(
        "start 0",
        "counter steps (window = gap)",
        "step (dt = 0.1) { steps += 1 }",
        "observe { y ~ binomial(steps, 1) }",
    )
    write_data("time,y", "0.3,3", "0.4,1", "1.1,7", "1.2,1", "4.2,30", "4.31,2")
    assert_loglik(0)


def test_names_that_are_reserved_in_c():
    write_model(
        "param double ~ normal(0, 1)",
        "const NULL = 1; const M_PI = 2; const inf = 3",
        "initial { int = NULL; errno = M_PI; __LINE__ = inf }",
        "step { let while = int + errno; int = while + __LINE__ + double }",
        'observe { `*/ "%s\\` ~ poisson(int) }',
    )
    write_data('time,"*/ ""%s\\"', "1,0", "2,0")
    assert_loglik(-8, "--set double=1")
