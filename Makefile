# Each target sets up what it needs. ARGS goes to the program: make run ARGS=photo.jpg
PYTHON ?= python3
BIN := .venv/bin
PREPARE := $(PYTHON) .ci/prepare.py

.PHONY: run test bench

run:
	@$(PREPARE)
	@if [ -n "$$DISPLAY$$WAYLAND_DISPLAY" ] || [ "$$(uname)" = Darwin ]; then \
		$(BIN)/kdviewer $(ARGS); \
	else \
		echo "There is no display, so the pages go to the folder rendered/ instead."; \
		$(BIN)/kdviewer render $(ARGS) --page all --out rendered; \
	fi

test:
	@$(PREPARE) dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest $(ARGS)

# These two variables would hold BLAS to another processor's kernels.
bench:
	@$(PREPARE) bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ARGS)
