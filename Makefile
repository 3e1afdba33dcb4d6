# Needs Python 3.11 or later, and make. Choose another interpreter with `make PYTHON=python3.12`.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: help demo test lint bench chaos eval test-model pin

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-11s %s\n", $$1, $$2 }' Makefile

demo: $(VENV)/.installed ## See it work, with simulated devices
	@$(BIN)/gateway demo

test: $(VENV)/.installed-dev ## Run the tests; ARGS goes to pytest
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: $(VENV)/.installed-dev ## Check style, types and import layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-dev ## Measure speed beside the baselines
	$(BIN)/python -m bench $(ARGS)

chaos: $(VENV)/.installed-dev ## Check the promises under crashes and outages
	$(BIN)/python -m chaos $(ARGS)

eval: $(VENV)/.installed ## Score the grammar on labelled phrases
	$(BIN)/python tools/evaluate_language.py $(ARGS)

test-model: $(VENV)/.installed-dev ## Run the tests that need a real language model
	$(BIN)/pytest tests/real_model -m real_model $(ARGS)

pin: ## Write the installed versions to constraints.txt
	{ echo '# The versions that the project is tested with. `make pin` writes this file.'; \
	  $(BIN)/python -m pip list --disable-pip-version-check --format freeze --exclude-editable --exclude pip; \
	} > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; name one with make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into $(VENV)..."
	@$(INSTALL) .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into $(VENV), with the development tools..."
	@$(INSTALL) '.[dev]'
	@touch $@ $(VENV)/.installed
