"""Decides whether JAX ran a program right."""
