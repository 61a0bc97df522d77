"""Runs programs in parallel lanes within a budget, and shares the time between search and triage."""
