"""Matrices whose labels are numbers."""

import pytest
from data.tables import copy_fault
from harness import assert_refused, copy_replacing, parse_csv, run_skua, write_files

MODEL = """const C{size} = read("c.csv")
initial {{ p = C[1, 1]; q = C[1, 2]; r = C[2, 1]; s = C[2, 2] }}
step {{ p = p }}
observe {{ y ~ normal(p + q + r + s, 1) }}
"""


def read_corner():
    row = parse_csv(run_skua("simulate model.skua --times 1:1").stdout)[0]
    return [row[name] for name in "pqrs"]


def test_matrix_labels_need_a_declared_size():
    copy_fault("matrix_labels")
    assert_refused("fit model.skua data.csv", r"`C\[1..2, 1..2\]` if they are labels")
    copy_replacing("model.skua", "model.skua", "^const C", "const C[1..2, 1..2]")
    assert read_corner() == [9, 4, 2, 6]
    copy_replacing("model.skua", "model.skua", r"1\.\.2\]", "1..3]")
    assert read_corner() == [0, 9, 18, 2]
    assert "constants   C[1..2, 1..3]" in run_skua("check model.skua").stdout


@pytest.mark.parametrize(
    ("table", "size"),
    [
        ('"0","18"\n9,4\n2,6\n', "[1..2, 1..2]"),
        ('"18","5"\n9,4\n2,6\n1,1\n', "[1..3, 1..2]"),
        ("0,18\n9,4\n2,6\n", "[1..2, 1..2]"),
        ("1,2\n9,4\n2,6\n", "[1..2, 1..2]"),
        ("5,18,65\n9,4,1\n2,6,1\n1,1,3\n", "[1..3, 1..3]"),
        ("0,9,4\n18,2,6\n", "[1..2, 1..2]"),
        ("alter;jung;alt\n5;9;4\n40;2;6\n", "[1..2, 1..2]"),
        ("X,V1,V2\n1,9,4\n2,2,6\n", "[1..2, 1..2]"),
        ("site,a,b,c\n7,9,4,0\n3,2,6,0\n", "[1..2, 1..3]"),
        ("age,0,18\nyoung,9,4\nold,2,6\n", "[1..2, 1..2]"),
        ("0,5,18\n5,9,4\n18,2,6\n", "[1..2, 1..2]"),
    ],
)
def test_other_numeric_labels(table, size):
    write_files({"model.skua": MODEL.format(size=""), "c.csv": table})
    assert_refused("check model.skua", "may be labels")
    write_files({"model.skua": MODEL.format(size=size)})
    assert read_corner() == [9, 4, 2, 6]


@pytest.mark.parametrize(
    ("table", "corner"),
    [
        ("1,2,3\n4,5,6\n", [1, 2, 4, 5]),
        ("1,2\n3,4\n5,6\n", [1, 2, 3, 4]),
        ("a,b,c\n1,2,3\n4,5,6\n", [1, 2, 4, 5]),
        ("young,old\n0,4\n2,6\n", [0, 4, 2, 6]),
        ("0,1,2\n1,0,1\n2,1,0\n", [0, 1, 1, 0]),
        ("low,mid,high\n0.2,0.3,0.5\n0.7,0.2,0.1\n", [0.2, 0.3, 0.7, 0.2]),
        ('"0,5",4\n2,6\n', [0.5, 4, 2, 6]),
        ("age,0,18\n0,9,4\n18,2,6\n", [9, 4, 2, 6]),
    ],
)
def test_unambiguous_matrices_need_no_size(table, corner):
    write_files({"model.skua": MODEL.format(size=""), "c.csv": table})
    assert read_corner() == corner


@pytest.mark.parametrize("table", ["9,4,1\n2,6,1\n", "old,young,age\n4,9,0\n6,2,18\n"])
def test_a_wrong_size_never_drops_values(table):
    write_files({"model.skua": MODEL.format(size="[1..2, 1..2]"), "c.csv": table})
    assert_refused("check model.skua", "which has 2 by 3 numbers")
