"""fit.json, and the directory that holds it."""

import json
import shutil
from pathlib import Path

import pytest
from harness import (
    ANY_VERDICT,
    assert_mean,
    assert_refused,
    assert_same_draws,
    read_csv,
    read_json,
    read_tree,
    run_command,
    run_json,
    run_skua,
    write_files,
)
from store.helpers import FAST, inject_faults, write_model

FIT = f"fit model.skua data.csv {FAST}"


def edit_manifest(directory, **changes):
    path = Path(directory, "fit.json")
    path.write_text(json.dumps(read_json(path) | changes))


def test_defaults_and_names_are_stored():
    write_model("param b[1..2] ~ normal(0, 1)\nlet total = b[1] + b[2]", "total")
    run_skua(f"{FIT} --seed 1 --set b[1]=0 -o fit")
    manifest = read_json("fit/fit.json")
    assert manifest["format"] == 2
    expected = {"chains": "4", "ess": "1000", "resampling": "systematic", "warmup": None}
    assert expected.items() <= manifest["options"].items()
    assert manifest["given"] == ["set", "no-report"]
    assert manifest["parameters"] == ["b[2]"]
    assert manifest["summarized"] == ["b[2]", "total"]
    assert [column["name"] for column in manifest["columns"]] == list(
        read_csv("fit/chain-1.csv")[0]
    )


def test_dialect_and_data_options_are_stored():
    write_model()
    write_files({"data.csv": "time;y\n1;0,5\n2;-9\n3;1,5\n4;none\n5;-1\n"})
    summary = run_json(f"{FIT} --seed 1 --missing=-9 --missing none -o fit")
    assert "The data were read with --missing -9 --missing none." in summary["methods"]
    dialect = read_json("fit/fit.json")["dialects"]["data"]
    assert (dialect["delimiter"], dialect["decimal_comma_columns"]) == (";", [2])
    run_command(["sh", "-c", summary["command"]])
    assert_same_draws("fit", "model-fit")
    assert_mean(run_json(f"resume fit --ess 3000 {FAST}")["parameters"]["m"], 0.25)


@pytest.mark.usefixtures("seabird_files")
def test_fit_made_with_other_defaults_continues_unchanged():
    """With `given` emptied, a fit is what a version with these defaults would have stored."""
    defaults = (
        "--chains 3 --ess 50 --warmup 100 --filter bootstrap --resampling stratified --particles 64"
    )
    fit = f"fit counts.skua birds.csv --seed 1 --paths 4 {defaults} --threads 1 --no-report"
    run_skua(f"{fit} --max-time 0.001 -o given", 3)
    shutil.copytree("given", "defaulted")
    edit_manifest("defaulted", given=["paths"])
    for directory in ["given", "defaulted"]:
        summary = run_json(f"resume {directory} {FAST}", ANY_VERDICT)
        assert (summary["finished"], summary["chains"]) == (True, 3)
        assert "64 particles and stratified resampling" in summary["methods"]
    assert_same_draws("given", "defaulted")


def test_stored_names_drive_the_summary_and_the_chain_files():
    """As for a fit from a version that reports fewer values and names its columns differently."""
    write_model("param m ~ normal(0, 1)\nlet twice = 2 * m")
    run_skua(f"{FIT} --seed 1 --iterations 300 -o fit", ANY_VERDICT)
    columns = read_json("fit/fit.json")["columns"]
    columns[3] = {"name": "again", "value": "m"}
    edit_manifest("fit", summarized=["m"], columns=columns)
    summary = run_json(f"resume fit --iterations 400 {FAST}", ANY_VERDICT)
    assert list(summary["parameters"]) == ["m"]
    last = read_csv("fit/chain-1.csv")[-1]
    assert last["again"] == last["m"]


@pytest.mark.parametrize(
    "changes",
    [
        {"parameters": ["other"]},
        {"summarized": ["other"]},
        {"summarized": [1]},
        {"columns": []},
        {"columns": [{"name": "m", "value": "other"}]},
        {"options": {}},
        {"given": None},
        {"history": []},
        {"retained_draws": -1},
    ],
    ids=str,
)
def test_corrupt_manifest_is_refused(changes):
    write_model()
    run_skua(f"{FIT} --seed 1 --iterations 100 --paths 0 -o fit", ANY_VERDICT)
    edit_manifest("fit", **changes)
    files = read_tree("fit")
    assert_refused("resume fit", "fit/fit.json is corrupt")
    assert read_tree("fit") == files


@pytest.mark.parametrize("names", [["data.csv"], ["data.csv", "summary.json"]])
def test_directory_with_files_is_refused_when_readdir_omits_dot_entries(names):
    write_model()
    Path("mine").mkdir()
    write_files({f"mine/{name}": "the user's" for name in names})
    files = read_tree("mine")
    environment = inject_faults(OMIT_DOT_ENTRIES=1)
    assert "not a fit" in run_skua(f"{FIT} -o mine", 2, env=environment).stderr
    assert read_tree("mine") == files
    Path("empty").mkdir()
    run_skua(f"{FIT} --seed 1 -o empty", env=environment)


def test_reproduce_command_repeats_an_extended_fit_and_extends_no_other():
    write_model()
    # The first run stops short of its target, with status 3.
    run_skua(f"{FIT} --seed 1 --ess 3000 --max-iterations 50 -o 'my fit'", 3)
    run_skua(f"resume 'my fit/' --iterations 500 {FAST}", ANY_VERDICT)
    command = run_json(f"resume 'my fit' --ess 3000 {FAST}")["command"]
    shutil.move("my fit", "original")

    run_skua(f"{FIT} --seed 2")
    other = read_tree("model-fit")
    run_command(["sh", "-c", command])
    assert_same_draws("original", "my fit")
    assert read_tree("model-fit") == other

    shutil.rmtree("my fit")
    shutil.move("model-fit", "my fit")
    assert "already holds a fit" in run_command(["sh", "-c", command], 1).stderr
    assert read_tree("my fit") == other
