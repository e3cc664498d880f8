"""The commands that write no fit: example, check, simulate, loglik and tune."""

import json
import math
import re
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from harness import (
    assert_fails,
    assert_near,
    copy_replacing,
    parse_csv,
    run_json,
    run_skua,
    write_files,
)

pytestmark = pytest.mark.usefixtures("seabird_files")

# b = 0.7 and sigma = 0.3, where quadrature gives -31.6009704 for logs and -249.1022 for counts.
POINT = "--set b=0.7,log_sigma=-1.2039728043259361"


def write_counts_variant(name, distribution):
    copy_replacing("counts.skua", name, re.escape("poisson(exp(x))"), distribution)


def test_example_lists_and_writes_examples():
    assert re.search(r"(?m)^seabird +A seabird colony", run_skua("example").stdout)
    run_skua("example seabird")
    model = Path("seabird.skua")
    assert model.read_bytes() == Path("counts.skua").read_bytes()
    run_skua("example seabird")
    model.write_text(model.read_text() + "# edited\n")
    Path("seabird.csv").unlink()
    assert_fails("example seabird", 2, "already here")
    assert not Path("seabird.csv").exists()
    assert_fails("example albatross", 2, "seabird")


def test_check_describes_the_model_and_data():
    output = run_skua("check counts.skua birds.csv").stdout
    assert re.search(r"b ~ uniform\(-1, 1\) *-0.95 *0 *0.95", output)
    assert "log_count" in output
    assert "Kalman filter does not apply" in output
    result = run_json("check logs.skua --set b=0.5")
    assert result["filters"]["kalman"]["applies"]
    assert result["parameters"]["b"]["fixed"] == 0.5
    assert result["states"] == ["x"]
    assert_near(result["parameters"]["log_sigma"]["q97.5"], 1.266817, 1e-6)


def test_simulate_has_the_moments_of_the_model():
    output = run_skua(f"simulate logs.skua --times 1:2 {POINT} --runs 20000 --seed 1").stdout
    assert output.startswith("run,time,x,log_count\n")
    values = np.array([row["log_count"] for row in parse_csv(output) if row["time"] == 2])
    assert len(values) == 20000
    # Mean log(50), and variance 0.09 / 0.51 + 0.09, each within 4 standard errors.
    assert_near(np.mean(values), math.log(50), 0.0146)
    assert_near(np.mean((values - math.log(50)) ** 2), 0.26647, 0.0107)


def test_simulate_draws_unset_parameters_for_each_run():
    command = "simulate counts.skua --like birds.csv --set b=0.5 --runs 3 --seed 1"
    output = run_skua(command).stdout
    assert output.startswith("run,time,x,count,log_sigma\n")
    assert output.count("\n") == 181
    assert len(list(groupby(row["log_sigma"] for row in parse_csv(output)))) == 3
    assert run_json(command)["csv"] == output


def test_one_simulated_run_is_valid_data():
    model = """time days since 2024-01-01
        start 0
        covariate catch (between = constant)
        param r ~ uniform(0, 1)
        initial { x = 100 }
        step { x ~ normal(x + 10 * r - catch, 1) }
        observe { `seen, at sea` ~ normal(x, 1) }"""
    catches = "day,catch\n2023-12-31,1\n2024-01-02,2\n2024-01-03,3\n2024-01-04,4\n"
    write_files({"fishery.skua": model, "catches.csv": catches})
    simulated = run_skua("simulate fishery.skua --like catches.csv --seed 1").stdout
    write_files({"simulated.csv": simulated})
    assert run_json("loglik fishery.skua simulated.csv --set r=0.5")["loglik"] > -100


def test_simulate_reports_invalid_values():
    write_counts_variant("faulty.skua", "poisson(x - 4)")
    done = run_skua(f"simulate faulty.skua --times 1:60 {POINT} --seed 1", 3)
    assert "faulty.skua:13" in done.stderr


def test_loglik_is_exact_for_a_linear_gaussian_model():
    result = run_json(f"loglik logs.skua birds.csv {POINT}")
    assert result["filter"] == "kalman"
    assert_near(result["loglik"], -31.6009704, 1e-7)
    assert result["exact"] == result["loglik"]
    result = run_json(
        f"loglik logs.skua birds.csv {POINT} --filter bootstrap --particles 250 --runs 400 --seed 1"
    )
    assert result["particles"] == 250
    assert len(result["values"]) == 400
    assert result["seconds"] > 0
    assert result["se"] < 0.05
    assert_near(result["loglik"], result["exact"], 4 * result["se"])


def test_loglik_lists_rows():
    command = f"loglik counts.skua birds.csv {POINT} --seed 1"
    result = run_json(f"{command} --rows")
    assert_near(result["loglik"], -249.1022, 4 * result["se"] + 1e-4)
    assert len(result["rows"]) == 60
    assert_near(sum(row["loglik"] for row in result["rows"]), result["mean"], 1e-8)
    assert all(1 <= row["ess"] <= 1000.001 for row in result["rows"])
    assert run_json(f"{command} --threads 3")["values"] == result["values"]


def test_loglik_explains_a_collapse():
    write_counts_variant("capped.skua", "binomial(60, inv_logit(x - 2))")
    done = run_skua(f"loglik capped.skua birds.csv {POINT} --filter bootstrap --json")
    result = json.loads(done.stdout)
    assert result["loglik"] == result["values"][0] == "-inf"
    assert re.search("count.*64", done.stderr)


def test_loglik_withholds_an_unreliable_standard_error():
    options = "--filter bootstrap --resample-below 0 --seed 1 --json"
    done = run_skua(f"loglik counts.skua birds.csv {POINT} {options}", 3)
    assert json.loads(done.stdout)["se"] == "nan"
    assert re.search(r"use --filter twisted.*\[unreliable\]", done.stderr)


def test_loglik_validates_the_twisted_filter():
    """x has a mode in each of dozens of periods, and twisting covers only a few of them."""
    model = """initial { x ~ normal(0.1, 30) }; step { x ~ normal(x, 0.1) }
        observe { y ~ normal(sin(x), 0.2) }"""
    write_files({"sine.skua": model, "sine.csv": "time,y\n1,0.5\n2,0.6\n3,0.4\n"})
    assert run_json("loglik sine.skua sine.csv --seed 1")["filter"] == "bootstrap"
    assert re.search("only with --filter twisted.*sine.skua:2", run_skua("check sine.skua").stdout)
    assert "[twisting]" in run_skua("loglik sine.skua sine.csv --seed 1 --filter twisted", 3).stderr
    assert run_json(f"loglik counts.skua birds.csv {POINT} --seed 1")["filter"] == "twisted"


def test_loglik_is_untrusted_when_weight_is_lost():
    write_counts_variant("faulty.skua", "poisson(exp(x) - 30)")
    done = run_skua(f"loglik faulty.skua birds.csv {POINT} --filter bootstrap --seed 1 --json", 3)
    assert json.loads(done.stdout)["lost_weight"] > 0.01
    assert "faulty.skua:13" in done.stderr


def test_tune_plots_noise_against_particle_count():
    result = run_json("tune counts.skua birds.csv --filter bootstrap --target-sd 1.2 --seed 1")
    curve = result["curve"]
    assert next(point["particles"] for point in curve if point["sd"] <= 1.2) == result["particles"]
    assert curve[0]["sd"] > 2 * curve[-1]["sd"]
    assert_near(result["at"]["b"], 0.7265, 0.1)
    done = run_skua(f"tune logs.skua birds.csv {POINT} --seed 1")
    assert re.search(r"(?m)####.*<$", done.stdout)
    assert "Kalman" in done.stderr
