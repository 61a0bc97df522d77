"""What this JAX has that could be tested: its public functions, and the functions behind its rules."""

from __future__ import annotations

import contextlib
import dis
import functools
import importlib
import inspect
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, Iterator, Mapping

from .places import function, home, place, source

_TABLES = {
    "derivative": (
        "interpreters.ad",
        ["primitive_jvps", "primitive_linearizations", "primitive_transposes", "fancy_transposes"],
    ),
    "batching": ("interpreters.batching", ["fancy_primitive_batchers"]),
    "partial evaluation": (
        "interpreters.partial_eval",
        ["custom_partial_eval_rules", "partial_eval_jaxpr_custom_rules"],
    ),
    "discharge": ("state.discharge", ["_discharge_rules"]),
}
# Which https://docs.jax.dev/en/latest/api_compatibility.html leaves out, and some that are no library.
_UNSTABLE = {
    *("experimental", "extend", "core", "interpreters", "lib", "example_libraries"),
    *("tools", "version", "collect_profile"),
}
_REGISTERS = "ad.def", "ad.primitive_", "primitive_batchers", "batching.def", "_eval_rules", "discharge_rule"


def public_functions(modules: Mapping[str, str]) -> list[str]:
    """`modules` gives the prefix for the names of each. One of its own modules is a distribution."""
    return [
        name for prefix, path in modules.items() for name in _within(prefix, importlib.import_module(path))
    ]


def _within(prefix: str, module: Any) -> Iterator[str]:
    for name, value in sorted(vars(module).items()):
        if name.startswith("_") or inspect.isclass(value) or type(value).__module__ == "typing":
            continue
        if callable(value):
            yield f"{prefix}.{name}"
        elif inspect.ismodule(value) and prefix.endswith("stats"):
            yield from _within(f"{prefix}.{name}", value)


def rules() -> list[dict[str, Any]]:
    """Each function that is registered as a rule, in the order of the source."""
    _import_all_rules()
    found = {}
    for kind, (module, tables) in _TABLES.items():
        for table in tables:
            with contextlib.suppress(ImportError, AttributeError):  # this JAX has no such table
                for primitive, rule in getattr(importlib.import_module(f"jax._src.{module}"), table).items():
                    found.update({each.__code__: (kind, str(primitive)) for each in _functions(rule)})
    described = [
        _described(code, *facts)
        for code, facts in found.items()
        if home() / "jax" in Path(code.co_filename).parents
    ]
    by_place = {(each["file"], each["line"], each["name"]): each for each in described}
    return [by_place[key] for key in sorted(by_place)]


def _described(code: CodeType, kind: str, primitive: str) -> dict[str, Any]:
    file, lines = Path(code.co_filename).relative_to(home()).as_posix(), source(Path(code.co_filename))
    name = function(getattr(code, "co_qualname", code.co_name), code.co_firstlineno, lines)
    return {
        "file": file,
        "line": code.co_firstlineno,
        "name": code.co_name,
        "kind": kind,
        "primitive": primitive,
        "function": f"{file}:{name}" if code.co_name != "<lambda>" else "",  # a statement can hold several
        "places": [place(file, name, lines[line - 1]) for _, line in dis.findlinestarts(code) if line],
    }


def _import_all_rules() -> None:
    for file in sorted((home() / "jax").rglob("*.py")):
        if any(map(file.read_text(encoding="utf-8").__contains__, _REGISTERS)):
            with contextlib.suppress(ImportError):  # it needs TensorFlow, or another package
                importlib.import_module(".".join(file.relative_to(home()).with_suffix("").parts))


def _functions(rule: object, depth: int = 0) -> Iterator[FunctionType]:
    """A table often holds a general function, with the rule itself as an argument or in its closure."""
    if isinstance(rule, functools.partial):
        parts = [rule.func, *rule.args, *rule.keywords.values()]
    elif isinstance(rule, FunctionType):
        yield inspect.unwrap(rule)
        parts = list(inspect.getclosurevars(rule).nonlocals.values())
    else:
        parts = list(rule) if isinstance(rule, (tuple, list)) else []
    for part in parts if depth < 3 else []:
        yield from _functions(part, depth + 1)


def public_names() -> list[str]:
    """Those that JAX promises not to remove without a warning first. A deprecated one is not listed."""
    files = (file.relative_to(home()) for file in (home() / "jax").rglob("*.py"))
    paths = (file.parent.parts if file.stem == "__init__" else file.with_suffix("").parts for file in files)
    names = []
    for path in sorted(x for x in paths if not any(part[0] == "_" or part in _UNSTABLE for part in x)):
        with contextlib.suppress(ImportError):  # it needs another package
            module = importlib.import_module(".".join(path))
            names += [
                f"{module.__name__}.{name}" for name, value in vars(module).items() if _is_own(name, value)
            ]
    return names


def _is_own(name: str, value: Any) -> bool:
    """Rather than something that the module has imported for itself."""
    owner = getattr(value, "__module__", None) or getattr(value, "__name__", "jax")
    return not name.startswith("_") and not inspect.ismodule(value) and owner.startswith(("jax", "numpy"))
