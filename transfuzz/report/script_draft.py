"""A regression file, or any repro, as a draft for JAX's bug form."""

import ast
import difflib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from transfuzz.bisection.repository import URL
from transfuzz.execution.scripts.endings import Failed
from transfuzz.execution.target import Identity
from transfuzz.files import read_text
from transfuzz.known.given_repro import Repro
from transfuzz.known.header import BUNDLED
from transfuzz.known.recognition import Recognised
from transfuzz.known.regression import Regression
from transfuzz.markdown import code, fenced, prose
from transfuzz.report.affected import noted, ranges
from transfuzz.report.issue import Issue, anonymous_end, raised_at
from transfuzz.worker.patches import span_of

_DESIRED = re.compile(r"(?ms)^ ?(?:DESIRED|y): (.*)")  # as NumPy's assertions print it


def script_draft(
    repro: Repro,
    ending: Failed,
    variant: str | None,
    identity: Identity,
    recognised: Recognised | None,
    notes: Mapping[str, str],
) -> Issue:
    """A user's docstring is the description. A model wrote a bundled file's, and its title and fix."""
    known = recognised.bug if recognised and recognised.is_cured else repro.known
    docstring, script = _split(repro.body)
    paragraphs = [prose(each) for each in docstring.split("\n\n") if each]
    is_bundled = known.path.resolve().parent == BUNDLED.resolve()
    has_our_words = is_bundled and known is repro.known
    summary = re.split(r"(?<=\w\w|.[)`])\.(?:\s|$)", docstring)[0] if repro.is_ours else ""
    title, fix, desired = known.title or summary, [*_fix(known, identity)], _DESIRED.search(ending.message)
    notes_of_ours = [*[f"A title: {prose(title)}"] * bool(title), *paragraphs * has_our_words, *fix]
    return Issue(
        title=prose((title if not is_bundled else "") or _title(script, ending)),
        reported_as=f"**This is known, as {code(known.source)}. Add to that, and do not file it again.**"
        if known.source.startswith("http")
        else "",
        description=[
            *([f"On JAX {identity.jax}, this script fails."] if has_our_words else paragraphs),
            *[prose(str(recognised))] * bool(recognised),
        ],
        script=script,
        actual=anonymous_end(_without_launcher(ending.output)) or ending.message,
        expected=f"The script's assertions hold. The one that fails expects:\n\n{fenced(desired[1], 'text')}"
        if desired
        else "The script ends without an error.",
        works=["It passes with this change:", _difference(script, _split(variant)[1])] if variant else [],
        versions=[*_versions(known, identity), *noted(notes)],
        cause=[*_where("It raises at", raised_at(ending.output), identity), *fix * (not is_bundled)],
        identity=identity,
        model_written=notes_of_ours * is_bundled,
    )


def _title(script: str, ending: Failed) -> str:
    if checked := re.search(r"(?m)^check_grads\((?:lambda [^:]*: )?([\w.]+)", script):
        return f"The gradient of `{checked[1]}` differs from finite differences"
    if ending.headline == "AssertionError:" and (lines := re.findall(r"(?m)^ +assert (.*)", ending.output)):
        return f"`{lines[-1]}` does not hold"
    return ending.headline


def _split(body: str) -> tuple[str, str]:
    """Its docstring, and the rest."""
    module = ast.parse(body)
    if (text := ast.get_docstring(module)) is None:
        return "", body
    node, lines = module.body[0], body.split("\n")
    return text, "\n".join([*lines[: node.lineno - 1], *lines[node.end_lineno :]]).lstrip("\n")


def _without_launcher(output: str) -> str:
    """And without the lines that only underline others."""
    return re.sub(r'(?m)^(  File ".*/launch\.py", .*\n(    .*\n)*| +[~^]+\n)', "", output)


def _difference(old: str, new: str) -> str:
    _, _, *lines = difflib.unified_diff(old.split("\n"), new.split("\n"), n=1, lineterm="")
    return fenced("\n".join(line for line in lines if not line.startswith("@@")), "diff")


def _versions(known: Regression, identity: Identity) -> Iterator[str]:
    measured = f" Affected: {', '.join(ranges(known))}." if known.affected else ""
    yield f"The output above is from JAX {identity.jax}.{measured}"
    if known.culprit:
        yield f"It came with {URL}/commit/{known.culprit}"


def _fix(known: Regression, identity: Identity) -> Iterator[str]:
    patch, home = read_text(known.fix) if known.fix.is_file() else "", Path(identity.home)
    yield from _where(
        "An edit makes the script pass at", [*_patched(patch, home)] or [*_cured(known, home)], identity
    )
    if patch:
        yield "This patch cures it:"
        yield fenced(patch, "diff")


def _where(words: str, places: list[str], identity: Identity) -> Iterator[str]:
    if places:
        yield f"{words} {', '.join(map(code, dict.fromkeys(places)))}, in JAX {identity.jax}."


def _patched(fix: str, home: Path) -> Iterator[str]:
    """The first line that each hunk changes, where this JAX has the hunk's old text. Imports are left out."""
    for file, hunks in re.findall(r"(?ms)^\+\+\+ b/(jax/[\w/]+\.py)\s(.*?)(?=^--- a/|^diff |\Z)", fix):
        for hunk in re.split(r"(?m)^@@.*\n", hunks)[1:]:
            lines = hunk.splitlines()
            changed = [i for i, line in enumerate(lines) if re.match(r"[-+](?!from |import )", line)]
            old = [line[1:] for line in lines if not line.startswith(("+", "\\"))]
            if changed and (start := _line_of("\n".join(old), home / file)):
                leading = len(old) - len("\n".join(old).lstrip().split("\n"))  # blank lines
                yield f"{file}:{start - leading + sum(x[:1] != '+' for x in lines[: changed[0]])}"


def _cured(known: Regression, home: Path) -> Iterator[str]:
    for edit in known.patch:
        if line := _line_of(edit.old, home / (file := f"{edit.module.replace('.', '/')}.py")):
            yield f"{file}:{line}"


def _line_of(text: str, file: Path) -> int | None:
    source = read_text(file) if file.is_file() else ""
    span = span_of(text, source)
    return source.count("\n", 0, span[0]) + 1 if span else None
