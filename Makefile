PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := .venv/installed

.PHONY: demo test test-servers lint schema

demo: $(INSTALLED)
	mkdir -p demo
	$(BIN)/coscientist run --goal-file examples/goal.toml --db demo/demo.db
	$(BIN)/coscientist export --db demo/demo.db -o demo/hypotheses.md -o demo/hypotheses.json -o demo/hypotheses.csv

# The real model runs alone, because llama.cpp crawls when it shares its cores.
test: $(INSTALLED)
	$(BIN)/pytest -q -n 2 -m "not servers and not real_model"
	$(BIN)/pytest -q -m real_model

test-servers: $(INSTALLED)
	$(BIN)/pytest -q -m servers

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schema: $(INSTALLED)
	$(BIN)/python -c "import json; from coscientist.report.document import json_schema; print(json.dumps(json_schema(), indent=2))" > docs/export.schema.json

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
