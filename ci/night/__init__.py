"""The steps of `ci/nightly`, and `ci/pull-request`."""
