"""The command compare, and predictive checks."""

import json
import math
import re
import shutil

import pytest
from analysis.gaussian import (
    B_GRID,
    DATA,
    EVIDENCE,
    KALMAN,
    MODEL,
    compute_posterior_mean,
    run_kalman,
    write_problem,
)
from harness import (
    SHARED,
    assert_near,
    assert_refused,
    read_json,
    requires_shared,
    run_json,
    run_skua,
    write_files,
)

QUICK = "--seed 1 --paths 0 --no-report"


@pytest.fixture(scope="module")
def fit_templates(tmp_path_factory):
    directory = tmp_path_factory.mktemp("fits")
    write_problem(directory)
    for options in [
        "-o exact",
        "-o noisy --filter bootstrap --particles 16",
        "-o poor --set b=-0.99",
    ]:
        run_skua(f"fit ar.skua ar.csv {options} {QUICK}", cwd=directory)
    return directory


@pytest.fixture(autouse=True)
def fits(fit_templates, working_directory):
    shutil.copytree(fit_templates, working_directory, dirs_exist_ok=True)


def test_dic_and_evidence_agree_with_quadrature_for_exact_and_noisy_filters():
    deviance_at_mean = -2 * run_kalman(compute_posterior_mean(B_GRID)).loglik
    p_d = compute_posterior_mean(-2 * KALMAN.loglik) - deviance_at_mean
    result = run_json("compare exact noisy")
    for fit in result["fits"]:
        assert fit["dic_se"] < 0.35 and fit["log_evidence_se"] < 0.07 and fit["dic_bias"] <= 0.2
        assert_near(fit["dic"], deviance_at_mean + 2 * p_d, 4 * fit["dic_se"])
        assert_near(fit["p_d"], p_d, 4 * fit["p_d_se"])
        assert_near(fit["log_evidence"], math.log(EVIDENCE), 4 * fit["log_evidence_se"])
    assert result["fits"][1]["dic_particles"] > 16
    assert re.search("does not tell them apart.*DIC is a rough guide", " ".join(result["verdict"]))


def test_criteria_are_cached_until_the_draws_change():
    run_skua("compare exact noisy")
    cache = read_json("exact/analysis.json")
    cache["figures"]["dic"] = 1234
    write_files({"exact/analysis.json": json.dumps(cache)})
    assert run_json("compare exact noisy")["fits"][0]["dic"] == 1234
    run_skua("resume exact --ess 5000")
    assert run_json("compare exact noisy")["fits"][0]["dic"] < 100


def test_the_evidence_without_free_parameters_is_the_likelihood():
    result = run_json("compare poor exact")
    assert_near(result["fits"][0]["log_evidence"], run_kalman(-0.99).loglik, 1e-9)
    assert_near(result["fits"][0]["p_d"], 0, 1e-9)
    pattern = "of exact is higher than that of poor .* exceeds its Monte Carlo error"
    assert re.search(pattern, result["verdict"][0])


def test_a_negative_p_d_is_flagged():
    model = """param a ~ normal(0, 1)
        param c ~ normal(0, 1)
        initial { x ~ normal(0, 1) }
        step { x ~ normal(0, 0.1) }
        observe { y ~ normal(x + a^2 + c^2 - 1, 1) }"""
    write_files({"ring.skua": model})
    run_skua(f"fit ring.skua ar.csv -o ring {QUICK}")
    assert "ring has a negative pD" in " ".join(run_json("compare ring exact")["warnings"])


def test_different_observations_are_refused_but_a_renamed_column_is_not():
    write_files({"other.csv": DATA.replace("1.6", "1.7")})
    run_skua(f"fit ar.skua other.csv -o other {QUICK}")
    assert_refused("compare exact other", "different observations")
    write_files({"z.csv": DATA.replace("y", "z"), "z.skua": MODEL.replace("y ~", "z ~")})
    run_skua(f"fit z.skua z.csv {QUICK}")
    assert len(run_json("compare exact z-fit")["fits"]) == 2


def test_predictive_checks_detect_missing_autocorrelation():
    def get_p_value(fit):
        checks = run_json(f"predict {fit} --checks")["checks"]
        return next(check["p"] for check in checks if check["check"] == "autocorrelation")

    assert get_p_value("poor") < 0.025
    assert_near(get_p_value("exact"), 0.5, 0.4)


@requires_shared
@pytest.mark.parametrize(
    ("model", "dic", "log_evidence"),
    [("seabird_lognormal", 66.12, -34.744), ("seabird_poisson", 501.96, -253.395)],
)
def test_reference_dic_and_evidence(model, dic, log_evidence):
    run_skua(f"fit '{SHARED}/models/{model}.skua' '{SHARED}/data/seabird.csv' -o seabird {QUICK}")
    fit = run_json("compare seabird seabird")["fits"][0]
    assert_near(fit["dic"], dic, 1)
    assert_near(fit["log_evidence"], log_evidence, 0.2)
