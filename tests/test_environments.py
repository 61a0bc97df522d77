"""`--jax`, `--with`, the cache and `transfuzz env`, with real downloads."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import platformdirs.macos
import pytest
from packaging.version import Version

from support.commands import TRANSFUZZ, answer, assert_refused, transfuzz
from support.indexes import recipe_of, serving
from support.releases import BUG
from transfuzz.environments import cuda, index_settings
from transfuzz.environments.extras import from_arguments, from_script
from transfuzz.environments.index import Index
from transfuzz.environments.recipe import recipe
from transfuzz.errors import Unavailable, UserError
from transfuzz.versions import parse_version


@pytest.mark.parametrize(
    "text", ["0.4.20", "v0.4.20", "jax==0.4.20", " JAX == 0.4.20 ", "jax-v0.4.20", "jax[cpu]==0.4.20"]
)
def test_a_version_is_read_as_people_write_it(text):
    assert parse_version(text) == Version("0.4.20")


@pytest.mark.parametrize(("jax", "jaxlib"), [("0.4.14", "0.4.13"), ("0.5.2", "0.5.1"), ("0.6.0", "0.6.0")])
def test_a_release_gets_the_newest_jaxlib_that_it_accepts(real_index, jax, jaxlib):
    files = [file for file in real_index.files("jax") if file.version == Version(jax)]
    jaxlibs = [file for file in real_index.files("jaxlib") if file.version != Version("0.4.14")]
    assert {str(wheel.version) for wheel in recipe(files, jaxlibs).jaxlib_wheels.values()} == {jaxlib}


@pytest.mark.parametrize(
    ("jax", "chosen", "plugin"),
    [
        ("0.4.37", "", "cuda12_plugin-0.4.36-"),
        ("0.10.2", "", "cuda12_plugin-0.10.2-"),
        ("0.10.2", "13", "cuda13_plugin-0.10.2-"),
    ],
)
def test_a_gpu_gets_the_plugin_of_its_jaxlib(real_index, monkeypatch, jax, chosen, plugin):
    monkeypatch.setenv("TRANSFUZZ_CUDA", chosen)
    plan = cuda.with_plugin(recipe_of(real_index, jax), partial(real_index.files, missing_ok=True))
    assert plan.extra == plugin[:6]
    assert [plugin in pin or plugin.replace("plugin", "pjrt") in pin for pin in plan.plugin_pins["3.12"]] == [
        True
    ] * 2


def test_a_release_without_a_plugin_is_unavailable_on_a_gpu(real_index):
    with pytest.raises(Unavailable, match="no CUDA plugin"):
        cuda.with_plugin(recipe_of(real_index, "0.4.20"), partial(real_index.files, missing_ok=True))


def test_the_index_is_the_one_set_up_for_uv_or_else_pip(monkeypatch, write, tmp_path):
    for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_CONFIG_FILE", "PIP_INDEX_URL", "PIP_CONFIG_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    write("[[index]]\nurl = 'https://uv.example'\ndefault = true", "uv/uv.toml")
    write("[global]\nindex-url = https://pip.example", "pip/pip.conf")
    assert index_settings.index_url() == "https://uv.example"
    monkeypatch.setenv("PIP_INDEX_URL", "https://variable.example")
    assert index_settings.index_url() == "https://variable.example"


def test_pips_settings_are_found_in_a_virtual_environment_and_on_macos(monkeypatch, write, tmp_path):
    for name in ("PIP_CERT", "PIP_CONFIG_FILE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("platformdirs.PlatformDirs", platformdirs.macos.MacOS)
    (tmp_path / "Library/Application Support").mkdir(parents=True)
    write("[global]\ncert = of the user", "Library/Application Support/pip/pip.conf")
    assert index_settings.certificates() == "of the user"
    monkeypatch.setattr("sys.prefix", str(write("[global]\ncert = of the venv", "venv/pip.conf").parent))
    assert index_settings.certificates() == "of the venv"


def test_an_index_that_is_busy_for_a_moment_is_asked_again():
    with serving({"jax": []}, outages=2) as url:
        assert Index(url).files("jax") == []


def test_only_the_metadata_says_what_comes_with_jax(monkeypatch):
    scipy = from_arguments(["SciPy"])
    assert (scipy.requirements, scipy.pinned) == (("SciPy",), set())
    for requirement, comes in (("scipy>=1.12", True), ("scipy; extra == 'full'", False)):
        monkeypatch.setattr("importlib.metadata.requires", lambda name, lines=[requirement]: lines)
        assert scipy.come_with_jax == comes


def test_the_installed_jax_needs_no_settings_of_pip(write, tmp_path):
    broken = write("no sections", "pip.conf")
    result = transfuzz("regress", write("pass"), "--json", cwd=tmp_path, PIP_CONFIG_FILE=str(broken))
    assert answer(result)["regressions"][0]["status"] == "passes"


def test_a_requirements_file_cannot_name_jax(write):
    write(
        "\ufeffsix==1.16.0 \\\r\n  --hash=sha256:0\r\nJAX[cuda12]==0.4.1  # ours\r\njaxlib\r\njaxtyping\r\n",
        "base.txt",
    )
    write("attrs<24\njax<0.5", "limits.txt")
    extras = from_arguments(["jax>=9", "idna"], [write("-r base.txt\n-c limits.txt", "all.txt")])
    assert (extras.requirements, extras.constraints) == (("idna", "six==1.16.0", "jaxtyping"), ("attrs<24",))


def test_a_wrong_requirement_is_named_with_its_file_and_line(write):
    with pytest.raises(UserError, match=r"all\.txt:2: 'six = 1' is not a requirement"):
        from_arguments([], [write("idna\nsix = 1", "all.txt")])
    with pytest.raises(UserError, match=r"bug\.py:3: dependencies must be a list"):
        from_script(Path("bug.py"), "\n# /// script\n# dependencies = 'six'\n# ///\n")
    with pytest.raises(UserError, match="includes itself"):
        from_arguments([], [write("-r loop.txt", "loop.txt")])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--jax", "0.5.99"], "has no JAX 0.5.99; the nearest: 0.5.3, 0.6.0"),
        (["--jax", "newest"], "'newest' is not a JAX version"),
        (["--jax", "0.1.70"], "too old"),
        (["--jax", "0.6.0", "--jax", "0.6.1"], "takes one --jax"),
        (["--jax", "0.6.0", "--python", sys.executable], "not both"),
        (["--with", "six", "--python", sys.executable], "--with cannot add"),
        (
            ["--jax", "nightly", "--index-url", "http://me:secret@127.0.0.1:1/"],
            "cannot reach the package index",
        ),
    ],
)
def test_a_jax_that_cannot_be_had_is_refused_with_the_cause(cli, arguments, cause):
    result = cli("run", *arguments)
    assert_refused(result, cause)
    assert "secret" not in result.stderr


@pytest.mark.slow
def test_a_built_environment_fuzzes_and_needs_no_network(cli):
    assert answer(cli("regress", BUG, "--jax", "latest", "--json"))["jax"] == "0.6.1"
    offline = {"UV_DEFAULT_INDEX": "http://127.0.0.1:1/"}
    found = answer(
        cli("run", "--jax", "v0.6.1", "--programs=1", "--seed=1", "--workers=1", "--json", **offline)
    )
    assert (found["jax"], found["jaxlib"], found["programs"]) == ("0.6.1", "0.6.1", 1)
    assert_refused(cli("regress", "--jax", "latest", **offline), "cannot reach the package index")


@pytest.mark.slow
def test_a_release_of_2021_runs_on_a_jaxlib_from_conda_forge(world, tmp_path):
    bug = next(BUG.parent.glob("5832_*.py"))
    cache = world["TRANSFUZZ_CACHE_DIR"]
    found = answer(
        transfuzz("regress", bug, "--jax=0.2.9", "--json", cwd=tmp_path, TRANSFUZZ_CACHE_DIR=cache)
    )
    assert (found["jax"], found["jaxlib"], found["regressions"][0]["status"]) == (
        "0.2.9",
        "0.1.75",
        "still fails",
    )


@pytest.mark.slow
def test_dependencies_come_from_flags_files_and_the_script_and_leave_jax_alone(cli, write, tmp_path):
    write("jax==0.4.30\nidna==3.7\n", "requirements.txt")
    write("raise ImportError('a checkout of JAX in the way')", "jax/__init__.py")
    script = write(
        '# /// script\n# dependencies = ["jax<0.5", "six"]\n# ///\n'
        "import attrs, idna, jax, six\nassert (jax.__version__, idna.__version__) == ('0.6.0', '3.7')"
    )
    arguments = "--jax=0.6.0", "--with=attrs", "--with-requirements=requirements.txt", "--json"
    assert answer(cli("history", script, *arguments))["passed"] == ["0.6.0"]


@pytest.mark.slow
def test_a_dependency_that_needs_another_jax_does_not_get_it(cli):
    assert_refused(cli("regress", BUG, "--jax=0.5.3", "--with=flax==0.11.0"), "JAX 0.5.3 won't install")


@pytest.mark.slow
def test_the_cache_survives_a_killed_build_and_two_at_once_and_is_pruned(cli, world, write, tmp_path):
    cache = tmp_path / "a cache"
    own = {"TRANSFUZZ_CACHE_DIR": str(cache)}
    waits = write("import pathlib, time\npathlib.Path('started').touch()\ntime.sleep(100)")

    def start_until(pattern):
        command = [*TRANSFUZZ, "history", waits, "--jax=0.6.0"]
        process = subprocess.Popen(
            command, cwd=tmp_path, env=os.environ | world | own, start_new_session=True
        )
        while not any(tmp_path.glob(pattern)):
            assert process.poll() is None
            time.sleep(0.02)
        return process

    builder = start_until("a cache/environments/*/*/lib/*/site-packages/jax")
    os.killpg(builder.pid, signal.SIGKILL)
    builder.wait()
    assert answer(cli("env", "list", "--json", **own))["environments"] == []

    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda _: cli("regress", BUG, "--jax=0.6.0", "--json", **own), range(2)))
    assert [answer(result)["regressions"][0]["status"] for result in both] == ["still fails"] * 2
    assert sum("Installing" in result.stderr for result in both) == 1
    assert [row["jax"] for row in answer(cli("env", "list", "--json", **own))["environments"]] == ["0.6.0"]

    user = start_until("started")
    assert answer(cli("env", "prune", "--json", **own))["in_use"] == 1
    user.terminate()
    assert user.wait(10) == 2
    for narrower in (["0.5.3"], ["--unused-for", "1d"]):
        assert answer(cli("env", "prune", *narrower, "--json", **own))["removed"] == []
    assert answer(cli("env", "prune", "--json", **own))["removed"] == ["0.6.0"]
    assert answer(cli("env", "list", "--json", **own))["bytes"] == 0
