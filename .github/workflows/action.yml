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
