PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
INSTALLED := .venv/.installed
DEVELOPING := .venv/.developing
COMPILED := .venv/.compiled

.PHONY: demo run test lint bench kafka docs kernels lock setup clean

demo: $(INSTALLED)
	$(BIN)/orbwatch demo $(ARGS)

run: $(INSTALLED)
	$(BIN)/orbwatch run $(ARGS)

test: setup
	$(BIN)/pytest $(ARGS)

lint: $(DEVELOPING)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: setup
	$(INSTALL) --editable '.[bench]'
	@# The peer's classical detector needs none of its learning stack.
	$(INSTALL) --no-deps maneuver-detect==0.3.0
	$(BIN)/python -m benchmarks $(ARGS)

kafka:
	tools/kafka/broker.sh

docs: setup
	$(BIN)/python -m tools.export_schemas
	$(BIN)/python -m tools.settings_page

# After a change to a large kernel's arguments.
kernels: $(INSTALLED)
	$(BIN)/python -m tools.list_kernels >/dev/null

# The image's versions. Add ARGS=--upgrade for the newest.
lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --python-version 3.12 --python-platform linux --no-header --no-annotate \
		--output-file deploy/requirements.txt $(ARGS)

setup: $(COMPILED)

clean:
	rm -rf .venv

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

$(INSTALLED): pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

# uv links packages from its cache, so only the first set-up on a machine downloads PyTorch.
$(DEVELOPING): pyproject.toml | $(BIN)/uv
	$(INSTALL) --compile-bytecode --editable '.[dev]'
	touch $@ $(INSTALLED)

# Compiled ahead, so that no test waits for it. Each state of the source has its own folder of kernels.
$(COMPILED): $(DEVELOPING) $(shell find monitor -name '*.py')
	rm -rf monitor/__pycache__/kernels-*
	@echo 'Compiling the numerical kernels.' >&2
	$(BIN)/orbwatch demo --once --port 0 --log-level error >/dev/null 2>$@.log || { cat $@.log >&2; exit 1; }
	touch $@
