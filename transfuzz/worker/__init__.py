"""Runs source text inside the JAX under test.

This folder is run by path in that JAX's own interpreter, which may be as old as Python 3.9 and knows
nothing of transfuzz. So it imports only the standard library, NumPy, JAX and, relatively, itself.
"""
