"""Makes a test of each file in `regressions/`, and adds the options that choose the JAX and the profile."""

import functools

import pytest
from hypothesis import HealthCheck, Phase, settings

from transfuzz.cli.choice import Choice
from transfuzz.errors import UserError
from transfuzz.execution.identify import identify
from transfuzz.execution.scripts.launcher import Launcher
from transfuzz.execution.target import DEVICES, Target
from transfuzz.known.given_repro import Repro
from transfuzz.known.replay import Status, replay

# Hypothesis only generates, since transfuzz shrinks for itself. Both profiles say whether they are
# derandomized, because Hypothesis would otherwise decide that by whether it runs in CI.
_common = settings(
    database=None, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)
settings.register_profile("short", _common, max_examples=8, derandomize=True)
settings.register_profile("hunt", _common, max_examples=500, derandomize=False)
settings.load_profile("short")

TARGET = pytest.StashKey[Target]()
identity, launcher = functools.cache(identify), functools.cache(Launcher)


def pytest_addoption(parser):
    group = parser.getgroup("transfuzz")
    group.addoption(
        "--device", choices=DEVICES, default="cpu", help="where the regressions and the fuzzer run"
    )
    group.addoption("--jax", help="the JAX that they test: a version, latest or nightly")
    group.addoption("--python", help="or else the interpreter whose JAX they test")


def pytest_configure(config):
    jax = config.getoption("jax")
    try:
        choice = Choice(
            () if jax is None else (jax,), config.getoption("python"), device=config.getoption("device")
        )
        target = config.stash[TARGET] = choice.target(choice.version()).on_next_card()
        if target != Target():
            identity(target)
    except UserError as error:
        raise pytest.UsageError(str(error)) from error


@pytest.fixture(scope="session")
def target(request):
    return request.config.stash[TARGET]


def pytest_pycollect_makemodule(module_path, parent):
    """Takes the place of importing the file, which would run it inside pytest."""
    if module_path.parent == parent.config.rootpath / "regressions" and module_path.name != "__init__.py":
        return RegressionFile.from_parent(parent, path=module_path)
    return None


class RegressionFile(pytest.File):
    def collect(self):
        yield RegressionItem.from_parent(self, name="repro")


class RegressionItem(pytest.Item):
    def runtest(self):
        target = self.config.stash[TARGET]
        try:
            repro = Repro.read(self.path)
            if not repro.known.is_measured(identity(target)):
                pytest.skip(f"not measured on {identity(target)}")
            result = replay(repro, target, identity(target), launcher=launcher(target))
        except UserError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if result.status.is_surprise or result.status is Status.BROKEN:
            pytest.fail(f"{result.message}\n\n{result.detail}", pytrace=False)
        if result.status is Status.STILL_FAILS:
            pytest.xfail(result.message)
        if result.status is not Status.PASSES:
            pytest.skip(result.message)

    def reportinfo(self):
        return self.path, 0, self.path.stem
