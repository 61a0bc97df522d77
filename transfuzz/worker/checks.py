"""Answers the requests of `transfuzz check`."""

from __future__ import annotations

import importlib
import sys
import traceback
import types
from dataclasses import asdict
from pathlib import Path
from typing import Any

_PACKAGE = "transfuzz_checking"
_sessions: list[Any] = []


def _checking(module: str) -> Any:
    """It becomes a package by hand, for the reason that `__main__.py` gives."""
    if _PACKAGE not in sys.modules:
        sys.modules[_PACKAGE] = package = types.ModuleType(_PACKAGE)
        package.__path__ = [str(Path(__file__).parent.with_name("checking"))]
    return importlib.import_module(f"{_PACKAGE}.{module}")


def answer(request: dict[str, Any]) -> dict[str, Any]:
    try:
        if "open" in request:
            options = _checking("options").Options.of(**request["options"])
            _sessions.append(
                _checking("session").Session(*_checking("loading").load(*request["open"]), options)
            )
            return asdict(_sessions[-1].signature)
        if "step" in request:
            return asdict(_sessions[-1].run(_checking("plan").Step.from_json(request["step"])))
        if "code" in request:
            return {"code": _sessions[-1].code(_checking("plan").Step.from_json(request["code"]))}
        return {"notes": _sessions[-1].notes()}
    except _checking("options").Misuse as error:
        return {"misuse": str(error)}
    except Exception:
        return {"bug": traceback.format_exc()}
