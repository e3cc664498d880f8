"""The bash completion in packaging/skua.bash."""

import pytest
from harness import PROGRAM, SOURCE, run_command

# Takes the completion script, and then the words of the command line.
COMPLETE = """. "$1"; shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_skua "$1" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
echo "${COMPREPLY[*]}"
"""


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("re", "resume report"),
        ("fit --ou", "--output"),
        ("summary --part", ""),
        ("fit --resampling s", "systematic stratified"),
        ("fit --proposal ", "auto ram"),
        ("example sea", "seabird"),
        ("fit model", ""),
    ],
)
def test_completes(line, expected):
    script = SOURCE / "packaging/skua.bash"
    done = run_command(["bash", "-c", COMPLETE, "bash", script, PROGRAM, *line.split(" ")])
    assert done.stdout == f"{expected}\n"
