# Needs only Python 3.11+ and make: uv is installed into .tools, and the rest from uv.lock.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked --all-extras

.PHONY: demo test lint docs

demo: $(UV)
	$(UV) run --locked --no-dev sieve demo

test: $(UV)
	$(RUN) pytest -n auto

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

docs: $(UV)
	$(RUN) python docs/commands.py > docs/commands.md

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
