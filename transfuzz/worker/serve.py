"""Answers requests, one line of JSON each, until standard input ends.

Each request is one execution, so whoever sent it knows what to blame if the process dies.
"""

from __future__ import annotations

import contextlib
import faulthandler
import functools
import gc
import importlib
import importlib.util
import json
import os
import platform
import signal
import sys
import traceback
import warnings
from pathlib import Path
from typing import Any, Callable

from ..trees import by_path, outline, tree_leaves, tree_like
from . import changes, inventory, patches, places, reach
from .features import has

REPLY = "transfuzz:"  # starts each line that we send
_PROGRAM = "<program>"

# Frames in these files say how JAX passes values around, not what went wrong.
_PLUMBING = {"util.py", "linear_util.py", "traceback_util.py", "tree_util.py", "profiler.py"}


def serve() -> None:
    # Take the standard streams away from JAX, which may print or read.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    faulthandler.enable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it is for our owner to say when we stop

    def reply(message: dict[str, Any]) -> None:
        replies.write(f"\n{REPLY}{json.dumps(message)}\n")

    try:
        reply(identify())
    except Exception as error:
        reply({"error": f"{type(error).__name__}: {error}"})
        return
    # Tracing makes many objects that live only briefly, and importing JAX many that live for ever.
    gc.freeze()
    gc.set_threshold(20_000)
    for line in requests:
        request = json.loads(line)
        if "reach" in request and reach.is_possible():
            reach.prepare(request["reach"])
        reply({**_answer(request), "reached": [reach.take(), reach.take_states()]})


def identify() -> dict[str, Any]:
    import jax
    import jaxlib.version

    from ..reference import interpreter  # which needs NumPy, as JAX does

    if not __debug__:
        raise RuntimeError("this Python runs with -O, which turns off JAX's own assertions")
    device = jax.devices()[0].platform
    return {
        "jax": jax.__version__,
        "jaxlib": jaxlib.version.__version__,
        "device": "gpu" if device in ("cuda", "rocm") else device,
        "environment": _environment(),
        "home": str(places.home()),
        "tells_lines": reach.is_possible(),
        "interprets": interpreter.exists(),
        "jaxlib_build": sum(x.stat().st_size for x in Path(jaxlib.version.__file__).parent.glob("*.so")),
        "has_scipy": importlib.util.find_spec("scipy") is not None,
    }


def _environment() -> str:
    """The facts of `jax.print_environment_info`, which old JAX lacks and which gives away the host name."""
    import jax
    import jaxlib.version
    import numpy

    device, system = jax.devices()[0], platform.uname()
    runtime = getattr(getattr(device, "client", None), "platform_version", "")
    lines = [
        f"jax:    {jax.__version__}",
        f"jaxlib: {jaxlib.version.__version__}",
        f"numpy:  {numpy.__version__}",
        f"python: {sys.version}",
        f"device info: {device.device_kind}-{jax.device_count()}, {jax.local_device_count()} local devices",
        f"platform: {system.system} {system.release} {system.machine}",
        *([] if device.platform == "cpu" else [f"runtime: {runtime}"]),
        *([f"XLA_FLAGS={os.environ['XLA_FLAGS']}"] if os.environ.get("XLA_FLAGS") else []),
    ]
    return "\n".join(line.replace("\n", " ") for line in lines)


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    if "check" in request:
        return _answered_by(".checks", request["check"])
    if "features" in request:
        return {"features": list(filter(has, request["features"]))}
    if "changes" in request:
        return {"hunks": changes.since(request["changes"])}
    if "inventory" in request:
        return {"functions": inventory.public_functions(request["inventory"]), "rules": inventory.rules()}
    if "public_names" in request:
        return {"names": inventory.public_names()}
    if "lacking" in request:
        return {"names": [name for name in request["lacking"] if not has(name)]}
    if "parameters" in request or "flags" in request:
        from . import tracing  # which needs a later JAX than this module does

        if "flags" in request:
            return {"flags": tracing.flags_among(request["flags"])}
        return {"parameters": tracing.parameters(request["parameters"])}
    if "patch" in request:
        return {"fits": patches.apply(request["patch"])}
    try:
        names = _names(request["preamble"])
    except (Exception, SystemExit) as error:
        return {"unloadable": f"{type(error).__name__}: {error}"}
    if "trace" in request.get("question", ()):
        return _answered_by(".tracing", request["question"]["trace"])
    if "call" in request.get("question", ()):
        return _answered_by(".calls", request["question"]["call"])
    if "question" in request:
        return _answered_by("..checking.plain_calls", request["question"], names)
    if "jax_check_tracer_leaks" in request["source"]:
        # The leak checker collects after each trace, and would walk all that JAX has cached each time.
        gc.collect()
        gc.freeze()
    from ..reference.interpreter import interpreted_primitives

    with interpreted_primitives() if request["interpreted"] else contextlib.nullcontext():
        return run_program(request["source"], names)


def _answered_by(module: str, *request: Any) -> dict[str, Any]:
    """These modules need a later JAX and Python than this one does."""
    try:
        return dict(importlib.import_module(module, __package__).answer(*request))
    except Exception:
        return {"bug": traceback.format_exc()}


@functools.lru_cache(maxsize=None)
def _names(preamble: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(preamble, names)
    return names


def run_program(source: str, given: dict[str, Any]) -> dict[str, Any]:
    import jax

    settings = dict(jax.config.values)
    names = {**given, "__name__": "__main__", "interpreted": _interpreted, "traced": _traced}
    try:
        exec(compile(source, _PROGRAM, "exec"), names)
        leaves = {path: _describe_leaf(leaf) for path, leaf in by_path(names["result"]).items()}
        return {"outline": outline(names["result"]), "leaves": leaves, "calls": names.get("calls", [])}
    except (Exception, SystemExit) as error:
        return {"raised": _describe_error(error)}
    finally:
        now = jax.config.values  # a property, which asks every flag
        for name, value in settings.items():
            if now[name] != value:
                jax.config.update(name, value)


def _traced(f: Callable[[], Any]) -> Callable[[], None]:
    """Stands in for `jax.jit`, as the next one does."""
    import jax

    def run() -> None:
        jax.make_jaxpr(f)()

    return run


def _interpreted(f: Callable[[], Any]) -> Callable[[], Any]:
    import jax

    from ..reference import interpreter

    trees = []

    def leaves() -> list[Any]:
        result = f()
        trees.append(tree_like(result, [0] * len(tree_leaves(result))))
        return tree_leaves(result)

    def run() -> Any:
        results = interpreter.Interpreted(leaves)()
        return tree_like(trees[0], results)

    return run if interpreter.exists() else jax.jit(f)


def _describe_leaf(leaf: Any) -> dict[str, Any]:
    import jax
    import numpy

    from ..reference.compare import Leaf, to_json

    array = numpy.asarray(leaf)  # waits for the computation, so a late crash still belongs to this request
    if array.dtype.kind in "fc" or array.dtype.name == "bfloat16":
        numbers = array.astype(complex if array.dtype.kind == "c" else float)
    else:
        numbers = array if array.dtype.kind in "biu" else numpy.full(array.shape, numpy.nan)
    # Before `jax.Array` existed, NumPy arrays were ordinary results.
    is_array = isinstance(leaf, getattr(jax, "Array", object))
    is_weak = bool(getattr(leaf, "weak_type", False)) if is_array and hasattr(jax, "Array") else None
    return to_json(Leaf(numbers, str(jax.dtypes.canonicalize_dtype(array.dtype)), is_array, is_weak))


def _describe_error(error: BaseException) -> dict[str, Any]:
    chain = [error]
    while (chain[-1].__cause__ or chain[-1].__context__) not in (None, *chain):
        chain.append(chain[-1].__cause__ or chain[-1].__context__)  # type: ignore[arg-type]
    return {
        "earlier": [(f"{type(each).__name__}: {each}", _innermost_jax_frame(each)) for each in chain[1:]],
        "type": type(error).__name__,
        "message": str(error),
        "frame": _innermost_jax_frame(error),
        "traceback": "".join(traceback.format_exception(type(error), error, error.__traceback__)),
    }


def _innermost_jax_frame(error: BaseException) -> str:
    """Within the program's last call. The frames around that belong to whatever happens to enclose it."""
    import jax

    home = Path(jax.__file__).parent
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename == _PROGRAM:
            break
        file = Path(frame.filename)
        if home in file.parents and file.name not in _PLUMBING:
            return f"{file.name}:{frame.name}"
    return ""
