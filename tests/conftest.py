import functools
import os

import pytest
from packaging.version import Version

from support import commands
from support.indexes import listing, serving
from support.releases import RELEASES
from support.repositories import History
from transfuzz.environments import index_settings
from transfuzz.environments.catalog import Catalog
from transfuzz.environments.extras import Extras
from transfuzz.environments.index import Index
from transfuzz.execution.runner import Runner
from transfuzz.execution.target import Target


@pytest.fixture(scope="session")
def real_index():
    return Index(index_settings.index_url())


@pytest.fixture(scope="session")
def world(real_index, tmp_path_factory):
    """The variables under which JAX has only `RELEASES`. All of xdist's workers share one cache."""
    base = tmp_path_factory.getbasetemp()
    cache = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    wheels = [file for file in real_index.files("jax") if str(file.version) in RELEASES]
    with serving({"jax": [*map(listing, wheels)]}, upstream=real_index.url) as url:
        yield {
            "UV_DEFAULT_INDEX": url,
            "TRANSFUZZ_CACHE_DIR": str(cache),
            "UV_CACHE_DIR": str(cache.with_name("uv")),
            "GIT_ALLOW_PROTOCOL": "file",
        }


@pytest.fixture
def cli(world, tmp_path):
    return functools.partial(commands.transfuzz, cwd=tmp_path, **world)


@pytest.fixture
def write(tmp_path):
    def write(text, name="bug.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.fixture(scope="module")
def runner():
    with Runner(Target(), timeout=60) as runner:
        yield runner


@pytest.fixture
def environment(world, monkeypatch):
    for name, value in world.items():
        monkeypatch.setenv(name, value)
    return lambda version: Catalog().environment(Version(version), Extras())


@pytest.fixture
def history(tmp_path, environment):
    history = History(tmp_path / "jax checkout", environment)
    history.become("0.5.3")
    history.commit("Release")
    history.git("tag", "jax-v0.5.3")
    return history
