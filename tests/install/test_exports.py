"""The symbols of the shared library."""

import re
import sys

import pytest
from harness import PROGRAM, SOURCE, run_command


@pytest.mark.skipif(sys.platform != "linux", reason="nm -D reads only ELF")
def test_the_library_exports_exactly_what_skua_h_declares():
    symbols = run_command(["nm", "-D", "--defined-only", PROGRAM.parent / "libskua.so"]).stdout
    exported = [line.split()[2] for line in symbols.splitlines()]
    header = (SOURCE / "include/skua.h").read_text()
    declared = re.findall(r"(?m)^SKUA_API[^(\n]*\b(skua_\w+)\(", header)
    assert declared
    assert sorted(exported) == sorted(declared)
