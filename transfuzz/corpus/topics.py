"""What changed code is about, in the words of the language, so that fresh programs can be aimed at it.

Reaching a line is seldom enough. `sort`'s derivative rule runs in any program that differentiates a sort,
but a change that passes a sharding there matters only on a mesh. The names in the code say so.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from transfuzz.constructs import CONSTRUCTS
from transfuzz.corpus.change import TestsReachingHunks
from transfuzz.corpus.store import Entry
from transfuzz.language import AREAS, Aim, Language
from transfuzz.ops.meanings.groups import OPS

# What JAX's source calls each. They are searched for in names whose parts are set apart by spaces.
_REDUCES = r"(un)?reduced|(cotangent|ct) aval"
_AREAS = {
    "sharding": rf"shardings?|reshard|p?specs?|mesh|{_REDUCES}",
    "shard_map": r"shmap|vma|mat|manual|pvary|pcast|varying|spmd|parallel|(un)?reduced",
    "pmap": r"pmap",
    "refs": r"refs?|state|discharge|mutable",
    "hijax": r"hijax|lojax|hi|lo|is high|qdd|shaped array .* isinstance|abstract value",
    "effects": r"effects?|callback|debugging|checkify|tokens?",
    "staging": r"export|stages|shape poly",
    "pallas": r"pallas",
}
_TRANSFORMATIONS = {
    ("vmap",): r"batch(ing|er|ed)?|vmap|bdims?",
    ("grad", "vjp"): r"transposes?|lin|linearize|vjp|bwd|cotangents?|cts?|residuals?|partial eval|ad",
    ("jvp", "grad", "vjp", "linearize"): r"jvp|tangents?",
}
_CONSTRUCTS = {"checkpoint": "remat", "jit": "pjit", "while_loop": "while", "odeint": "ode"}
_NAMED, _OTHERWISE = 2, 0.3  # the weights of a word that the code has, and of leaving the choice to chance
_MOSTLY = 0.8
_CHANCE = 0.25  # a lower score says nothing
_MOST = 4  # words that the corpus gives, and functions of the catalogue
_TELLING = 2  # times as likely to reach the code as other programs, which those with such a word are


@dataclass(frozen=True)
class Topic:
    """The weights of what a program for some hunks might hold."""

    areas: Mapping[str, float]
    transformations: Sequence[Sequence[str]]  # one of each
    constructs: Mapping[str, float]
    ops: Mapping[str, float]
    reduces: bool

    def aim(self, random: Random) -> Aim:
        """Each part is left to chance now and then, since names only hint."""

        def pick(weights: Mapping[str, float], otherwise: str) -> str:
            return random.choices([*weights, otherwise], [*weights.values(), _OTHERWISE])[0]

        named = [name for name, weight in self.constructs.items() if random.random() < min(weight, _MOSTLY)]
        around = [random.choice(each) for each in self.transformations if random.random() < _MOSTLY]
        reduces = self.reduces and random.random() < _MOSTLY
        return Aim(pick(self.areas, "core"), (*named[:2], *around), pick(self.ops, ""), reduces)


def topic(leads: TestsReachingHunks, entries: Sequence[Entry], language: Language) -> Topic:
    """`entries` are all that a run has, of which the leads' are some."""
    hunks = leads.hunks
    functions = [_spaced(function) for hunk in hunks for function in hunk.functions]
    where = " , ".join([*functions, *(_spaced(hunk.file) for hunk in hunks)])
    text = " , ".join([where, *(_spaced(name) for hunk in hunks for name in hunk.names)])
    named = [area for area, words in _AREAS.items() if _says(text, words)]
    named += [op for op in OPS if any(re.match(rf"(reduce )?{_spaced(op)}\b", each) for each in functions)]
    for keyword, kind in CONSTRUCTS.items():
        is_transformation = any(keyword in each for each in _TRANSFORMATIONS)
        if not is_transformation and _says(where, _CONSTRUCTS.get(keyword, _spaced(keyword))):
            named += [keyword, kind.area]
    weights = _telling(leads.entries, entries) | dict.fromkeys(named, _NAMED)
    usable = {
        x: weight for x, weight in weights.items() if x not in ("core", "catalogue") and language.has(x)
    }
    ops = {word: weight for word, weight in usable.items() if word in OPS}
    catalogued = [name for name in leads.functions if language.has(name)] if len(leads.functions) < 50 else []
    transformations = [each for each, words in _TRANSFORMATIONS.items() if _says(where, words)]
    return Topic(
        areas={word: weight for word, weight in usable.items() if word in AREAS},
        transformations=[kept for each in transformations[:2] if (kept := [*filter(language.has, each)])],
        constructs={word: weight for word, weight in usable.items() if word in CONSTRUCTS.keys() - AREAS},
        # The catalogue's functions cost several times as much, since their reference is JAX's plain call.
        ops=ops | dict.fromkeys(catalogued[:_MOST], 0.02 if ops or leads.entries else 0.5),
        reduces=_says(text, _REDUCES),
    )


def _telling(reaching: Sequence[Entry], entries: Sequence[Entry]) -> dict[str, float]:
    """The words that go with reaching the code, by the product of precision and recall."""
    if not reaching or _TELLING * len(reaching) > len(entries):
        return {}
    within, overall = (
        Counter(word for x in each for word in sorted(x.words)) for each in (reaching, entries)
    )
    scores = Counter[str]()
    for word, count in within.items():
        if (precision := count / overall[word]) >= _TELLING * len(reaching) / len(entries):
            scores[word] = precision * count / len(reaching)  # type: ignore[assignment]
    return {word: score for word, score in scores.most_common(_MOST) if score > _CHANCE}


@cache
def _spaced(name: str) -> str:
    """`_sort_jvp` and `ShapedArray` become `sort jvp` and `shaped array`. A `shard_map` is no `map`."""
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z][a-z0-9]*", name)
    return " ".join(parts).lower().replace("shard map", "shmap")


def _says(text: str, words: str) -> bool:
    return bool(re.search(rf"\b({words})\b", text))
