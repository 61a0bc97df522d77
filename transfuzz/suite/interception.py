"""Sees the calls of a function while it stays the same object, under every name that it has."""

import inspect
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

Hook = Callable[[tuple[Any, ...], dict[str, Any]], None]

_PLACEHOLDER = "what it calls"
_TEMPLATE = f"""
def outer({{cells}}):
    def forward(*args, **kwargs):
        __tracebackhide__, call = True, None
        if call:
            [{{cells}}]
        call = "{_PLACEHOLDER}"
        return call(args, kwargs)
"""


def intercept(function: FunctionType, hook: Hook) -> Callable[[], None]:
    """Gives what undoes it.

    A wrapper would be missed by every `from mylib import f` that has already run, and would break pickling
    and comparison by identity. So the function gets other code, which calls the hook and then the old code.
    """
    code, attributes = function.__code__, dict(vars(function))
    original = FunctionType(code, function.__globals__, None, function.__defaults__, function.__closure__)
    original.__kwdefaults__, original.__qualname__ = function.__kwdefaults__, function.__qualname__

    def call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        __tracebackhide__ = True
        hook(args, kwargs)
        return original(*args, **kwargs)

    def undo() -> None:
        function.__code__ = code
        if "__signature__" not in attributes:
            vars(function).pop("__signature__", None)

    vars(function)["__signature__"] = inspect.signature(function)
    function.__code__ = _forwarding(code, call)
    return undo


def _forwarding(like: CodeType, call: Callable[..., Any]) -> CodeType:
    """Python asks only that it have as many free variables."""
    cells = ", ".join(f"cell{i}" for i in range(len(like.co_freevars)))
    code = compile(_TEMPLATE.format(cells=cells), like.co_filename, "exec")
    while inner := next((each for each in code.co_consts if isinstance(each, CodeType)), None):
        code = inner
    constants = tuple(call if each == _PLACEHOLDER else each for each in code.co_consts)
    return code.replace(
        co_consts=constants,
        co_name=like.co_name,
        co_qualname=like.co_qualname,
        co_firstlineno=like.co_firstlineno,
    )
