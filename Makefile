# Each target does its own set-up, in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lowest trackers

demo: .venv/base.stamp
	$(BIN)/streamreid demo

test: .venv/dev.stamp
	PATH="$$PATH:$(CURDIR)/.venv/mediamtx/bin" $(BIN)/python -m pytest --numprocesses auto

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .venv/typed && ln -sfn ../../plugins .venv/typed/streamreid_plugins
	$(BIN)/mypy

lowest trackers: .venv/dev.stamp
	PATH="$(CURDIR)/$(BIN):$$PATH" .ci/$@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base.stamp: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev.stamp: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/base.stamp
