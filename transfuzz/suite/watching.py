"""Records the calls into a package: of its custom rules, its primitives and its public functions."""

import contextlib
import inspect
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import FrameType, FunctionType, ModuleType
from typing import Any

import jax
import jax.extend.core

from transfuzz.checking.recording import NotConcrete, RecordedCall, Recorder
from transfuzz.checking.termination import ends
from transfuzz.reference.subject import in_precision
from transfuzz.suite.interception import intercept

_CUSTOM = jax.custom_jvp, jax.custom_vjp
_KEPT, _LARGEST = 3, 2000  # calls of each function, and elements of each
_LOOKS = 150  # at the calls of one function, after which it runs undisturbed
_LARGEST_REPLAYED, _REPLAYING = 50_000, 30  # elements, and seconds in all
_OF_TESTS = re.compile(r"(^|[./_])(tests?|conftest|testing)([./_]|$)")


class _Recorded(Exception):
    """A replay has got as far as it was to go."""


class Watcher:
    def __init__(self, packages: Sequence[str]) -> None:
        self._packages, self._folders = packages, set[str]()
        self._recorder = Recorder(_KEPT, _LARGEST)
        self._staged = Recorder(2, _LARGEST_REPLAYED)  # by what has met tracers, the calls around that
        self._undo: dict[object, Callable[[], None]] = {}
        self._modules, self._imported = set[str](), 0
        self._looks, self._wanted, self._is_busy = Counter[str](), "", False
        self._names: dict[int, str] = {}  # of the custom functions that a module holds, by identity
        self.rules: dict[str, str] = {}  # for each rule and primitive, its place
        self.reached = set[str]()
        for kind in _CUSTOM:
            self._undo[kind] = intercept(vars(kind)["__call__"], self._on_custom)

    @property
    def has_seen_a_package(self) -> bool:
        return bool(self._modules)

    def look_for_modules(self) -> None:
        """It imports none, since the order of imports may matter to the tests."""
        if self._imported == len(sys.modules):
            return
        self._imported = len(sys.modules)
        own = [name for name in sys.modules if any(f"{name}.".startswith(f"{x}.") for x in self._packages)]
        for module in (sys.modules[name] for name in own if name in self._packages):
            self._folders.update(
                str(Path(each).resolve()) for each in getattr(module, "__path__", [module.__file__])
            )
        for name in sorted(set(own) - self._modules, key=lambda name: (name.count("."), name)):
            self._modules.add(name)
            if not _OF_TESTS.search(name):
                self._watch(name, sys.modules[name])

    def finish(self) -> dict[str, list[RecordedCall]]:
        """What was called only under a `jit` gets its values by running that call again, without `jit`."""
        deadline, recorded = time.monotonic() + _REPLAYING, self._recorder.calls()
        missing = [(name, calls) for name, calls in self._staged.calls().items() if name not in recorded]
        for name, calls in sorted(missing, key=lambda pair: pair[0] not in self.rules):
            for call in calls:
                if time.monotonic() < deadline and name not in self._recorder.calls():
                    self._wanted = name
                    ends(partial(_replay, call))
        for undo in self._undo.values():
            undo()
        return self._recorder.calls()

    def _watch(self, module_name: str, module: ModuleType) -> None:
        is_public = "._" not in module_name
        for attribute, value in list(vars(module).items()):
            name = f"{module_name}.{attribute}"
            with contextlib.suppress(Exception):  # a lazy or proxied attribute
                layers = list(_layers(value))
                if custom := next((x for x in layers if isinstance(x, _CUSTOM)), None):
                    if (place := self._place_of(custom)) and id(custom) not in self._names:
                        self._names[id(custom)], self.rules[name] = name, place
                elif isinstance(value, jax.extend.core.Primitive) and not _is_jaxs(value):
                    self._watch_primitive(value)
                elif is_public and not attribute.startswith("_") and self._is_own(layers[-1]):
                    self._watch_function(name, value, next(x for x in layers if isinstance(x, FunctionType)))

    def _watch_function(self, name: str, public: Callable[..., Any], function: FunctionType) -> None:
        def hook(args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
            self._note(name, public, args, kwargs)
            if self._looks[name] >= _LOOKS and name in self._recorder.calls():
                self._undo[function]()

        is_plain = not (inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function))
        if is_plain and function not in self._undo:
            self._undo[function] = intercept(function, hook)

    def _watch_primitive(self, primitive: Any) -> None:
        """Its params mean something only to the functions that bind it, so those are what is checked."""
        name, bind = f"the primitive {primitive.name}", primitive.bind

        def noted(*args: Any, **params: Any) -> Any:
            self.reached.add(name)
            self._undo[primitive]()
            return bind(*args, **params)

        if primitive not in self._undo and "bind" not in vars(primitive):
            primitive.bind, self.rules[name] = noted, ""
            self._undo[primitive] = partial(vars(primitive).pop, "bind", None)

    def _on_custom(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        custom, *rest = args
        if not (name := self._names.get(id(custom))) and (place := self._place_of(custom)):
            function = inspect.unwrap(getattr(custom.fun, "func", custom.fun))
            name = f"{function.__module__}.{getattr(function, '__qualname__', place)}"
            self.rules.setdefault(name, place)
        if name:
            self._note(name, custom, rest, kwargs)

    def _note(self, name: str, function: Callable[..., Any], args: Sequence[Any], kwargs: Any) -> None:
        self.reached.add(name)
        is_wanted = self._looks[name] < _LOOKS or self._wanted == name
        if self._is_busy or not is_wanted or jax.config.values["jax_check_tracer_leaks"]:
            return
        self._looks[name] += 1
        self._is_busy = True  # flattening may call the package
        try:
            self._record(name, function, args, kwargs)
        finally:
            self._is_busy = False
        if self._wanted == name and name in self._recorder.calls():
            raise _Recorded

    def _record(self, name: str, function: Callable[..., Any], args: Sequence[Any], kwargs: Any) -> None:
        with contextlib.suppress(Exception):  # no test may see that we look
            try:
                self._recorder.note(name, function, args, kwargs)
            except NotConcrete:
                if not self._wanted and (outermost := _outermost_transformation(sys._getframe())):
                    self._staged.note(name, *outermost)

    def _place_of(self, custom: Any) -> str:
        """Of its rule, or else of its function. It is empty unless one of those is the package's."""
        for part in filter(None, (getattr(custom, name, None) for name in ("jvp", "bwd", "fun"))):
            if self._is_own(function := inspect.unwrap(getattr(part, "func", part))):
                return f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
        return ""

    def _is_own(self, function: object) -> bool:
        file = function.__code__.co_filename if isinstance(function, FunctionType) else ""
        folder = next((each for each in self._folders if file.startswith(each)), None)
        return folder is not None and not _OF_TESTS.search(file.removeprefix(folder))


def _layers(value: Any) -> Iterator[Any]:
    """It, and what it wraps."""
    yield value
    if callable(value) and not inspect.isclass(value) and hasattr(value, "__wrapped__"):
        yield from _layers(value.__wrapped__)


def _is_jaxs(primitive: Any) -> bool:
    return any(primitive is each for each in vars(jax.extend.core.primitives).values())


def _outermost_transformation(frame: FrameType | None) -> tuple[Any, Any, Any] | None:
    """The function and the arguments of the call with which a test entered JAX."""
    found = None
    while frame:
        if frame.f_code.co_name in ("cache_miss", "reraise_with_filtered_traceback"):
            names = dict(frame.f_locals)
            is_jit = (
                getattr(names.get("fun"), "__name__", "") == "cache_miss"
            )  # whose own frame has the user's
            if not is_jit and names.keys() >= {"fun", "args", "kwargs"}:
                found = names["fun"], names["args"], names["kwargs"]
        frame = frame.f_back
    return found


def _replay(call: RecordedCall) -> None:
    with in_precision(call.x64):
        args, kwargs = call.arguments
        call.function(*args, **kwargs)
