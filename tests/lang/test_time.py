"""Comparisons of time, against exact rational arithmetic."""

import math
from fractions import Fraction

import pytest
from harness import assert_refused, parse_csv, run_skua, write_files

PARAMETER = "param k ~ lognormal(0, 1)\n"


def simulate(model, times, options="--set k=1"):
    write_files({"model.skua": PARAMETER + model})
    return parse_csv(run_skua(f"simulate model.skua --times {times} {options} --seed 1").stdout)


def make_counting_model(condition, dt, start=0):
    return (
        f"start {start}\ninitial {{ n = 0 }}\nstep (dt = {dt}) {{ if {condition} {{ n += 1 }} }}\n"
        "observe { y ~ normal(n, k) }"
    )


def test_event_rounding():
    rows = simulate(
        """time weeks since 2023-01-02
        start 0
        initial { herd = 1000 }
        step (dt = 1/7) {
            herd += k * dt
            if t == 2023-01-11 { herd = herd / 2 }
        }
        observe { count ~ poisson(herd) }""",
        "1:3",
    )
    halved = (1000 + 10 / 7) / 2
    assert [row["herd"] for row in rows] == pytest.approx([1001, halved + 4 / 7, halved + 11 / 7])


# Each expression, with its exact value at time t for n steps in a time unit.
EXPRESSIONS = {
    "sum(t == j / n for j in -40..40)": lambda t, n: abs(t * n) <= 40,
    "sum(t != j / n for j in -40..40)": lambda t, n: 81 - (abs(t * n) <= 40),
    "sum(t < j / n for j in -40..40)": lambda t, n: sum(t * n < j for j in range(-40, 41)),
    "sum(t <= j / n for j in -40..40)": lambda t, n: sum(t * n <= j for j in range(-40, 41)),
    "sum(j / n < t for j in -40..40)": lambda t, n: sum(j < t * n for j in range(-40, 41)),
    "sum(t + dt >= j / n for j in 1..40)": lambda t, n: sum(t * n >= j for j in range(40)),
    "floor(n * t) - n * first": None,
    "ceil(n * (t - floor(t)))": lambda t, n: t % 1 * n,
    "floor(t / dt) - n * first": None,
    "round(n * (t - first) / 2)": None,
    "mod(t, 3 / n) == 0": lambda t, n: t * n % 3 == 0,
    "not mod(t, 2 / n)": lambda t, n: t * n % 2 == 0,
    "weight[mod(n * t, 3) + 1]": lambda t, n: [1, 10, 100][int(t * n % 3)],
    "phase[2] >= 3": lambda t, n: t % 1 * n >= 3,
    "sin(2 * pi * t) > 0": lambda t, n: 0 < t % 1 < Fraction(1, 2),
    "floor(n * clock)": None,
    "floor(-n * countdown)": None,
    "t - previous >= 1 / n": lambda t, n: 1,
    "abs(t - floor(t) - 3 / n) < 1e-9": lambda t, n: t % 1 * n == 3,
    "t - floor(t) < 3 / n + 1e-9": lambda t, n: t % 1 * n <= 3,
    "exp(-200 * (t - first)) > 0": lambda t, n: 1,
}


def get_exact_value(expression, time, steps_per_unit, start):
    if EXPRESSIONS[expression]:
        return EXPRESSIONS[expression](time, steps_per_unit)
    step_index = (time - start) * steps_per_unit
    if expression.startswith("round"):
        return round(step_index / 2)
    return step_index - 5 * ("countdown" in expression)


@pytest.mark.parametrize(("steps_per_unit", "start"), [(7, 0), (10, -2), (12, 1950), (365, 2020)])
def test_discontinuous_functions_of_time_are_exact(steps_per_unit, start):
    updates = "\n".join(f"total[{i + 1}] += ({e})" for i, e in enumerate(EXPRESSIONS))
    rows = simulate(
        f"""const n = {steps_per_unit}
        const first = {start}
        const weight = [1, 10, 100]
        start first
        initial {{
            total[1..{len(EXPRESSIONS)}] = 0
            clock = 0; countdown = 5 / n; previous = t - 1 / n
        }}
        step (dt = 1 / n) {{
            let phase[j in 1..200] = n * (t - floor(t)) * j / 2
            {updates}
            clock += dt; countdown -= dt; previous = t
        }}
        observe {{ y ~ normal(clock, k) }}""",
        f"{start + 1}:{start + 3}",
    )
    times = [start + Fraction(i, steps_per_unit) for i in range(3 * steps_per_unit)]
    actual = {e: rows[-1][f"total[{i + 1}]"] for i, e in enumerate(EXPRESSIONS)}
    expected = {
        e: sum(get_exact_value(e, time, steps_per_unit, start) for time in times)
        for e in EXPRESSIONS
    }
    assert actual == expected


def test_observe_compares_time_exactly():
    rows = simulate(
        """start 0
        initial { x = 0 }
        step (dt = gap) { x = x }
        observe { y ~ normal(floor(100 * t) + 1000 * (mod(t, 0.03) == 0), 1e-9 * k) }""",
        "0.01:0.6:0.01",
    )
    assert [round(row["y"]) for row in rows] == [i + 1000 * (i % 3 == 0) for i in range(1, 61)]


def test_event_between_steps():
    model = """time days since 2024-03-01
        start 2024-03-01
        initial { S = 1000; V = 0 }
        reactions (dt = 2) {
            if t == 2024-03-11 { V += 500; S -= 500 }
            S -> at 0.001 * k * S
        }
        observe { y ~ poisson(S + V) }"""
    write_files({"model.skua": PARAMETER + model})
    assert_refused(
        "simulate model.skua --times 7,14,21 --set k=1",
        r"model.skua:6:",
        r"holds at time 10, but no step begins there: the nearest are at 8.75 and 10.5",
        r"t <= T and T < t \+ dt",
    )
    for repaired in (
        model.replace("dt = 2", "dt = 1"),
        model.replace("t == 2024-03-11", "t <= 2024-03-11 and 2024-03-11 < t + dt"),
    ):
        assert [row["V"] for row in simulate(repaired, "7,14,21")] == [0, 500, 500]


@pytest.mark.parametrize(
    ("condition", "dt"),
    [
        ("mod(t, 1) == 0", 0.3),
        ("mod(t, 1) == 0", 3.5),
        ("mod(t + 2, 7) == 0", 2),
        ("not mod(t, 1)", 0.3),
        ("t != 10", 2),
        ("10 == t", 2),
        ("t - 10 == 0 and n < 1", 2),
        ("t == 7 or t == 10", 2),
        ("t == floor(t)", 0.3),
        ("t == round(t)", 0.3),
        ("t - floor(t) == 0.25", 0.1),
        ("floor(t) == 9", 2),
        ("sum(t == 7 + 3 * j for j in 0..1)", 2),
        ("t == 9 + k", 2),
    ],
)
def test_an_equality_between_steps_is_refused(condition, dt):
    write_files({"model.skua": PARAMETER + make_counting_model(condition, dt)})
    assert_refused("simulate model.skua --times 7,14,21 --set k=1", "no step begins there")


@pytest.mark.parametrize(
    ("condition", "dt", "expected"),
    [
        ("mod(t, 7) == 0", 0.3, 3),
        ("mod(t, 1) == 0", 0.1, 21),
        ("t == 100.1", 2, 0),
        ("t == 21", 2, 0),
        ("floor(t) == 10", 0.3, 3),
        ("ceil(t) == 10", 0.3, 4),
        ("round(t) == 9", 2, 1),
        ("mod(floor(t), 7) == 5", 0.5, 6),
        ("floor(t) != floor(t + dt)", 0.3, 21),
        ("t > 13.5 and t < 14.5 and mod(t, 1) == 0", 2, 1),
        ("mod(t, 1) == 0 and t > 13.5 and t < 14.5", 2, 1),
        ("t == 6 + k", 2, 1),
    ],
)
def test_an_equality_that_steps_meet_is_accepted(condition, dt, expected):
    assert simulate(make_counting_model(condition, dt), "7,14,21")[-1]["n"] == expected


def test_an_equality_is_followed_through_locals_and_loops():
    model = """const pulses = [7, 10]
        start 0
        initial { n = 0 }
        step (dt = 2) {
            let hour = 24 * t
            for j in 1..2 { if hour == 24 * pulses[j] { n += dt } }
        }
        observe { y ~ normal(n, k) }"""
    write_files({"model.skua": PARAMETER + model})
    assert_refused("simulate model.skua --times 7,14,21 --set k=1", "holds at time 10,")


def test_an_equality_with_a_free_parameter_is_refused():
    write_files({"model.skua": PARAMETER + make_counting_model("t == k", 1)})
    assert_refused("simulate model.skua --times 1:5", "the parameter `k` is continuous")
    rows = simulate(make_counting_model("t == ceil(k)", 1), "1:50", "")
    assert [row["n"] for row in rows] == [row["time"] > math.ceil(row["k"]) for row in rows]


def test_an_equality_in_observe_needs_some_row():
    model = """start 0
        initial { x = 0 }
        step { x = x }
        observe { y ~ normal(mod(t, 7) == 0, 1e-9 * k) }"""
    assert [round(row["y"]) for row in simulate(model, "6,8,14")] == [0, 0, 1]
    assert_refused("simulate model.skua --times 6,8,15 --set k=1", "at time 7, but no row")
