"""What a call in a context has to give: Python loops, finite differences, and the comparison of results.

This runs beside the JAX under test, which may know nothing of transfuzz. So it imports only the standard
library, NumPy, JAX and, relatively, modules that keep to the same. `compare` and `interpreter` serve any JAX
on Python 3.7, and the rest takes JAX 0.4.13 and Python 3.9.
"""
