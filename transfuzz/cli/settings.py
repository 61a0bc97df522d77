"""`[tool.transfuzz]` in `pyproject.toml`. A key is an option without its dashes, and gives it a default."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from transfuzz.errors import UserError
from transfuzz.files import read_text
from transfuzz.spelling import unknown

FORMAT = 1
_TITLE = "tool.transfuzz"
# The keys at the top are those of `run`. Some mean the same to other commands, which get them too.
_RUNS_JAX = "device", "workers", "with", "with-requirements", "index-url"
_ALSO_FOR = {
    "sweep": (*_RUNS_JAX, "jax", "python", "against", "baseline", "accepted"),
    "accept": ("accepted",),
    "regress": (*_RUNS_JAX, "jax", "python"),
    "check": (*_RUNS_JAX, "jax", "python", "accepted"),
    "bisect": _RUNS_JAX,
    "history": _RUNS_JAX,
    "add": _RUNS_JAX,
    "merge": ("baseline", "corpus"),
}

Defaults = dict[str, Any]  # by the name of a command's parameter


def defaults(commands: Mapping[str, click.Command], start: Path) -> dict[str, Defaults]:
    """For each command, from the nearest file in or above `start` that has the table."""
    for file in (folder / "pyproject.toml" for folder in [start, *start.parents]):
        if (table := _table(file)) is not None:
            return _Settings(file, commands).defaults(table)
    return {}


def _table(file: Path) -> dict[str, Any] | None:
    if not file.is_file():
        return None
    try:
        project = tomllib.loads(read_text(file))
    except (UserError, tomllib.TOMLDecodeError) as error:
        if b"transfuzz" not in file.read_bytes().lower().replace(b"\0", b""):
            return None  # so whatever is wrong with it is not our business
        raise (
            error if isinstance(error, UserError) else UserError(f"{file} is not valid TOML: {error}")
        ) from None
    for title in _titles(project):
        if title != _TITLE and difflib.get_close_matches(title.lower(), [_TITLE, "transfuzz"], cutoff=0.9):
            raise UserError(f"{file}: [{title}] would be ignored; did you mean [{_TITLE}]?")
    tools = project.get("tool")
    table = tools.get("transfuzz") if isinstance(tools, dict) else None
    if table is None or isinstance(table, dict):
        return table
    raise UserError(f"{file}: tool.transfuzz must be a table, under [tool.transfuzz]")


def _titles(project: dict[str, Any]) -> Iterator[str]:
    """Of the tables on the first two levels."""
    for name, table in project.items():
        if isinstance(table, dict):
            yield f'"{name}"' if "." in name else name
            yield from (f"{name}.{key}" for key, inner in table.items() if isinstance(inner, dict))


class _Settings:
    def __init__(self, file: Path, commands: Mapping[str, click.Command]) -> None:
        self._file = file
        self._commands = {name: each for name, each in commands.items() if not isinstance(each, click.Group)}

    def defaults(self, table: dict[str, Any]) -> dict[str, Defaults]:
        if (found := table.get("format", FORMAT)) != FORMAT:
            raise UserError(f"{self._file}: this transfuzz reads settings of format {FORMAT}, not {found!r}")
        # `corpus` is both an option of `run` and a command.
        keys_of_run = {key for key in self._options("run") if not isinstance(table.get(key), dict)}
        tables = self._commands.keys() & table.keys() - keys_of_run
        top = {_spelt(key): value for key, value in table.items() if key not in ("format", *tables)}
        result = {"run": self._convert("run", top, "tool.transfuzz")}
        for command, keys in _ALSO_FOR.items():
            shared = {
                key: value for key, value in top.items() if key in keys and key in self._options(command)
            }
            result[command] = self._convert(command, shared, "tool.transfuzz")
        for command in tables:
            if not isinstance(table[command], dict):
                raise UserError(f"{self._file}: {command} must be a table, under [tool.transfuzz.{command}]")
            own = {_spelt(key): value for key, value in table[command].items()}
            result[command] = result.get(command, {}) | self._convert(
                command, own, f"tool.transfuzz.{command}"
            )
        return result

    def _options(self, command: str) -> dict[str, click.Option]:
        options = (each for each in self._commands[command].params if isinstance(each, click.Option))
        return {flag.lstrip("-"): option for option in options for flag in option.opts}

    def _convert(self, command: str, table: dict[str, Any], title: str) -> Defaults:
        options, result = self._options(command), {}
        for key, value in table.items():
            if key not in options:
                raise UserError(f"{self._file}: [{title}]: {self._unknown(key, value, options)}")
            option, context = options[key], click.Context(self._commands[command])
            try:
                result[str(option.name)] = typed = self._as_typed(option, value)
                converted = option.type_cast_value(context, typed)
                if option.callback:
                    option.callback(context, option, converted)
            except click.BadParameter as error:
                raise UserError(f"{self._file}: [{title}]: bad {key}: {error.message}") from error
        return result

    def _unknown(self, key: str, value: object, options: Mapping[str, click.Option]) -> str:
        if isinstance(value, dict):
            return unknown("table", key, self._commands)
        if owner := next((command for command in self._commands if key in self._options(command)), None):
            return f"{key!r} belongs under [tool.transfuzz.{owner}]"
        return unknown("key", key, options)

    def _as_typed(self, option: click.Option, value: object) -> object:
        if option.is_flag:
            if not isinstance(value, bool):
                raise click.BadParameter(f"it must be true or false, without quotes, not {value!r}.")
            return value
        if option.multiple:
            return [self._word(option, each) for each in (value if isinstance(value, list) else [value])]
        return self._word(option, value)

    def _word(self, option: click.Option, value: object) -> str:
        """A path is relative to the file."""
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise click.BadParameter(f"it must be one string or number, not {value!r}.")
        if isinstance(value, float) and "VERSION" in (option.metavar or ""):
            raise click.BadParameter("put a version in quotes, or 0.10 would be 0.1.")
        word, home = str(value), self._file.parent
        is_path = (
            isinstance(option.type, click.Path)
            or (option.name == "python" and word != "" and ("/" in word or (home / word).is_dir()))
            or (option.name in ("jax", "against") and _names_a_place(word, home))
            or (option.name == "ops" and word.rpartition(":")[0].endswith(".py"))
            or (option.name == "packages" and word.startswith("."))
        )
        return str(home / Path(word).expanduser()) if is_path else word


def _names_a_place(word: str, home: Path) -> bool:
    """Rather than a version, or a git ref such as `origin/main`."""
    return word.startswith((".", "~")) or (bool(word) and (home / word).exists())


def _spelt(key: str) -> str:
    return key.lstrip("-").replace("_", "-")
