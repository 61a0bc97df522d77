"""Finds the release, the nightly and the commit at which a script began or ceased to fail."""
