# Each target builds the environment that it needs. PYTHON is 3.11 or later.
PYTHON ?= python3
TIME ?= 1m

# The tests start hundreds of interpreters, and none should have to compile what another has.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: fuzz test test-slow hunt lint clean

# A finding is exit status 1, and a success here. The newest JAX may need a newer Python, which --jax finds.
fuzz: .venv/ready
	@.venv/bin/transfuzz run --jax latest --time $(TIME) || test $$? -eq 1

test: .venv-test/ready
	.venv-test/bin/pytest -n auto --dist worksteal -m "not slow"

test-slow: .venv-test/ready
	.venv-test/bin/pytest -n auto -m slow

hunt: .venv/ready
	.venv/bin/pytest -n auto --jax latest --hypothesis-profile hunt tests/test_fuzz.py

lint: .venv-test/ready
	ci/lint .venv-test

clean:
	rm -rf .venv .venv-test

.venv/ready: pyproject.toml
	ci/make-env "$(PYTHON)" .venv --editable ".[test]"

.venv-test/ready: pyproject.toml ci/constraints.txt
	ci/make-env "$(PYTHON)" .venv-test --no-compile --editable ".[test,lint,libraries]" --constraint ci/constraints.txt
