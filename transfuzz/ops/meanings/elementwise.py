"""Arithmetic, elementary and special functions, comparisons and casts."""

from operator import methodcaller
from typing import Any

import numpy as np
import scipy  # which imports `special` when it is first used, and so keeps that out of our start

from transfuzz.ops.meanings.op import Composite, Elementwise, Function, Op, Rest
from transfuzz.program.text.constants import AS_KEY
from transfuzz.program.types import (
    ANY,
    BOOL,
    COMPLEX,
    FLOAT,
    INEXACT,
    INT,
    INTEGER,
    KEY,
    NUMBER,
    REAL,
    WRAPPING,
    DType,
)

# Constants have two decimals and many results are exactly 0 or 1, so this keeps predicates off their edge.
THRESHOLD = 0.125


def _constant(slope: float) -> Function:
    return lambda xp, *operands: slope


def _function(name: str, slope: Function, dtypes: frozenset[DType] = FLOAT) -> Elementwise:
    return Elementwise(name, [dtypes], getattr(np, name), [slope])


def _special(name: str, *slopes: Function) -> Elementwise:
    spelling = f"special.{name}({', '.join('{}' for _ in slopes)})"
    takes = [FLOAT] * len(slopes)
    return Elementwise(name, takes, lambda *xs: getattr(scipy.special, name)(*xs), slopes, spelling=spelling)


def _formula(spelling: str, meaning: Function, arity: int = 1, **traits: Any) -> Composite:
    """An op that is a formula of others."""
    return Composite(
        spelling.partition("(")[0].rpartition(".")[2],
        [FLOAT] * arity,
        meaning,
        lambda pick, shape: Rest(operands=[shape] * (arity - 1)),
        spelling=spelling,
        **traits,
    )


def _cast(name: str, takes: frozenset[DType], to: DType, value: Function, **traits: Any) -> Elementwise:
    slopes = [_constant(1.0)] if to in REAL else []
    spelling = "lax.convert_element_type({0}, {dtype})"
    return Elementwise(name, [takes], value, slopes, spelling=spelling, gives=to, **traits)


def _comparison(name: str) -> Elementwise:
    return Elementwise(
        name,
        [REAL | INT],
        lambda x: getattr(np, name)(x, THRESHOLD),
        spelling=f"jnp.{name}({{0}}, {THRESHOLD})",
        gives=DType.BOOL,
        edge=lambda x: x - THRESHOLD,
    )


def _callback(name: str, options: str = "", **traits: Any) -> Elementwise:
    result = "jax.ShapeDtypeStruct({shape}, jnp.result_type({dtype}))"
    spelling = f"jax.pure_callback(np.negative, {result}, {{0}}{options})"
    return Elementwise(name, [FLOAT | INT], np.negative, spelling=spelling, differentiable=False, **traits)


def _step(xp: Any, x: Any) -> Any:
    return xp.multiply(0.5, xp.add(xp.sign(x), 1.0))


def _from_one(xp: Any, sign: float, x: Any) -> Any:
    return xp.add(1.0, xp.multiply(sign, xp.square(x)))


def _bell(xp: Any, x: Any) -> Any:
    return xp.multiply(2 / np.sqrt(np.pi), xp.exp(xp.negative(xp.square(x))))


def _power(xp: Any, x: Any, exponent: Any) -> Any:
    """To a whole exponent, so that every derivative exists at 0."""
    exponent = xp.concrete(exponent).astype(int)
    base = xp.where(xp.reciprocal(xp.where(x, 1.0, exponent < 0)), x, exponent < 0)
    out = xp.multiply(np.ones(exponent.shape), xp.where(base, 1.0, exponent != 0))
    for done in range(1, min(np.abs(exponent).max(initial=0), 13)):
        out = xp.multiply(out, xp.where(base, 1.0, np.abs(exponent) > done))
    xp.at_most(12, np.abs(exponent).max(initial=0))
    return out


def _spherical_bessel(x: Any, order: Any) -> Any:
    return scipy.special.spherical_jn(order, np.abs(x)) * np.where(x < 0, (-1.0) ** order, 1)


def _spherical_slope(xp: Any, x: Any, n: Any) -> Any:
    below, above = xp.spherical_jn(x, max(n - 1, 0)), xp.spherical_jn(x, n + 1)
    return xp.subtract(xp.multiply(n / (2 * n + 1), below), xp.multiply((n + 1) / (2 * n + 1), above))


ARITHMETIC: list[Op] = [
    _function("sin", lambda xp, x: xp.cos(x), INEXACT),
    _function("cos", lambda xp, x: xp.negative(xp.sin(x)), INEXACT),
    _function("tanh", lambda xp, x: xp.subtract(1.0, xp.square(xp.tanh(x))), REAL),
    _function("square", lambda xp, x: xp.multiply(2.0, x), NUMBER),
    Elementwise("add", [NUMBER] * 2, np.add, [_constant(1.0), _constant(1.0)]),
    Elementwise("subtract", [NUMBER] * 2, np.subtract, [_constant(1.0), _constant(-1.0)]),
    Elementwise("multiply", [NUMBER] * 2, np.multiply, [lambda xp, x, y: y, lambda xp, x, y: x], linear=True),
    Elementwise("negative", [NUMBER], np.negative, [_constant(-1.0)], linear=True),
    Composite("real", [COMPLEX], lambda xp, x: xp.linear(np.real, lambda ct: ct, x), gives=DType.FLOAT),
    Composite(
        "imag",
        [COMPLEX],
        lambda xp, x: xp.linear(np.imag, lambda ct: xp.multiply(ct, -1j), x),
        gives=DType.FLOAT,
    ),
    Composite("conj", [COMPLEX], lambda xp, x: xp.linear(np.conj, xp.conj, x)),
    _comparison("greater"),
    _comparison("less"),
]

CASTS: list[Op] = [
    _cast("as_float", ANY - COMPLEX, DType.FLOAT, lambda x: x.astype(float)),
    _cast("as_half", FLOAT, DType.HALF, lambda x: x),
    _cast("as_bfloat16", FLOAT, DType.BFLOAT, lambda x: x),
    _cast(
        "as_int",
        REAL | INTEGER | BOOL,
        DType.INT,
        lambda x: x.astype(int),
        edge=lambda x: np.abs(x) - np.maximum(np.round(np.abs(x)), 1),
        smooth=False,
    ),
    *(_cast(f"as_{x.value}", INTEGER, x, methodcaller("astype", x.value)) for x in DType if x in WRAPPING),
]

KEYS: list[Op] = [
    Elementwise("as_key", [INT], np.asarray, spelling=AS_KEY, gives=DType.KEY),
    Elementwise(
        "key_data",
        [KEY],
        np.asarray,
        spelling='jax.random.key_data({0})[..., 0].astype("int32").astype(int)',
        gives=DType.INT,
    ),
]

# These change no number, but what JAX knows of it.
PLUMBING: list[Op] = [
    Composite("asarray", [ANY], lambda xp, x: x, linear=True),
    Composite("copy", [ANY], lambda xp, x: x, spelling="jnp.array({0})"),
    Composite(
        "stop_gradient",
        [INEXACT],
        lambda xp, x: xp.concrete(x),
        spelling="lax.stop_gradient({0})",
        smooth=False,
        converts=False,
    ),
    Composite(
        "checkpoint_name",
        [INEXACT],
        lambda xp, x: x,
        spelling='jax.ad_checkpoint.checkpoint_name({0}, "kept")',
        converts=False,
    ),
    _callback("pure_callback", ', vmap_method="sequential"', also_needs="jax.pure_callback(vmap_method)"),
    _callback("bare_callback", batchable=False),
]

FUNCTIONS: list[Op] = [
    _function("exp", lambda xp, x: xp.exp(x), INEXACT),
    _function("expm1", lambda xp, x: xp.exp(x)),
    _function("exp2", lambda xp, x: xp.multiply(np.log(2), xp.exp2(x))),
    _function("log", lambda xp, x: xp.reciprocal(x)),
    _function("log1p", lambda xp, x: xp.reciprocal(xp.add(1.0, x))),
    _function("reciprocal", lambda xp, x: xp.negative(xp.square(xp.reciprocal(x))), FLOAT | COMPLEX),
    _function("sqrt", lambda xp, x: xp.divide(0.5, xp.sqrt(x))),
    _function("cbrt", lambda xp, x: xp.divide(1 / 3, xp.square(xp.cbrt(x)))),
    _function("tan", lambda xp, x: _from_one(xp, 1, xp.tan(x))),
    _function("sinh", lambda xp, x: xp.cosh(x)),
    _function("cosh", lambda xp, x: xp.sinh(x)),
    _function("arcsin", lambda xp, x: xp.rsqrt(_from_one(xp, -1, x))),
    _function("arccos", lambda xp, x: xp.negative(xp.rsqrt(_from_one(xp, -1, x)))),
    _function("arctan", lambda xp, x: xp.reciprocal(_from_one(xp, 1, x))),
    _function("arcsinh", lambda xp, x: xp.rsqrt(_from_one(xp, 1, x))),
    _function("arctanh", lambda xp, x: xp.reciprocal(_from_one(xp, -1, x))),
    _formula("lax.rsqrt({0})", lambda xp, x: xp.reciprocal(xp.sqrt(x))),
    _formula("jnp.divide({0}, {1})", lambda xp, x, y: xp.multiply(x, xp.reciprocal(y)), 2),
    _formula("jnp.hypot({0}, {1})", lambda xp, x, y: xp.sqrt(xp.add(xp.square(x), xp.square(y))), 2),
    _formula("jnp.logaddexp({0}, {1})", lambda xp, x, y: xp.log(xp.add(xp.exp(x), xp.exp(y))), 2),
    _formula("jnp.sinc({0})", lambda xp, x: xp.spherical_jn(xp.multiply(np.pi, x), 0)),
    _formula("jnp.power({0}, {1})", lambda xp, x, y: xp.exp(xp.multiply(y, xp.log(x))), 2),
    Composite(
        "whole_power",
        [FLOAT],
        _power,
        lambda pick, shape: Rest((pick.one_of([2, 3, 1, 0, -1, 2.0, 3.0, 1.0, 0.0]),)),
        spelling="jnp.power({0}, {1})",
    ),
    Composite(
        "array_power",
        [FLOAT, INT],
        _power,
        lambda pick, shape: Rest(operands=[shape]),
        spelling="jnp.power({0}, {1})",
    ),
    Composite(
        "ldexp",
        [FLOAT, INT],
        lambda xp, x, n: xp.multiply(x, 2.0 ** xp.concrete(n)),
        lambda pick, shape: Rest(operands=[shape]),
    ),
    Elementwise(
        "arctan2",
        [FLOAT] * 2,
        np.arctan2,
        [
            lambda xp, y, x: xp.divide(x, xp.add(xp.square(x), xp.square(y))),
            lambda xp, y, x: xp.divide(xp.negative(y), xp.add(xp.square(x), xp.square(y))),
        ],
        edge=lambda y, x: np.hypot(y, np.maximum(x, 0)),
        smooth=False,
    ),
    _special("erf", _bell),
    _special("erfc", lambda xp, x: xp.negative(_bell(xp, x))),
    _special("erfinv", lambda xp, x: xp.reciprocal(_bell(xp, xp.erfinv(x)))),
    _special("expit", lambda xp, x: xp.multiply(xp.expit(x), xp.subtract(1.0, xp.expit(x)))),
    _special("logit", lambda xp, x: xp.reciprocal(xp.multiply(x, xp.subtract(1.0, x)))),
    _special("ndtr", lambda xp, x: xp.multiply(8**-0.5, _bell(xp, xp.multiply(2**-0.5, x)))),
    _special("gammaln", lambda xp, x: xp.polygamma(x, 0)),
    _formula("special.digamma({0})", lambda xp, x: xp.polygamma(x, 0)),
    _formula("special.log_ndtr({0})", lambda xp, x: xp.log(xp.ndtr(x))),
    _formula("special.xlogy({0}, {1})", lambda xp, x, y: xp.multiply(x, xp.log(y)), 2),
    _formula("special.xlog1py({0}, {1})", lambda xp, x, y: xp.multiply(x, xp.log1p(y)), 2),
    _formula("special.entr({0})", lambda xp, x: xp.negative(xp.xlogy(x, x))),
    _formula("special.i0({0})", lambda xp, x: xp.iv(x, 0)),
    _formula("special.i1({0})", lambda xp, x: xp.iv(x, 1)),
    _formula("jax.nn.softplus({0})", lambda xp, x: xp.log1p(xp.exp(x))),
    _formula("jax.nn.log_sigmoid({0})", lambda xp, x: xp.log(xp.expit(x))),
    _formula("jax.nn.silu({0})", lambda xp, x: xp.multiply(x, xp.expit(x))),
]

# A kink's slope is a jump, so it is an edge only where it is differentiated.
PIECEWISE: list[Op] = [
    Elementwise("sign", [FLOAT | INTEGER], np.sign, edge=lambda x: x, smooth=False),
    Elementwise("floor", [FLOAT], np.floor, edge=lambda x: x - np.round(x), smooth=False),
    Elementwise("abs", [REAL | INTEGER], np.abs, [lambda xp, x: xp.sign(x)], smooth=False),
    Elementwise(
        "maximum",
        [REAL | INTEGER] * 2,
        np.maximum,
        [lambda xp, x, y: _step(xp, xp.subtract(x, y)), lambda xp, x, y: _step(xp, xp.subtract(y, x))],
        smooth=False,
    ),
    _formula(
        "jnp.minimum({0}, {1})",
        lambda xp, x, y: xp.negative(xp.maximum(xp.negative(x), xp.negative(y))),
        2,
        smooth=False,
    ),
    _formula("jax.nn.relu({0})", lambda xp, x: xp.maximum(x, 0.0), smooth=False),
    Elementwise("bitwise_xor", [INTEGER | BOOL] * 2, np.bitwise_xor),
    Elementwise("bitwise_and", [INTEGER | BOOL] * 2, np.bitwise_and),
    Elementwise("invert", [INTEGER | BOOL], np.invert),
]

# No program calls these families, whose second operand is the order. The derivatives of others do.
AUXILIARY: list[Op] = [
    Elementwise("spherical_jn", [FLOAT, INT], _spherical_bessel, [_spherical_slope]),
    Elementwise(
        "polygamma",
        [FLOAT, INT],
        lambda x, n: scipy.special.polygamma(n, x),
        [lambda xp, x, n: xp.polygamma(x, n + 1)],
    ),
    Elementwise(
        "iv",
        [FLOAT, INT],
        lambda x, n: scipy.special.iv(n, x),
        [lambda xp, x, n: xp.multiply(0.5, xp.add(xp.iv(x, n - 1), xp.iv(x, n + 1)))],
    ),
]
