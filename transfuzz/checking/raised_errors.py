"""What an exception says: where it came from, and whether JAX meant it."""

from __future__ import annotations

import contextlib
import importlib
import re
import traceback
from dataclasses import replace
from pathlib import Path

from ..reference.subject import FILE
from ..refusals import NO_BATCHING_RULE, NOT_IMPLEMENTED, OF_ANY_FUNCTION
from .anatomy import JAX_HOME
from .results import FAILED, FUNCTION, Result

_HERE = str(Path(__file__).parents[1]) + "/"
_EXAMPLES = f"{_HERE}regressions/"
_LONGEST = 500  # characters of a message
_MISTAKES = {
    "TracerBoolConversionError": "it branches in Python on a traced value; use jnp.where or lax.cond",
    "TracerArrayConversionError": "it hands a traced value to NumPy",
    "TracerIntegerConversionError": "it uses a traced value as a Python int",
    "ConcretizationTypeError": "it needs the concrete value of something traced",
    "NonConcreteBooleanIndexError": "the shape of a result depends on a traced mask",
    "TraceContextError": (
        "it changes a flax module that it closes over, which flax forbids under any transformation. Pass the "
        "module as an argument, as in check(lambda model, x: model(x), model, x), or call its eval() first"
    ),
    "CustomJVPException": "a custom_jvp closes over a value that is differentiated",
    "CustomVJPException": "a custom_vjp closes over a value that is differentiated",
}


def refusal(error: Exception, *, works_plainly: bool = False) -> str | None:
    """Why JAX refuses this by design, if it does. Only `vmap` needs rules that plain calls do not."""
    text = f"{type(error).__name__}: {error}"
    refusals = *OF_ANY_FUNCTION, NO_BATCHING_RULE if works_plainly else NOT_IMPLEMENTED
    return next((each.reason or gist(error) for each in refusals if each.matches(text)), None)


def failure(lead: str, error: Exception) -> Result:
    """With a cause only if the error itself shows one."""
    frames, frame = _frames(error), _own_frame(error)
    place = f"\n  at {frame.filename}:{frame.lineno}, in {frame.name}\n    {frame.line}" if frame else ""
    origin = frame or frames[-1]
    result = Result(
        FAILED,
        f"{lead} {gist(error)}{place.rstrip()}",
        actual=gist(error),
        signature=f"{type(error).__name__} at {origin.filename}:{origin.lineno}",
    )
    if evidence := _MISTAKES.get(type(error).__name__):
        return replace(result, cause=FUNCTION, evidence=evidence)
    if frame and frame is frames[-1]:
        excuse = f"It refuses: {gist(error)}" * (frame.line or "").startswith("raise ")
        return replace(result, cause=FUNCTION, evidence="its own code raises this", excuse=excuse)
    if re.match("Custom (JVP|VJP) .*rule", str(error)):
        return replace(result, cause=FUNCTION, evidence="its rule breaks JAX's contract")
    return result


def summary(error: BaseException) -> str:
    """On one line, with its place."""
    frame = _own_frame(error)
    return gist(error) + (f" (at {frame.filename}:{frame.lineno})" if frame else "")


def gist(error: BaseException) -> str:
    """Its first paragraph, on one line."""
    text = " ".join(
        re.split(
            r"(?<!:)\n\s*\n|\nThe error occurred|\nSee http| A function transformed by", str(error).strip()
        )[0].split()
    )
    text = text if len(text) <= _LONGEST else f"{text[:_LONGEST]} ..."
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def is_about_trees(error: Exception) -> bool:
    """Whether it combined trees that do not agree, which a leaf that is None can also mean."""
    in_a_map = any(frame.name.startswith("tree_map") for frame in _frames(error))
    return bool(re.search(r"(tree|type) structure" + r"|None|mismatch|Expected" * in_a_map, str(error)))


def _frames(error: BaseException) -> list[traceback.FrameSummary]:
    """JAX hides its own, and keeps them with the error's cause."""
    hidden = error.__cause__ if type(error.__cause__).__name__ == "UnfilteredStackTrace" else None
    return list(traceback.extract_tb((hidden or error).__traceback__))


def _own_frame(error: BaseException) -> traceback.FrameSummary | None:
    """The innermost that is the user's."""
    others = JAX_HOME, _HERE, FILE, "<frozen", contextlib.__file__, importlib.__file__
    return next(
        (
            frame
            for frame in reversed(_frames(error))
            if not frame.filename.startswith(others) or frame.filename.startswith(_EXAMPLES)
        ),
        None,
    )
