"""What the methods paragraph, the report and a comparison say of a stored fit."""

import json
from pathlib import Path

from harness import run_json, run_skua
from store.helpers import FAST, write_model

FIT = f"fit model.skua data.csv --seed 1 {FAST}"


def test_methods_and_report_state_the_overrides():
    write_model("const shift = 0\nparam b[1..3] ~ normal(0, 1)", "b[t] + shift")
    assert "--set" not in run_json(f"{FIT} -o plain")["methods"]
    methods = run_json(f"{FIT} --set b[2]=0.123456789 --set shift=2 -o fit")["methods"]
    assert "b[2] = 0.123456789, shift = 2 (--set)" in methods
    run_skua("report fit --threads 1")
    page = Path("fit/report.html").read_text()
    assert json.dumps(methods) in page
    assert '"set":"b[2]=0.123456789,shift=2"' in page


def test_untrusted_fit_gives_no_support():
    write_model("const shift = 0\nparam m ~ normal(shift, 1)")
    run_skua(f"{FIT} -o good")
    run_skua(f"{FIT} --set shift=10 -o poor")
    run_skua(f"{FIT} --max-iterations 60 -o unfinished", 3)
    run_skua(f"{FIT} --set shift=10 --max-iterations 60 -o poor-unfinished", 3)

    for fits in ["unfinished poor", "good poor-unfinished"]:
        verdict = " ".join(run_json(f"compare {fits} --threads 1", 3)["verdict"])
        assert "support" not in verdict
        assert "unfinished is not ranked" in verdict
    run_skua("report unfinished poor --threads 1", 3)
    assert "strong support" not in Path("comparison.html").read_text()

    # The trusted fits are still ranked.
    comparison = run_json("compare unfinished good poor --threads 1", 3)
    assert [fit["trusted"] for fit in comparison["fits"]] == [False, True, True]
    supported = [sentence for sentence in comparison["verdict"] if "strong support" in sentence]
    assert len(supported) == 2
    assert all("of good is" in sentence and "of poor by" in sentence for sentence in supported)
