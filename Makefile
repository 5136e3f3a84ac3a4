PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
COMPILED := .venv/.compiled

.PHONY: demo run test lint bench kafka docs setup clean

demo: setup
	$(BIN)/orbwatch demo $(ARGS)

run: setup
	$(BIN)/orbwatch run $(ARGS)

test: setup
	$(BIN)/pytest $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: setup
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[bench]'
	@# The peer's classical detector needs none of its learning stack.
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps maneuver-detect==0.3.0
	$(BIN)/python -m benchmarks $(ARGS)

kafka:
	tools/kafka/broker.sh

docs: setup
	$(BIN)/python -m tools.export_schemas
	$(BIN)/python -m tools.settings_page

setup: $(COMPILED)

clean:
	rm -rf .venv

# uv links packages from its cache, so only the first set-up on a machine downloads PyTorch.
$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev]'
	touch $@

# Numba's cache misses a change in a kernel that another file calls, so any change clears it all.
$(COMPILED): $(INSTALLED) $(shell find monitor -name '*.py')
	find monitor stream -name '*.nb[ic]' -delete
	@echo 'Compiling the numerical kernels. This happens once, and takes about a minute.' >&2
	$(BIN)/orbwatch demo --once --port 0 --log-level error >/dev/null 2>$@.log || { cat $@.log >&2; exit 1; }
	touch $@
