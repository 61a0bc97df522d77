name: transfuzz
description: Tells what the JAX nightly, or a pull request to JAX, has broken.

inputs:
  mode:
    description: >-
      nightly runs repros of known bugs, checks of your functions and a campaign on the JAX nightly, and bisects
      what is new. pull-request runs a campaign on a checkout of JAX, against the commit that it is merged into.
    default: nightly
  time:
    description: How long to fuzz, such as 90s, 10m or 2h. By default 30m, and 5m for a pull request.
    default: ""
  min-programs:
    description: The job fails if fewer programs get a verdict. By default 200, and 20 for a pull request.
    default: ""
  jax:
    description: For a pull request, the folder of the checkout.
    default: .
  against:
    description: For a pull request, another base, as for `transfuzz run --against`.
    default: ""
  device:
    description: cpu, or gpu on a runner with an NVIDIA card.
    default: cpu
  regressions:
    description: Your own repro files or folders, separated by colons. Those of transfuzz run in any case.
    default: ""
  check:
    description: Your own functions, with the arguments of one `transfuzz check` on each line.
    default: ""
  with:
    description: Packages that your repros and functions need, separated by spaces. A dot is your repository.
    default: ""
  seed:
    description: By default, a fresh one.
    default: ""
  index-url:
    description: The package index with nightlies. By default, JAX's own.
    default: ""
  name:
    description: Names the artifact and the baseline. Give each job of a matrix its own.
    default: transfuzz

outputs:
  results:
    description: The folder with report.html, junit.xml and the findings.
    value: ${{ runner.temp }}/transfuzz/night/results

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.12"
        update-environment: false
    # The job's own Python stays as it is. So our steps alone get the folder of libpython, without which
    # this one starts only on GitHub's own runners. A persistent runner would keep each JAX for ever.
    - id: install
      run: |
        export LD_LIBRARY_PATH="$(dirname "$PYTHON")/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        echo "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"
        rm -rf "$RUNNER_TEMP/transfuzz"
        "$GITHUB_ACTION_PATH/ci/make-env" "$PYTHON" "$RUNNER_TEMP/transfuzz/env" "$GITHUB_ACTION_PATH" --constraint "$GITHUB_ACTION_PATH/ci/constraints.txt"
        "$RUNNER_TEMP/transfuzz/env/bin/transfuzz" --no-settings env prune --unused-for 3d
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
    - if: ${{ inputs.mode != 'nightly' && inputs.mode != 'pull-request' }}
      run: echo "::error::mode must be nightly or pull-request" && exit 2
      shell: bash
    - if: inputs.mode == 'pull-request'
      run: exec "$RUNNER_TEMP/transfuzz/env/bin/python" "$GITHUB_ACTION_PATH/ci/pull-request"
      shell: bash
      env:
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        PULL_REQUEST_OUT: ${{ runner.temp }}/transfuzz/night
        PULL_REQUEST_JAX: ${{ inputs.jax }}
        PULL_REQUEST_AGAINST: ${{ inputs.against }}
        PULL_REQUEST_BASE_SHA: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        PULL_REQUEST_HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        PULL_REQUEST_TIME: ${{ inputs.time }}
        PULL_REQUEST_MIN_PROGRAMS: ${{ inputs.min-programs }}
        PULL_REQUEST_DEVICE: ${{ inputs.device }}
        PULL_REQUEST_SEED: ${{ inputs.seed }}
    - if: inputs.mode == 'nightly'
      id: baseline
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/transfuzz/baseline
        key: ${{ inputs.name }}-${{ inputs.device }}-baseline-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}-${{ inputs.device }}-baseline-
    - if: inputs.mode == 'nightly'
      run: exec "$RUNNER_TEMP/transfuzz/env/bin/python" "$GITHUB_ACTION_PATH/ci/nightly"
      shell: bash
      env:
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        NIGHTLY_OUT: ${{ runner.temp }}/transfuzz/night
        NIGHTLY_BASELINE: ${{ runner.temp }}/transfuzz/baseline
        NIGHTLY_TIME: ${{ inputs.time }}
        NIGHTLY_MIN_PROGRAMS: ${{ inputs.min-programs }}
        NIGHTLY_DEVICE: ${{ inputs.device }}
        NIGHTLY_REGRESSIONS: ${{ inputs.regressions }}
        NIGHTLY_CHECK: ${{ inputs.check }}
        NIGHTLY_WITH: ${{ inputs.with }}
        NIGHTLY_SEED: ${{ inputs.seed }}
        NIGHTLY_INDEX_URL: ${{ inputs.index-url }}
    - if: always()
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      with:
        name: ${{ inputs.name }}-${{ inputs.device }}
        path: ${{ runner.temp }}/transfuzz/night
        overwrite: true
    - if: ${{ !cancelled() && inputs.mode == 'nightly' }}
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/transfuzz/baseline
        key: ${{ steps.baseline.outputs.cache-primary-key }}
