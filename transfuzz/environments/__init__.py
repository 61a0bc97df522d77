"""Builds and caches a Python environment for any release or nightly of JAX."""
