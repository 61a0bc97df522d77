"""Programs to and from JSON data."""

from collections.abc import Iterator
from enum import Enum
from typing import Any

import msgspec

import transfuzz.constructs
import transfuzz.program.catalogued  # noqa: F401
from transfuzz.program import walk
from transfuzz.program.nodes import Node, Setting
from transfuzz.program.opaque import Callee
from transfuzz.program.syntax import Program
from transfuzz.program.trial import Call, Layer, Point
from transfuzz.program.types import DType, Fill, Invalid, Origin, Type

FORMAT = 2  # it has further nodes and fields, whose defaults mean what format 1 did
ERRORS = Invalid, ValueError, LookupError, TypeError, AttributeError  # of data that is no valid program
_STRUCTS = {each.__name__: each for each in (Callee, Call, Layer, Point)}


def to_json(program: Program) -> dict[str, Any]:
    return {"format": FORMAT, "program": _encode(program)}


def from_json(data: dict[str, Any]) -> Program:
    if data.get("format") not in (1, FORMAT):
        raise ValueError(f"unknown program format {data.get('format')!r}")
    classes = {
        cls.__name__: cls for root in (Node, Setting, Type, DType, Fill, Origin) for cls in _family(root)
    }
    program: Program = _decode(data["program"], classes)
    return program


def _encode(node: object) -> Any:
    if isinstance(node, tuple):
        return [_encode(child) for child in node]
    if isinstance(node, Enum):
        return {"is": type(node).__name__, "value": node.value}
    if isinstance(node, msgspec.Struct):
        return {"is": type(node).__name__, **msgspec.to_builtins(node)}
    if names := walk.field_names(node):
        return {"is": type(node).__name__, **{name: _encode(getattr(node, name)) for name in names}}
    return node


def _decode(data: Any, classes: dict[str, type]) -> Any:
    if isinstance(data, list):
        return tuple(_decode(child, classes) for child in data)
    if isinstance(data, dict) and data["is"] in _STRUCTS:
        return msgspec.convert(data, _STRUCTS[data["is"]])
    if isinstance(data, dict):
        if data["is"] not in classes:
            raise ValueError(f"unknown node {data['is']!r}")
        return classes[data["is"]](
            **{key: _decode(child, classes) for key, child in data.items() if key != "is"}
        )
    return data


def _family(cls: type[object]) -> Iterator[type]:
    yield cls
    for subclass in cls.__subclasses__():
        yield from _family(subclass)
