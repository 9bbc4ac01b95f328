# Every target makes its own environment in .venv, and needs only Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo docs test lint clean

demo: .venv/installed
	mkdir -p build
	$(BIN)/python examples/make_tables.py build
	$(BIN)/regretless replay build/latencies.csv --report build/report.html

docs: .venv/installed
	$(BIN)/python docs/make_reference.py
	$(BIN)/python examples/claims.py docs

test: .venv/installed-test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf .venv build

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
