"""The steps of `ci/nightly`."""
