PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: setup demo test lint ready

setup: .venv/dev-ready

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/demo-ready: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) ".[train]"
	touch $@

.venv/dev-ready: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) ".[dev]"
	touch $@ .venv/demo-ready

demo: .venv/demo-ready
	$(BIN)/bertcl demo

# Two workers of one thread each: the tests' tensors are too small to share among threads.
# xdist would leave the files with the fewest tests to the end, and those are the slowest.
test: export OMP_NUM_THREADS = 1
test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# Rebuilds the ready models and the graph from corpus/ and the public files in DATA, but not their card, README.md.
DATA ?= ../shared/data
ready: setup
	$(BIN)/python -m ready.build $(DATA) runs/ready
	cd src/bertcl/ready && rm -r model/parts model/revisions accurate/parts accurate/revisions
	cd runs/ready/teacher && cp -r bertcl.json parts revisions ../../../src/bertcl/ready/accurate
	cd runs/ready/model && cp -r bertcl.json parts revisions ../../../src/bertcl/ready/model
	$(BIN)/python -m bertcl.export.trace

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
