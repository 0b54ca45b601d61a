# Needs only Python 3.11 or later. Everything is installed into .venv.
PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
NEWEST := .venv/newest
ONLY_WINDOWS := ^arena/host/os/windows/
ONLY_LINUX := ^arena/host/(sandbox_selection|os/linux/|sandbox/(bubblewrap|confined|landlock))
# In the order of the folders, so that the slow files start first and the quick ones fill the gaps.
BY_FILE := -n 3 --dist loadfile --no-loadscope-reorder
# The tests start Python thousands of times, so let it keep what it has compiled.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all slow wine unit lowest newest lint docs benchmark

demo: .venv/installed
	$(BIN)/arena run configs/quickstart.yaml

test: .venv/installed-dev
	$(BIN)/pytest $(BY_FILE) -m 'not slow'

# Everything that `make test` leaves out. Wine keeps only one core busy, so it runs beside the rest.
test-all: .venv/installed-dev
	$(MAKE) --jobs 2 --output-sync wine slow lowest newest

slow: .venv/installed-dev
	$(BIN)/pytest $(BY_FILE) -m slow

wine: .venv/installed-dev
	$(BIN)/pytest tests/crossing

unit: .venv/installed-dev
	$(BIN)/pytest -n 2 -m 'not slow' tests/unit

# The wheel in real use, with each direct dependency at its floor and the indirect ones at their
# newest. Wheels only, since users need no compiler. The checkout is kept off pytest's path.
lowest: .venv/installed
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	grep -o 'hatchling>=[0-9.]*' pyproject.toml | tr '>' = >$(LOWEST)/backend.txt
	$(BIN)/uv build --quiet --wheel --python $(LOWEST) --out-dir $(LOWEST) \
		--build-constraints $(LOWEST)/backend.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		--requirements pyproject.toml --extra cluster --extra env --extra openspiel
	$(BIN)/uv pip install --quiet --python $(LOWEST) $(LOWEST)/*.whl hypothesis pexpect pytest pytest-xdist
	$(LOWEST)/bin/pytest -n 2 -o pythonpath=tests @tests/lowest.txt

# The quickstart and `make test` on the newest Python that conda-forge has. It needs micromamba.
# OpenSpiel's wheels come months after a new Python, so the tests that need it are left out.
newest: .venv/installed
	rm -rf $(NEWEST)
	micromamba create --yes --quiet --prefix $(CURDIR)/$(NEWEST)/python --channel conda-forge python
	$(NEWEST)/python/bin/python -m venv $(NEWEST)/venv
	$(BIN)/uv pip install --quiet --python $(NEWEST)/venv --editable '.[cluster,env,test]'
	$(NEWEST)/venv/bin/python --version
	$(NEWEST)/venv/bin/arena run configs/quickstart.yaml --out $(NEWEST)/quickstart
	$(NEWEST)/venv/bin/pytest $(BY_FILE) -m 'not slow and not openspiel'

# mypy runs once for each system, without the code that only the others load.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --platform linux --exclude '$(ONLY_WINDOWS)'
	$(BIN)/mypy arena bots --platform darwin --cache-dir .mypy_cache/darwin \
		--exclude '$(ONLY_LINUX)|$(ONLY_WINDOWS)'
	$(BIN)/mypy arena bots --platform win32 --cache-dir .mypy_cache/win32 \
		--exclude '$(ONLY_LINUX)|^arena/host/os/posix/'
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python -m arena.cli.command_reference docs/commands.md

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"arena needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
