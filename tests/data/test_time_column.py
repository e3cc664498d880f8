"""Which column holds the times, and what a fit records about its tables."""

import json
import tarfile
from pathlib import Path

import pytest
from data.tables import FIT_OPTIONS, compute_loglik, copy_fault, sum_normal_logliks
from harness import (
    ANY_VERDICT,
    SOURCE,
    assert_mean,
    assert_refused,
    parse_csv,
    read_json,
    run_json,
    run_skua,
    write_files,
)

# y is the model's time, so the likelihood is at its maximum only if the times are right.
CLOCK = "initial { x = 0 }\nstep (dt = gap) { x = x }\nobserve { y ~ normal(t, 1) }\n"
DAYS = "time days since 2023-03-05\n" + CLOCK
MAX_LOGLIK = sum_normal_logliks([0, 0, 0])
COLUMNS = {
    "date": ["2023-03-05", "2023-03-12", "2023-03-19"],
    "ending": ["11/03/2023", "18/03/2023", "25/03/2023"],
    "begins": ["5 Mar 2023", "12 Mar 2023", "19 Mar 2023"],
    "ymd": [20230305, 20230312, 20230319],
    "published": ["2023-04-01"] * 3,
    "week": [10, 11, 12],
    "year": [2023] * 3,
    "id": [1, 2, 3],
    "time": [1, 2, 3],
    "day": [64, 71, 78],
    "t": [0, 7, 14],
    "y": [0, 7, 14],
}


def format_columns(header, columns=COLUMNS):
    rows = zip(*(columns[name] for name in header.split(",")), strict=True)
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def test_dates_take_precedence_over_week_numbers():
    copy_fault("week_as_days")
    fit = run_json(f"fit model.skua data.csv -o fit {FIT_OPTIONS}")
    assert_mean(fit["parameters"]["growth"], 0.030, 0.0005)
    forecast = parse_csv(run_skua("predict fit --ahead 1 --draws 1").stdout)
    assert [row["time"] for row in forecast] == ["2023-06-11"]


@pytest.mark.parametrize(
    "header",
    [
        "year,week,date,y",
        "id,y,date",
        "y,week,date",
        "day,date,y",
        "week,begins,y",
        "week,ymd,y",
        "week,ending,date,y",
        "week,published,begins,y",
        "t,published,y",
        "t,ending,begins,y",
    ],
)
def test_other_columns_beside_the_times(header):
    write_files({"model.skua": DAYS, "data.csv": format_columns(header)})
    assert compute_loglik() == pytest.approx(MAX_LOGLIK)


@pytest.mark.parametrize(
    ("model", "header", "choice"),
    [
        (DAYS, "time,date,y", "date"),
        (DAYS, "week,begins,ending,y", "begins"),
        (CLOCK, "id,t,y", "t"),
    ],
)
def test_conflicting_columns_need_a_choice(model, header, choice):
    write_files({"model.skua": model, "data.csv": format_columns(header)})
    assert_refused("check model.skua data.csv", "could both be the time", f"--time {choice}")
    assert compute_loglik(f"--time {choice}") == pytest.approx(MAX_LOGLIK)


def test_weeks_are_not_read_as_days_unless_confirmed():
    write_files({"model.skua": DAYS, "data.csv": format_columns("week,y")})
    assert_refused("check model.skua data.csv", "named `week`", "count days")
    assert compute_loglik("--time week") == pytest.approx(sum_normal_logliks([10, 4, 2]))


def test_a_bad_date_is_reported_and_not_avoided():
    table = "week,date,y\n1,2023-03-05,0\n2,2023-03-12,7\n3,2023-03-91,14\n4,2023-03-26,21\n"
    write_files({"model.skua": DAYS, "data.csv": table})
    assert_refused("check model.skua data.csv", "row 4, column `date`")


def test_covariate_files_prefer_dates_too():
    model = "covariate c (between = linear)\n" + DAYS.replace("normal(t", "normal(c")
    covariates = format_columns("week,begins,c", COLUMNS | {"c": COLUMNS["y"]})
    write_files({"model.skua": model, "data.csv": format_columns("t,y"), "c.csv": covariates})
    assert compute_loglik("--covariates c.csv") == pytest.approx(MAX_LOGLIK)


def test_a_fit_reads_its_table_by_the_recorded_dialect():
    model = "param b ~ normal(0, 1)\n" + DAYS.replace("normal(t", "normal(t + b")
    table = "Title\nweek;date;y\n10;05.03.2023;0,5\n11;12.03.2023;7\n12;19.03.2023;14\n"
    write_files({"model.skua": model, "data.csv": table})
    run_skua(f"fit model.skua data.csv -o fit {FIT_OPTIONS}")
    manifest = read_json("fit/fit.json")
    dialect = manifest["dialects"]["data"]
    expected = {"delimiter": ";", "header_record": 2, "time_column": 2, "date_order": "dmy"}
    assert expected.items() <= dialect.items()
    assert dialect["decimal_comma_columns"] == [3]

    del dialect["date_order"]
    dialect["time_column"] = 1
    Path("fit/fit.json").write_text(json.dumps(manifest))
    rows = parse_csv(run_skua("predict fit --draws 1 --from initial").stdout)
    assert [row["time"] for row in rows] == [10, 11, 12]

    for key, value in ("time_column", 9), ("header_record", 99), ("delimiter", "ab"):
        corrupt = manifest | {"dialects": {"data": dialect | {key: value}}}
        Path("fit/fit.json").write_text(json.dumps(corrupt))
        assert_refused("predict fit")


def test_a_format_1_fit_keeps_its_reading():
    """0.1.0 made this fit; its fit.json has the command. Every guard would refuse its inputs."""
    with tarfile.open(SOURCE / "tests/data/format_1_fit.tar.xz") as archive:
        archive.extractall()
    for _ in range(2):
        rows = parse_csv(run_skua("predict fit --draws 1 --from initial").stdout)
        assert [row["time"] for row in rows] == list(range(10, 31))
        assert {row["corner"] for row in rows} == {18}  # C[2, 1], with the labels as a column
        run_skua("resume fit --iterations 200 --no-report --threads 1", ANY_VERDICT)
