"""A construct and an op are added from outside the package, and are then drawn, judged and shrunk."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import pytest

from support import faults
from support.judging import judge, opened, stored
from transfuzz import anatomy, constructs
from transfuzz.execution.callees import describe
from transfuzz.execution.runner import Runner
from transfuzz.language import Language
from transfuzz.oracle.judge import fails_like
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.oracle.verdict import Failure, Passed
from transfuzz.program.construct import Construct
from transfuzz.program.names import Arg, Output
from transfuzz.program.render import statements as text
from transfuzz.program.text.expressions import call
from transfuzz.program.traces import Value
from transfuzz.shrinking.shrink import shrink
from transfuzz.strategies.drawing import draw_program
from transfuzz.strategies.registry import ROWS, draws
from transfuzz.strategies.scope import inside

COMMON = frozenset({"jit", "vmap", "jvp"})


def plainly(f, name):
    return f


@dataclass(frozen=True, kw_only=True)
class NamedCall(Construct):
    keyword = "named_call"

    args: tuple[Arg, ...]
    outputs: tuple[Output, ...] = ()

    needs: ClassVar = ("jax.named_call",)
    in_python_loops, without = True, "without the named_call"

    def enter(self, known, nest):
        known.bind(self.args)
        return nest

    def output_values(self, known, inner):
        return [(out.name, Value(known.type(out.value))) for out in self.outputs]

    def write(self, w):
        f = text.function(w, self, "f", text.params(self, self.args), text.results(self, self.outputs))
        named = w.callee(self, "jax.named_call", plainly)(f, name='"mine"')
        return text.names(self, self.outputs), call(named, *text.arg_values(w, self, self.args))

    @classmethod
    def meaning(cls, jnp):
        return {"jax.named_call": plainly}


def draw_named_call(kind, scope, threads, draw_body):
    passed, closure = scope.route(threads)
    header = kind(args=scope.args(passed))
    inner = scope.enter(header)
    outputs = scope.outputs(draw_body(inner, inside(header, closure)))
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))


@pytest.fixture
def named_call():
    draws(constructs.register(NamedCall), 1, 1, cost=1)(draw_named_call)
    yield NamedCall.keyword
    del constructs.CONSTRUCTS[NamedCall.keyword], ROWS[NamedCall.keyword]


def found_and_shrunk(language, sound, broken):
    """The first program that passes on the one JAX and fails on the other."""
    for program in (draw_program(0, index, language) for index in range(30)):
        if isinstance(failure := judge(program, broken), Failure):
            assert isinstance(judge(program, sound), Passed)
            assert opened(stored(program)) == program
            return [
                program,
                *shrink(program, lambda smaller: bool(fails_like(failure, ProgramTest(smaller), broken))),
            ][-1]
    raise AssertionError("no program failed")


def test_a_new_construct(named_call, runner, tmp_path):
    fault = "wrap_call(jax, 'named_call', lambda f: lambda *xs: jax.tree.map(lambda y: y + y, f(*xs)))"
    others = frozenset(constructs.CONSTRUCTS) - COMMON - {named_call}
    with Runner(faults.plant(tmp_path, fault), 30) as broken:
        language = Language(broken.identify().features, only=frozenset({named_call}), without=others)
        assert anatomy.nesting(found_and_shrunk(language, runner, broken)) == named_call


@pytest.mark.slow
def test_a_new_op_in_a_new_namespace_needs_no_model(runner, write, tmp_path):
    write("import jax.nn, numpy as np\ndef glu(): return jax.nn.glu, (np.ones((2, 2), 'f4'),)", "mine.py")
    fault = "wrap_call(jax.nn, 'glu', lambda y: y + isinstance(y, batching.BatchTracer))"
    callee = describe(runner.target, "mine.py:glu", Path(tmp_path))
    assert [leaf.shape for leaf in callee.gives] == [(2, 1)]
    language = Language(without=frozenset(constructs.CONSTRUCTS) - COMMON, callees=(callee,))
    with Runner(faults.plant(tmp_path, fault), 30) as broken:
        smallest = found_and_shrunk(language, runner, broken)
    assert (anatomy.nesting(smallest), anatomy.telling_ops(smallest)) == ("vmap", ("glu_op",))
