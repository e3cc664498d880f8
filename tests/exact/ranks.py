"""One replicate of simulation-based calibration, in a module that worker processes can import."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from harness import ANY_VERDICT, parse_csv, read_csv, run_skua

ROW_COUNT = 10
DRAW_COUNT = 99  # far fewer than the ESS, so nearly independent


class Replicate(NamedTuple):
    is_trusted: bool
    ranks: dict[str, float]


def thin_rows(rows):
    return [rows[math.floor((i + 0.5) * len(rows) / DRAW_COUNT)] for i in range(DRAW_COUNT)]


def compute_rank(truth, draws, uniform):
    """Returns a rank in (0, 1). `uniform`, in [0, 1), breaks the ties that counts have."""
    below_count = sum(draw < truth for draw in draws)
    return (below_count + math.floor(uniform * (draws.count(truth) + 1)) + 0.5) / (DRAW_COUNT + 1)


def run_replicate(model_path, options, seed):
    """Ranks each parameter, and the hidden state x at the middle row."""
    simulated = run_skua(f"simulate '{model_path}' --times 1:{ROW_COUNT} --seed {seed}").stdout
    truth = next(row for row in parse_csv(simulated) if row["time"] == ROW_COUNT / 2)
    with TemporaryDirectory(dir=model_path.parent) as directory:
        Path(directory, "data.csv").write_text(simulated)
        done = run_skua(
            f"fit '{model_path}' data.csv -o fit --no-report --threads 1"
            f" --seed {1_000_000 + seed} {options}",
            ANY_VERDICT,
            cwd=directory,
        )
        chains = [read_csv(f"{directory}/fit/chain-{chain}.csv") for chain in [1, 2, 3, 4]]
        paths = read_csv(f"{directory}/fit/paths.csv")
    draws = thin_rows([row for chain in chains for row in chain])
    samples = {name: draws for name in draws[0] if name in truth}
    samples["x"] = thin_rows([row for row in paths if row["time"] == truth["time"]])
    uniform = seed * 0.6180339887 % 1
    ranks = {
        name: compute_rank(truth[name], [row[name] for row in rows], uniform)
        for name, rows in samples.items()
    }
    return Replicate(done.returncode == 0, ranks)
