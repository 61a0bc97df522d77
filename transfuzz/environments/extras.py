"""The user's own dependencies, from `--with`, `--with-requirements` and a script's PEP 723 block."""

import hashlib
import importlib.metadata
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from transfuzz.errors import UserError
from transfuzz.execution.scripts.blocks import find_block
from transfuzz.files import read_text

JAX_ITSELF = re.compile(r"jax|jaxlib|jax-(cuda|rocm)\d+-(plugin|pjrt)")
_OPTION = re.compile(r"(-[rce]|--requirement|--constraint|--editable)[\s=]*(.+)")


@dataclass(frozen=True)
class Extras:
    """Lines of a requirements file and of a constraints file. None names JAX: which JAX is for us to say."""

    requirements: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    python: str = ""  # a specifier

    def __add__(self, other: "Extras") -> "Extras":
        return Extras(
            tuple(dict.fromkeys(self.requirements + other.requirements)),
            tuple(dict.fromkeys(self.constraints + other.constraints)),
            ",".join(filter(None, [self.python, other.python])),
        )

    @property
    def pinned(self) -> set[str]:
        """The packages of which the user wants some version, and not just any."""
        lines = self.requirements + self.constraints
        return {name_of(line) for line in lines if not re.fullmatch(r"[\w.-]+", line)}

    @property
    def are_installed(self) -> bool:
        """Whether the interpreter that runs transfuzz has them all."""
        try:
            wanted = [
                each
                for each in map(Requirement, self.requirements)
                if not each.marker or each.marker.evaluate()
            ]
            return all(
                each.specifier.contains(importlib.metadata.version(each.name), True) for each in wanted
            )
        except (InvalidRequirement, importlib.metadata.PackageNotFoundError):
            return False

    @property
    def come_with_jax(self) -> bool:
        """Whether the installed JAX requires them all itself, as its metadata says."""
        try:
            required = map(Requirement, importlib.metadata.requires("jax") or ())
        except importlib.metadata.PackageNotFoundError:
            return self == Extras()
        names = {canonicalize_name(each.name) for each in required if not each.marker}
        return not self.constraints and {*map(canonicalize_name, self.requirements)} <= names

    def allows(self, python: str) -> bool:
        """For a Python such as `3.12`, whether some release of it would do."""
        return any(SpecifierSet(self.python).contains(f"{python}.{micro}") for micro in range(30))


def name_of(requirement: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", requirement, maxsplit=1)[0])


def from_arguments(packages: Iterable[str], files: Iterable[Path] = ()) -> Extras:
    extras = sum((_one(package.strip(), "--with") for package in packages), Extras())
    return sum(map(_from_file, files), extras)


def from_script(path: Path, text: str) -> Extras:
    block = find_block(path, text, "script")
    if block is None:
        return Extras()
    dependencies, python = block.data.get("dependencies", []), block.data.get("requires-python", "")
    where = f"{path}:{block.line_of('dependencies')}"
    if not isinstance(dependencies, list):
        raise UserError(f"{where}: dependencies must be a list")
    try:
        SpecifierSet(str(python))
    except InvalidSpecifier as error:
        raise UserError(f"{path}:{block.line_of('requires-python')}: {error}") from error
    return sum((_one(str(each).strip(), where) for each in dependencies), Extras(python=str(python)))


def _from_file(path: Path, including: tuple[Path, ...] = ()) -> Extras:
    if path.resolve() in including:
        raise UserError(f"{path} includes itself")
    extras, line = Extras(), ""
    for number, text in enumerate([*read_text(path).split("\n"), ""], start=1):
        line += re.sub(r"(^|\s)#.*", "", text).rstrip()
        if line.endswith("\\"):
            line = line[:-1]
            continue
        line, whole = "", line.strip()
        option, argument = match.groups() if (match := _OPTION.fullmatch(whole)) else ("", whole)
        if option.lstrip("-")[:1] in ("r", "c"):
            inner = _from_file(path.parent / argument, (*including, path.resolve()))
            extras += inner if option.lstrip("-")[0] == "r" else Extras(constraints=inner.requirements)
        elif argument.startswith("-"):
            extras += Extras((argument,))  # such as --extra-index-url, which uv knows
        elif argument:
            extras += _one(re.sub(r"\s+--hash[\s=]\S+", "", argument), f"{path}:{number}")
    return extras


def _one(text: str, where: str) -> Extras:
    if not text.isprintable():
        raise UserError(f"{where}: {text!r} is not one requirement")
    if re.match(r"[\w+]+://", text):
        return Extras((text,))
    if text.startswith((".", "/", "~")) or text.endswith((".whl", ".tar.gz")) or re.match(r"[\w-]+/", text):
        return Extras((_local(text, where),))
    try:
        name = canonicalize_name(Requirement(text).name)
    except InvalidRequirement as error:
        raise UserError(f"{where}: {text!r} is not a requirement, such as optax or flax==0.8.5") from error
    return Extras() if JAX_ITSELF.fullmatch(name) else Extras((text,))


def _local(text: str, where: str) -> str:
    """A folder is editable, and a file goes by its hash, so that no cached environment has stale code."""
    name, bracket, features = text.partition("[")
    path = Path(name).expanduser().resolve()
    if path.is_dir():
        return f"-e {path.as_uri()}{bracket}{features}"
    if path.is_file():
        return f"{path.as_uri()}{bracket}{features}  # {hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"
    raise UserError(f"{where}: there is no {name}")
