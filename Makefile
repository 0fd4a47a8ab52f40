PYTHON ?= python3
VENV ?= .venv
PROCESSES ?= 2
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: install demo test lint
install: $(VENV)/installed

$(VENV)/installed: pyproject.toml setup.py
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --editable '.[dev]'
	touch $@

demo: install
	cat fixtures/sample/question.jsonl
	$(BIN)/allennlp predict fast fixtures/sample/question.jsonl

test: install
	$(BIN)/pytest --numprocesses $(PROCESSES) --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
