name: One night on one device

on:
  workflow_call:
    inputs:
      device: { type: string, required: true }
      runner: { type: string, required: true }
      shards: { type: number, required: true }
      seed: { type: string, default: "" }

permissions:
  contents: read

env:
  NIGHTLY_DEVICE: ${{ inputs.device }}
  NIGHTLY_SHARDS: ${{ inputs.shards }}
  NIGHTLY_SEED: ${{ inputs.seed }}
  NIGHTLY_TIME: 1h
  NIGHTLY_MIN_PROGRAMS: 1000
  NIGHTLY_BASELINE: baseline

jobs:
  # On the runner itself, since it takes the newest nightly that has wheels for its platform.
  plan:
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 15
    outputs:
      shards: ${{ steps.plan.outputs.shards }}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: { persist-credentials: false }
      - uses: ./.github/setup
      - id: plan
        run: .venv/bin/python ci/nightly plan
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with: { name: "${{ inputs.device }}-part-plan", path: night, overwrite: true }

  regress:
    needs: plan
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: { persist-credentials: false }
      - uses: ./.github/setup
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with: { name: "${{ inputs.device }}-part-plan", path: night }
      - run: .venv/bin/python ci/nightly regress
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with: { name: "${{ inputs.device }}-part-regressions", path: night, overwrite: true }

  shard:
    needs: plan
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: { persist-credentials: false }
      - uses: ./.github/setup
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with: { name: "${{ inputs.device }}-part-plan", path: night }
      # For the corpus.
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: baseline
          key: baseline-${{ inputs.device }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: baseline-${{ inputs.device }}-
      # With `exec`, the signal that cancels a job reaches the campaign, which saves what it has.
      - run: exec .venv/bin/python ci/nightly shard --shard "$SHARD"
        env:
          SHARD: ${{ matrix.shard }}
      - if: always()
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with: { name: "${{ inputs.device }}-part-shard-${{ matrix.shard }}", path: night, overwrite: true }

  # It runs after a failure too, to report what there is and to name what is missing.
  conclude:
    needs: [plan, regress, shard]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: { persist-credentials: false }
      - uses: ./.github/setup
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with: { pattern: "${{ inputs.device }}-part-*", merge-multiple: true, path: night }
      - id: baseline
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: baseline
          key: baseline-${{ inputs.device }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: baseline-${{ inputs.device }}-
      - run: .venv/bin/python ci/nightly conclude
      - if: always()
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with: { name: "${{ inputs.device }}-results", path: night, overwrite: true }
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: baseline
          key: ${{ steps.baseline.outputs.cache-primary-key }}
