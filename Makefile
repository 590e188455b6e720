PYTHON ?= python3
BIN := .venv/bin

.PHONY: book lab test lint

book: .venv/has-all
	$(BIN)/flexreg book

lab: .venv/has-all
	$(BIN)/flexreg lab

test: lint
	$(BIN)/pytest -n 2 --dist loadscope --nbval-lax tests flexreg_lab exercises solutions

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.PRECIOUS: .venv/has-%
.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@
