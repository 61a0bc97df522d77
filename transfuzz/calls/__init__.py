"""A call in a context: one function under a few transformations, its text, and which contexts to try.

`context`, `text`, `enumeration` and `helpers` also run beside the JAX under test, on Python 3.9 or later. So
they import only the standard library, NumPy and, relatively, each other.
"""
