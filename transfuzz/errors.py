"""The exceptions that are the user's to fix."""


class UserError(Exception):
    """Bad input. The command line prints the message on one line and exits with status 2."""


class Unavailable(UserError):
    """One JAX, or one source of them, cannot be had. A search notes that and goes on without it."""
