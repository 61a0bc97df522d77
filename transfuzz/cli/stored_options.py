"""The options of `run` that are stored with its results, so that `--resume` needs none of them again."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from packaging.version import Version

from transfuzz.cli.choice import Choice
from transfuzz.cli.options import was_typed
from transfuzz.environments.catalog import LATEST, NIGHTLY
from transfuzz.environments.index import without_passwords
from transfuzz.errors import UserError
from transfuzz.files import ACCEPTED, nearest
from transfuzz.results.records import Damaged

Number = Annotated[int, msgspec.Meta(ge=1)]
Duration = Annotated[float, msgspec.Meta(gt=0)]


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """Each field is named as the parameter of `run` is."""

    sweep: bool = False  # or else it is `run`
    seconds: Duration | None = None
    programs: Number | None = None
    min_programs: Number = 1
    workers: Number | None = None
    timeout: Duration
    memory: Number | None = None
    fast: bool | None = False  # None leaves it to each program
    blind: bool = True  # as every campaign was before there was a corpus
    corpus: str | None = None
    corpus_files: tuple[str, ...] | None = None  # those that it started from
    ignore_known: bool = False
    only: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    ops: tuple[str, ...] = ()
    home: str = ""  # the folder in which those are looked for
    baseline: tuple[str, ...] = ()
    accepted_file: str | None = None
    jax: tuple[str, ...] = ()
    python: str | None = None
    against: str | None = None
    packages: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    index_url: str | None = None

    @classmethod
    def of(cls, choice: Choice, baseline: tuple[Path, ...], **others: Any) -> "Plan":
        others["corpus"] = others.get("corpus") and str(others["corpus"])
        accepted = others.pop("accepted_file") or nearest(ACCEPTED)
        return cls(
            accepted_file=_absolute(accepted) if accepted else None,
            home=str(Path.cwd()) if others["ops"] else "",
            baseline=tuple(map(str, baseline)),
            jax=choice.jax,
            python=choice.python,
            packages=choice.packages,
            files=tuple(map(str, choice.files)),
            index_url=choice.index_url,
            **others,
        )

    def continuing(self, stored: dict[str, Any], file: Path) -> "Plan":
        """The stored plan, with what has been typed this time. `nightly` still means the campaign's."""
        try:
            earlier = msgspec.convert(stored, Plan)
        except msgspec.ValidationError as error:
            raise Damaged(file, f"in its options: {error}") from error
        changes = {name: getattr(self, name) for name in self.__struct_fields__ if was_typed(name)}
        if self.sweep and not earlier.sweep:
            raise UserError(f"{file.parent} is no sweep; go on with it with `transfuzz run --resume`")
        if self.sweep and self.only:
            changes["only"] = self.only
        for name in changes.keys() & {"only", "without", "ops", "blind"}:
            if changes[name] != getattr(earlier, name):
                raise UserError(
                    f"{file.parent} is a campaign with another --{name.rstrip('s')}, which decides programs"
                )
        if earlier.jax and {word.strip().lower() for word in self.jax} & {LATEST, NIGHTLY}:
            changes.pop("jax", None)
        if earlier.against and (self.against or "").strip().lower() in (LATEST, NIGHTLY):
            changes.pop("against", None)
        for together in (("jax", "python"), ("seconds", "programs")):
            if changes.keys() & together:
                changes |= {name: changes.get(name, () if name == "jax" else None) for name in together}
        return msgspec.structs.replace(earlier, **changes)

    def choice(self, device: str) -> Choice:
        return Choice(
            self.jax, self.python, self.packages, tuple(map(Path, self.files)), self.index_url, device
        )

    def pinned(self, device: str) -> "Plan":
        """With `latest`, `nightly` or a git ref as what it means now, and a checkout by its whole path."""
        choice = self.choice(device)
        jax = (
            [choice.checkout.path]
            if choice.checkout and len(self.jax) == 1
            else filter(None, [choice.version()])
        )
        base = None if self.against is None else choice.base(self.against)
        if isinstance(base, Version):
            tree = choice.catalog.trees.get(base)
            is_elsewhere = tree and not (choice.checkout and tree.checkout.path == choice.checkout.path)
            base = str(tree.checkout.path) if tree and is_elsewhere else choice.catalog.spell(base)
        return msgspec.structs.replace(self, jax=tuple(map(str, jax)), against=base)

    def to_store(self) -> dict[str, Any]:
        """To be resumed from any folder. Results get uploaded, so they hold no password."""
        return msgspec.structs.asdict(self) | {
            "corpus": self.corpus and _absolute(self.corpus),
            "baseline": list(map(_absolute, self.baseline)),
            "packages": [
                _absolute(each) if each[:1] == "." else without_passwords(each) for each in self.packages
            ],
            "files": list(map(_absolute, self.files)),
            "index_url": self.index_url and without_passwords(self.index_url),
        }


def _absolute(path: str | Path) -> str:
    return str(Path(path).absolute())
