PYTHON ?= python3
BUDGET ?= 1000
BIN := .venv/bin
# One thread each: torch's threads slow to a crawl when they share cores. Tests often wait for a
# server, so three workers suit even two cores.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile
QUICK := analyst attacks defenders diagnosis engine inputs judges objectives search store text users
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# Modules are compiled on first import and not by pip, as most of them are never imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install browser run test quick lint bench docs

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	touch $@

# The HTML report is tested in the system's Chromium, or else in Playwright's.
browser: install
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { command -v apt-get && $(SUDO) apt-get update -qq \
			&& $(SUDO) apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core; } \
		|| $(BIN)/playwright install chromium

run: install
	$(BIN)/qd-arena search --budget $(BUDGET)

test: browser
	$(PYTEST) --no-loadscope-reorder

quick: install
	$(PYTEST) -m "not slow" $(addprefix tests/,$(QUICK))

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python scripts/cli_page.py

bench: install
	$(BIN)/python -m benchmarks.diagnosis
	$(BIN)/python -m benchmarks.recall
	$(BIN)/python -m benchmarks.hardening
