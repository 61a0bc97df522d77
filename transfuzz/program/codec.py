"""Programs to and from JSON data."""

from dataclasses import is_dataclass
from enum import Enum
from typing import Any

from transfuzz.program import syntax, walk
from transfuzz.program.syntax import Program
from transfuzz.program.types import DType

FORMAT = 1
_CLASSES = {
    cls.__name__: cls
    for cls in (DType, *vars(syntax).values())
    if isinstance(cls, type) and (is_dataclass(cls) or issubclass(cls, Enum))
}


def to_json(program: Program) -> dict[str, Any]:
    return {"format": FORMAT, "program": _encode(program)}


def from_json(data: dict[str, Any]) -> Program:
    if data.get("format") != FORMAT:
        raise ValueError(f"unknown program format {data.get('format')!r}")
    program: Program = _decode(data["program"])
    return program


def _encode(node: object) -> Any:
    if isinstance(node, tuple):
        return [_encode(child) for child in node]
    if isinstance(node, Enum):
        return {"is": type(node).__name__, "value": node.value}
    if names := walk.field_names(node):
        return {"is": type(node).__name__, **{name: _encode(getattr(node, name)) for name in names}}
    return node


def _decode(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(_decode(child) for child in data)
    if isinstance(data, dict):
        return _CLASSES[data["is"]](**{name: _decode(child) for name, child in data.items() if name != "is"})
    return data
