"""How a script or a command ended, on the installed JAX."""

import pytest

from transfuzz.bisection.bench import Trial
from transfuzz.errors import UserError
from transfuzz.execution.scripts.endings import Failed, Passed, Skipped, alike
from transfuzz.execution.scripts.runnable import Command, Script
from transfuzz.execution.scripts.spawn import Watch
from transfuzz.execution.target import Target
from transfuzz.known.given_repro import Repro


@pytest.mark.parametrize(
    ("source", "ending"),
    [
        ("import sys; sys.exit(0)", "passes"),
        ("import sys; assert 'jax' not in sys.modules and __name__ == '__main__'", "passes"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("raise SystemExit(125)", "skipped: exit status 125"),
        ("import os; os._exit(4)", "crash: exit status 4"),
        ("import ctypes; ctypes.string_at(0)", "crash: SIGSEGV"),
        ("import no_such_package", "skipped: it lacks no_such_package"),
        ("import jax; jax.lax.newer", "skipped: it lacks jax.lax.newer"),
        ("from jax import newer", "skipped: it lacks jax.newer"),
        ("import jax; jax.vmap(abs, newer=1)", "skipped: it lacks vmap(newer=)"),
        ("import jax; jax.numpy.tril(jax.numpy.eye(2), newer=1)", "skipped: it lacks tril(newer=)"),
        ("import jax; jax.config.update('newer', 1)", "skipped: it lacks newer"),
        ("None.shape", "AttributeError: 'NoneType' object has no attribute 'shape'"),
        ("x", "skipped: it has a mistake of its own: NameError: name 'x' is not defined"),
        ("input()", "skipped: it has a mistake of its own: EOFError: EOF when reading a line"),
        ("import unittest; raise unittest.SkipTest('no TPU')", "skipped: it skips itself: no TPU"),
    ],
)
def test_a_missing_api_is_told_from_a_failure(write, source, ending):
    assert str(Trial(Script(write(source)), 60).run(Target())) == ending


def test_an_attribute_that_jax_itself_misses_is_a_bug(write):
    source = (
        "import jax; from jax._src import api_util; del api_util.debug_info; jax.lax.fori_loop(0, 1, max, 0)"
    )
    ending = Trial(Script(write(source)), 60).run(Target())
    assert isinstance(ending, Failed)
    assert "has no attribute 'debug_info'" in ending.text


@pytest.mark.parametrize("source", ["while True: pass", "import time; time.sleep(600)"])
def test_a_script_that_spins_or_waits_hangs(write, source):
    assert str(Script(write(source)).run(Target(), Watch(1))) == "hang"


def test_a_missing_api_is_a_failure_if_that_is_what_is_sought(write):
    assert isinstance(Trial(Script(write("import gone")), 60, match="gone").run(Target()), Failed)


def test_one_failure_in_many_runs_is_a_failure(write, tmp_path):
    source = (
        f"log = open({str(tmp_path / 'log')!r}, 'a'); log.write('.'); log.flush(); assert log.tell() != 4"
    )
    assert Trial(Script(write(source)), 60, repeat=2).run(Target()) == Passed()
    assert isinstance(Trial(Script(write(source)), 60, repeat=3).run(Target()), Failed)


def test_a_command_ends_with_the_exception_that_python_or_pytest_shows(write):
    test = write("def test():\n    raise ValueError('bad axis 3')\n", "test_it.py")
    for words in (["-m", "pytest", "-p", "no:cacheprovider", test], ["-c", "raise ValueError('bad axis 3')"]):
        assert str(Command(("python", *map(str, words))).run(Target(), Watch(60))) == "ValueError: bad axis 3"
    assert str(Command(("false",)).run(Target(), Watch(60))) == "exit status 1"
    assert str(Command(("sh", "-c", "echo why; exit 4")).run(Target(), Watch(60))) == "exit status 4; why"
    assert isinstance(Command(("sh", "-c", "exit 125")).run(Target(), Watch(60)), Skipped)


def test_an_api_that_a_conftest_misses_is_missing_too(write):
    test = write("from os import newer", "conftest.py").parent
    ending = Trial(Command(("python", "-m", "pytest", str(test))), 60).run(Target())
    assert ending == Skipped("it lacks os.newer")


def test_a_command_that_would_run_another_python_is_refused(write):
    tool = write("#!/elsewhere/bin/python\n", "tool")
    tool.chmod(0o755)
    with pytest.raises(UserError, match="belongs to another Python"):
        Command((str(tool),)).run(Target(), Watch(60))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("AssertionError: length mismatch: [1, 4]", "AssertionError: length mismatch: [2, 3]", True),
        ("TypeError: Value <f at 0x1> is bad", "TypeError: Value <g at 0x2> is bad", True),
        (
            "AssertionError: \nNot equal to tolerance rtol=1\nx: 1",
            "AssertionError: \nNot equal to tolerance rtol=1",
            True,
        ),
        ("TypeError: Value <f> is bad", "TypeError: Value <f> is too large", False),
        ("TypeError: bad axis", "ValueError: bad axis", False),
        ("TypeError: bad axis", "TypeError: bad shape", False),
    ],
)
def test_failures_are_alike_whatever_their_numbers_and_addresses(one, other, same):
    assert alike(Failed(one), Failed(other)) == same
    assert Failed(one).signature in Failed(one).text


def test_a_name_that_jax_itself_has_not_defined_is_a_bug(write):
    source = "import jax; from jax._src import api; del api.check_callable; jax.vmap(abs)"
    assert str(Trial(Script(write(source)), 60).run(Target())).startswith("NameError")


@pytest.mark.parametrize(
    ("source", "ending"),
    [
        ("def test_a(): pass\ndef test_b(x=1): assert x == 2, 'second'", "AssertionError: second"),
        ("import sys\ndef test(): assert 0, 'after the exit'\nsys.exit(0)", "AssertionError: after the exit"),
        ("calls = []\ndef test(): assert not calls; calls.append(1)\ntest()", "passes"),
        (
            "import unittest\nclass T(unittest.TestCase):\n def test(self): 1 / 0\nunittest.main()",
            "SystemExit: True",
        ),
    ],
)
def test_the_tests_in_a_script_are_run_once(write, source, ending):
    assert str(Repro.read(write(source)).script.run(Target(), Watch(60))) == ending


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def test(tmp_path): assert 0", "bug.py:1: nothing runs test, .* -- pytest"),
        ("import pytest\n@pytest.mark.transfuzz\ndef test(): assert 0", "nothing runs test"),
        ("class TestIt:\n def test(self): assert 0", "nothing runs TestIt"),
        ("async def test(): assert 0", "nothing runs test"),
        ("import pytest\ndef test(): assert 0\npytest.main([__file__])", "failures are lost"),
        ("import jax\ndef main(): jax.grad(abs)(1)", "bug.py:2: nothing calls main"),
        ("x = abs(1)\ndef check(): assert x == 2", "nothing calls check"),
        ('{"cells": [], "nbformat": 4}', "has no code"),
        ("# assert 0", "has no code"),
        (">>> assert 0", "take out the prompts"),
    ],
)
def test_a_script_whose_checks_would_not_run_is_refused(write, source, cause):
    with pytest.raises(UserError, match=cause):
        Repro.read(write(source))


@pytest.mark.parametrize("variable", ["PYTHONOPTIMIZE", "PYTHONINSPECT"])
def test_no_inherited_variable_hides_a_failed_assert(write, monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    script = write("assert False")
    for subject in (Script(script), Script(script, standalone=True), Command(("python", str(script)))):
        assert isinstance(subject.run(Target(), Watch(60)), Failed)


def test_a_stricter_jax_is_for_the_users_own_script_alone(write, monkeypatch):
    monkeypatch.setenv("JAX_DEBUG_NANS", "1")
    script = write("import os; assert 'JAX_DEBUG_NANS' not in os.environ")
    assert isinstance(Script(script).run(Target(), Watch(60)), Failed)
    assert Script(script, standalone=True).run(Target(), Watch(60)) == Passed()


def test_a_match_is_found_however_early_it_was_printed(write):
    script = Script(write("print('the needle'); print('hay' * 10**6); 1 / 0"))
    for text in ("the needle", "no needle"):
        trial = Trial(script, 60, match=text)
        assert trial.matches(trial.run(Target())) == (text == "the needle")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["no_such_file.py"], "file or directory not found: no_such_file.py"),
        (["--no-such-flag"], "unrecognized arguments"),
        (["-k", "none"], "it selects no test"),
        (["-k", "skipped"], "all its tests were skipped"),
        (["-k", "fixture"], "fixture 'absent' not found"),
        (["-k", "marked"], "ignores the marker"),
    ],
)
def test_a_pytest_call_that_tests_nothing_neither_passes_nor_fails(write, monkeypatch, arguments, reason):
    tests = """if True:
        import pytest
        def test_skipped(): pytest.skip()
        def test_fixture(absent): pass
        @pytest.mark.transfuzz
        def test_marked(): pass
    """
    monkeypatch.chdir(write(tests, "test_it.py").parent)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    assert reason in Trial(Command(("python", "-m", "pytest", *arguments)), 60).run(Target()).reason
