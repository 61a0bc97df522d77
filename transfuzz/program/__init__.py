"""A program as frozen data: its syntax, its types, what JAX accepts, and its source text."""
