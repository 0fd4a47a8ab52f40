PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
MODEL := runs/quickstart/model.tar.gz

.PHONY: install demo test lint
install: $(VENV)/installed

$(VENV)/installed: pyproject.toml setup.py
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --editable '.[dev]'
	touch $@

$(MODEL): | install
	$(BIN)/allennlp train training_configs/quickstart.jsonnet -s $(@D) --force

demo: install $(MODEL)
	cat fixtures/sample/question.jsonl
	$(BIN)/allennlp predict $(MODEL) fixtures/sample/question.jsonl

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
