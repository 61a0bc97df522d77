"""Runs a user's script or command once, and says how it ended."""
