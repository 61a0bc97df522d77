"""Each test plants faults in real JAX that an excuse, a skip or a shortcut could hide, and runs a command."""

import json
import sys

import pytest

from support import faults
from support.commands import transfuzz

TOOLS = """
import threading
import jax.numpy as jnp
from jax._src.interpreters import mlir

def lower_wrongly(primitive, dtype):
    entry = mlir._lowerings[primitive]
    def rule(ctx, x, **params):
        [out] = entry.rule(ctx, x, **params)
        return [mlir.hlo.add(out, out) if ctx.avals_in[0].dtype == dtype else out]
    mlir.register_lowering(primitive, rule)

def scale_slope(primitive, factor):
    rule = ad.primitive_jvps[primitive]
    def scaled(xs, ts, **params):
        out, slope = rule(xs, ts, **params)
        return out, slope * jnp.asarray(factor(*xs), slope.dtype)
    ad.primitive_jvps[primitive] = scaled

def before_typing(primitive, check):
    rule = primitive.abstract_eval
    primitive.abstract_eval = lambda *avals, **params: check(*avals) or rule(*avals, **params)
"""
NO_SCIPY = "import sys; sys.modules['scipy'] = None"


def python(folder, name, *planted):
    (folder / name).mkdir()
    return faults.plant(folder / name, TOOLS, *planted).python


def outcome(folder, *arguments):
    result = transfuzz(*arguments, "--workers=1", "--out=out", "--json", cwd=folder)
    assert result.stdout, result.stderr
    return result.returncode, json.loads(result.stdout)


def new(summary):
    return {(op, each["kind"]) for each in summary["findings"] if not each["known"] for op in each["ops"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("op", "fault", "kind"),
    [
        ("lax.neg", "lower_wrongly(lax.neg_p, jnp.bfloat16)", "wrong-value"),
        (
            "lax.cosh",
            "scale_slope(lax.cosh_p, lambda x: 1.4 if x.dtype == jnp.bfloat16 else 1)",
            "wrong-value",
        ),
        (
            "lax.lgamma",
            "scale_slope(lax.lgamma_p, lambda x: jnp.where(abs(x - 100) < 1, 3, 1))",
            "wrong-value",
        ),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ("lax.neg", "lower_wrongly(lax.neg_p, jnp.complex64)", "wrong-value"),
                ("lax.neg", "lower_wrongly(lax.neg_p, jnp.int64)", "wrong-value"),
                ("lax.rev", "before_typing(lax.rev_p, lambda x: int('a refusal'))", "exception"),
                (
                    "lax.neg",
                    "before_typing(lax.neg_p, lambda x: x.dtype == 'uint8' and fail(x))",
                    "exception",
                ),
                ("lax.igamma", "del ad.primitive_jvps[lax.igamma_p]", "missing-rule"),
            ]
        ),
    ],
)
def test_a_sweep_reports_a_fault_that_one_dtype_or_one_point_shows(tmp_path, op, fault, kind):
    status, summary = outcome(tmp_path, "sweep", op, f"--python={python(tmp_path, 'broken', fault)}")
    assert (status, new(summary)) == (1, {(op, kind)})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("op", "change", "base", "on_base"),
    [
        # Nothing but the base knows its value.
        ("jax.nn.selu", "wrap_call(jax.nn, 'selu', lambda y: 1.5 * y)", "", "passes"),
        ("lax.cosh", "scale_slope(lax.cosh_p, lambda x: 2)", "del ad.primitive_jvps[lax.cosh_p]", "raises"),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                # The base has a wrong slope too, at another point.
                ("lax.logistic", "scale_slope(lax.logistic_p, lambda x: 1 + 1e9 * (x < -15))", "", "passes"),
                (
                    "jnp.trapezoid",
                    f"{NO_SCIPY}; wrap_call(jnp, 'trapezoid', lambda y: 1.2 * y)",
                    NO_SCIPY,
                    "passes",
                ),
            ]
        ),
    ],
)
def test_a_wrong_result_is_a_regression_whatever_the_base_does(tmp_path, op, change, base, on_base):
    both = f"--python={python(tmp_path, 'change', change)}", f"--against={python(tmp_path, 'base', base)}"
    calls = 3 if op == "lax.logistic" else 1  # the third is at special numbers
    status, summary = outcome(tmp_path, "sweep", op, f"--programs={calls}", *both)
    assert (status, {each["on_base"] for each in summary["findings"]}) == (1, {on_base})


def test_a_public_name_that_is_gone_is_a_regression(tmp_path):
    change = python(tmp_path, "change", "del jnp.flip")
    status, summary = outcome(
        tmp_path, "run", f"--python={change}", f"--against={sys.executable}", "--programs=1", "--blind"
    )
    [finding] = summary["findings"]
    assert (status, "flip" in finding["signature"]) == (1, True)


@pytest.mark.slow
def test_another_default_dtype_is_a_regression(tmp_path):
    change = python(tmp_path, "change", "jax.config.update('jax_enable_x64', True)")
    status, summary = outcome(
        tmp_path, "run", f"--python={change}", f"--against={sys.executable}", "--programs=10", "--seed=1"
    )
    assert (status, "wrong-dtype" in {each["kind"] for each in summary["findings"]}) == (1, True)


@pytest.mark.slow
def test_a_hang_that_outlasts_the_time_is_reported(tmp_path):
    change = python(tmp_path, "change", "wrap_call(jax, 'vmap', lambda f: threading.Event().wait())")
    flags = "--only=vmap", "--time=2s", "--timeout=5", "--seed=1", f"--against={sys.executable}"
    status, summary = outcome(tmp_path, "run", f"--python={change}", *flags)
    assert (status, {each["kind"] for each in summary["findings"]}) == (1, {"hang"})


@pytest.mark.slow
def test_a_name_that_only_our_text_needs_is_a_caveat_and_never_a_failure(tmp_path):
    both = python(tmp_path, "both", "del jax.sharding.PartitionSpec")
    flags = "--only=shard_map", "--programs=3", "--seed=1", "--blind"
    _, summary = outcome(tmp_path, "run", f"--python={both}", f"--against={both}", *flags)
    assert (summary["findings"], summary["preexisting"]) == ([], 0)
    assert any("PartitionSpec" in each for each in summary["caveats"])


TRANSFORMED = "lambda y: y * 1.5 if type(y).__name__ == 'BatchTracer' else y"
DROPS_A_KEYWORD = "jnp.sum = (lambda f: lambda a, axis=None: f(a, axis))(jnp.sum)"
WRONG_CALL = """
from jax._src import custom_derivatives
entry = mlir._lowerings[custom_derivatives.custom_jvp_call_p]
doubled = lambda *args, **params: [mlir.hlo.add(x, x) for x in entry.rule(*args, **params)]
mlir.register_lowering(custom_derivatives.custom_jvp_call_p, doubled)
"""
WRONG_FOR_ONE_SHAPE = """
entry = mlir._lowerings[lax.max_p]
def rule(ctx, x, y):
    is_wrong = ctx.avals_in[0].shape == ctx.avals_in[1].shape == (3,)
    return [mlir.hlo.minimum(x, y)] if is_wrong else entry.rule(ctx, x, y)
mlir.register_lowering(lax.max_p, rule)
"""
REFUSES_ON_A_MESH = """
def refuse(x):
    if x.sharding.mesh.axis_names:
        raise ValueError("not on a mesh")
before_typing(lax.sin_p, refuse)
"""
EAGER_SCAN = "wrap(vars(lax.scan_p), 'impl', lambda outs: [x + x for x in outs])"


def raising(error):
    return f"lambda *_, **__: (_ for _ in ()).throw({error})"


# What could hide it, the command, whether that has a base, and the fault.
SHORTCUTS = {
    "few contexts for a large function": (
        "sweep jnp.linalg.lstsq --programs=1",
        False,
        f"wrap_call(jnp.linalg, 'lstsq', lambda ys: jax.tree.map({TRANSFORMED}, ys))",
    ),
    "calls are evaluated and not lowered": ("sweep jax.nn.relu --programs=2", False, WRONG_CALL),
    "operands are padded to one shape": ("sweep lax.max", False, WRONG_FOR_ONE_SHAPE),
    "a quick first tolerance": (
        "sweep lax.sin --programs=1",
        False,
        "scale_slope(lax.sin_p, lambda x: 1.001)",
    ),
    "a function that lacks one rule": (
        "sweep lax.zeta --programs=1",
        False,
        f"ad.primitive_jvps[lax.zeta_p] = {raising('NotImplementedError(1)')}",
    ),
    "a worker that is killed": (
        "sweep lax.rev --programs=1",
        False,
        "wrap(batching.fancy_primitive_batchers, lax.rev_p, lambda _: os.kill(os.getpid(), 9))",
    ),
    "a surrogate has no slope": (
        "sweep jax.random.gamma --programs=2",
        True,
        "wrap(ad.primitive_jvps, jax.random.random_gamma_p, lambda y: (y[0], 2 * y[1]))",
    ),
    "a dtype may be refused": (
        "sweep lax.sin",
        True,
        "before_typing(lax.sin_p, lambda x: x.dtype == 'float16' and jnp.dtype('no such dtype'))",
    ),
    "no reference knows weak types": (
        "sweep jnp.square --programs=2",
        True,
        "wrap_call(jnp, 'square', lambda y: jax._src.lax.lax._convert_element_type(y, y.dtype, True))",
    ),
    "a keyword may be missing": ("sweep jnp.sum --programs=2", True, DROPS_A_KEYWORD),
    "the gate": ("run --only=sharding --without=shard_map --programs=40 --seed=1", True, REFUSES_ON_A_MESH),
    "most programs are interpreted": ("run --only=scan --programs=60 --seed=1", False, EAGER_SCAN),
}


@pytest.mark.slow
@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_a_fault_gets_past(tmp_path, shortcut):
    command, has_base, fault = SHORTCUTS[shortcut]
    flags = f"--python={python(tmp_path, 'broken', fault)}", *[f"--against={sys.executable}"] * has_base
    result = transfuzz(*command.split(), *flags, "--workers=1", cwd=tmp_path)
    assert result.returncode == 1, result.stdout
