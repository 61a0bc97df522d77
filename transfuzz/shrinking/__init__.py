"""Edits of a program: those that make it smaller, and those that take the trigger of a known bug away."""
