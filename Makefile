# PYTHON: any Python from 3.10 for the set-up; for gpu-check, one that has torch.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-faults test-real lint gpu-check bench catalog bounds stacks bytecode

run: .venv/installed
	$(BIN)/provision create --cuda 11.7 --with-pyg --dir build/example
	@command -v provision >/dev/null || echo 'First put the command on your PATH: . .venv/bin/activate'

test: bytecode
	$(BIN)/python -m pytest -n auto --maxprocesses 8 $(ARGS)

test-faults: bytecode
	$(BIN)/python -m pytest -n 4 -m slow $(ARGS)

test-real: bytecode
	$(BIN)/python -m pytest -n 2 --dist loadfile -m real $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Needs no set-up and no network.
gpu-check:
	$(PYTHON) provision/smoke/standalone --require-gpu --packages provision/catalog/data/gpu_packages.yml $(ARGS)

bench: bytecode
	$(BIN)/python benchmarks/compare.py $(ARGS)
	$(BIN)/python benchmarks/scaling.py

catalog: .venv/installed
	$(BIN)/python tools/measure_catalog.py $(ARGS)
	$(BIN)/python tools/measure_packages.py $(ARGS)

bounds: .venv/installed
	$(BIN)/python tools/measure_bounds.py $(ARGS)

stacks: .venv/installed
	$(BIN)/python tools/try_stacks.py $(ARGS)

# Under PYTHONDONTWRITEBYTECODE, each of the tests' thousands of commands would compile the source again.
bytecode: .venv/installed-dev
	@$(BIN)/python -m compileall -q provision

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "provision needs Python 3.10 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/installed
