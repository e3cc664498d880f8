# The front door. Meson does the building; tools/need installs missing system packages.
PREFIX ?= /usr/local
MESON_FLAGS ?=
# Options of tools/run-tests, as in: make test TESTS='--suite filter'
TESTS ?=
# The system's pytest sees the system's NumPy and xdist; one earlier on the PATH may not.
export PYTEST ?= $(firstword $(wildcard /usr/bin/pytest) pytest)

SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all
# Sets up the build directory $(1) once, with the options $(2).
setup = test -f $(1)/build.ninja || meson setup $(1) $(2) $(MESON_FLAGS)

.PHONY: all testable demo test test-unit test-clang test-asan test-tsan test-widths test-arm64 \
    test-install fuzz lint exact calibrate reliability bench install dist deb uninstall clean
.NOTPARALLEL:

all: need-build
	@$(call setup,build,-Dtests=disabled)
	@ninja -C build

need-%:
	@tools/need $(subst -, ,$*)

# Looks again for what the tests use, which may have been installed just now.
testable: need-build-test-r all
	@meson setup --reconfigure -Dtests=enabled build >/dev/null

demo: all
	mkdir -p build/demo
	cd build/demo && ../skua example seabird && ../skua fit seabird.skua seabird.csv --force

test: testable
	@tools/run-tests build $(TESTS)

test-unit: testable
	@tools/run-tests build --no-slow --no-pytest $(TESTS)

test-clang: need-build-test-r-clang
	@export CC=clang; $(call setup,build-clang)
	@SKUA_CC=clang tools/run-tests build-clang $(TESTS)

test-asan: need-build-test-clang
	@export CC=clang CFLAGS='$(SANITIZE)'; \
	    $(call setup,build-asan,-Db_sanitize=address -Db_lundef=false)
	@SKUA_CC=clang SKUA_CFLAGS='-g $(SANITIZE)' tools/run-tests build-asan -t 4 $(TESTS)

test-tsan: need-build-test-clang
	@export CC=clang; $(call setup,build-tsan,-Db_sanitize=thread -Db_lundef=false)
	@SKUA_CC=clang SKUA_CFLAGS='-g -fsanitize=thread' tools/run-tests build-tsan -t 4 $(TESTS)

test-widths: testable
	@for target in $$(tools/vector-targets); do \
	    echo "Kernels built with $$target"; \
	    SKUA_CFLAGS=$$target tools/run-tests build $(TESTS) || exit; \
	done

# Cross-compiles the library and the kernels, and runs them under emulation.
ARM64 = $(CURDIR)/build-arm64/sysroot
test-arm64: need-build-test-arm64
	@test -f $(ARM64)/cross.ini || tools/arm64-sysroot $(ARM64)
	@$(call setup,build-arm64,--cross-file $(ARM64)/cross.ini)
	@SKUA_CC=aarch64-linux-gnu-gcc SKUA_CFLAGS='-march=armv8-a --sysroot=$(ARM64)/root' \
	    tools/run-tests build-arm64 -t 4 --no-pytest \
	    $(or $(TESTS),--suite runtime --suite filter --suite infer)

# ROUTES is an expression of pytest's -k, as in: make test-install ROUTES=r_from
test-install: need-test-r-install deb
	@$(PYTEST) -m installation -k '$(ROUTES)' tests/install

# What the fuzzers learn stays in build-fuzz for their next run.
FUZZ = -max_total_time=$(or $(FUZZ_SECONDS),60) -artifact_prefix=build-fuzz/
fuzz: need-build-test-clang
	@export CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link'; \
	    $(call setup,build-fuzz,-Db_lundef=false)
	@ninja -C build-fuzz tests/fuzz_model tests/fuzz_files
	@mkdir -p build-fuzz/models build-fuzz/files
	@cp examples/*/*.skua tests/lang/literature/*.skua build-fuzz/models
	build-fuzz/tests/fuzz_model $(FUZZ) -dict=tests/lang/fuzz_model.dict build-fuzz/models
	build-fuzz/tests/fuzz_files $(FUZZ) build-fuzz/files tests/plan/fuzz_seeds

lint: need-lint testable
	@tools/check-layers
	@tools/check-advice
	@tools/lint

exact: need-test all
	Rscript tests/exact/seabird.R build/skua

calibrate: need-test all
	REPLICATES=$(or $(REPLICATES),500) $(PYTEST) -rP tests/exact/test_calibration.py

reliability: need-test all
	tests/reliability/run.py $(RELIABILITY)

bench: need-test all
	Rscript bench/run.R $(BENCH)

install: all
	meson configure build --prefix '$(PREFIX)'
	meson install -C build

# Both are made from the last commit, and left in build/meson-dist.
dist: need-dist all
	meson dist -C build --allow-dirty --no-tests --include-subprojects --formats gztar

deb: need-deb dist
	cd build/meson-dist && rm -rf source && mkdir source && \
	    tar -xf skua-*.tar.gz -C source --strip-components 1 && \
	    cd source && dpkg-buildpackage --build=binary --no-sign

uninstall:
	ninja -C build uninstall

clean:
	rm -rf build build-*
