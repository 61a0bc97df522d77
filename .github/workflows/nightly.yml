name: Nightly

on:
  schedule:
    - cron: "17 11 * * *"
  workflow_dispatch:
    inputs:
      seed:
        description: The seed of an earlier night. By default, a fresh one.
        default: ""

permissions:
  contents: read

concurrency: nightly

jobs:
  cpu:
    uses: ./.github/workflows/night.yml
    with:
      device: cpu
      runner: ubuntu-latest
      shards: 4
      seed: ${{ inputs.seed }}

  # The repository's variable GPU_RUNNER is the label of a runner with an NVIDIA card. Without one, these
  # jobs would wait for a day, so they show as skipped.
  gpu:
    if: vars.GPU_RUNNER != ''
    uses: ./.github/workflows/night.yml
    with:
      device: gpu
      runner: ${{ vars.GPU_RUNNER }}
      shards: 2
      seed: ${{ inputs.seed }}

  gpu-checks:
    if: vars.GPU_RUNNER != ''
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: { persist-credentials: false }
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: ci/make-env python .venv --editable ".[test]" "jax[cuda12]" --constraint ci/constraints.txt
      - run: PYTHON=.venv/bin/python ci/gpu-checks gpu-checks
      - if: always()
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: gpu-checks
          path: gpu-checks
