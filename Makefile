BIN := .venv/bin
CORES ?= 2

.PHONY: setup demo test lint bench

setup: .venv/installed

# torch goes first and alone: its pin picks the build, and nothing else then asks for another.
.venv/installed: pyproject.toml constraints.txt
	python3 -m venv .venv
	$(BIN)/pip install --quiet $$(grep '^torch==' constraints.txt)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/snakemake --cores $(CORES) --max-threads 1 --quiet rules --configfile config/demo.yaml

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/mypy

test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses $(CORES) --dist loadfile

# Beside the peers, on a quiet machine. docs/performance.md has the slower benchmarks' commands.
bench: setup
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python benchmarks/autoencoder_step.py
	$(BIN)/python benchmarks/retrieval_speed.py
	$(BIN)/python benchmarks/rbm_update.py --threads $(CORES)
	$(BIN)/python benchmarks/reading.py
