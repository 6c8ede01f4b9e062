PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BENCH_VENV ?= .venv-bench

.PHONY: demo test lint install accuracy bench

demo: install
	$(BIN)/shapelab train wbc
	$(BIN)/shapelab train wine

test: install
	$(BIN)/pytest -q --numprocesses=auto --maxprocesses=4 --dist=worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# For example: make accuracy ARGS="--tables development --models lattice"
accuracy: $(BENCH_VENV)/installed install
	$(BENCH_VENV)/bin/python -m benchmarks.accuracy $(ARGS)

# For example: make bench ARGS="--groups lattice". It rewrites those groups' tables on the page.
bench: $(BENCH_VENV)/installed install
	$(BENCH_VENV)/bin/python -m benchmarks.speed --page docs/speed.md $(ARGS)

# pyGAM holds scipy back, so the benchmarks have an environment of their own. It has bytecode, as a
# user's does, because a worker's start is timed.
$(BENCH_VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet --editable ".[bench,chem,cluster]"
	@touch $@

install: $(VENV)/installed $(VENV)/kernels-current

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile --editable ".[chem,dev]"
	@touch $@

# numba's cache does not notice an edit to a kernel that is called from another file.
$(VENV)/kernels-current: $(shell grep -rl --include='*.py' '^@.*kernel' shapelab) | $(VENV)/installed
	@find shapelab -name '*.nb[ic]' -delete
	@touch $@

include reproduce.mk
