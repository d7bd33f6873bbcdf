PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test test-gpu lint

demo: .venv/.installed
	$(BIN)/negvec demo

# node2vec is a program written for gensim. It runs on NumPy 2, though its metadata says not.
test: .venv/.installed-test
	$(BIN)/python -m pip install --quiet --no-deps node2vec==0.5.0
	$(BIN)/python -m pytest

# Without a card this runs the kernel in Triton's interpreter, and PyTorch's CPU build is enough.
test-gpu: .venv/.installed-test
	$(BIN)/python -m pip install --quiet torch==2.13.0 triton
	$(BIN)/python -m pytest tests/test_gpu.py

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-%: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
