"""The guards accept valid series and detect faulty ones. guard_rates.py is the longer study."""

import csv

import pytest
from data.guard_rates import FAMILIES, find_guard, find_guards
from harness import SHARED, SOURCE, requires_shared

SERIES_COUNT = 25
# The total of exponential growth is exponential growth.
MIN_DETECTION = {"simulate_early_total": 0.04, "simulate_minus_one": 0.5}
INDEX_NAMES = {"time", "day", "week", "month", "year", "id", "person"}


@pytest.mark.parametrize("simulate", FAMILIES, ids=lambda simulate: simulate.__name__)
def test_simulated_series(simulate):
    guards, expected = find_guards(simulate, SERIES_COUNT, "."), FAMILIES[simulate]
    min_fraction = MIN_DETECTION.get(simulate.__name__, 0.75) if expected else 1
    assert guards.count(expected) >= min_fraction * SERIES_COUNT, guards


def read_numeric_columns(path):
    with path.open() as file:
        header, *rows = csv.reader(line for line in file if not line.startswith("#"))
    for name, cells in zip(header, zip(*rows, strict=True), strict=True):
        try:
            values = [None if cell in ("", "NA", ".") else float(cell) for cell in cells]
        except ValueError:
            continue
        if name.lower() not in INDEX_NAMES and len(values) > 1:
            yield name, values


@pytest.mark.parametrize(
    "directory",
    [SOURCE / "examples"]
    + [
        pytest.param(SHARED / name, marks=requires_shared) for name in ("data", "cases", "analyses")
    ],
    ids=lambda directory: directory.name,
)
def test_no_real_series_is_refused(directory):
    guards = {
        (path.name, name): find_guard(values, ".")
        for path in directory.rglob("*.csv")
        for name, values in read_numeric_columns(path)
    }
    assert len(guards) > 5
    # "other" is the rejection of a default-window counter for sparse columns, which is not a guess.
    assert {key: guard for key, guard in guards.items() if guard not in (None, "other")} == {}
