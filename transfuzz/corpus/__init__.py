"""Stored programs, the lines of JAX that each reaches, and which to try next."""
