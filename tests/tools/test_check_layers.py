"""tools/check-layers, on a small valid project to which each test adds a violation."""

from pathlib import Path

import pytest
from harness import SOURCE, run_command

PROJECT = {
    "meson.build": "layers = ['base', # not 'run'\n  'infer', 'run']",
    "include/skua.h": "#include <stddef.h>",
    "src/base/text.h": '#include "skua.h"',
    "src/infer/moves/walk.h": '#include "base/text.h"',
    "src/infer/tuning/scale.h": '#include "infer/moves/walk.h"',
    "src/infer/sampler.h": '#include "tuning/scale.h"',
    "src/run/job.h": '#include "infer/sampler.h"',
    "src/cli/display.h": "",
    "src/cli/main.c": '#include <skua.h>\n#include "display.h"',
    "r/src/convert.h": "",
    "r/src/job.c": '#include <R.h>\n#include <skua.h>\n#include "convert.h"',
}


def check_project(files, status):
    for name, text in (PROJECT | files).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return run_command([SOURCE / "tools/check-layers"], status).stderr


def test_accepts_a_valid_project():
    assert check_project({}, 0) == ""


@pytest.mark.parametrize(
    ("source", "directive", "header"),
    [
        ("src/base/text.c", '#include "run/job.h"', "src/run/job.h"),
        ("src/base/text.c", "#  include <run/job.h>", "src/run/job.h"),
        ("src/infer/moves/walk.c", '#include "../../run/job.h"', "src/run/job.h"),
        ("src/run/job.c", '#include "cli/display.h"', "src/cli/display.h"),
        ("src/cli/display.c", '#include "base/text.h"', "src/base/text.h"),
        ("r/src/convert.c", '#include "../../src/cli/display.h"', "src/cli/display.h"),
    ],
)
def test_rejects_an_include_across_layers(source, directive, header):
    assert f"{source}:2: includes {header}" in check_project({source: "\n" + directive}, 1)


@pytest.mark.parametrize("header", ["infer/tuning/scale.h", "infer/sampler.h"])
def test_rejects_a_cycle_of_directories(header):
    errors = check_project({"src/infer/moves/walk.c": f'#include "{header}"'}, 1)
    assert "include cycle" in errors
    assert f"src/infer/moves/walk.c:1: includes src/{header}" in errors
    assert "src/infer/tuning/scale.h:1: includes src/infer/moves/walk.h" in errors


def test_takes_the_order_from_meson_build():
    errors = check_project({"meson.build": "layers = ['base', 'run', 'infer']"}, 1)
    assert "src/run/job.h:1: includes src/infer/sampler.h" in errors


def test_rejects_a_directory_that_is_in_no_layer():
    assert "src/extra/x.c: is in none" in check_project({"src/extra/x.c": ""}, 1)
