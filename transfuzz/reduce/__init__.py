"""Makes a failing script small."""
