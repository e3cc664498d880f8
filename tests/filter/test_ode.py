"""Stiff reaction networks, and weight lost to the limits on solver steps and events."""

import math

import pytest
from harness import assert_mean, assert_near, parse_csv, run_json, run_skua, write_files

BINDING = """
param log10_k ~ uniform(-2, 6)
let k = 10^log10_k
start 0
initial { A = 100; B = 0 }
reactions { A -> B at k * A; B -> A at k * B }
observe { y ~ normal(B, 2) }
"""
BINDING_DATA = {1: 49.1, 2: 51.3, 60: 50.4}
# For k over 0.5 the solution slides along X = 1, where the rate is discontinuous.
SLIDING = """
param k ~ uniform(0, 0.501)
start 0
initial { X = 0.5 }
reactions { -> X at if X < 1 then k + 0.5 else 0; X -> at X }
observe { y ~ normal(X, SD) }
"""


def write_problem(model, data):
    rows = "".join(f"{time},{y}\n" for time, y in data.items())
    write_files({"model.skua": model, "data.csv": "time,y\n" + rows})


def simulate_ode(initial, reactions, times):
    model = f"start 0\ninitial {{ {initial} }}\nreactions {{ {reactions} }}\n"
    write_files({"model.skua": model + "observe { y ~ normal(A, 1) }"})
    return parse_csv(run_skua(f"simulate model.skua --deterministic --times {times}").stdout)


@pytest.mark.parametrize("log10_k", [-1, 1.5, 2, 4, 6, 10])
def test_reversible_binding_matches_its_closed_form(log10_k):
    write_problem(BINDING, BINDING_DATA)
    expected = sum(
        -0.5 * ((y + 50 * math.expm1(-2 * 10**log10_k * time)) / 2) ** 2
        - math.log(2 * math.tau**0.5)
        for time, y in BINDING_DATA.items()
    )
    result = run_json(f"loglik model.skua data.csv --deterministic --set log10_k={log10_k}")
    assert_near(result["loglik"], expected, 1e-6)


def test_stiff_posterior_matches_quadrature():
    write_problem(BINDING, BINDING_DATA)
    grid = run_json("grid model.skua data.csv --deterministic")["parameters"]["log10_k"]
    assert_near(grid["mean"], 3.057, 0.002)
    assert_near(grid["sd"], 1.70, 0.01)
    fit = run_json("fit model.skua data.csv --deterministic --seed 1 --no-report --max-time 60")
    assert_mean(fit["parameters"]["log10_k"], 3.057)


# Both sets of values are from deSolve's radau, with rtol = 1e-12 and atol = 1e-16.
def test_robertson_kinetics_match_desolve():
    reactions = "A -> B at 0.04 * A; B -> A at 1e4 * B * C; B -> C at 3e7 * B^2"
    rows = simulate_ode("A = 1; B = 0; C = 0", reactions, "0.4,40,4e5,4e10")
    expected_a = [0.985172113860, 0.715827068688, 4.93827452095e-3, 5.20834516440e-8]
    expected_b = [3.38639537895e-5, 9.18553476472e-6, 1.98499408794e-8, 2.08333817297e-13]
    assert [row["A"] for row in rows] == pytest.approx(expected_a, rel=1e-6, abs=0)
    assert [row["B"] for row in rows] == pytest.approx(expected_b, rel=1e-6, abs=0)


def test_relaxation_oscillator_matches_desolve():
    oregonator = """
        -> A at 77.27 * (B + A); A -> at 77.27 * A * (8.375e-6 * A + B)
        -> B at C / 77.27; B -> at (1 + A) * B / 77.27
        -> C at 0.161 * A; C -> at 0.161 * C"""
    rows = simulate_ode("A = 1; B = 2; C = 3", oregonator, "30,150,360")
    expected_b = [1512.778937450, 112.166438883, 1228.178521551]
    expected_c = [10358.5431266, 1.00778322908, 132.055494286]
    assert [row["B"] for row in rows] == pytest.approx(expected_b, rel=1e-6)
    assert [row["C"] for row in rows] == pytest.approx(expected_c, rel=1e-6)


def test_fast_irreversible_reactions_empty_their_states():
    reactions = "A -> B at 1e8 * A; B -> C at 0.1 * B; C -> D at 1e8 * C"
    rows = simulate_ode("A = 100; B = 0; C = 0; D = 0", reactions, "1,10,1000")
    expected = [-100 * math.expm1(-0.1 * time) for time in (1, 10, 1000)]
    assert [row["D"] for row in rows] == pytest.approx(expected, abs=1e-5)
    assert all(0 <= row["A"] < 1e-10 for row in rows)


def test_stiff_run_does_not_affect_the_next():
    write_problem(BINDING, BINDING_DATA)
    result = run_json("loglik model.skua data.csv --deterministic --set log10_k=4 --runs 3")
    assert len(set(result["values"])) == 1


def test_solver_limit_is_unknown_weight():
    write_problem(SLIDING.replace("SD", "0.1"), {10: 1})
    result = run_json("loglik model.skua data.csv --deterministic --set k=0.9", status=3)
    assert (result["unknown_weight"], result["lost_weight"], result["se"]) == (1, 0, "nan")
    assert "step limit" in result["warnings"][0]


def test_pole_is_lost_weight():
    model = "start 0\ninitial { X = 1 }\nreactions { -> X at X^2 }\nobserve { y ~ normal(X, 1) }"
    write_problem(model, {2: 1})
    result = run_json("loglik model.skua data.csv --deterministic", status=3)
    assert (result["unknown_weight"], result["lost_weight"]) == (0, 1)


def test_event_limit_is_unknown_weight_for_the_particles_that_reach_it():
    model = """
        start 0
        initial { fast ~ bernoulli(0.5); X = 0 }
        reactions { -> X at 1 + 1e9 * fast }
        observe { y ~ normal(fast, 1) }"""
    write_problem(model, {1: 0.5})
    result = run_json("loglik model.skua data.csv --particles 8 --runs 1 --seed 1", status=3)
    assert result["lost_weight"] == 0
    assert 0 < result["unknown_weight"] < 1
    density = math.exp(-0.125) / math.tau**0.5
    assert_near(result["loglik"], math.log((1 - result["unknown_weight"]) * density), 1e-9)
    assert "limit of 10000000 events" in result["warnings"][0]


def test_grid_distrusts_a_limit_only_next_to_posterior_mass():
    write_problem(SLIDING.replace("SD", "0.01"), {10: 0.7})
    result = run_json("grid model.skua data.csv --deterministic")
    assert_near(result["parameters"]["k"]["mean"], 0.2, 1e-4)
    write_problem(SLIDING.replace("SD", "0.05"), {10: 0.9})
    result = run_json("grid model.skua data.csv --deterministic", status=3)
    assert any("likelihood is unknown at k = 0.5" in warning for warning in result["warnings"])
