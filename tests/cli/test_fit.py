"""The commands fit and summary."""

import json
import os
import re
from pathlib import Path
from statistics import fmean

import pytest
from harness import (
    ANY_VERDICT,
    assert_fails,
    assert_near,
    assert_same_draws,
    assert_same_files,
    copy_replacing,
    read_csv,
    read_json,
    run_command,
    run_json,
    run_skua,
    write_files,
)

pytestmark = pytest.mark.usefixtures("seabird_files")


def read_header(path):
    return ",".join(read_csv(path)[0])


def test_writes_the_documented_results():
    done = run_skua("fit counts.skua birds.csv --seed 1 --json")
    assert done.stderr == ""
    result = json.loads(done.stdout)
    assert result["converged"] and result["exact"]
    assert result["seed"] == 1
    assert result["warnings"] == []
    assert result["loglik_sd"] > 0
    assert list(result["parameters"]) == ["b", "log_sigma", "sigma"]
    b = result["parameters"]["b"]
    assert b["ess_bulk"] >= 1000 and b["ess_tail"] >= 400 and b["rhat"] <= 1.01
    for pattern in [
        "particles",
        "standard deviation of .* at b = ",
        "never refreshed",
        "Monte Carlo standard errors",
        "mean weights",
    ]:
        assert re.search(pattern, result["methods"])

    directory = Path("counts-fit")
    assert (directory / "summary.json").read_text() == done.stdout
    assert (
        read_header(directory / "chain-4.csv")
        == "lp__,loglik__,b,log_sigma,sigma,treedepth__,divergent__"
    )
    assert result["iterations"] == len(read_csv(directory / "chain-4.csv"))
    draws = [row["b"] for path in directory.glob("chain-*.csv") for row in read_csv(path)]
    assert_near(b["mean"], fmean(draws), 1e-9)
    for name in ["states.csv", "paths.csv", "report.html"]:
        assert (directory / name).stat().st_size > 0

    no_compiler = os.environ | {"SKUA_CC": "/no/such/cc"}
    assert run_skua("summary counts-fit --json", env=no_compiler).stdout == done.stdout
    (directory / "summary.json").unlink()
    assert run_skua("summary counts-fit --json").stdout == done.stdout
    assert re.search(r"(?m)^b +0\.[0-9]{3} ", run_skua("summary counts-fit").stdout)


def test_one_seed_gives_one_result_for_any_thread_count():
    write_files({"few.csv": "".join(Path("birds.csv").read_text().splitlines(True)[:6])})
    for threads in [1, 2, 8]:
        options = f"--filter bootstrap --seed 5 --threads {threads}"
        run_skua(f"fit counts.skua birds.csv {options} --ess 200 -o small-{threads}")
        assert_same_files("small-1", f"small-{threads}")
        run_skua(
            f"fit counts.skua few.csv {options} --particles 20000 --chains 1 --set b=0.7"
            f" --proposal ram --warmup 5 --iterations 10 --paths 5 --no-report -o large-{threads}",
            ANY_VERDICT,
        )
        assert_same_files("large-1", f"large-{threads}")


def test_the_recorded_command_reproduces_the_fit():
    Path("counts.skua").rename("Ann's $model.skua")
    command = """fit "Ann's $model.skua" birds.csv --set 'mu = 4' --iterations 200"""
    run_skua(f"{command} -o first", ANY_VERDICT)
    recorded = read_json("first/summary.json")["command"]
    run_command(["bash", "-c", f"{recorded} -o second"], ANY_VERDICT)
    assert_same_draws("first", "second")
    run_skua(f"{command} -o third", ANY_VERDICT)
    assert read_csv("first/chain-1.csv") != read_csv("third/chain-1.csv")


def test_array_columns_are_named_as_in_cmdstan():
    declaration = "param β[1..3] ~ uniform(-1, 1); let b = β[1]"
    copy_replacing("logs.skua", "array.skua", "^param b .*", declaration)
    run_skua("fit array.skua birds.csv --set β[2]=0.4 --seed 1")
    assert (
        read_header("array-fit/chain-1.csv")
        == "lp__,loglik__,β.1,β.2,β.3,log_sigma,b,sigma,treedepth__,divergent__"
    )
    assert_fails("fit array.skua birds.csv --set β[4]=0.4", 2, "β")


def test_limits_and_fixed_lengths():
    command = "fit logs.skua birds.csv"
    result = run_json(f"{command} --iterations 2000 --ess 1e6 --seed 1 -o fixed")
    assert result["iterations"] == 2000
    assert not result["converged"]
    run_skua(f"{command} --max-iterations 2000 --ess 1e6 --seed 1 -o capped", 3)
    run_skua("summary capped", 3)
    done = run_skua(f"{command} --max-time 0.05 --ess 1e9 --max-iterations 1e10 -o timed", 3)
    assert "skua resume timed" in done.stderr


def test_a_proposal_file_is_matched_by_parameter_name():
    write_files(
        {
            "unnamed.csv": "0.06,-0.035\n-0.035,0.115\n",
            "named.csv": '"","log_sigma","b"\n"log_sigma",0.115,-0.035\n"b",-0.035,0.06\n',
        }
    )
    result = run_json("fit logs.skua birds.csv --proposal unnamed.csv --seed 1 -o unnamed")
    assert_near(result["acceptance"], 0.351, 0.02)
    run_skua("fit logs.skua birds.csv --proposal named.csv --seed 1 -o named")
    assert_same_draws("unnamed", "named")


def test_inexact_refresh_is_labelled_in_every_output():
    done = run_skua(
        "fit logs.skua birds.csv --inexact-refresh --particles 20 --iterations 300 --seed 1",
        ANY_VERDICT,
    )
    assert "NOT EXACT" in done.stdout
    assert "NOT EXACT" in Path("logs-fit/chain-1.csv").read_text()
    assert read_json("logs-fit/summary.json")["exact"] is False


def test_twisting_a_possibly_multimodal_model_warns():
    observe = "observe { log_count ~ student_t(30, x, 0.3) }"
    copy_replacing("counts.skua", "heavy.skua", "^observe .*", observe)
    done = run_skua("fit heavy.skua birds.csv --filter twisted --seed 1 --no-report")
    assert "may have one" in done.stderr
    assert "heavy.skua:" in done.stderr


def test_a_fit_with_every_parameter_fixed_writes_states():
    run_skua("fit counts.skua birds.csv --set b=0.7,log_sigma=-1.2 --seed 1", ANY_VERDICT)
    assert read_csv("counts-fit/states.csv")
