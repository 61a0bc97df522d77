"""`[tool.transfuzz]`."""

import pytest

from support.commands import answer, assert_refused, transfuzz
from transfuzz.cli import settings
from transfuzz.cli.main import transfuzz as group
from transfuzz.errors import UserError


def defaults(write, text):
    return settings.defaults(
        group.commands, write(f"[tool.transfuzz]\n{text}", "pyproject.toml").parent / "deep/inside"
    )


def test_keys_at_the_top_serve_run_and_where_they_mean_the_same_other_commands(write, tmp_path):
    found = defaults(
        write,
        """
        time = "5m"
        jax = "0.6.0"
        ignore_known = true
        workers = 3
        baseline = "nights"
        [tool.transfuzz.regress]
        workers = 1
        """,
    )
    baseline = [str(tmp_path / "nights")]
    assert found["run"] == {
        "seconds": "5m",
        "jax": ["0.6.0"],
        "ignore_known": True,
        "workers": "3",
        "baseline": baseline,
    }
    assert found["regress"] == {"jax": ["0.6.0"], "workers": "1"}
    assert (found["bisect"], found["merge"]) == ({"workers": "3"}, {"baseline": baseline})


def test_corpus_is_an_option_of_run_though_a_command_has_that_name(write, tmp_path):
    assert defaults(write, 'corpus = "kept"')["run"] == {"corpus": str(tmp_path / "kept")}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("wrokers = 2", "unknown key 'wrokers'; did you mean 'workers'?"),
        ("[tool.transfuzz.bisect]\nstopat = 'release'", "did you mean 'stop-at'?"),
        ("[tool.transfuzz.regres]\nworkers = 1", "unknown table 'regres'; did you mean 'regress'?"),
        ("repeat = 3", "belongs under [tool.transfuzz.bisect]"),
        ("time = 'soon'", "bad time: 'soon' is not a duration"),
        ("workers = 0", "bad workers"),
        ("workers = [2]", "one string or number"),
        ("ignore-known = 'yes'", "true or false"),
        ("jax = 0.10", "put a version in quotes"),
        ("time = 10m", "line 2"),
        ("format = 2", "format 1"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(write, text, complaint):
    with pytest.raises(UserError, match=r"pyproject\.toml") as error:
        defaults(write, text)
    assert complaint in str(error.value)


def test_the_command_line_comes_first(write, tmp_path):
    write("\ufeff[tool.transfuzz]\r\njax = '0.1'\r\n", "pyproject.toml")
    assert_refused(transfuzz("regress", write("pass"), cwd=tmp_path), "JAX 0.1.0 is too old")
    assert_refused(transfuzz("regress", "bug.py", "--python=no/python", cwd=tmp_path), "/no/python")
    assert answer(transfuzz("--no-settings", "regress", "bug.py", "--json", cwd=tmp_path))["device"] == "cpu"


@pytest.mark.parametrize(
    "title", ["tools.transfuzz", "tool.Transfuzz", "transfuzz", "tool.transfuz.regress", '"tool.transfuzz"']
)
def test_a_misspelt_table_is_not_ignored(write, title):
    with pytest.raises(UserError, match=r"did you mean \[tool.transfuzz\]"):
        settings.defaults(group.commands, write(f"[{title}]\nworkers = 1", "pyproject.toml").parent)


def test_a_file_that_cannot_be_read_is_an_error_if_it_speaks_of_us(tmp_path):
    file = tmp_path / "pyproject.toml"
    file.write_text("[tool.uv.sources]\ntransfuzz = {path = '.'}")
    assert settings.defaults(group.commands, tmp_path) == {}
    file.write_text("# Müller\n[tool.other]", encoding="cp1252")
    assert settings.defaults(group.commands, tmp_path) == {}
    file.write_text("# Müller\n[tool.transfuzz]", encoding="cp1252")
    with pytest.raises(UserError, match=r"pyproject\.toml is not UTF-8"):
        settings.defaults(group.commands, tmp_path)
