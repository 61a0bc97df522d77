"""Answers the requests about a user's function."""

from __future__ import annotations

import importlib
import os
import sys
import traceback
import types
from dataclasses import asdict
from pathlib import Path
from typing import Any
from unittest import SkipTest

_PACKAGE = "transfuzz_checking"
_sessions: list[Any] = []


def _checking(module: str) -> Any:
    """It becomes a package by hand, for the reason that `__main__.py` gives."""
    if _PACKAGE not in sys.modules:
        sys.modules[_PACKAGE] = package = types.ModuleType(_PACKAGE)
        package.__path__ = [str(Path(__file__).parent.with_name("checking"))]
    return importlib.import_module(f"{_PACKAGE}.{module}")


def _load(reference: list[str], typed: dict[str, Any] | None) -> Any:
    return _checking("loading").load(*reference, _checking("declarations").Options.of(**(typed or {})))


def plain_call(question: dict[str, Any], names: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = _checking("plain_calls").answer(question, names)
    return found


def trial(request: dict[str, Any]) -> dict[str, Any]:
    try:
        found: dict[str, Any] = _checking("trials").answer(request)
    except ModuleNotFoundError as error:
        return {"lacks": error.name}
    except Exception:
        return {"bug": traceback.format_exc()}
    return found


def answer(request: dict[str, Any]) -> dict[str, Any]:
    try:
        if "list" in request:
            return dict(zip(("names", "left_out"), _checking("loading").cases_in(request["list"])))
        if "describe" in request:
            os.chdir(request["home"])
            facts: dict[str, Any] = _checking("call_types").describe(
                *_load(request["describe"], request["options"])
            )
            return facts
        if "open" in request:
            fn, examples, options = _load(request["open"], request["options"])
            _sessions.append(_checking("session").Session(fn, examples, options))
            return {"signature": asdict(_sessions[-1].signature), "options": asdict(options)}
        if "step" in request:
            return asdict(_sessions[-1].run(_checking("plan").Step.from_json(request["step"])))
        if "code" in request:
            return {"code": _sessions[-1].code(_checking("plan").Step.from_json(request["code"]))}
        return {"notes": _sessions[-1].notes()}
    except _checking("declarations").Misuse as error:
        return {"misuse": str(error)}
    except SkipTest as error:
        return {"misuse": f"it skips itself: {error}"}
    except Exception:
        return {"bug": traceback.format_exc()}
