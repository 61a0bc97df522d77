"""How users name a function of theirs, and on which JAX it can be checked."""

from transfuzz.errors import UserError

OLDEST = "0.4.13"  # for all of `reference/`


def split(reference: str) -> tuple[str, str]:
    """The file or module, and the name, which is empty if there is none."""
    source, colon, name = reference.strip().rpartition(":")
    source, name = (source, name) if colon else (name, "")
    if not source or not all(map(str.isidentifier, name.split(".") if colon else ())):
        raise UserError(f"{reference!r} is not FILE_OR_MODULE:NAME, such as tests/cases.py:my_step")
    if not source.endswith(".py") and not all(map(str.isidentifier, source.split("."))):
        raise UserError(f"{source} is neither a .py file nor the name of a module")
    return source, name
