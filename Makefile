# Each target sets up what it needs in .venv.

VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
QUESTION ?= When did the bridge open?
CONTEXT ?= The bridge opened in 1964.
# As typed: make would otherwise expand a dollar sign.
override QUESTION := $(value QUESTION)
override CONTEXT := $(value CONTEXT)
export QUESTION CONTEXT

BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
MISSING := $(PYTHON) was not found: install Python $(VERSION), or name it with PYTHON=PATH

.PHONY: ask test lint benchmark-tools

ask: .venv/.core
	@$(BIN)/holoqa ask "$$QUESTION" --context "$$CONTEXT"

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark-tools: .venv/.test
	$(PIP) --group benchmarks

# Cleared, since an environment that another Python made cannot be converted.
.venv/.python: .python-version
	$(if $(shell $(PYTHON) -c 'print(1)' 2>/dev/null),,$(error $(MISSING)))
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/.core: .venv/.python pyproject.toml
	$(PIP) --editable .
	@touch $@

.venv/.test: .venv/.core
	$(PIP) --group test --editable ".[train,spacy,report,serve,mcp]"
	@touch $@
