"""The shrinker, with made-up bugs that depend on a program's structure alone."""

from itertools import pairwise

import pytest

from support.build import program
from transfuzz.campaign.drawing import draw_program
from transfuzz.oracle.expected import expect
from transfuzz.program import anatomy
from transfuzz.program.render import render
from transfuzz.triage.shrink import shrink, size


@pytest.mark.parametrize("index", range(16))
def test_a_program_shrinks_to_the_two_constructs_that_matter(index):
    start = draw_program(2, index)
    tower = max(anatomy.towers(start), key=len)
    needed = [{tower[0]}, {tower[-1]}]

    def fails(candidate):
        expect(render(candidate))  # every candidate is valid, and has a meaning
        return anatomy.nests(anatomy.towers(candidate), needed)

    steps = [start, *shrink(start, fails)]
    assert all(size(later) < size(earlier) for earlier, later in pairwise(steps))
    assert anatomy.towers(steps[-1]) == [(tower[0], tower[-1])]
    assert render(steps[-1]).text.count("\n") <= 20


def test_an_option_that_matters_is_kept_and_the_others_go():
    def fails(candidate):
        return "reverse=True" in render(candidate).text

    start = next(p for p in (draw_program(3, index) for index in range(100)) if fails(p) and p.x64)
    *_, smallest = shrink(start, fails)
    assert anatomy.nesting(smallest) == "scan"
    assert not smallest.x64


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
