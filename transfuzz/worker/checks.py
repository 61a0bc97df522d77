"""Answers the requests about a user's function."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import Any
from unittest import SkipTest

from ..checking import call_types, loading
from ..checking.declarations import Misuse, Options
from ..checking.plan import Step
from ..checking.session import Session

_sessions: list[Session] = []


def answer(request: dict[str, Any]) -> dict[str, Any]:
    try:
        return _answer(request)
    except Misuse as error:
        return {"misuse": str(error)}
    except SkipTest as error:
        return {"misuse": f"it skips itself: {error}"}


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    typed = Options.of(**(request.get("options") or {}))
    if "list" in request:
        return dict(zip(("names", "left_out"), loading.cases_in(request["list"])))
    if "describe" in request:
        os.chdir(request["home"])
        source, name = request["describe"]
        return call_types.describe(*loading.load(source, name, typed))
    if "open" in request:
        source, name = request["open"]
        fn, examples, options = loading.load(source, name, typed)
        _sessions[:] = [Session(fn, examples, options)]
        return {"signature": asdict(_sessions[-1].signature), "options": asdict(options)}
    if "step" in request:
        return asdict(_sessions[-1].run(Step.from_json(request["step"])))
    if "code" in request:
        return {"code": _sessions[-1].code(Step.from_json(request["code"]))}
    return {"notes": _sessions[-1].notes()}
