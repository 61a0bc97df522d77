"""The one exception that is the user's to fix."""


class UserError(Exception):
    """Bad input. The command line prints the message on one line and exits with status 2."""
