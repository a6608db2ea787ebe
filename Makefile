PYTHON ?= python$(shell cat .python-version)
TORCH ?= torch==2.16.0
CPU_TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := .venv/bin
# Optional. A fifth of DuckDB's time on small tables goes to glibc's malloc.
TCMALLOC ?= $(wildcard /usr/lib/$(shell uname -m)-linux-gnu/libtcmalloc_minimal.so.4)

.PHONY: demo test lint install

demo: install
	$(BIN)/factmill demo demo

test: install
	env -u PYTHONDONTWRITEBYTECODE OMP_NUM_THREADS=1 LD_PRELOAD=$(TCMALLOC) \
		$(BIN)/pytest --numprocesses 2 --dist worksteal

# The wheel maps the root folders into one package. mypy and import-linter cannot follow that
# mapping, so they check the tree that a build lays out.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed
	$(BIN)/python -c "import setuptools; setuptools.setup()" --quiet build_py --build-lib build/typed
	cd build/typed && ../../$(BIN)/lint-imports --no-cache --no-logo ../../pyproject.toml
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p factmill

install: .venv/installed

# On Linux, PyPI's torch brings NVIDIA's libraries. With no GPU, PyTorch's own index is tried first.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	if [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
		$(BIN)/pip install --quiet --retries 1 --timeout 10 --index-url "$(CPU_TORCH_INDEX)" "$(TORCH)" \
		2>/dev/null || echo "No CPU-only torch at $(CPU_TORCH_INDEX). Using pip's usual index."; \
	fi
	$(BIN)/pip install --quiet "$(TORCH)"
	$(BIN)/pip install --quiet --editable ".[dask,dev,obo,rdf]"
	touch $@
