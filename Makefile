PYTHON ?= python3
VENV ?= .venv
PROCESSES ?= 2
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: install demo test lint help-text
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

# `allennlp --help` prints this file, so that it need not import every command.
help-text: install
	COLUMNS=80 $(BIN)/python -c "from dcmn_plugin.commands.main import run; run()" --help > dcmn_plugin/commands/help.txt

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
