"""What the code in a report of `check` imports."""

from ..reference.probes import axes_of, direction, floats, project, refill, stack

__all__ = ["axes_of", "direction", "floats", "project", "refill", "stack"]
