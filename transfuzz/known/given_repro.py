"""A repro as a user hands it over: a script, a regression file, or a finding's folder."""

import ast
import codecs
import contextlib
import json
import re
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from packaging.version import Version

from transfuzz import codec
from transfuzz.environments.extras import Extras, from_script
from transfuzz.errors import UserError
from transfuzz.execution.scripts.blocks import Block, find_block
from transfuzz.execution.scripts.entry_points import uncalled_tests
from transfuzz.execution.scripts.runnable import Script
from transfuzz.files import read_text
from transfuzz.known import header
from transfuzz.known.regression import Pattern, Regression
from transfuzz.versions import parse_version

_ALLOWED = {"jax", "jaxlib", "numpy"}
# The comment that `triage/repro.py` starts a finding's script with.
_FOUND = re.compile(r"# .*, on JAX (?P<jax>\d[\w.+]*\w)(?: \(\w+\))?:\n# (?P<signature>.*)")


@dataclass(frozen=True)
class Repro:
    path: Path
    text: str
    known: Regression
    extras: Extras

    @classmethod
    def read(cls, path: Path) -> "Repro":
        path = _script_in(path) if path.is_dir() else path
        if path.suffix == ".ipynb":
            raise UserError(f"{path} is a notebook; export it as a script first")
        known, text = header.load(path), read_text(path)
        repro = cls(path, text, known, from_script(path, text))
        if all(map(_is_data, repro._syntax.body)) and not repro._header:
            raise UserError(f"{path} has no code, so it could never fail; if it is a notebook, export it")
        repro.tests  # noqa: B018 (it refuses a script whose checks would not run)
        return repro

    @property
    def name(self) -> str:
        return (
            self.path.resolve().parent.name if self._found and self.path.stem == "repro" else self.path.stem
        )

    @property
    def is_ours(self) -> bool:
        """A finding or a regression file."""
        return bool(self._found or self._header)

    @property
    def body(self) -> str:
        return (self._header.cut_from(self.text) if self._header else self.text).strip("\n") + "\n"

    @property
    def fails_on(self) -> Version | None:
        """A version on which the file itself says that it fails."""
        if self.known.affected:
            return max(affected.first for affected in self.known.affected)
        with contextlib.suppress(ValueError):
            return parse_version(self._found["jax"]) if self._found else None
        return None

    @property
    def script(self) -> Script:
        """A finding or a regression file runs on JAX's defaults, and any other as its user runs it."""
        if self.path.read_bytes()[:2] in (codecs.BOM_LE, codecs.BOM_BE):
            raise UserError(f"{self.path} is UTF-16, which Python cannot run; save it as UTF-8")
        return Script(self.path, self.known.needs, self.is_ours, self.tests)

    @cached_property
    def tests(self) -> tuple[str, ...]:
        return uncalled_tests(self.path, self._syntax)

    def pattern(self) -> Pattern | None:
        """The narrowest that fits, if this is a finding and its program lies beside it."""
        saved = self.path.with_name("program.json")
        if not (self._found and saved.exists()):
            return None
        try:
            test = codec.from_json(json.loads(read_text(saved)))
            towers, held = test.towers, test.traits
        except codec.ERRORS as error:
            raise UserError(f"{saved} is damaged: {error!r}") from error
        if not (towers or held):
            return None  # it would hide every bug with this signature
        nesting = tuple(frozenset([keyword]) for keyword in max(towers, key=len, default=()))
        signature = re.compile(f"^{re.escape(self._found['signature'])}$".replace("\\ ", " "))
        return Pattern(nesting, held, signature, points=frozenset(filter(None, [test.point])))

    @property
    def imports_a_library(self) -> bool:
        """JAX, or one that may use it."""
        harmless = {"numpy", *sys.stdlib_module_names}
        return any(module.partition(".")[0] not in harmless for _, module in self._imports())

    def check_imports(self) -> None:
        for line, module in self._imports():
            if module.partition(".")[0] not in _ALLOWED | sys.stdlib_module_names:
                raise UserError(
                    f"{self.path}:{line}: it is not standalone: it imports {module}, "
                    "and a regression file may use only JAX, NumPy and the standard library"
                )

    def _imports(self) -> Iterator[tuple[int, str]]:
        for node in ast.walk(self._syntax):
            if isinstance(node, ast.Import):
                yield from ((node.lineno, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.lineno, "." * node.level + (node.module or "")

    @cached_property
    def _header(self) -> Block | None:
        return find_block(self.path, self.text, header.BLOCK)

    @cached_property
    def _found(self) -> re.Match[str] | None:
        return _FOUND.match(self.text)

    @cached_property
    def _syntax(self) -> ast.Module:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self.text)
        except (SyntaxError, ValueError) as error:
            line = getattr(error, "lineno", None) or 1
            pasted = re.match(r"\s*(>>>|In \[|[%!])", getattr(error, "text", None) or "")
            why = f"take out the prompts and magics, such as {pasted[1]!r}" if pasted else error.args[0]
            raise UserError(f"{self.path}:{line}: this is not Python: {why}") from error


def _is_data(node: ast.stmt) -> bool:
    """A notebook's JSON is valid Python."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant | ast.Dict | ast.List)


def _script_in(folder: Path) -> Path:
    if (folder / "repro.py").is_file():
        return folder / "repro.py"
    inside = sorted(
        script.parent for script in [*folder.glob("*/repro.py"), *folder.glob("findings/*/repro.py")]
    )
    hint = f"; name one, such as {inside[0]}" if inside else ": it has no repro.py"
    raise UserError(f"{folder} is not the folder of one finding{hint}")
