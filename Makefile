# `make run` and `make test` need only Python 3.11 or later. `make lint` needs Node too.

find_python = $(shell for python in python3 python3.15 python3.14 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, $(1)))' 2>/dev/null && echo $$python && break; done)
PYTHON ?= $(call find_python,11)
VENV ?= .venv
BIN = $(VENV)/bin
# How many processes run tests. 0 runs them in pytest's own, as a debugger needs.
JOBS ?= 2
NODE_MODULES = .ci/js/node_modules
# The peer needs Python 3.12, and both sides get the same interpreter.
BENCH_PYTHON ?= $(call find_python,12)
BENCH_HOME ?= .bench
PRODUCERS ?= .producers

.PHONY: compiled java-clients run fuzz bench pictures promises test test-all test-postgres test-producers lint lint-python lint-js

run: $(VENV)/installed
	$(BIN)/lineage-viewer demo $(ARGS)

# Tests start many processes, and where PYTHONDONTWRITEBYTECODE is set each would compile the source again.
compiled: $(VENV)/installed-test
	@$(BIN)/python -m compileall -q graphapp lineage_viewer

# Every feature, with a few browser journeys. `make test-all` adds the slow kinds, which pyproject.toml lists.
test: compiled
	$(BIN)/pytest -n $(JOBS) -m quick $(ARGS)

test-all: compiled
	$(BIN)/pytest -n $(JOBS) $(ARGS)

# The browser sees nothing of the database, and the slow tests of outside programs start their own PostgreSQL.
test-postgres: compiled
	$(BIN)/pytest -n $(JOBS) --postgres -m 'not browser and (quick or not programs)' $(ARGS)

# Live pipelines, whose rows say what is true. RECORD=1 renews the recordings that `make test` checks.
test-producers: compiled $(foreach producer,dbt airflow spark,$(PRODUCERS)/$(producer)/installed) $(PRODUCERS)/spark/jars $(PRODUCERS)/flink
	PRODUCERS_HOME=$(PRODUCERS) $(BIN)/pytest -n $(JOBS) tests/producers/live $(ARGS)

# The tests in tests/fuzz, many times over and with a new seed. A failure names its seed.
fuzz: export FUZZ_ROUNDS ?= 30
fuzz: export FUZZ_SEED ?= $(shell date +%s)
fuzz: $(VENV)/installed-test
	$(BIN)/pytest tests/fuzz $(ARGS)

pictures: $(VENV)/installed-test
	$(BIN)/python -m docs.make_pictures

promises: $(VENV)/installed-test
	$(BIN)/python -m tests.promises.release

bench: $(BENCH_HOME)/ours/installed $(BENCH_HOME)/peer/installed $(if $(shell command -v mvn),.ci/java/lib $(BENCH_HOME)/marquez/lib)
	@$(BENCH_HOME)/ours/bin/python -m benchmarks --home $(BENCH_HOME) $(ARGS)

java-clients: .ci/java/lib

lint: lint-python lint-js

# mypy and makemigrations load the settings, which must not touch the user's data.
lint-python: export LINEAGE_DATA_DIR = $(abspath $(VENV))/lint-data
lint-python: export LINEAGE_DATABASE_URL =
lint-python: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@! grep -rnE --include='*.py' '^ *from tests[a-z_.]*(\.| import )test_' tests || { echo "Move what tests share to tests/support/."; exit 1; }
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

lint-js: $(NODE_MODULES)/.package-lock.json
	$(NODE_MODULES)/.bin/eslint --config .ci/js/eslint.config.js --max-warnings 0 static
	$(NODE_MODULES)/.bin/tsc --project .ci/js

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or later was not found. Install it, or name it: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

$(BENCH_HOME)/ours/bin/pip $(BENCH_HOME)/peer/bin/pip:
	@test -n "$(BENCH_PYTHON)" || { echo "Python 3.12 or later was not found. Name it: make bench BENCH_PYTHON=/path/to/python"; exit 1; }
	$(BENCH_PYTHON) -m venv $(@:/bin/pip=)

$(BENCH_HOME)/ours/installed: pyproject.toml | $(BENCH_HOME)/ours/bin/pip
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable '.[bench]'
	@touch $@

$(BENCH_HOME)/peer/installed: | $(BENCH_HOME)/peer/bin/pip
	$(@D)/bin/pip install --quiet --disable-pip-version-check 'data-rentgen[server,consumer,postgres]==0.7.2'
	@touch $@

$(BENCH_HOME)/marquez/lib: benchmarks/marquez_server/pom.xml
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies -DoutputDirectory=$(abspath $@)

$(NODE_MODULES)/.package-lock.json: .ci/js/package-lock.json
	npm ci --prefix .ci/js --no-audit --no-fund

.ci/java/lib: .ci/java/pom.xml
	rm -rf $@
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies -DoutputDirectory=lib

$(PRODUCERS)/%/installed: tests/producers/pipelines/%.requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

$(PRODUCERS)/spark/jars:
	for jar in io.openlineage:openlineage-spark_2.12:1.53.0 org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.9.2 \
		io.delta:delta-spark_2.12:3.3.2 io.delta:delta-storage:3.3.2; do \
		mvn --quiet --batch-mode dependency:copy -Dartifact=$$jar -DoutputDirectory=$@ || { rm -rf $@; exit 1; }; done

$(PRODUCERS)/flink: tests/producers/pipelines/flink/pom.xml
	rm -rf $@
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies -DoutputDirectory=$(abspath $@)
