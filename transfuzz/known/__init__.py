"""The checked-in repros: what their headers say, and whether a JAX behaves accordingly."""
