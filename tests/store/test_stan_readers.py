"""The chain files are read by rstan, and have what cmdstanr::as_cmdstan_fit requires."""

import json
import os
import re
from pathlib import Path

import pytest
from harness import assert_near, assert_refused, read_csv, run_command, run_json
from store.helpers import FAST, read_library_draws, write_model

READ_WITH_RSTAN = """
options(warn = 2)
draws <- rstan::extract(rstan::read_stan_csv(Sys.glob("fit/chain-*.csv")))
mean_of <- function(x) if (length(dim(x)) > 1) colMeans(x) else mean(x)
cat(jsonlite::toJSON(lapply(draws, mean_of), digits = NA, auto_unbox = TRUE))
"""
# The model's name for each scalar, and its column.
SCALARS = {
    "a.b": "a_b_1",
    "a_b": "a_b",
    "a b": "a_b_2",
    "=1+1": "X_1_1",
    '@x,"y"#': "X_x__y___1",
    "2nd": "X2nd",
    "NA": "NA_1",
    "lp__": "lp___1",
    "R₀": "R0",
    "β": "β",
}


@pytest.fixture
def summary():
    declarations = [f"let `{name}` = b[1] + {i}" for i, name in enumerate(SCALARS)]
    arrays = ["param b[1..3] ~ normal(0, 1)", "param `C.x`[1..2, 1..3] ~ normal(5, 1)"]
    write_model("\n".join([*arrays, "param fixed[1..2] ~ normal(0, 1)", *declarations]), "b[t]")
    overrides = "b[2]=0.25,C.x[2,1]=-7,fixed=1"
    return run_json(f"fit model.skua data.csv --seed 1 --set '{overrides}' -o fit {FAST}")


def test_rstan_reads_every_value_under_its_own_index(summary):
    environment = {**os.environ, "LC_ALL": "C.UTF-8"}
    means = json.loads(run_command(["Rscript", "-e", READ_WITH_RSTAN], env=environment).stdout)
    assert set(means) == {"lp__", "loglik__", "b", "C_x", *SCALARS.values()}
    actual = {name: means[column] for name, column in SCALARS.items()}
    actual |= {f"b[{i}]": mean for i, mean in enumerate(means["b"], 1)}
    for i, row in enumerate(means["C_x"], 1):
        actual |= {f"C.x[{i},{j}]": mean for j, mean in enumerate(row, 1)}
    expected = {name: values["mean"] for name, values in summary["parameters"].items()}
    assert actual == pytest.approx(expected | {"b[2]": 0.25, "C.x[2,1]": -7}, abs=1e-9)


def test_files_have_what_cmdstanr_requires(summary):
    text = Path("fit/chain-2.csv").read_text()
    comments = dict(re.findall(r"^# +(\w+) = (\S+)", text, re.MULTILINE))
    expected = {"method": "sample", "id": "2", "thin": "1", "save_warmup": "0", "num_warmup": "0"}
    assert expected.items() <= comments.items()
    assert int(comments["num_samples"]) == summary["iterations"]

    # It splits the header at commas without unquoting, and takes each dot for an index.
    header = re.search(r"^[^#].*", text, re.MULTILINE)[0].split(",")
    assert all(re.fullmatch(r"[^\W\d_]\w*(\.\d+)*", name) for name in header)
    assert len(set(header)) == len(header)
    # It takes these for diagnostics, and fails without the last two.
    diagnostics = [name for name in header if name.endswith("__")]
    assert diagnostics == ["lp__", "loglik__", "treedepth__", "divergent__"]
    assert {(row["treedepth__"], row["divergent__"]) for row in read_csv("fit/chain-2.csv")} == {
        (0, 0)
    }


def test_library_returns_the_summarized_values_under_the_models_names():
    write_model("param `a.b`[1..3] ~ normal(0, 1)", "`a.b`[t]")
    run_json(f"fit model.skua data.csv --seed 1 --set a.b[2]=0 -o fit {FAST}")
    draw, row = read_library_draws("fit")[-1], read_csv("fit/chain-1.csv")[-1]
    assert list(draw) == ["lp__", "loglik__", "a.b[1]", "a.b[3]"]
    assert_near(draw["a.b[3]"], row["a_b.3"], 0)


def test_name_that_is_also_an_element_is_refused():
    write_model("param b[1..3] ~ normal(0, 1)\nparam `b[1]` ~ normal(0, 1)", "b[t]")
    assert_refused(f"fit model.skua data.csv {FAST}", r"`b\[1\]` is both a name and an element")
