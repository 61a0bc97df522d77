"""Runs a script that has no cases, and takes the calls that it hands to JAX's transformations for those."""

from __future__ import annotations

import contextlib
import functools
import runpy
import sys
import time
import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Callable

import jax

from . import raised_errors
from .adapters import with_keywords
from .declarations import SKIPPABLE, Misuse, Options
from .recording import NotConcrete, RecordedCall, Recorder

_TRANSFORMATIONS = {"grad": "grad", "value_and_grad": "grad", "vmap": "vmap", "jit": "jit"}
_ENOUGH, _SECONDS = 3, 3  # calls from one line; and how long a script then gets to reach another
_MOST = 6  # calls


class _Seen(BaseException):
    """All that a training loop has to show."""


def names_in(source: str) -> list[str]:
    """Such as `grad_at_line_58`. Derivatives come first."""
    names = sorted(_recorded(source)[0], key=lambda name: not name.startswith("grad"))[:_MOST]
    if not names:
        raise Misuse(
            f"{source} has no function of no arguments that returns (fn, example_args), and run as a script "
            f"it hands no call to grad, vmap or jit{_recorded(source)[2]}"
        )
    return names


def load(source: str, name: str) -> tuple[Callable[..., Any], Sequence[Any], Options] | None:
    """It is checked under its own transformation alone."""
    if "_at_line_" not in name or name not in (calls := _recorded(source))[0]:
        return None
    call, kind = calls[0][name], name.partition("_")[0]
    args, kwargs = call.arguments
    varied = calls[1][name]
    static = [str(i) for i in range(len(args) + len(kwargs)) if varied is not None and i not in varied]
    skip = [each for each in SKIPPABLE if each != kind]
    return *with_keywords(call.function, args, kwargs), Options.of(static=static, skip=skip, recorded=True)


@functools.cache
def _recorded(source: str) -> tuple[dict[str, RecordedCall], dict[str, Any], str]:
    """The calls; the positions that each differentiates; and how the script ended, if that was badly.

    Without `jit`, a step of training hands real values to the `grad` inside it.
    """
    path, watcher, ending = str(Path(source).resolve()), _Watcher(str(Path(source).resolve())), ""
    sys.argv = [path]
    sys.path.insert(0, str(Path(path).parent))
    try:
        with watcher.watching(), jax.disable_jit():
            runpy.run_path(path, run_name="__main__")
    except (_Seen, SystemExit):
        pass
    except Exception as error:
        ending = f" before it raises {raised_errors.summary(error)}"
    return {name: calls[0] for name, calls in watcher.recorder.calls().items()}, watcher.argnums, ending


class _Watcher:
    def __init__(self, script: str) -> None:
        self.recorder = Recorder(kept=1, largest=float("inf"))
        self.argnums: dict[str, Any] = {}
        self._script, self._counts, self._latest = script, Counter[str](), time.monotonic()
        self._depth = 0  # of the derivatives and maps that are running, whose tracers a closure may hold
        self._is_on = False

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        originals = {name: getattr(jax, name) for name in _TRANSFORMATIONS}
        for name, original in originals.items():
            setattr(jax, name, self._watched(_TRANSFORMATIONS[name], original))
        self._is_on = True
        try:
            yield
        finally:
            self._is_on = False
            vars(jax).update(originals)

    def _watched(self, kind: str, transformation: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(transformation)
        def transform(*given: Any, **options: Any) -> Any:
            if not given:  # as a decorator with options
                return lambda f: transform(f, **options)
            f, *rest = given
            if kind == "jit":  # whose result has methods, and which now calls `f` as it is
                return transformation(self._noting(kind, f, f, None), *rest, **options)
            argnums = [*rest, options.get("argnums", 0)][0] if kind == "grad" else None
            inner = self._first_example(f) if kind == "vmap" else f
            return self._noting(kind, f, transformation(inner, *rest, **options), argnums)

        return transform

    def _first_example(self, f: Callable[..., Any]) -> Callable[..., Any]:
        """Only inside a `vmap` is it plain which axes are mapped."""

        @functools.wraps(f, updated=())
        def noted(*args: Any, **kwargs: Any) -> Any:
            if self._is_on and self._depth == 1:
                self._note("vmap", f, args, kwargs, None)
            return f(*args, **kwargs)

        return noted

    def _noting(self, kind: str, f: Callable[..., Any], call: Callable[..., Any], argnums: Any) -> Any:
        @functools.wraps(call, updated=())
        def noted(*args: Any, **kwargs: Any) -> Any:
            if self._is_on and not self._depth and kind != "vmap":
                self._note(kind, f, args, kwargs, argnums)
            self._depth += kind != "jit"
            try:
                return call(*args, **kwargs)
            finally:
                self._depth -= kind != "jit"

        return noted

    def _note(self, kind: str, f: Any, args: Any, kwargs: Any, argnums: Any) -> None:
        lines = (
            line for frame, line in traceback.walk_stack(None) if frame.f_code.co_filename == self._script
        )
        name = f"{kind}_at_line_{next(lines, 0)}"
        self._counts[name] += 1
        if self._counts[name] == 1:
            self._latest, self.argnums[name] = (
                time.monotonic(),
                [argnums] if type(argnums) is int else argnums,
            )
            with contextlib.suppress(NotConcrete):
                self.recorder.note(name, f, args, kwargs)
        elif self._counts[name] > _ENOUGH and time.monotonic() > self._latest + _SECONDS:
            raise _Seen
