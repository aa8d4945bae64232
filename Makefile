PYTHON ?= python3
BIN := .venv/bin
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: test test-browser test-torch lint demo docs benchmark test-wheel

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q anfer
	touch $@

test: .venv/installed
	$(BIN)/pytest -n 2

test-browser: .venv/installed
	command -v chromium || { $(AS_ROOT) apt-get update && $(AS_ROOT) apt-get install --yes --no-install-recommends chromium; }
	$(BIN)/pip install --quiet --editable '.[browser]'
	$(BIN)/pytest tests/browser

test-torch: .venv/installed
	$(BIN)/pip install --quiet --editable '.[torch-tests]'
	$(BIN)/pytest -n 2 tests/with_torch

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: .venv/installed
	$(BIN)/python examples/transformer.py

benchmark: .venv/installed
	$(BIN)/pip install --quiet --editable '.[benchmark]'
	$(BIN)/python -m compileall -q anfer
	$(BIN)/python -m benchmarks

test-wheel: .venv/installed
	rm -rf build dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	tests/installed.sh $(PYTHON) dist/*.whl

docs: .venv/installed
	$(BIN)/python docs/list_operations.py
