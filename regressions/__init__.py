"""One standalone script per reported bug. `docs/regressions.md` describes their headers."""
