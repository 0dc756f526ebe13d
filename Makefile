PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/installed
	@exec $(BIN)/rejoinder serve --demo --port $(PORT)

# SLOW=1 adds the tests with real processes and long simulations; ARGS goes to pytest.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal $(if $(SLOW),--slow) $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# ARGS=--help lists the options, such as running other tools beside ours.
bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.side_by_side $(ARGS)

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Rejoinder needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements.txt -r requirements-dev.txt
	touch $@
