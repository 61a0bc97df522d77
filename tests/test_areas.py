"""Sharding, shard_map, refs, hijax, effects, staging and Pallas, on the real JAX and with planted faults."""

import re
from dataclasses import replace

import click
import pytest

from support import faults
from support.build import program
from support.commands import run_script
from support.judging import case_of, examine, judge
from transfuzz import anatomy
from transfuzz.cli import focus
from transfuzz.cli.run import run as run_command
from transfuzz.constructs.effects import Callback, Check, Checkify
from transfuzz.constructs.export import Exported, SymbolicMap
from transfuzz.constructs.hijax import HiPrimitive
from transfuzz.constructs.pallas import PallasCall
from transfuzz.constructs.refs import Access
from transfuzz.constructs.stages import Compiled, CompileTimeEval, EvalShape, MakeJaxpr
from transfuzz.constructs.subscripts import Rows, Span
from transfuzz.constructs.vmap import Mapped, Vmap
from transfuzz.execution.outcomes import Raised
from transfuzz.execution.runner import Runner
from transfuzz.language import AREAS, Language, all_features
from transfuzz.oracle.compare import compare
from transfuzz.oracle.expected import expect
from transfuzz.oracle.verdict import REFUSED_PLAINLY, Kind, Passed
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.mesh import REPLICATED, Mesh, MeshAxis, Spec
from transfuzz.program.names import Output, RefParam, Use
from transfuzz.program.old_names import OLD_NAMES
from transfuzz.program.render import Source, render
from transfuzz.program.typecheck import is_valid
from transfuzz.strategies.drawing import draw_program
from transfuzz.triage.base import Base
from transfuzz.triage.finding import OnBase
from transfuzz.triage.repro import repro

X, Y = Spec((("x",),)), Spec((("y",),))
FAULTS = """
gathered = lambda g: jax.sharding.reshard(g, jax.P()) if g.shape == (6,) else g
wrap_call(jax, "grad", lambda f: lambda *args: gathered(f(*args)))
real = jax.debug.callback
jax.debug.callback = lambda f, x, **options: x.shape == (3,) or real(f, x, **options)
def unruly(*args, **params):
    raise NotImplementedError("Batching rule for 'tanh' not implemented")
batching.fancy_primitive_batchers[lax.tanh_p] = unruly
wrap_call(jax.numpy, "cos", lambda out: refuse(out) if jax.typeof(out).sharding.spec == jax.P("y") else out)
wrap_call(jax.numpy, "tan", lambda out: fail(out) if jax.typeof(out).sharding.spec == jax.P("y") else out)
def refuse(out):
    raise TypeError("cos does not take this sharding")
"""


def on_mesh(write, *sizes, explicit=True):
    axes = tuple(MeshAxis(name, size, explicit) for name, size in zip("xy", sizes or (2, 2), strict=False))
    return replace(program(write), mesh=Mesh(axes, is_set=True, checked=explicit))


def as_written(subject, runner):
    source = render(subject)
    return compare(runner.run(source, AS_WRITTEN), expect(source), AS_WRITTEN)


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    with Runner(faults.plant(tmp_path_factory.mktemp("faulty"), FAULTS), 30) as runner:
        yield runner


@pytest.mark.parametrize("area", AREAS)
def test_only_takes_each_area(area):
    language = Language(only=frozenset({area}))
    assert all(area in anatomy.areas(draw_program(0, index, language)) for index in range(4))


def test_an_area_may_be_spelt_as_jax_does():
    assert focus._names(
        click.Context(run_command), None, ["Explicit sharding,refs", "explicit_sharding"]
    ) == ("refs", "sharding")


def test_without_keeps_an_area_out():
    language = Language(only=frozenset({"shard_map"}), without=frozenset({"sharding", "refs"}))
    assert all(language.without.isdisjoint(anatomy.areas(draw_program(0, i, language))) for i in range(10))


def test_an_earlier_jax_gets_its_own_names():
    features = all_features() - {*OLD_NAMES, "jax.shard_map(axis_names)"}
    text = "".join(
        render(draw_program(0, i, Language(features, frozenset({"shard_map"})))).text for i in range(6)
    )
    assert "jax.experimental.shard_map.shard_map(" in text
    assert "jax.shard_map(" not in text


def test_one_device_has_meshes_too_and_they_are_counted_apart(runner):
    language = Language(all_features() - {"2 devices", "4 devices"}, frozenset({"sharding"}))
    assert {draw_program(0, index, language).mesh.devices() for index in range(5)} == {1}
    subject = on_mesh(lambda b: b.jit(b.sin, b.reshard(b.const(2), X)), 1)
    assert "on several devices" in examine(subject, runner, fast=True)[1].not_applicable


def test_what_jax_refuses_of_a_plain_call_is_no_finding(runner):
    clash = on_mesh(lambda b: b.grad(lambda x: b.add(x, b.reshard(x, Y)), b.reshard(b.const(2), X)))
    assert judge(clash, runner) == REFUSED_PLAINLY


def test_a_failed_assertion_of_a_plain_call_is_no_refusal(faulty):
    assert as_written(on_mesh(lambda b: b.tan(b.reshard(b.const(2), Y))), faulty).kind is Kind.EXCEPTION


def test_a_plain_call_that_the_base_accepts_is_a_regression(faulty, runner, monkeypatch):
    subject = on_mesh(lambda b: b.cos(b.reshard(b.const(2), Y)))
    assert as_written(subject, faulty) == REFUSED_PLAINLY
    runner.identity = runner.identify()
    monkeypatch.setattr(faulty, "base", runner)
    assert Base(faulty).examine(case_of(subject, as_written(subject, faulty))).on_base is OnBase.PASSES


def test_a_gradient_with_another_sharding_is_caught(faulty, runner, tmp_path):
    subject = on_mesh(lambda b: b.grad(b.sin, b.reshard(b.const(6), X)))
    assert as_written(subject, runner) is None
    failure = as_written(subject, faulty)
    assert failure.kind is Kind.WRONG_SHARDING
    (tmp_path / "repro.py").write_text(repro(case_of(subject, failure), "a patched JAX"))
    assert "wrong sharding" in run_script(faulty.target.python, tmp_path / "repro.py").stderr


def test_a_missing_rule_is_a_kind_of_its_own(faulty):
    subject = on_mesh(lambda b: b.vmap(b.tanh, b.reshard(b.const(2), X), over=("x",)))
    assert as_written(subject, faulty).kind is Kind.MISSING_RULE


def test_types_that_have_to_agree_have_to_be_stated():
    def carrying(update):
        return on_mesh(lambda b: b.scan(lambda c: update(b, b.sin(c)), b.reshard(b.const(2), X)))

    assert is_valid(carrying(lambda b, y: b.reshard(y, X)))
    assert not is_valid(carrying(lambda b, y: b.reshard(y, Y)))
    assert not is_valid(carrying(lambda b, y: y))
    assert not is_valid(on_mesh(lambda b: b.vmap(b.sin, b.reshard(b.const(2), X))))


@pytest.mark.parametrize(
    ("op", "options"),
    [
        ("psum", {"axes": ("x", "y")}),
        ("ppermute", {"axes": ("y",), "pairs": ((0, 1),)}),
        ("all_gather", {"axes": ("x",), "tiled": True, "joined": 1}),
        ("psum_scatter", {"axes": ("y",), "split": 1}),
        ("all_to_all", {"axes": ("x",), "tiled": True, "joined": 1}),
    ],
)
def test_the_model_has_each_device_differentiate_through_a_collective(runner, op, options):
    def write(b):
        def loss(x):
            return b.vary(b.sum(b.sin(b.multiply(b.collective(op, x, **options), b.mean(x)))), "x", "y")

        both = Spec((("x",), ("y",)))
        each = lambda x: b.grad(loss, b.vary(x, "x", "y"), summed=False)  # noqa: E731
        return b.jit(lambda x: b.shard_map(each, x, both, both), b.const(4, 4))

    assert as_written(on_mesh(write, explicit=False), runner) is None


def test_an_output_that_the_devices_may_not_agree_on_needs_their_axis():
    def giving(f):
        return on_mesh(lambda b: b.shard_map(lambda x: f(b, x), b.const(2), X, REPLICATED), 2, explicit=False)

    assert is_valid(giving(lambda b, x: b.collective("psum", x, axes=("x",))))
    assert not is_valid(giving(lambda b, x: b.sin(x)))


def test_a_ref_is_mapped_along_any_axis_and_indexed_as_an_array_is(runner):
    def write(b):
        def through(ref):
            param = RefParam(next(b.ids))

            def each():
                row = b.emit(Access(Use(param.id), b.name(), index=(Rows((1, 0)), Span(1))))
                b.statements.append(Access(Use(param.id), value=b.sin(row), index=(Span(), Span(stop=2))))
                return row

            body, result = b.body(each)
            return b.emit(Vmap(args=(Mapped(param, ref, 1),), body=body, outputs=b.stacked(result)))

        return b.new_ref(through, b.const(2, 4, 3))

    assert judge(program(write), runner) == Passed(not_applicable=("as Python loops",))


def calling_back(b, *shape):
    def step(carry):
        b.statements.append(Callback("debug_callback", carry, ordered=True))
        return b.sin(carry)

    return b.grad(lambda x: b.scan(step, x, 3), b.const(*shape))


def test_a_callback_that_is_lost_is_caught(faulty):
    assert as_written(program(lambda b: calling_back(b, 2)), faulty) is None
    failure = as_written(program(lambda b: calling_back(b, 3)), faulty)
    assert (failure.kind, failure.signature) == (Kind.WRONG_EFFECTS, "wrong number of calls")


@pytest.mark.parametrize(("op", "fails"), [("greater", 0), ("less", 1)])
def test_checkify_says_whether_a_check_failed(runner, op, fails):
    def write(b):
        def checked():
            b.statements.append(Check(b.apply(op, b.cos(b.sin(b.const())))))
            return b.const()

        body, result = b.body(checked)
        failed = b.name()
        b.emit(Checkify(args=(), body=body, outputs=(Output(b.name(), result),), failed=failed))
        return Use(failed.id)

    [leaf] = expect(render(program(write))).leaves.values()
    assert leaf.values == fails
    assert as_written(program(write), runner) is None


@pytest.mark.parametrize(
    ("needs", "write"),
    [
        ("lower", lambda b: b.call(Compiled, lambda x: b.grad(b.sin, x), b.const())),
        ("make_jaxpr", lambda b: b.grad(lambda x: b.call(MakeJaxpr, b.sin, x), b.const())),
        ("eval_shape", lambda b: b.grad(lambda x: b.call(EvalShape, b.sin, x), b.const())),
        ("ensure_compile_time_eval", lambda b: b.jit(lambda x: b.call(CompileTimeEval, b.sin, x), b.const())),
        ("export", lambda b: b.grad(lambda x: b.call(Exported, b.sin, x, vjp_order=1), b.const())),
        ("symbolic_shape", lambda b: b.vmap(b.sin, b.const(3), cls=SymbolicMap)),
        (
            "pallas_call",
            lambda b: b.grad(lambda x: b.vmap(b.sin, x, cls=PallasCall, rule="custom_vjp"), b.const(2)),
        ),
        (
            "hi_primitive",
            lambda b: b.vmap(lambda x: b.grad(lambda y: b.call(HiPrimitive, b.sin, y), x), b.const(2)),
        ),
    ],
)
def test_each_way_to_run_a_function_means_calling_it(runner, needs, write):
    if not (language := Language(runner.identify().features)).has(needs):
        pytest.skip(f"this JAX lacks {needs}")
    assert needs in anatomy.keywords(program(write))
    assert as_written(replace(program(write), old=language.old), runner) is None


def test_values_travel_in_a_hijax_type(runner):
    if "jax.experimental.hijax.MappingSpec" not in (features := runner.identify().features):
        pytest.skip("this JAX has no public MappingSpec")
    subject = program(lambda b: b.grad(lambda x: b.jit(b.sin, x, boxed=True), b.const(2)))
    assert as_written(replace(subject, old=Language(features).old), runner) is None


def test_only_under_vmap_does_a_loop_close_over_the_array_and_not_over_its_box():
    def closes_over_box(around):
        def loop(b, x):
            return b.while_loop(lambda carry: b.multiply(carry, x), b.const())

        subject = program(
            lambda b: getattr(b, around)(lambda x: loop(b, x), b.const(*shapes[around]), boxed=True)
        )
        return re.search(r"multiply\(\S+, unboxed\(", render(subject).text) is not None

    shapes = {"jit": (), "vmap": (2,)}
    assert (closes_over_box("jit"), closes_over_box("vmap")) == (True, False)


def test_an_attribute_that_a_tracer_lacks_is_no_missing_api(runner):
    ended = runner.run(Source("result = jax.jit(lambda x: x.array)(1.0)", False, {}), AS_WRITTEN)
    assert isinstance(ended, Raised)
    assert ("has no attribute array" in ended.message, ended.excuse) == (True, "")


def test_a_bug_of_the_base_does_not_hide_a_regression_in_the_same_program(faulty, tmp_path, monkeypatch):
    subject = program(lambda b: b.grad(b.sin, b.vmap(b.tanh, b.const(2))))
    with Runner(faults.plant(tmp_path, faults.WRONG_TRANSPOSE), 30) as base:
        base.identity = base.identify()
        monkeypatch.setattr(faulty, "base", base)
        case = Base(faulty).examine(case_of(subject, as_written(subject, faulty)))
    assert (case.on_base, anatomy.nesting(case.test.program)) == (OnBase.PASSES, "vmap")
