"""Runs every model in the manual, and every shipped example."""

import re

import pytest
from harness import SOURCE, parse_csv, run_json, run_skua, write_files

EXAMPLES = sorted(
    directory.name
    for directory in (SOURCE / "examples").iterdir()
    if (directory / f"{directory.name}.csv").exists()
)


def format_drawn_parameters(model, simulated):
    """Returns NAME=VALUE,... from the first row of a simulation."""
    names = re.findall(r"(?m)^param (\w+)", model)
    row = parse_csv(simulated)[0]
    return ",".join(
        f"{name}={value!r}" for name, value in row.items() if name.split("[")[0] in names
    )


@pytest.mark.parametrize("page", ["language.md", "coming-from.md"])
def test_each_model_gives_its_own_simulation_a_likelihood_without_warnings(page):
    text = (SOURCE / "docs" / page).read_text()
    write_files(dict(re.findall(r"(?ms)^```csv (\S+)\n(.*?)^```$", text)))
    models = re.findall(r"(?ms)^```skua\n(.*?)^```$", text)
    assert models
    for model in models:
        write_files({"model.skua": model})
        options = "--seed 1"
        if re.search("(?m)^covariate", model):
            options += " --covariates covariates.csv"
        done = run_skua(f"simulate model.skua --times 1:15 {options}")
        assert done.stderr == "", model
        write_files({"simulated.csv": done.stdout})
        options += f" --set '{format_drawn_parameters(model, done.stdout)}'"
        result = run_json(f"loglik model.skua simulated.csv --runs 2 {options}")
        assert isinstance(result["loglik"], int | float), model
        assert result["warnings"] == [], model


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_has_no_warnings_and_is_documented(name):
    run_skua(f"example {name}")
    assert run_skua(f"check {name}.skua {name}.csv", quiet=False).stderr == ""
    assert f"\n| `{name}` |" in (SOURCE / "docs/language.md").read_text()
