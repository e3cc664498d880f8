"""Models and programs that the tests of stored fits share."""

import os
from pathlib import Path

from harness import PROGRAM, parse_csv, run_command, write_files

BUILT_HELPERS = PROGRAM.parent / "tests/store"
FAST = "--threads 1 --max-time 120 --no-report"
CONSTANT_STATE = "initial { x = 0 }\nstep { x = 0 }\n"


def write_model(declarations="param m ~ normal(0, 1)", mean="m"):
    """Writes model.skua, which observes three values of y ~ normal(`mean`, 1), and data.csv."""
    model = f"{declarations}\n{CONSTANT_STATE}observe {{ y ~ normal({mean}, 1) }}\n"
    write_files({"model.skua": model, "data.csv": "time,y\n1,0.5\n2,1.5\n3,-1\n"})


def inject_faults(**variables):
    """An environment that preloads file_system_faults.c, which documents the variables."""
    return {
        **os.environ,
        "LD_PRELOAD": str(BUILT_HELPERS / "file_system_faults.so"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        **{name: str(value) for name, value in variables.items()},
    }


def read_chain_lines(directory):
    """For each chain file, its header and rows."""
    return [
        [line for line in path.read_text().splitlines() if not line.startswith("#")]
        for path in sorted(Path(directory).glob("chain-*.csv"))
    ]


def read_library_draws(directory):
    """The first chain's rows, as skua_read returns them."""
    return parse_csv(run_command([BUILT_HELPERS / "read_draws", directory]).stdout)
