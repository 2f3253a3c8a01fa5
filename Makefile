PYTHON ?= python3.11
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint check-editor check-english check-gpu check-package check-serving check-bazel lock

demo: $(READY)
	@$(BIN)/tt-correct examples/inventory.c

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadgroup --no-loadscope-reorder

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-editor: $(READY)
	THEN=$(CURDIR)/checks/editor.sh checks/package.sh

check-english: $(READY)
	checks/english.sh

check-gpu: $(READY)
	$(BIN)/pip install --quiet --constraint requirements-lock.txt --editable '.[gpu]'
	TT_KERAS_TEST_DEVICES=GPU $(BIN)/pytest -q tests/training/test_trainer.py

check-package: $(READY)
	checks/package.sh

check-serving: $(READY)
	PYTHON=$(PYTHON) checks/serving.sh

check-bazel:
	buildifier -mode=check -lint=warn BUILD MODULE.bazel
	bazel query --lockfile_mode=off $(BAZEL_FLAGS) //:all

lock: $(READY)
	$(BIN)/uv pip compile --quiet --no-header --no-annotate --python-version 3.11 --extra dev \
		--constraints checks/constraints.txt --output-file requirements-lock.txt setup.py

$(READY): setup.py requirements-lock.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements-lock.txt --editable '.[dev]'
	@touch $@
