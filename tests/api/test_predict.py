"""Scenarios, and replicates that cannot be drawn."""

import math
import shutil
import statistics
from pathlib import Path

import pytest
from harness import SOURCE, assert_refused, parse_csv, run_skua, write_files

FIT = "fit model.skua data.csv -o fit --seed 1 --threads 1 --max-time 60 "


def copy_fault(name):
    shutil.copytree(SOURCE / "tests/faults" / name, ".", dirs_exist_ok=True)


def predict(options, status=0):
    return parse_csv(run_skua("predict fit --threads 1 " + options, status).stdout)


def assert_sample_mean(values, expected):
    standard_error = statistics.stdev(values) / math.sqrt(len(values))
    assert abs(statistics.mean(values) - expected) < 4 * standard_error


def test_ineffective_scenario():
    copy_fault("ineffective_scenario")
    run_skua(FIT + "--no-report")
    assert_refused("predict fit --ahead 1 --set beta0=0.01", "cannot affect", "--set beta=VALUE")
    assert_refused("predict fit --from fitted --set beta0=0.01", "cannot affect")
    assert_refused("predict fit --ahead 1 --set beta=0.5,beta0=0.01", "beta0 cannot affect")
    assert_refused("predict fit --set beta=0.01", "give --ahead too")

    rows = predict("--ahead 1 --set beta=0.01")
    assert_sample_mean([math.log(row["beta"]) for row in rows], math.log(0.01))
    assert_sample_mean([row["y"] for row in rows], 0.2 * math.exp(0.05**2 / 2))
    rows = predict("--set beta0=0.01")
    assert_sample_mean([math.log(r["beta"]) for r in rows if r["time"] == 5], math.log(0.01))

    unchanged, changed = (predict("--from fitted --ahead 1 " + s) for s in ("", "--set beta=0.01"))
    assert [r for r in changed if r["time"] <= 5] == [r for r in unchanged if r["time"] <= 5]


def test_each_kind_of_value_is_checked_for_an_effect():
    write_files(
        {
            "model.skua": """const prior_sd = 2; const size = 10; const boost = 1; const day = 20
                param center ~ normal(0, 1)
                param early ~ normal(center, prior_sd)
                param late ~ normal(0, 1)
                let drift = 2 * late
                counter flow
                start 0
                initial { x[1..2] = size; noise = 0 }
                step {
                    noise ~ normal(0, 0.1)
                    flow += 1
                    x[1] += if t < 2 then early else drift
                    if t == day { x[2] += boost }
                }
                observe { y ~ normal(x[1] + noise + flow, 1) }""",
            "data.csv": "time,y\n1,11\n2,12\n3,12\n4,13\n",
        }
    )
    run_skua(FIT + "--no-report")
    for name in ("prior_sd", "size", "boost", "center", "early", "noise", "flow"):
        assert_refused(f"predict fit --ahead 2 --set {name}=3", f"{name} cannot affect")
    assert_refused("predict fit --set center=3", "center cannot affect", "priors")
    assert_refused("predict fit --ahead 2 --set 'x[3]=1'", r"`x\[1\]` to `x\[2\]`")
    assert_refused("predict fit --ahead 2 --set day=4.5", "no step begins there")

    row = predict("--ahead 2 --draws 1 --set 'x[2]=7,x=3,late=1,day=5,boost=4'")[-1]
    assert (row["x[1]"], row["x[2]"]) == (7, 11)
    assert predict("--draws 1 --set size=10")[0]["x[2]"] == 10


@pytest.mark.parametrize(
    "observe",
    [
        None,
        "a ~ normal(x, 1); b ~ normal(f[t], 1)",
        "b ~ normal(x + f[t], 1); a ~ normal(x, 1)",
        "b ~ poisson(sum(f[t] / 300 for j in 1..300)); a ~ poisson(exp(x))",
    ],
)
def test_index_at_missing_cell(observe):
    copy_fault("index_at_missing_cell")
    if observe:
        model = Path("model.skua").read_text().split("observe")[0]
        write_files({"model.skua": f"{model}observe {{ {observe} }}"})
    run_skua(FIT)
    assert list(Path("fit").glob("*.html"))
    run_skua("resume fit --threads 1")
    for source in ("initial", "fitted", "previous"):
        rows = predict(f"--from {source} --draws 20")
        assert [math.isnan(row["b"]) for row in rows] == [False, False, True] * 20
        assert not any(math.isnan(row["a"]) for row in rows)
    assert "index of `f` is 4" in run_skua("predict fit --ahead 1", status=2).stderr


@pytest.mark.parametrize(
    "blocks",
    [
        # Only `simulate` reads the element that is out of range.
        """step { x ~ normal(x, 0.1) }
        observe { logdensity y = -(y - x - m)^2 / 2 }
        simulate { y ~ normal(x + f[t], 1) }""",
        # Without the data to hold it, the state overflows.
        """step { x ~ normal(x + 20 * x^3, 0.1) }
        observe { y ~ normal(x + m / 100, 0.01) }""",
        # Only paths that are far from the data reach the index.
        """step { if t > 2 and abs(x) > 0.8 { x += f[t] }; x ~ normal(x, 0.1) }
        observe { y ~ normal(x + m / 100, 0.03) }""",
    ],
)
def test_a_fit_survives_replicates_that_cannot_be_drawn(blocks):
    header = "const f = [0, 0]\nparam m ~ normal(0, 1)\ninitial { x ~ normal(0, 0.02) }\n"
    rows = "".join(f"{time},0\n" for time in range(1, 17))
    write_files({"model.skua": header + blocks, "data.csv": "time,y\n" + rows})
    run_skua(FIT + "--filter bootstrap")
    assert list(Path("fit").glob("*.html"))
    assert any(math.isnan(row["y"]) for row in predict("", status=(0, 3)))
    run_skua("predict fit --checks --threads 1")
