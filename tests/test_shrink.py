"""The shrinker, with made-up bugs that depend on a program's structure alone."""

from dataclasses import replace
from itertools import count, pairwise

import pytest

from support.build import program
from transfuzz import anatomy
from transfuzz.anatomy.coverage import coverage
from transfuzz.constructs import CONSTRUCTS
from transfuzz.language import Language
from transfuzz.oracle.expected import expect
from transfuzz.program.render import render
from transfuzz.program.typecheck import typecheck
from transfuzz.shrinking.shrink import shrink, size
from transfuzz.strategies.drawing import draw_program


@pytest.mark.parametrize("index", range(10))
def test_a_program_shrinks_to_the_two_constructs_that_matter(index):
    drawn = (draw_program(index, position) for position in count())
    start = next(each for each in drawn if any(len(tower) > 3 for tower in anatomy.towers(each)))
    tower = max(anatomy.towers(start), key=len)
    needed = f"{tower[0]} > {tower[-1]}"

    def fails(candidate):
        expect(render(candidate))  # every candidate is valid, and has a meaning
        return needed in coverage(candidate).nested

    steps = [start, *shrink(start, fails)]
    assert all(size(later) < size(earlier) for earlier, later in pairwise(steps))
    assert anatomy.towers(steps[-1]) == [(tower[0], tower[-1])]
    assert render(steps[-1]).text.count("\n") <= 20


def test_an_option_that_matters_is_kept_and_the_others_go():
    def fails(candidate):
        return "reverse=True" in render(candidate).text

    start = next(
        p
        for p in (draw_program(3, index) for index in range(100))
        if "scan" in anatomy.keywords(p) and fails(p)
    )
    *_, smallest = shrink(replace(start, x64=True, flags=("jax_enable_checks=True",)), fails)
    assert anatomy.nesting(smallest) == "scan"
    assert (smallest.x64, smallest.flags) == (False, ())


def test_a_statement_that_nothing_uses_can_be_the_one_that_matters():
    start = program(lambda b: (b.jit(b.sin, b.const(3)), b.scan(b.cos, b.const(2)))[1])
    *_, smallest = shrink(start, lambda candidate: "jit" in anatomy.keywords(candidate))
    assert anatomy.nesting(smallest) == "jit"


def test_control_flow_that_only_stages_becomes_a_jit():
    start = program(
        lambda b: b.cond(b.greater(b.const()), lambda: b.vmap(b.sin, b.const(2)), lambda: b.const(2))
    )
    *_, smallest = shrink(
        start, lambda candidate: anatomy.nests(anatomy.towers(candidate), [{"jit", "cond"}, {"vmap"}])
    )
    assert anatomy.nesting(smallest) == "jit > vmap"


@pytest.mark.parametrize(("start", "plainer"), [("map", "scan"), ("jacrev", "grad"), ("switch", "cond")])
def test_a_construct_becomes_the_one_that_jax_builds_it_from(start, plainer):
    def fails(candidate):
        return not anatomy.keywords(candidate).isdisjoint({start, plainer})

    others = frozenset({*CONSTRUCTS} - {start})
    *_, smallest = shrink(draw_program(0, 0, Language(only=frozenset({start}), without=others)), fails)
    assert anatomy.nesting(smallest) == plainer


def test_a_large_array_shrinks_as_far_as_the_fault_lets_it():
    def fails(candidate):
        return any(value.type.size >= 500 for value in typecheck(candidate).values.values())

    *_, smallest = shrink(program(lambda b: b.jit(b.sin, b.const(20_000, 3))), fails)
    assert 500 <= max(value.type.size for value in typecheck(smallest).values.values()) < 1000
