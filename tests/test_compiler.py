"""Exact graphs, on the installed XLA."""

from support.campaigns import LANGUAGE
from transfuzz.language import Language
from transfuzz.program.render import render
from transfuzz.strategies.drawing import draw_program


def test_graphs_are_exact_and_reach_high_ranks_narrow_dtypes_and_meshes():
    language = Language(LANGUAGE.features, only=frozenset(["compiler"]))
    graphs = [draw_program(0, index, language) for index in range(60)]
    assert all(each.exact for each in graphs)
    text = "\n".join(render(each).text for each in graphs)
    assert all(word in text for word in ("jax.jit", "int8", "NamedSharding", "lax.scan"))
