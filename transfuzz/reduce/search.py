"""Tries edits, the most promising first, until none makes the script smaller."""

import ast
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from transfuzz.reduce import edits, stand_ins
from transfuzz.reduce.edits import Edit
from transfuzz.reduce.syntax import libraries, rebuilt, tidy, undefined, unused, weight
from transfuzz.reduce.trials import Goal, Trials
from transfuzz.reduce.values import Values

_STALE = 5  # edits, after which the values are looked at again
_OF_A_LIBRARY = 30  # characters that it is worth to be rid of one call
_GROWTH = 600  # characters beyond the smallest so far, on the way to that
_DOOMED = 0


@dataclass(frozen=True)
class Draft:
    text: str

    @cached_property
    def module(self) -> ast.Module:
        return ast.parse(self.text)

    @cached_property
    def weight(self) -> int:
        return weight(self.module, self.text)

    @cached_property
    def _loose_ends(self) -> tuple[set[str], set[str]]:
        return unused(self.module), undefined(self.module)

    def edited(self, edit: Edit, *, keeps_unused: bool = True) -> "Draft | None":
        """Without what the edit leaves unused. None if that could not even start."""
        module, (idle, missing) = rebuilt(self.module, edit), self._loose_ends
        tidy(module, idle if keeps_unused else set())
        if not undefined(module) <= missing:
            return None
        try:
            compile(text := ast.unparse(ast.fix_missing_locations(module)) + "\n", "", "exec")
        except SyntaxError:  # such as a `break` whose loop is gone
            return None
        return Draft(text)


class Search:
    def __init__(self, text: str, goal: Goal, trials: Trials, workers: int, deadline: float) -> None:
        self.history = [Draft(text)]  # each met the goal
        self._goal, self._trials, self._workers, self._deadline = goal, trials, workers, deadline
        self._tried = {text}
        self._gains: dict[str, int] = {}  # of each edit, as it was first met in this round
        self._values, self._seen_at = Values(), -_STALE

    def run(self, tell: Callable[[], None]) -> None:
        """`tell` is called after each few trials."""
        pool = ThreadPoolExecutor(self._workers)
        try:
            for broad in self._broad():
                self._try(iter([broad] if broad else []), pool, tell)
            began = 0
            while began < len(self.history):
                began, self._gains = len(self.history), {}
                while self._try(self._ranked(), pool, tell) or self._look_again(unless_within=1):
                    self._look_again(unless_within=_STALE)
        finally:
            pool.shutdown(wait=False)

    def _broad(self) -> Iterator[Draft | None]:
        """Each starts from what the one before has left."""
        yield self.history[-1].edited(edits.without_remarks(self.history[-1].module))
        self._look_again(unless_within=0)
        module = self.history[-1].module
        yield self.history[-1].edited(stand_ins.unreached(module, self._values.by_node(module)))
        yield self.history[-1].edited({}, keeps_unused=False)

    def _look_again(self, unless_within: int) -> bool:
        if len(self.history) - self._seen_at < unless_within or time.monotonic() > self._deadline:
            return False
        self._values = self._trials.values(self.history[-1].module, self._goal.setting)
        self._seen_at = len(self.history)
        return True

    def _ranked(self) -> Iterator[Draft]:
        best = self.history[-1]
        seen = self._values.by_node(best.module)
        offers = [(each, 0) for each in (*edits.of_syntax(best.module), *stand_ins.literals(seen))]
        if libraries(best.module):
            offers += [(each, _OF_A_LIBRARY) for each in stand_ins.without_libraries(best.module, seen)]
        keyed = {_key(edit): (edit, least) for edit, least in offers}

        def attempt(key: str) -> Draft | None:
            edit, least = keyed[key]
            draft = best.edited(edit) if time.monotonic() < self._deadline else None
            may_grow = draft and draft.weight < min(each.weight for each in self.history) + _GROWTH
            self._gains[key] = max(best.weight - draft.weight, least) if draft and may_grow else _DOOMED
            return draft if self._gains[key] > 0 else None

        for key in keyed.keys() - self._gains.keys():
            attempt(key)
        for key in sorted((x for x in keyed if self._gains[x] > 0), key=lambda x: -self._gains[x]):
            if draft := attempt(key):
                self._gains[key] = _DOOMED
                yield draft

    def _try(self, drafts: Iterator[Draft], pool: ThreadPoolExecutor, tell: Callable[[], None]) -> bool:
        """Up to the first that meets the goal."""
        fresh = (draft for draft in drafts if draft.text not in self._tried)
        while time.monotonic() < self._deadline and (batch := list(islice(fresh, self._workers))):
            self._tried.update(draft.text for draft in batch)
            verdicts = list(pool.map(lambda draft: self._goal.is_met(draft.text, self._trials), batch))
            self.history += [draft for draft, is_met in zip(batch, verdicts, strict=True) if is_met][:1]
            tell()
            if any(verdicts):
                return True
        return False


def _key(edit: Edit) -> str:
    def text(part: object) -> str:
        if isinstance(part, list):
            return ";".join(map(text, part))
        return ast.dump(part) if isinstance(part, ast.AST) else ""

    return "|".join(f"{getattr(old, 'col_offset', 0)}{text(old)}>{text(new)}" for old, new in edit.items())
