name: Set up transfuzz
description: Installs this checkout into .venv.

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.12"
    - run: ci/make-env python .venv . --constraint ci/constraints.txt
      shell: bash
