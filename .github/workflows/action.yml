name: Try the action

on: workflow_dispatch

permissions:
  contents: read

jobs:
  action:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: { persist-credentials: false }
      - uses: ./
        with:
          time: 5m
          min-programs: 50

  pull-request:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: { persist-credentials: false }
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: { repository: jax-ml/jax, path: jax-checkout, fetch-depth: 2, persist-credentials: false }
      - uses: ./
        with: { mode: pull-request, jax: jax-checkout, against: HEAD^, name: pull-request }
