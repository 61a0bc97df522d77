"""Tests to and from JSON data. A node is stored under the name of its class."""

from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import Any

import msgspec

import transfuzz.constructs
import transfuzz.ops.invoke  # noqa: F401
from transfuzz import migrations
from transfuzz.calls.call import Call, Point
from transfuzz.calls.context import Context, Layer
from transfuzz.ops.callee import Callee
from transfuzz.oracle.call_test import CallTest
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.oracle.scene import Scene
from transfuzz.oracle.script_test import ScriptTest
from transfuzz.oracle.testcase import Test
from transfuzz.program import walk
from transfuzz.program.nodes import Node, StoredEnum
from transfuzz.program.syntax import Program
from transfuzz.program.types import DType, Fill, Invalid, Origin, Type

FORMAT = 3
ERRORS = Invalid, ValueError, LookupError, TypeError, AttributeError  # of data that is no valid test
_STRUCTS = {each.__name__: each for each in (Callee, Call, Point)}


def to_json(test: Test) -> dict[str, Any]:
    return {"format": FORMAT, "program": _encode(test.program if isinstance(test, ProgramTest) else test)}


def from_json(data: dict[str, Any]) -> Test:
    if data.get("format") not in range(1, FORMAT + 1):
        raise ValueError(f"unknown program format {data.get('format')!r}")
    found = _decode(data["program"])
    if isinstance(found, Program):
        first = found.body.statements[0]  # format 2 had a call in a context as its one statement
        return first if isinstance(first, Test) else ProgramTest(migrations.program(found))
    if not isinstance(found, Test):
        raise TypeError(f"a {type(found).__name__} is no test")
    return found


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


def _decode(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(map(_decode, data))
    if not isinstance(data, dict):
        return data
    if (name := data["is"]) in _STRUCTS:
        return msgspec.convert(data, _STRUCTS[name])
    parts = {key: _decode(child) for key, child in data.items() if key != "is"}
    if name in migrations.NODES:
        return migrations.NODES[name](**parts)
    if name not in _classes():
        _classes.cache_clear()  # a user may have added a construct since
    if name not in _classes():
        raise ValueError(f"unknown node {name!r}")
    return _classes()[name](**parts)


@cache
def _classes() -> dict[str, type]:
    roots = Node, StoredEnum, Type, DType, Fill, Origin, CallTest, Scene, ScriptTest, Context, Layer
    return {cls.__name__: cls for root in roots for cls in _family(root)}


def _family(cls: type[object]) -> Iterator[type]:
    yield cls
    for subclass in cls.__subclasses__():
        yield from _family(subclass)
