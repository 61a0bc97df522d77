"""The JAX under test, and the processes in which it runs."""
