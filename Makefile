PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check

.PHONY: install run test test-production lint

install: .venv/.server

# For example: make run ARGS="--lan --port 8080"
run: install
	@exec $(BIN)/bluecast serve $(ARGS)

test: install .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile $(ARGS)

# The tests that touch the database, the broker or storage, again on PostgreSQL and Redis (see tests/services.yml).
test-production: install .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/python -m tests.services $(BIN)/pytest -n 2 --dist loadfile -m stores $(ARGS)

lint: install .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/bluecast makemigrations --check --dry-run

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Bluecast needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.server: pyproject.toml requirements.txt | $(BIN)/python
	@echo "Installing Bluecast into .venv; the first time takes a minute or two." >&2
	$(PIP) install --quiet --requirement requirements.txt --editable ".[server]"
	@touch $@

.venv/.dev: .venv/.server requirements-dev.txt
	$(PIP) install --quiet --constraint requirements.txt --requirement requirements-dev.txt --editable ".[server,train,dev]"
	@touch $@
