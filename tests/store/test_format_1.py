"""Fits stored by 0.1.0 open, keep their draws, predict, report and resume."""

import itertools
import json
import math
import shutil
import signal
import tarfile
from pathlib import Path

import pytest
from harness import (
    ANY_VERDICT,
    assert_mean,
    assert_near,
    assert_same_draws,
    parse_csv,
    read_csv,
    read_json,
    read_tree,
    run_command,
    run_json,
    run_skua,
)
from store.helpers import BUILT_HELPERS, FAST, inject_faults, read_chain_lines, read_library_draws

ARCHIVES = Path(__file__).parent / "format_1"
OBSERVED = [0.5, 1.5, -1]


def compute_moments(points, weights):
    total = sum(weights)
    mean = sum(w * x for x, w in zip(points, weights, strict=True)) / total
    return mean, math.sqrt(
        sum(w * (x - mean) ** 2 for x, w in zip(points, weights, strict=True)) / total
    )


def compute_normal_density(x, mean, sd):
    return math.exp(-0.5 * ((x - mean) / sd) ** 2) / sd


def integrate_lognormal_prior(meanlog, sdlog, likelihood):
    """The posterior's mean and sd, by the trapezoidal rule on the log scale."""
    scores = [i / 200 for i in range(-1200, 1201)]
    points = [math.exp(meanlog + sdlog * z) for z in scores]
    weights = [math.exp(-z * z / 2) * likelihood(x) for z, x in zip(scores, points, strict=True)]
    return compute_moments(points, weights)


def compute_decay_likelihood(rate):
    rows = enumerate([72, 57, 40, 28], start=1)
    return math.prod(compute_normal_density(y, 100 * math.exp(-rate * t), 5) for t, y in rows)


def compute_hierarchy_likelihood(tau):
    return math.prod(compute_normal_density(y, 0, math.hypot(1, tau)) for y in OBSERVED)


def compute_conjugate_posterior(values, prior_sd, sd):
    precision = prior_sd**-2 + len(values) / sd**2
    return sum(values) / sd**2 / precision, precision**-0.5


def compute_tray_likelihood(mu, sigma):
    nodes = [(math.exp(-z * z / 8), 1 / (1 + math.exp(-mu - sigma * z / 2))) for z in range(-9, 10)]
    return math.prod(
        sum(weight * p**count * (1 - p) ** (20 - count) for weight, p in nodes)
        for count in [12, 17, 8, 14, 15, 5, 18, 11, 13, 9]
    )


def integrate_trays():
    """The posterior of examples/c/own_likelihood.c, by the midpoint rule."""
    grid = [(i / 8, (j + 0.5) / 12) for i in range(-16, 25) for j in range(36)]
    weights = [math.exp(-m * m / 8 - s) * compute_tray_likelihood(m, s) for m, s in grid]
    mu, sigma = zip(*grid, strict=True)
    return {"mu": compute_moments(mu, weights), "sigma": compute_moments(sigma, weights)}


# Each parameter's posterior mean and sd. The seabird models' are by quadrature, to four decimals.
COUNTS = {"b": (0.7265, 0.0954), "log_sigma": (-1.2275, 0.1243)}
ARRAY = {f"b[{i}]": compute_conjugate_posterior([y], 1, 1) for i, y in enumerate(OBSERVED, 1)}
MEAN = {"m": compute_conjugate_posterior(OBSERVED, 1, 1)}
SENTINEL_VALUES = [-999.99 if i % 10 == 0 else 50 + i % 7 / 10 for i in range(1, 41)]
STAGES = ["pilot", "draw", "temper", "adapt", "audit", "probe", "sample", "test"]
POSTERIORS = {
    "kalman": {"b": (0.6238, 0.1451), "log_sigma": (-1.3290, 0.2016)},
    **dict.fromkeys(["twisted", "bootstrap", "ram", "proposal_file", "version-1"], COUNTS),
    **{f"stopped_in_{stage}": COUNTS for stage in STAGES},
    "deterministic": {"k": integrate_lognormal_prior(-1, 1, compute_decay_likelihood)},
    "array": {**ARRAY, "total": (0.5, 1.5**0.5)},
    "array_partly_fixed": {"b[1]": ARRAY["b[1]"], "b[3]": ARRAY["b[3]"], "total": (-0.25, 1)},
    "hierarchy": {"tau": integrate_lognormal_prior(0, 0.3, compute_hierarchy_likelihood)},
    "thinned": MEAN,
    "dates": MEAN,
    "sentinel": {"m": compute_conjugate_posterior(SENTINEL_VALUES, 100, 300)},
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    directory = tmp_path_factory.mktemp("format_1")
    for name in ["fits.tar.xz", "version-1.tar.gz"]:
        with tarfile.open(ARCHIVES / name) as archive:
            archive.extractall(directory)
    return directory


def assert_posterior(summary, expected):
    assert summary["trusted"], summary["warnings"]
    for name, (mean, sd) in expected.items():
        actual = summary["parameters"][name]
        assert_mean(actual, mean, reference_error=1e-4)
        # Four standard errors of an sd, for an excess kurtosis of up to 2.
        effective_size = min(actual["ess_bulk"], actual["ess_tail"])
        assert_near(actual["sd"], sd, 4 * sd / math.sqrt(effective_size), name)


def assert_rows_kept(original, directory, iterations):
    chains = list(zip(read_chain_lines(original), read_chain_lines(directory), strict=True))
    assert chains
    for before, after in chains:
        assert len(after) == iterations + 1
        assert all(line.count(",") == after[0].count(",") for line in after[-100:])
        if len(before) > 1:
            assert after[: len(before)] == before


def test_every_fixture_is_tested(originals):
    assert {path.name for path in originals.iterdir()} == {*POSTERIORS, "estimator"}


@pytest.mark.parametrize("name", POSTERIORS)
def test_fit_is_read_and_resumed(originals, name):
    shutil.copytree(originals / name, "fit")
    recorded = read_json("fit/summary.json")
    assert run_json("summary fit", ANY_VERDICT)["parameters"] == recorded["parameters"]

    # Without summary.json, the summary comes from the checkpoint.
    Path("fit/summary.json").unlink()
    files = read_tree("fit")
    restored = run_json("summary fit --threads 1", ANY_VERDICT)
    assert restored["iterations"] == recorded["iterations"]
    assert restored["command"] == recorded["command"]
    assert list(restored["parameters"]) == list(recorded["parameters"])
    if recorded["iterations"]:
        for parameter, values in recorded["parameters"].items():
            assert restored["parameters"][parameter]["mean"] == pytest.approx(values["mean"])
        replicates = run_skua("predict fit --draws 20 --seed 1 --threads 1", ANY_VERDICT)
        row_count = len(Path("fit/data.csv").read_text().splitlines()) - 1
        assert len(parse_csv(replicates.stdout)) == 20 * row_count
        run_skua("report fit -o page.html --threads 1", ANY_VERDICT)
        assert json.dumps(recorded["command"]) in Path("page.html").read_text()
    assert read_tree("fit") == files

    goal = "--iterations 160000" if name == "thinned" else "--ess 1000"
    resumed = run_json(f"resume fit {goal} {FAST}")
    assert resumed["iterations"] > recorded["iterations"] or name == "stopped_in_test"
    assert_posterior(resumed, POSTERIORS[name])
    assert_rows_kept(originals / name, "fit", resumed["iterations"])
    assert read_json("fit/fit.json")["format"] == 2
    Path("fit/summary.json").unlink()
    assert run_json("summary fit --threads 1")["parameters"] == resumed["parameters"]


def test_estimator_fit_is_read_and_resumed(originals):
    shutil.copytree(originals / "estimator", "fit")
    recorded = read_json("fit/summary.json")
    assert run_json("summary fit")["parameters"] == recorded["parameters"]
    resumed = json.loads(run_command([BUILT_HELPERS / "resume_estimator", "fit", "2500"]).stdout)
    assert resumed["iterations"] > recorded["iterations"]
    assert_posterior(resumed, integrate_trays())
    assert_rows_kept(originals / "estimator", "fit", resumed["iterations"])


def test_old_columns_keep_their_meaning(originals):
    shutil.copytree(originals / "array_partly_fixed", "fit")
    for _ in ["format 1", "format 2"]:
        rows, draws = read_csv("fit/chain-1.csv"), read_library_draws("fit")
        assert list(rows[0]) == ["lp__", "loglik__", "b.1", "b.3", "total"]
        assert list(draws[0]) == ["lp__", "loglik__", "b[1]", "b[3]", "total"]
        assert [list(row.values()) for row in rows] == [list(row.values()) for row in draws]
        assert_near(rows[-1]["total"], rows[-1]["b.1"] + rows[-1]["b.3"], 1e-10)
        run_skua(f"resume fit --ess 2000 {FAST}")


def test_conversion_records_the_defaults_and_extensions_of_the_release(originals):
    shutil.copytree(originals / "version-1", "fit")
    manifest = read_json("fit/fit.json")
    manifest["command"] = "skua fit 'my b.skua' d.csv --seed 1; skua resume 'my b-fit' --ess 400"
    Path("fit/fit.json").write_text(json.dumps(manifest))
    run_skua(f"resume fit {FAST}")
    converted = read_json("fit/fit.json")
    assert converted["history"] == ["skua fit 'my b.skua' d.csv --seed 1", " --ess 400"]
    expected = {"chains": "4", "ess": "400", "max-iterations": "1000000", "filter": "auto"}
    assert expected.items() <= converted["options"].items()


def test_kill_during_conversion_loses_nothing(originals):
    resume = f"resume fit --iterations 600 --checkpoint-every 1h {FAST}"
    shutil.copytree(originals / "array_partly_fixed", "fit")
    run_skua(resume, ANY_VERDICT)
    shutil.move("fit", "uninterrupted")
    formats = set()
    for call in itertools.count(1):
        shutil.copytree(originals / "array_partly_fixed", "fit")
        environment = inject_faults(KILL_AT_CALL=call)
        if run_skua(resume, (*ANY_VERDICT, -signal.SIGKILL), env=environment).returncode >= 0:
            break
        formats.add(read_json("fit/fit.json")["format"])
        assert run_json("summary fit --threads 1", ANY_VERDICT)["iterations"] in (256, 600)
        run_skua(resume, ANY_VERDICT)
        assert_same_draws("uninterrupted", "fit")
        assert_rows_kept(originals / "array_partly_fixed", "fit", 600)
        shutil.rmtree("fit")
    assert formats == {1, 2}
