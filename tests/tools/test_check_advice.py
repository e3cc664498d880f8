"""tools/check-advice, on small source trees."""

from pathlib import Path

import pytest
from harness import SOURCE, run_command


def run_check(path, code, status):
    Path(path).parent.mkdir(parents=True)
    Path(path).write_text(code)
    return run_command([SOURCE / "tools/check-advice"], status)


@pytest.mark.parametrize(
    "literal",
    ['"more --particles"', '"--%s needs"', '"with -o"', '"run `skua "\n "resume`"', r'"a\n--set"'],
)
def test_shell_syntax_in_the_library_is_reported(literal):
    result = run_check("src/filter/a.c", f"\nconst char *advice = {literal};\n", 1)
    assert "src/filter/a.c:2:" in result.stderr


@pytest.mark.parametrize(
    "path, code",
    [
        ("src/cli/a.c", 'f("--help");'),
        ("src/filter/a.c", '/* "--set" */ f(\'"\', --count, "more " OPTION("particles"), "-o");'),
    ],
)
def test_other_text_is_accepted(path, code):
    assert run_check(path, code, 0).stderr == ""
