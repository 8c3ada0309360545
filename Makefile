# Every target sets up what it needs. `make run ARGS=ldmatrix.x4` and `make test ARGS="-k banks"` pass arguments on.
BIN := .venv/bin

QT_LIBRARIES := libglib2.0-0 libgl1 libegl1 libxkbcommon0 libfontconfig1 libdbus-1-3 \
	libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0
DISPLAY_TOOLS := xvfb xauth xdotool

.PHONY: run test lint bench docs qt-libraries test-setup
.NOTPARALLEL:

run: qt-libraries .venv/installed
	$(BIN)/mmaviz $(ARGS)

test: test-setup
	$(BIN)/python -m pytest -n auto $(ARGS)

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: test-setup .venv/installed-bench
	$(BIN)/python -m tests.benchmarks $(ARGS)

docs: qt-libraries .venv/installed
	$(BIN)/python tools/instruction_table.py
	$(BIN)/python tools/scene_schema.py
	$(BIN)/python tools/pictures.py

qt-libraries:
	@sh tools/system-packages.sh $(QT_LIBRARIES)

test-setup: .venv/installed-test
	@sh tools/system-packages.sh $(QT_LIBRARIES) $(DISPLAY_TOOLS) poppler-utils

$(BIN)/pip:
	@sh tools/make-venv.sh .venv $(PYTHON)

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check -e .
	$(BIN)/python -m compileall -q mmaviz
	@touch $@

.venv/installed-test: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check -e '.[test]'
	@touch .venv/installed $@

.venv/installed-bench: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check -e '.[bench]'
	@touch $@
