"""`jax.jit`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from transfuzz.constructs.call import StagedCall, no_jit
from transfuzz.program import walk
from transfuzz.program.construct import Outputs
from transfuzz.program.flags import CONSTANT_FOLDING
from transfuzz.program.known import Known
from transfuzz.program.names import Def, Output, Packing, Result, Use
from transfuzz.program.nodes import option
from transfuzz.program.render.statements import with_keyword
from transfuzz.program.syntax import Block, Program, Statement
from transfuzz.program.text.expressions import call, given
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, array
from transfuzz.program.typecheck import is_valid
from transfuzz.program.types import require

INLINE, KEEP_UNUSED = "jax.jit(inline)", "jax.jit(keep_unused)"
COMPILER_OPTIONS = "jax.jit(compiler_options)"
DONATION = "jax.Array"  # before that, no CPU had donation


@dataclass(frozen=True, kw_only=True)
class Jit(StagedCall):
    keyword = "jit"

    inline: bool = option(False, trait="inline")
    keep_unused: bool = option(False, trait="keep_unused")
    donates: bool = option(False, trait="donation")  # a copy of its first argument
    compiler_options: tuple[tuple[str, str], ...] = option(())

    may_use = INLINE, KEEP_UNUSED, DONATION, COMPILER_OPTIONS
    flags = "jax_explain_cache_misses=True", CONSTANT_FOLDING
    on_mesh = takes_static = transposable = in_step = in_python_loops = keeps_zeros_symbolic = True
    takes_ref_arguments = may_be_boxed = takes_keywords = takes_keys = keeps_weak_types = True
    without, wider_family, only_stages = "without the jit", "staging", False

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        if self.donates:
            is_first = (
                self.args
                and self.takes is Packing.PLAIN
                and not (self.boxed or known[self.args[0].value].is_ref)
            )
            require(is_first and known.type(self.args[0].value).is_inexact, "there is nothing to donate")
        return [(name, array(value.type)) for name, value in super().output_values(known, inner)]

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        return True

    def may_write_refs(self, known: Known) -> bool:
        return True

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return True

    def keeps_varying_types(self, known: Known) -> bool:
        return True

    def write_call(self, w: Writer, f: str, arguments: list[Any]) -> str:
        first = len(self.static)
        if self.donates:
            arguments[first] = w.gated(call("jnp.multiply", arguments[first], 1))
        options = given(
            static_argnums=self.static_argnums,
            donate_argnums=self.donates and (first,),
            inline=self.inline,
            keep_unused=self.keep_unused,
            compiler_options={name: repr(value) for name, value in self.compiler_options},
        )
        arguments = with_keyword(w, self, self.args[self.donates :], arguments)
        return call(w.callee(self, "jax.jit", no_jit)(f, **options), *arguments)


def compiled_with(program: Program, **options: str) -> Program:
    """JAX takes these only for a `jit` that nothing is around."""
    statements = (
        replace(node, compiler_options=tuple(options.items())) if type(node) is Jit else node
        for node in program.body.statements
    )
    return replace(program, body=Block(tuple(statements)))


def in_jit(statements: Iterable[Statement], outputs: Mapping[int, int]) -> Jit:
    """One without arguments, which defines each key of `outputs` as the value of those statements."""
    records = tuple(Output(Def(name), Result(value)) for name, value in outputs.items())
    return Jit(args=(), body=Block(tuple(statements)), outputs=records)


def under_jit(program: Program) -> Program | None:
    """The same values from one computation, which can be looked at without running any of it.

    None if JAX need not accept that. The inputs stay outside, since it matters where one is born.
    """
    inputs = tuple(node for node in program.body.statements if node.is_input)
    rest = (node for node in program.body.statements if not node.is_input)
    unused = max(name.id for name in walk.find(Def, program)) + 1
    outputs = {i: result.id for i, result in enumerate(program.results, unused)}
    staged = replace(program, body=Block((*inputs, in_jit(rest, outputs))), results=tuple(map(Use, outputs)))
    return staged if is_valid(staged) else None
