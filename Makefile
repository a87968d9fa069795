# Each target sets up what it needs. Only Python 3.11+ and make have to be there.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
CREW_VENV := .venv-crewai
GRAPHGPT_VENV := build/venv-graphgpt
NPM_SERVERS := tests/servers/npm

export DO_NOT_TRACK := 1
export OTEL_SDK_DISABLED := true
# The tests start hundreds of processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE
export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: demo test test-slow test-newest-graphgpt soak bench lint format schema constraints

demo: $(VENV)/.examples
	rm -rf build/demo && mkdir -p build/demo
	cd build/demo && $(BIN)/intentnet init --example analyze-and-report > /dev/null
	cd build/demo && $(BIN)/intentnet run "分析标的下跌原因并生成中文报告"

test: $(VENV)/.dev $(CREW_VENV)/.ready $(NPM_SERVERS)/node_modules
	$(BIN)/pytest -q -n auto -rs

test-slow: $(VENV)/.dev
	$(BIN)/pytest -q -rs -m slow

test-newest-graphgpt: $(GRAPHGPT_VENV)/.ready
	$(GRAPHGPT_VENV)/bin/pytest -q tests/graphgpt

soak: $(VENV)/.dev
	cd tests && $(BIN)/python -m crashing

# `make bench ONLY="versus disk"` runs some sections.
bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ONLY)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	for platform in linux darwin win32; do $(BIN)/mypy --platform $$platform || exit 1; done
	$(BIN)/mypy src/intentnet/examples/*/*/*.py
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

schema: $(VENV)/.dev
	$(BIN)/python -m intentnet.graph.schema > docs/graph.schema.json

# Pins what the environment holds now.
constraints: $(VENV)/.dev $(VENV)/.bench $(CREW_VENV)/.ready
	$(BIN)/pip freeze --exclude-editable --exclude uv > constraints.txt
	$(BIN)/uv pip freeze -q --exclude-editable --python $(CREW_VENV) > constraints-crewai.txt

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# A stamp for each extra.
$(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e ".[$*]"
	@touch $@

# CrewAI needs mcp 1, and the rest is tested with 2.
$(CREW_VENV)/.ready: pyproject.toml constraints-crewai.txt | $(VENV)/.dev
	$(BIN)/python tests/frameworks/make_crew_env.py $(CREW_VENV)
	@touch $@

# Without npm, the tests of its reference servers are skipped.
$(NPM_SERVERS)/node_modules: $(NPM_SERVERS)/package.json
	@if command -v npm > /dev/null; then \
		npm install --prefix $(NPM_SERVERS) --no-package-lock --no-audit --no-fund --silent && touch $@; \
	fi

# The newest GraphGPT that the extra allows. The main environment has the oldest.
$(GRAPHGPT_VENV)/.ready: pyproject.toml constraints.txt | $(VENV)/.dev
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(GRAPHGPT_VENV)
	grep -vi '^graphgpt' constraints.txt > $(GRAPHGPT_VENV)/constraints.txt
	$(BIN)/uv pip install -q --python $(GRAPHGPT_VENV) -c $(GRAPHGPT_VENV)/constraints.txt \
		-e ".[graphgpt]" deepseek-harness-sdk pytest pytest-asyncio pytest-timeout
	@touch $@
