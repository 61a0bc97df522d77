"""What runs inside the JAX under test.

These files are run by path in that JAX's own interpreter, which may be as old as Python 3.7 and knows
nothing of transfuzz. So they import only the standard library, NumPy, JAX and, relatively, each other.
"""
