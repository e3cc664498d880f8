"""Installs the last commit by each route, and fits an example with the sources deleted.

`make test-install` makes the archive and the Debian package, and then runs these.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from harness import SOURCE, run_command

pytestmark = pytest.mark.installation

DISTRIBUTIONS = SOURCE / "build/meson-dist"


@pytest.fixture(autouse=True)
def empty_cache(working_directory, monkeypatch):
    monkeypatch.setenv("SKUA_CACHE", str(working_directory / "cache"))


def clone_source():
    run_command(["git", "clone", SOURCE.as_uri(), "source"])


def install_source(*make_variables):
    run_command(["make", "-C", "source", "install", f"PREFIX={Path.cwd()}/tree", *make_variables])
    shutil.rmtree("source")


def assert_program_fits(path):
    program = Path(path).resolve()
    Path("empty").mkdir()
    run_command([program, "example", "seabird"], cwd="empty")
    run_command([program, "fit", "seabird.skua", "seabird.csv", "--seed", "1"], cwd="empty")
    assert Path("empty/seabird-fit/report.html").stat().st_size > 0


def assert_r_package_fits(library="."):
    code = f"""library(skua, lib.loc = "{library}")
        seabird <- skua_example("seabird")
        stopifnot(skua_fit(seabird$model, seabird$data, seed = 1)$converged)"""
    run_command(["Rscript", "-e", code])


def test_program_from_debian_package():
    [package] = DISTRIBUTIONS.glob("skua_*.deb")
    run_command(["dpkg-deb", "--extract", package, "tree"])
    assert_program_fits("tree/usr/bin/skua")


def test_program_from_archive():
    [archive] = DISTRIBUTIONS.glob("skua-*.tar.gz")
    Path("source").mkdir()
    run_command(["tar", "-xf", archive, "-C", "source", "--strip-components", "1"])
    install_source("MESON_FLAGS=--wrap-mode=nodownload")
    assert_program_fits("tree/bin/skua")


def test_program_and_library_from_git():
    clone_source()
    install_source()
    assert_program_fits("tree/bin/skua")
    environment = os.environ | {
        "PKG_CONFIG_PATH": "tree/lib/pkgconfig",
        "LD_LIBRARY_PATH": "tree/lib",
    }
    flags = run_command(["pkg-config", "--cflags", "--libs", "skua"], env=environment).stdout
    run_command(["cc", "tree/share/doc/skua/own_likelihood.c", *shlex.split(flags), "-lm"])
    run_command(["./a.out"], env=environment)


def test_r_from_checkout():
    clone_source()
    run_command(["R", "CMD", "INSTALL", "-l", ".", "source/r"])
    shutil.rmtree("source")
    assert_r_package_fits()


def test_r_from_archive_passes_cran_checks(monkeypatch):
    clone_source()
    run_command(["R", "CMD", "build", "source/r"])
    shutil.rmtree("source")
    monkeypatch.setenv("_R_CHECK_CRAN_INCOMING_REMOTE_", "false")
    monkeypatch.setenv("_R_CHECK_SYSTEM_CLOCK_", "false")
    [archive] = Path().glob("skua_*.tar.gz")
    run_command(["R", "CMD", "check", "--as-cran", "--no-manual", archive], timeout=1800)
    log = Path("skua.Rcheck/00check.log").read_text()
    assert not re.search("ERROR|WARNING", log), log
    assert_r_package_fits("skua.Rcheck")


def test_r_from_git():
    clone_source()
    url = Path("source").resolve().as_uri()
    code = f"remotes::install_git('{url}', subdir = 'r', lib = '.', upgrade = FALSE)"
    run_command(["Rscript", "-e", code])
    shutil.rmtree("source")
    assert_r_package_fits()
