"""tools/need, with mocks of the package manager."""

import os
from pathlib import Path

import pytest
from harness import SOURCE, run_command, write_script


@pytest.fixture(autouse=True)
def mock_apt(working_directory, monkeypatch):
    """libgsl-dev and libcsv-dev are missing, and apt offers only the first."""
    write_script("bin/sudo", '"$@"')
    write_script("bin/apt-get", 'echo "$@" >>calls')
    write_script(
        "bin/dpkg-query", "case $4 in libgsl-dev | libcsv-dev) exit 1 ;; *) echo installed ;; esac"
    )
    write_script(
        "bin/apt-cache",
        r'printf "libgsl-dev:\n  Candidate: 2.7\nlibcsv-dev:\n  Candidate: (none)\n"',
    )
    monkeypatch.setenv("PATH", str(working_directory / "bin"), prepend=os.pathsep)


def test_installs_available_packages_and_reports_the_rest():
    done = run_command([SOURCE / "tools/need", "build"])
    assert "with apt: libgsl-dev libcsv-dev\n" in done.stdout
    assert Path("calls").read_text().endswith("recommends libgsl-dev\n")
    assert "Could not install them all" in done.stderr


def test_prints_nothing_when_nothing_is_missing():
    done = run_command([SOURCE / "tools/need", "arm64"])
    assert done.stdout + done.stderr == ""
