# Each target sets up what it needs in .venv.

PYTHON ?= python3
QUESTION ?= When did the bridge open?
CONTEXT ?= The bridge opened in 1964.
# As typed: make would otherwise expand a dollar sign.
override QUESTION := $(value QUESTION)
override CONTEXT := $(value CONTEXT)
export QUESTION CONTEXT

BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet

.PHONY: ask test lint benchmark-tools

ask: .venv/.core
	@$(BIN)/holoqa ask "$$QUESTION" --context "$$CONTEXT"

test: lint
	$(BIN)/pytest

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark-tools: .venv/.test
	$(PIP) --group benchmarks

.venv/.core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	@touch $@

.venv/.test: .venv/.core
	$(PIP) "pip>=25.1"
	$(PIP) --group test --editable ".[train,spacy,report,serve]"
	@touch $@
