# Each target makes the virtual environment that it needs. All it takes is Python, make and a C compiler.
PYTHON ?= python3
BIN := .venv/bin
CYTHON := $(shell find fastbandit/_core -name '*.pyx' -o -name '*.pxd')
CORE := $(CYTHON) setup.py

.PHONY: build test lint docs sanitize demo bench bench-compare bench-site baselines clean

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip setuptools Cython numba scipy
	$(BIN)/pip install --quiet --no-build-isolation --editable ".[dev]"
	touch $@ .venv/built

.venv/built: $(CORE) | .venv/ready
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

build: .venv/ready .venv/built

test: build
	$(BIN)/pytest --quiet --numprocesses 2

lint: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(CURDIR)/$(BIN):$$PATH" cython-lint $(CYTHON)
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml --allowlist tests/core/stubtest_allowlist.txt fastbandit._core
	$(BIN)/lint-imports --no-cache

# The API pages are generated anew each time, so that a removed name leaves no page behind.
docs: build
	rm -rf build/docs docs/generated
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/docs

# The tests on a copy that is built with bounds checks and AddressSanitizer. It needs GCC.
sanitize: .venv/ready
	rm -rf build/sanitize && mkdir -p build/sanitize && git ls-files | tar -cT - | tar -xC build/sanitize
	cd build/sanitize && FASTBANDIT_BOUNDS_CHECKS=1 CFLAGS="-fsanitize=address" LDFLAGS="-fsanitize=address" \
		$(CURDIR)/$(BIN)/python setup.py --quiet build_ext --inplace
	cd build/sanitize && ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		$(CURDIR)/$(BIN)/python -m pytest --quiet --numprocesses 2 $(ARGS)

demo: build
	$(BIN)/python examples/demo.py

bench: build
	$(BIN)/asv machine --yes > /dev/null
	$(BIN)/asv run --python=same --show-stderr $(ARGS)

# Fails if HEAD is slower than BASE, or has more regret, by more than FACTOR.
BASE ?= HEAD~1
FACTOR ?= 1.2
bench-compare: build
	$(BIN)/asv machine --yes > /dev/null
	$(BIN)/asv continuous --factor $(FACTOR) --interleave-rounds --show-stderr $(ARGS) $(BASE) HEAD

bench-site: build
	$(BIN)/asv publish

.venv-baselines/ready: benchmarks/comparisons/requirements.txt $(CORE)
	$(PYTHON) -m venv .venv-baselines
	.venv-baselines/bin/pip install --quiet --requirement $< --editable ".[optuna,plot]"
	touch $@

baselines: .venv-baselines/ready
	.venv-baselines/bin/python -m benchmarks.comparisons $(ARGS)

clean:
	rm -rf .venv .venv-baselines .asv build dist *.egg-info
	find fastbandit -name '*.so' -delete
