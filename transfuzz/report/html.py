"""One page that needs no other file, no network and no JavaScript."""

import jinja2
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from transfuzz import __version__
from transfuzz.printable import printable
from transfuzz.report import changed_lines, draft, figures, sweep_table, words
from transfuzz.report.affected import affected_versions
from transfuzz.report.contents import Contents
from transfuzz.results.headline import headline
from transfuzz.results.page import works_if_rows
from transfuzz.results.recording import folder_of


def html(contents: Contents) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("transfuzz.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["highlighted"] = _highlighted
    device = contents.state.identity.device if contents.state else contents.columns[0].device
    page = templates.get_template("page.html").render(
        contents=contents,
        version=__version__,
        matrix=figures.regression_matrix(list(contents.regressions.values()), contents.columns, device),
        figures=figures,
        words=words,
        changed_lines=changed_lines,
        sweep_table=sweep_table,
        headline=headline,
        drafts=draft,
        affected_versions=affected_versions,
        works_if_rows=works_if_rows,
        folder_of=folder_of,
    )
    return printable(page)


def _highlighted(source: str) -> Markup:
    """Pygments escapes the text."""
    return Markup(highlight(source, PythonLexer(), HtmlFormatter(nowrap=True)))
