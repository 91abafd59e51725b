PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
apt_install = echo "Installing with apt-get: $(1)" && $(AS_ROOT) apt-get update -qq \
	&& $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(1)

.PHONY: run test test-frameworks lint bench screenshots libraries-xcb libraries-offscreen

run: $(VENV)/.all libraries-xcb
	$(BIN)/mha-gui $(FILE)

test: $(VENV)/.dev libraries-offscreen
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 $(ARGS)

test-frameworks: $(VENV)/.frameworks libraries-offscreen
	KERAS_BACKEND=torch $(BIN)/pytest -q -m frameworks $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev libraries-offscreen
	$(BIN)/python -m tests.benchmarks $(ARGS)

screenshots: $(VENV)/.dev libraries-offscreen
	$(BIN)/python -m tests.screenshots

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mha-gui needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { $(call apt_install,$(notdir $(PYTHON))-venv); }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.all $(VENV)/.dev $(VENV)/.frameworks: $(VENV)/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@$(BIN)/python -m compileall -q mha_gui
	@touch $@

libraries-xcb: $(VENV)/.all
libraries-offscreen: $(VENV)/.dev
libraries-xcb libraries-offscreen: libraries-%:
	@command -v apt-get >/dev/null || exit 0; \
	packages=$$($(BIN)/python -c 'from mha_gui.ui.display import lacking_packages as p; print(p("$*"))'); \
	[ -z "$$packages" ] || { echo "Qt lacks system libraries."; $(call apt_install,$$packages); }
