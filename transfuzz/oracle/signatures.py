"""The part of an exception that stays the same as its program shrinks, and tells it from other faults."""

import re
from dataclasses import replace

from transfuzz.execution.outcomes import Raised
from transfuzz.oracle.verdict import Failure

_LONGEST = 100
# Where a message stops describing the fault and starts describing the program.
_PARTICULARS = re.compile(r"\s*(\w*[\[({<\d]|[.:]\s|\n|$)")

# XLA starts with a status code, and often goes on with a place or a pass, before it says what is wrong.
_STATUS = re.compile(r"[A-Z][A-Z_]{4,}(?=: )")
_XLA_CONTEXT = re.compile(r"(?i)during context \[[^]]*\]:|loc\(.*?\):|<unknown>:\d+:|\b(error|note):")
_XLA_FILE = re.compile(r"\((?:\S*/)?(\w+)\.\w+:\d+\)")
_XLA_PARTICULARS = re.compile(r"\s*(%|\w*[\[{]|\S*\d|\.\s|;|\n|$)")
_WITH_STATUS = re.compile(r"(\w+): ([A-Z][A-Z_]{4,})(?:: .*?)??( \[\S+\])?")

_MISSING_RULE = re.compile(r"(?is)\brule\b.{0,200}\bnot (yet )?implemented|file (an issue|a feature request)")


def is_missing_rule(error: Raised) -> bool:
    return error.type == "NotImplementedError" or bool(_MISSING_RULE.search(error.message))


def signature(error: Raised) -> str:
    return gist(error.type, error.message) + (f" [{error.frame}]" if error.frame else "")


def gist(name: str, message: str) -> str:
    message = message.strip()
    if status := _STATUS.match(message):
        rest = _XLA_FILE.sub(r"in \1:", _XLA_CONTEXT.sub("", message[status.end() + 1 :])).strip()
        words = f"{status[0]}: {' '.join(_XLA_PARTICULARS.split(rest, maxsplit=1)[0].split())}"
    else:
        words = _PARTICULARS.split(message, maxsplit=1)[0]
    words = words[:_LONGEST].rstrip(".,:; ")
    return f"{name}: {words}" if words else name


def short_signature(signature: str) -> str:
    """As transfuzz 0.1.0 wrote it, into results and patterns: one of XLA's ended after its status code."""
    found = _WITH_STATUS.fullmatch(signature)
    return f"{found[1]}: {found[2]}{found[3] or ''}" if found else signature


def with_whole_signature(failure: Failure) -> Failure:
    """If it was stored with the short one, which its traceback completes."""
    found = _WITH_STATUS.fullmatch(failure.signature)
    if not found or failure.signature != short_signature(failure.signature):
        return failure
    _, is_there, rest = failure.detail.rpartition(f"{found[1]}: {found[2]}: ")
    whole = gist(found[1], f"{found[2]}: {rest}") + (found[3] or "")
    return replace(failure, signature=whole) if is_there else failure
