PYTHON ?= $(shell checks/find_python.sh)
BIN := .venv/bin
# The first has what running needs, and the second also what the tests and the checks need.
RUNS := .venv/.runs
READY := .venv/.ready
INSTALL := $(BIN)/pip install --quiet --constraint requirements-lock.txt --editable

.PHONY: demo test lint docs check-editor check-english check-examples check-gpu check-package check-serving check-torch check-bazel lock

demo: $(RUNS)
	@$(BIN)/tt-correct examples/inventory.c

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadgroup --no-loadscope-reorder

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/mkdocs build

check-editor: $(READY)
	THEN=$(CURDIR)/checks/editor.sh checks/package.sh

check-english: $(READY)
	checks/english.sh

check-examples: $(READY)
	$(BIN)/python checks/readme.py
	$(BIN)/python docs/generators/picture.py | cmp - docs/repair.svg
	$(BIN)/jupyter-execute docs/tour.ipynb

check-gpu: $(READY)
	$(INSTALL) '.[gpu]'
	TT_KERAS_TEST_DEVICES=GPU $(BIN)/pytest -q tests/training/test_trainer.py

check-package: $(READY)
	PYTHON=$(PYTHON) checks/package.sh

check-serving: $(READY)
	PYTHON=$(PYTHON) checks/serving.sh

# torch stays out of the environment, where mypy would read it.
check-torch: $(READY) .venv/torch
	PYTHONPATH=$(CURDIR)/.venv/torch TT_KERAS_TEST_BACKEND=torch $(BIN)/pytest -q tests/layers/test_backends.py

check-bazel:
	buildifier -mode=check -lint=warn BUILD MODULE.bazel
	bazel query --lockfile_mode=off $(BAZEL_FLAGS) //:all

lock: $(READY)
	$(BIN)/uv pip compile --quiet --no-header --no-annotate --python-version 3.11 --extra dev \
		--constraints checks/constraints.txt --output-file requirements-lock.txt setup.py

$(BIN)/pip:
	$(or $(PYTHON),$(error Name a Python with PYTHON=...)) -m venv .venv

.venv/torch: | $(READY)
	$(BIN)/pip install --quiet --no-compile --target $@ torch==2.13.0

$(RUNS): setup.py requirements-lock.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

$(READY): setup.py requirements-lock.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@touch $(RUNS) $@
