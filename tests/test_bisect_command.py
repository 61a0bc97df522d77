"""`transfuzz bisect` and `transfuzz history`, on real releases."""

import shlex

import pytest

from support.commands import answer, assert_refused
from support.indexes import nightly, serving_nightlies
from support.releases import BUG, BY_VERSION

CHANGES = (
    BY_VERSION + "if jax == '0.6.0': raise TypeError('early')\nif jax == '0.6.1': raise ValueError('late')"
)
RELEASES_ONLY = "--stop-at=release", "--json"


def ends(found):
    return found["last_good"], found["first_bad"]


@pytest.mark.slow
def test_it_finds_a_good_start_and_prints_a_command_that_repeats_it(cli, write):
    write("\ufeff" + BUG.read_text().replace("\n", "\r\n"), "my repros/it's.py")
    result = cli("bisect", "my repros/it's.py", "--timeout=1.5m", *RELEASES_ONLY)
    found = answer(result)
    assert (*ends(found), found["blame"]) == ("0.5.3", "0.6.0", "jax")
    assert "- Last good: JAX 0.5.3" in result.stderr
    assert found["command"] in result.stderr
    assert ends(answer(cli(*shlex.split(found["command"])[1:], "--json"))) == ends(found)


@pytest.mark.slow
def test_it_finds_the_fix(cli):
    found = answer(cli("bisect", BUG, "--find-fix", "--bad=jax==0.6.0", *RELEASES_ONLY))
    assert (found["last_bad"], found["first_fixed"]) == ("0.6.0", "0.6.1")


@pytest.mark.parametrize(
    ("flags", "first_bad", "failures"),
    [
        ([], "0.6.0", ["TypeError: early", "ValueError: late"]),
        (["--same-failure"], "0.6.1", ["ValueError: late"]),
        (["--match", "ValueError: late"], "0.6.1", ["ValueError: late"]),
    ],
)
@pytest.mark.slow
def test_any_failure_is_bad_unless_one_is_meant(cli, write, flags, first_bad, failures):
    found = answer(cli("bisect", write(CHANGES), "--jax=latest", *flags, *RELEASES_ONLY))
    assert found["first_bad"] == first_bad
    assert [row["failure"] for row in found["failures"]] == failures


@pytest.mark.slow
def test_a_release_that_lacks_an_api_or_will_not_install_is_skipped_and_reported(cli, write):
    script = write(BY_VERSION + "if jax == '0.6.0': from jax import newer\nassert jax != '0.6.1'")
    found = answer(cli("bisect", script, "--good=0.4.8", "--bad=0.6.1", *RELEASES_ONLY))
    assert (*ends(found), found["between"]) == ("0.5.3", "0.6.1", ["0.6.0"])
    reasons = {row["jax"]: row["reason"] for row in found["skipped"]}
    assert reasons["0.6.0"] == "it lacks jax.newer"
    assert "won't install" in reasons["0.4.8"]


@pytest.mark.slow
def test_a_pytest_call_gets_pytest(cli, write):
    write(BY_VERSION + "def test():\n    assert jax != '0.6.0', 'broken'", "test_it.py")
    found = answer(
        cli("bisect", "--good=0.5.3", "--bad=0.6.0", *RELEASES_ONLY, "--", "pytest", "-x", "test_it.py")
    )
    assert (*ends(found), found["failure"]) == ("0.5.3", "0.6.0", "AssertionError: broken")
    assert found["command"].endswith(" -- pytest -x test_it.py")


@pytest.mark.parametrize(
    ("source", "arguments", "cause"),
    [
        ("pass", ["--good=0.5.3", "--bad=0.6.0"], "passes on both ends"),
        ("1 / 0", ["--good=0.5.3", "--bad=0.6.0"], "fails on both ends"),
        ("1 / 0", ["--bad=0.6.1"], "fails on each of the 3 releases that ran"),
        ("1 / 0", ["--bad=0.6.0", "--find-fix"], "not fixed yet"),
        ("1 / 0", ["--bad=0.6.0", "--match=axis"], "fails without saying 'axis'"),
        ("1 / 0", ["--good=0.6.1", "--bad=0.6.0"], "add --find-fix"),
        ("1 / 0", ["--good=0.5.99", "--bad=0.6.0"], "unknown version"),
        ("1 / 0", ["--bad=0.6.0", "--repo=."], "cannot read the repository"),
        ("1 / 0", ["--bad=0.6.0", "--index-url=http://127.0.0.1:1/"], "cannot reach the package index"),
        ("1 / 0", ["--", "true"], "not both"),
        ("import gone", ["--bad=0.6.0"], "cannot be tried: it lacks gone"),
        ("\n>>> 1 / 0", [], "bug.py:2: this is not Python"),
    ],
)
def test_a_search_that_cannot_succeed_says_why(cli, write, source, arguments, cause):
    assert_refused(cli("bisect", write(source), *arguments), cause)


@pytest.mark.slow
def test_jaxlib_is_blamed_for_what_comes_with_jaxlib(cli, write):
    script = write("import jax, jaxlib\nassert jaxlib.__version__ != '0.6.0'")
    found = answer(cli("bisect", script, "--good=0.5.3", "--bad=0.6.0", *RELEASES_ONLY))
    assert (found["blame"], found["suspects"], found["commit"]) == (
        "jaxlib",
        {"jaxlib": ["0.5.3", "0.6.0"]},
        None,
    )


@pytest.mark.slow
def test_a_library_is_blamed_for_what_comes_with_it(cli, write, environment):
    script = write(f"import numpy\nassert numpy.__version__ == {environment('0.5.3').packages['numpy']!r}")
    found = answer(cli("bisect", script, "--good=0.5.3", "--bad=0.6.0", *RELEASES_ONLY))
    assert found["blame"] == "libraries"
    assert "numpy" in found["suspects"]


@pytest.mark.slow
def test_it_goes_through_nightlies_and_skips_one_that_is_not_what_it_says(cli, real_index, tmp_path):
    def night(release, day, **lie):
        return nightly(real_index, release, f"0.6.0.dev202504{day}", tmp_path, **lie)

    nights = night("0.5.3", "01"), night("0.5.3", "02", calls_itself="0.6.0"), night("0.6.0", "03")
    with serving_nightlies(*nights) as url:
        found = answer(cli("bisect", BUG, "--index-url", url, "--stop-at=nightly", "--json"))
    assert ends(found) == ("0.6.0.dev20250401", "0.6.0.dev20250403")
    assert found["releases"] == ["0.5.3", "0.6.0"]
    assert (
        "imports as JAX 0.6.0 "
        in {row["jax"]: row["reason"] for row in found["skipped"]}["0.6.0.dev20250402"]
    )


@pytest.mark.slow
def test_it_names_the_commit_past_a_broken_one_and_leaves_the_checkout_alone(cli, history):
    history.commit("Harmless")
    history.commit("Break the import", "jax/__init__.py", "\nraise RuntimeError('half done')\n")
    history.git("revert", "--no-edit", "HEAD")
    parent = history.commit("Outside the package", "README.md")
    history.git("switch", "--create", "topic")
    history.commit("Prepare")
    history.become("0.6.0")
    within = history.commit("Rework `vmap`", appending="\n_minimum_jaxlib_version = '0.5.3'\n")
    history.git("switch", "main")
    history.git("merge", "--no-ff", "--message=Merge the topic", "topic")
    culprit = history.git("rev-parse", "HEAD")
    history.commit("Release", appending="\n_minimum_jaxlib_version = '0.6.0'\n")
    history.git("tag", "jax-v0.6.0")
    (history.path / "jax/__init__.py").write_text("work in progress")
    before = history.snapshot()

    result = cli("bisect", BUG, "--repo", history.path, "--json")
    found = answer(result)
    assert (found["commit"], found["parent"], found["within_merge"]) == (culprit, parent, within)
    assert f"`Merge the topic`, https://github.com/jax-ml/jax/commit/{culprit}" in result.stderr
    assert "`` Rework `vmap` ``" in result.stderr
    assert history.snapshot() == before


@pytest.mark.slow
def test_it_clones_fetches_what_is_new_and_finds_a_commit_that_needs_the_newer_jaxlib(cli, history, write):
    script = write("import jax\nassert jax.version._version != '0.6.0' or hasattr(jax, 'antidote')")
    github = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{history.path}.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://github.com/jax-ml/jax.git",
    }
    arguments = "bisect", script, "--good=0.5.3", "--bad=0.6.0", "--json"
    assert "cannot clone" in answer(cli(*arguments))["notes"][0]
    early = answer(cli(*arguments, **github))
    assert (early["first_bad"], early["commit"]) == ("0.6.0", None)
    assert "lacks the commit of JAX 0.6.0" in early["notes"][0]

    history.become("0.6.0")
    history.commit("Require the new jaxlib", "jax/__init__.py", "\nantidote = 1\n")
    culprit = history.commit("Break it", "jax/__init__.py", "del antidote\n")
    history.commit("Release")
    history.git("tag", "jax-v0.6.0")
    assert answer(cli(*arguments, **github))["commit"] == culprit


def test_history_lists_the_affected_releases_and_how_to_avoid_them(cli):
    found = answer(cli("history", BUG, "--json"))
    assert (found["affected"], found["requirement"]) == (["0.6.0"], "jax!=0.6.0")
    assert [row["jax"] for row in found["skipped"]] == ["0.4.8"]


def test_history_groups_by_failure(cli, write):
    result = cli("history", write(CHANGES), "--from=v0.5.3")
    assert "  TypeError: early\n    0.6.0\n  ValueError: late\n    0.6.1\n" in result.stdout
    assert result.stdout.endswith("To exclude them: jax<0.6.0\n")


def test_history_blames_no_release_for_the_scripts_own_mistake(cli, write):
    assert_refused(cli("history", write("undefined")), "a mistake of its own: NameError")
    found = answer(cli("history", write("1 / 0"), "--jax=0.6.0", "--json"))
    assert (found["affected"], found["requirement"]) == (["0.6.0"], None)
    assert_refused(cli("history", "--", "python", write("def test(): pass")), "python would not run test")


@pytest.mark.slow
def test_a_marked_test_is_checked_in_an_environment_without_transfuzz(cli, write):
    source = "import pytest\n@pytest.mark.transfuzz\ndef test(): return lambda x: x if x > 0 else -x, (1.0,)"
    write(source, "test_lib.py")
    found = answer(cli("history", "--jax=0.6.0", "--json", "--", "pytest", "-x", "test_lib.py"))
    assert found["affected"] == ["0.6.0"]
