name: Try the action

on: workflow_dispatch

permissions:
  contents: read

jobs:
  action:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: ./
        with:
          time: 5m
          min-programs: 50

  pull-request:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/checkout@v6
        with: { repository: jax-ml/jax, path: jax-checkout, fetch-depth: 2 }
      - uses: ./
        with: { mode: pull-request, jax: jax-checkout, against: HEAD^, name: pull-request }
