"""Warning codes and advice on the command line."""

import json
from pathlib import Path

import pytest
from harness import ANY_VERDICT, read_json, run_json, run_skua, write_files

MODEL = """param a ~ normal(0, 1)
initial { x ~ normal(a, 1) }
step { x ~ normal(a + 0.5 * x, 1) }
observe { y ~ normal(x, 1) }
"""
FIT = "fit m.skua d.csv --seed 1 --threads 1 --no-report --paths 8 --max-time 60"


@pytest.fixture(autouse=True)
def input_files():
    write_files({"m.skua": MODEL, "d.csv": "time,y\n1,0.5\n2,1.5\n3,0.7\n"})


def get_codes(result):
    assert [details["message"] for details in result["warning_details"]] == result["warnings"]
    return [details["code"] for details in result["warning_details"]]


def test_a_fit_stores_the_codes_of_its_warnings():
    fit = run_json(f"{FIT} --iterations 100 -o f", ANY_VERDICT)
    assert "low-ess" in get_codes(fit)
    assert "Add draws with `skua resume`." in fit["warnings"][get_codes(fit).index("low-ess")]
    assert fit == read_json("f/summary.json") == run_json("summary f", ANY_VERDICT)


def test_a_summary_without_details_gets_codes_from_its_messages():
    run_skua(f"{FIT} --iterations 100 -o f", ANY_VERDICT)
    summary = read_json("f/summary.json")
    del summary["warning_details"]
    summary["warnings"] = ["Too few. [low-ess]", "Modes. [twisting]\nline 3", "see b[i]", ""]
    Path("f/summary.json").write_text(json.dumps(summary))
    shown = run_json("summary f", ANY_VERDICT)
    assert shown["warnings"] == summary["warnings"]
    assert get_codes(shown) == ["low-ess", "twisting", "unspecified", "unspecified"]


def test_other_commands_have_codes():
    assert get_codes(run_json("tune m.skua d.csv --seed 1 --threads 1")) == ["exact-filter"]
    write_files({"unused.skua": "param b ~ normal(0, 1)\n" + MODEL})
    assert get_codes(run_json("check unused.skua d.csv")) == ["model"]


def test_a_directory_in_advice_is_quoted_for_the_shell():
    fit = run_json("fit m.skua d.csv --ess 1e9 --max-time 0.01 --no-report -o 'a --ess b'", 3)
    assert fit["warnings"][get_codes(fit).index("max-time")] == (
        "--max-time ran out. To go on: skua resume 'a --ess b'"
    )
