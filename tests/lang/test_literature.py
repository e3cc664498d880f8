"""Models from the literature, against the likelihoods that literature/pomp.R prints (pomp 6.4)."""

import math

import pytest
from harness import SHARED, SOURCE, assert_near, requires_shared, run_json, write_files

SERIES = SHARED / "data/series"


@requires_shared
@pytest.mark.parametrize(
    ("name", "row_count", "expected", "reference_se"),
    [
        ("blowflies", 192, -1498.852, 0.090),
        ("ricker", 51, -139.014, 0.046),
        ("nutria", 120, -87.241, 0.032),
        ("parus", 27, -145.344, 0.046),
        ("consett", 42, -107.677, 0.027),
        ("dacca", 120, -791.745, 0.080),
    ],
)
def test_loglik_agrees_with_pomp(name, row_count, expected, reference_se):
    lines = (SERIES / f"{name}.csv").read_text().splitlines(keepends=True)
    write_files({"data.csv": "".join(lines[: row_count + 1])})
    options = f"--covariates '{SERIES}/dacca_covariates.csv'" if name == "dacca" else ""
    model = SOURCE / f"tests/lang/literature/{name}.skua"
    result = run_json(f"loglik '{model}' data.csv --particles 4000 --runs 16 --seed 1 {options}")
    assert result["se"] < 0.2
    assert_near(result["loglik"], expected, 4 * math.hypot(result["se"], reference_se))
