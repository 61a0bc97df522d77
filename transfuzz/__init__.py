"""A fuzzer for compositions of JAX's transformations.

The command line, its files and `transfuzz.strategies.programs` are the public interface. Every other
module is internal.
"""

__version__ = "0.1.0"
