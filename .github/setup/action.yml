name: Set up transfuzz
description: Installs this checkout into .venv.

runs:
  using: composite
  steps:
    - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.12"
    - run: ci/make-env python .venv . --constraint ci/constraints.txt
      shell: bash
    # A persistent runner would keep each night's JAX for ever.
    - run: .venv/bin/transfuzz --no-settings env prune --unused-for 3d
      shell: bash
