PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint install

demo: install
	$(BIN)/shapelab train wbc
	$(BIN)/shapelab train wine

test: install
	$(BIN)/pytest -q

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(VENV)/installed $(VENV)/kernels-current

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[chem,dev]"
	@touch $@

# numba's cache does not notice an edit to a kernel that is called from another file.
$(VENV)/kernels-current: $(shell grep -rl --include='*.py' '^@kernel' shapelab) | $(VENV)/installed
	@find shapelab -name '*.nb[ic]' -delete
	@touch $@

include reproduce.mk
