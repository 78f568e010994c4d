PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: app test test-fast lint

app: .venv/app-ready
	$(BIN)/tirp app $(if $(PORT),--port $(PORT))

test: .venv/test-ready
	$(PYTEST)

# Leaves out the browser, the app's pages, the manual, the real data sets and what is marked slow.
test-fast: .venv/test-ready
	$(PYTEST) -m "not slow"

lint: .venv/test-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/app-ready: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

.venv/test-ready: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	touch $@ .venv/app-ready
