"""Tries calls in any context and any form against a base, and varies those that run changed lines.

What the base accepts is valid, and what it returns is expected. So a call may be a guess.
"""
