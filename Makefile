# Each target does its own set-up, in .venv. The demo runs on the Python of .python-version or any later one. The
# other targets need exactly that one, as onnxruntime and Ray have no build for the next.
VERSION := $(shell cat .python-version)
PYTHON ?= $(shell python$(VERSION) -c '' 2>/dev/null && echo python$(VERSION) || echo python3)
BIN := .venv/bin

.PHONY: demo test lint installs trackers

demo: .venv/base.stamp
	$(BIN)/streamreid demo

test: .venv/dev.stamp
	PATH="$$PATH:$(CURDIR)/.venv/mediamtx/bin" $(BIN)/python -m pytest --numprocesses auto

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .venv/typed && ln -sfn ../../plugins .venv/typed/streamreid_plugins
	$(BIN)/mypy

installs: .venv/dev.stamp
	$(BIN)/python -m pytest --numprocesses 2 .ci/test_installs.py

trackers: .venv/dev.stamp
	.ci/trackers

.venv/base.stamp: setup.cfg .python-version
	@.ci/venv "$(PYTHON)" $(VERSION) or-later
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev.stamp: setup.cfg .python-version
	@.ci/venv "$(PYTHON)" $(VERSION)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/base.stamp
