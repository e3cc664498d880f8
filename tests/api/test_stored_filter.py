"""A stored fit keeps the filter that made its draws."""

import json
from pathlib import Path

import pytest
from harness import ANY_VERDICT, assert_same_draws, read_json, run_json, run_skua

pytestmark = pytest.mark.usefixtures("seabird_files")

FIT = "fit logs.skua birds.csv --seed 1 --threads 1 --no-report --paths 8 --max-time 60"


@pytest.mark.parametrize("name", ["bootstrap", "twisted"])
def test_a_fit_keeps_a_filter_that_auto_would_not_select(name):
    """`auto` selects only the Kalman filter for this model."""
    for directory in ["explicit", "auto"]:
        run_skua(f"{FIT} --filter {name} --iterations 200 -o {directory}", ANY_VERDICT)
    manifest = read_json("auto/fit.json")
    manifest["options"]["filter"] = "auto"
    manifest["given"].remove("filter")
    Path("auto/fit.json").write_text(json.dumps(manifest))
    Path("auto/summary.json").unlink()

    assert run_json("summary auto", ANY_VERDICT)["filter"] == name
    predict = "--from fitted --draws 4 --threads 1"
    assert (
        run_skua(f"predict auto {predict}", ANY_VERDICT).stdout
        == run_skua(f"predict explicit {predict}", ANY_VERDICT).stdout
    )
    for directory in ["explicit", "auto"]:
        resumed = run_json(f"resume {directory} --iterations 300 --threads 1", ANY_VERDICT)
        assert (resumed["filter"], resumed["iterations"]) == (name, 300)
    assert_same_draws("explicit", "auto")
