"""Checks a user's own function under every composition. `docs/check.md` says what is checked.

This runs in the caller's process, or in a worker on any JAX from 0.4.13. So, like `worker/`, it imports only
the standard library, NumPy, JAX and, relatively, itself; only a budget imports the fuzzer. `options`,
`domain`, `plan`, `results`, `refusals` and `driver` need no JAX, and also serve the process that directs a
worker.
"""
