"""Posteriors that are easy to get wrong, and fits that cannot finish, through the command line."""

import json
import shutil
import signal
import tarfile
from pathlib import Path

import pytest
from harness import (
    PROGRAM,
    SOURCE,
    assert_mean,
    read_csv,
    read_json,
    run_json,
    run_skua,
    wait_until,
    write_files,
)

MODELS = SOURCE / "tests/reliability/tuning"
QUICK = "--no-report --paths 0 --max-time 300"


def fit_model(name, seed):
    directory = MODELS / name
    return run_json(f"fit {directory}/model.skua {directory}/data.csv -o fit --seed {seed} {QUICK}")


@pytest.mark.parametrize("seed", [2, 3])
def test_narrow_change_point_is_found(seed):
    parameters = fit_model("change_point", seed)["parameters"]
    assert_mean(parameters["t1"], 51.79, 0.005)
    assert_mean(parameters["high"], 18.42, 0.005)
    draws = [row for path in Path("fit").glob("chain-*.csv") for row in read_csv(path)]
    burst_fraction = sum(row["t2"] < 50 for row in draws) / len(draws)
    assert burst_fraction == pytest.approx(0.846, abs=4 * (0.846 * 0.154 / 1000) ** 0.5)


@pytest.mark.parametrize("name", ["funnel", "funnel_noncentered"])
def test_both_spellings_of_a_funnel_give_the_exact_posterior(name):
    tau = fit_model(name, 1)["parameters"]["tau"]
    assert_mean(tau, 0.8878, 0.0001)
    assert tau["sd"] == pytest.approx(0.375, rel=0.1)
    # The neck's density is about 0.25, so this is four standard errors of the quantile.
    assert tau["q2.5"] == pytest.approx(0.087, abs=4 * (0.025 / tau["ess_tail"]) ** 0.5 / 0.25)


def test_extending_a_right_fit_keeps_it_trusted(seabird_files):
    options = "--proposal ram --filter bootstrap --seed 5"
    run_skua(f"fit counts.skua birds.csv -o fit {options} {QUICK}")
    assert_mean(run_json("resume fit --ess 2000")["parameters"]["b"], 0.7265)


# Row 12 is 60 process sds from its neighbours, in a jump process that cannot be twisted.
CONFLICT = {
    "conflict.skua": "param k ~ lognormal(0, 0.01)\ninitial { n = 0 }\n"
    "reactions { -> n at 400 * k; n -> at 4 * n }\nobserve { y ~ normal(n, 1) }\n",
    "conflict.csv": "time,y\n"
    + "".join(f"{t},{400 if t == 12 else 95 + t % 7}\n" for t in range(1, 16)),
}
CONFLICT_FIT = "fit conflict.skua conflict.csv --accept-column y -o fit --seed 1"


def assert_diagnosis(text):
    assert "The best point so far is k = " in text
    assert "its sd there is" in text
    assert "(time 12): `y` is 400" in text
    assert "heavier tails" in text


def test_fit_that_cannot_succeed_stops_and_names_the_row():
    write_files(CONFLICT)
    summary = run_json(f"{CONFLICT_FIT} {QUICK}", status=3)
    assert [warning["code"] for warning in summary["warning_details"]] == ["too-noisy"]
    assert summary["particles"] <= 16384
    assert_diagnosis(summary["diagnosis"])


def test_fit_that_runs_out_of_time_in_warmup_says_where_it_is():
    write_files(CONFLICT)
    run_skua(f"{CONFLICT_FIT} --max-time 0.001", status=3)
    assert_diagnosis(run_skua("resume fit --max-time 0.001", status=3).stdout)


def test_fit_that_is_stopped_in_warmup_says_where_it_is(start_process):
    write_files(CONFLICT)
    options = "--particles 300 --iterations 1000000 --checkpoint-every 0 --quiet"
    process = start_process(f"{PROGRAM} {CONFLICT_FIT} {options}")
    wait_until(lambda: "diagnosis" in run_skua("summary fit --json", status=(2, 3)).stdout)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 128 + signal.SIGINT
    assert_diagnosis(process.log.read_text())


def test_fit_beside_a_solver_limit_is_not_trusted():
    # From about log10_k = 14, even the stiff solver reaches its step limit.
    model = (
        (MODELS / "stiff_ode/model.skua").read_text().replace("uniform(-2, 6)", "uniform(2, 20)")
    )
    write_files({"model.skua": model})
    line = f"fit model.skua {MODELS}/stiff_ode/data.csv --deterministic --ess 100 --seed 1 {QUICK}"
    assert "unknown-weight" in [w["code"] for w in run_json(line, status=3)["warning_details"]]


def test_draws_from_a_corrected_likelihood_are_kept_and_not_extended():
    with tarfile.open(SOURCE / "tests/store/format_1/fits.tar.xz") as archive:
        archive.extractall(members=[m for m in archive if m.name.startswith("kalman/")])
    # The stored draws stand for those of another likelihood once the fit has another model.
    model = Path("kalman/model.skua").read_text().replace("normal(x, 0.3)", "normal(x, 0.4)")
    shutil.copy("kalman/data.csv", "data.csv")
    write_files({"model.skua": model})
    run_skua(f"fit model.skua data.csv -o other --seed 1 --ess 100 {QUICK}")
    manifest = read_json("kalman/fit.json")
    manifest["files"]["model.skua"]["xxh3"] = read_json("other/fit.json")["files"]["model.skua"][
        "xxh3"
    ]
    write_files({"kalman/fit.json": json.dumps(manifest), "kalman/model.skua": model})
    before = read_csv("kalman/chain-1.csv")
    summary = run_json("resume kalman --ess 2000", status=3)
    assert "changed" in [warning["code"] for warning in summary["warning_details"]]
    assert read_csv("kalman/chain-1.csv") == before
