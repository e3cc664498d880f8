"""One-state models whose paths have several modes, or whose data conflict with the dynamics."""

import math
from dataclasses import dataclass

from filter.grid_filter import (
    compute_grid_loglik,
    neg_binomial_log_density,
    normal_log_density,
    poisson_log_density,
    student_t_log_density,
)

OUTBREAK = [5, 1, 4, 4, 7, 3, 6, 8, 9, 2, 7, 4, 2, 9, 5, 5, 10, 6, 10, 8, 8, 15, 7, 7, 9, 12, 10]
OUTBREAK += [12, 15, 22, 19, 19, 18, 26, 20, 25, 25, 22, 18, 25]
NOISE = [0.3, -0.8, 1.1, 0.2, -1.4, 0.6, -0.1, 0.9, -0.5, -1.0] * 4


@dataclass
class Case:
    observation: str
    log_density: object
    data: list
    initial: tuple = (-7, 0.5)
    coefficient: float = 1
    sd: float = 0.2
    bounds: tuple = (-14, 6)

    def get_files(self):
        model = (
            f"start 0\ninitial {{ x ~ normal{self.initial} }}\n"
            f"step {{ x ~ normal({self.coefficient} * x, {self.sd}) }}\n"
            f"observe {{ y ~ {self.observation} }}\n"
        )
        rows = "".join(f"{time},{y:.10g}\n" for time, y in enumerate(self.data, 1))
        return {"model.skua": model, "data.csv": "time,y\n" + rows}

    def compute_loglik(self):
        return compute_grid_loglik(
            self.data, self.log_density, self.initial, self.coefficient, self.sd, self.bounds
        )


def create_background_case(background, data=OUTBREAK, **fields):
    return Case(
        f"poisson({background} + exp(x))",
        lambda y, x: poisson_log_density(y, background + math.exp(x)),
        data,
        **fields,
    )


def create_student_t_case(signal):
    return Case(
        "student_t(4, x, 0.2)",
        lambda y, x: student_t_log_density(y, 4, x, 0.2),
        [level + 0.2 * noise for level, noise in zip(signal, NOISE, strict=True)],
        initial=(0, 0.5),
        bounds=(-8, 8),
    )


def create_log_concave_case(data):
    return Case(
        "poisson(exp(x))",
        lambda y, x: poisson_log_density(y, math.exp(x)),
        data,
        initial=(2, 0.5),
        sd=0.1,
        bounds=(-1, 7),
    )


CASES = {
    "background": create_background_case(4.95),
    "background_equal_modes": create_background_case(10.3),
    "background_high": create_background_case(12),
    "background_distant_start": create_background_case(4.95, initial=(-14, 0.5), bounds=(-19, 6)),
    "background_two_bursts": create_background_case(
        0.02,
        [0] * 12 + [40, 60, 40] + [0] * 25 + [2, 3, 2] + [0] * 12,
        initial=(0, 1),
        coefficient=0.6,
        sd=0.6,
        bounds=(-9, 8),
    ),
    "background_neg_binomial": Case(
        "neg_binomial(mean = 5 + exp(x), size = 30)",
        lambda y, x: neg_binomial_log_density(y, 5 + math.exp(x), 30),
        OUTBREAK,
    ),
    "background_normal": Case(
        "normal(5 + exp(x), 3)", lambda y, x: normal_log_density(y, 5 + math.exp(x), 3), OUTBREAK
    ),
    "saturating": Case(
        "normal(inv_logit(x), 0.1)",
        lambda y, x: normal_log_density(y, 1 / (1 + math.exp(-x)), 0.1),
        [1 / (1 + math.exp(7 - 0.28 * i)) + 0.1 * noise for i, noise in enumerate(NOISE)],
        bounds=(-12, 8),
    ),
    "saturating_from_above": Case(
        "normal(tanh(x), 0.3)",
        lambda y, x: normal_log_density(y, math.tanh(x), 0.3),
        [math.tanh(6 - 0.25 * i) + 0.3 * noise for i, noise in enumerate(NOISE)],
        initial=(6, 0.3),
        bounds=(-7, 12),
    ),
    "square": Case(
        "normal(x^2, 0.5)",
        lambda y, x: normal_log_density(y, x * x, 0.5),
        [4 + 0.5 * noise for noise in NOISE],
        initial=(0.1, 1),
        bounds=(-6, 6),
    ),
    "student_t_outlier": create_student_t_case([0] * 20 + [5] + [0] * 19),
    "student_t_shift_10": create_student_t_case([0] * 20 + [2] * 20),
    "student_t_shift_20": create_student_t_case([0] * 20 + [4] * 20),
    "student_t_shift_and_outlier": create_student_t_case([0] * 8 + [4] + [0] * 11 + [-4] * 20),
    "poisson_outlier": create_log_concave_case([7, 8, 6] * 5 + [150] + [7, 8, 6] * 5),
    "poisson_shift_30": create_log_concave_case([7, 8, 6] * 5 + [150, 140, 160] * 5),
}
