"""JAX's functions. `table.py` has a row on how to call each, and for some a meaning that the model knows."""
