"""The package index and the certificates that the user has set up for uv or pip."""

import configparser
import os
import ssl
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from transfuzz.errors import UserError
from transfuzz.files import read_text

PYPI = "https://pypi.org/simple/"
NIGHTLIES = (
    "https://us-python.pkg.dev/ml-oss-artifacts-published/jax-public-nightly-artifacts-registry/simple/"
)


def index_url() -> str:
    variables = _variables("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")
    return next(filter(None, [*variables, *_uv_indexes(), *_pip_settings("index-url")]), PYPI)


def certificates() -> str | None:
    """A file of them. The system's come last, but before those that libraries bring."""
    variables = _variables("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT")
    return next(
        filter(None, [*variables, *_pip_settings("cert"), ssl.get_default_verify_paths().cafile]), None
    )


def conda_forge() -> str:
    alias = os.environ.get("CONDA_CHANNEL_ALIAS")
    return f"{alias.rstrip('/')}/conda-forge" if alias else "conda-forge"


def _variables(*names: str) -> list[str]:
    return [os.environ.get(name, "") for name in names]


def _existing(*files: str | Path) -> list[Path]:
    return [Path(file) for file in files if Path(file).is_file()]


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _uv_indexes() -> Iterator[str]:
    for file in _existing(*_variables("UV_CONFIG_FILE"), _config_home() / "uv/uv.toml", "/etc/uv/uv.toml"):
        try:
            config = tomllib.loads(read_text(file))
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"{file}: {error}") from error
        yield from (index.get("url", "") for index in config.get("index", []) if index.get("default"))
        yield from (table.get("index-url", "") for table in (config.get("pip", {}), config))


def _pip_settings(key: str) -> Iterator[str]:
    config = configparser.RawConfigParser(strict=False)
    config.optionxform = lambda name: name.lower().replace("_", "-")  # type: ignore[method-assign, assignment]
    for file in _pip_files():
        try:
            config.read_string(read_text(file), source=str(file))
        except configparser.Error as error:
            raise UserError(str(error)) from error
    yield from (config.get(section, key, fallback="") for section in ("install", "global"))


def _pip_files() -> list[Path]:
    """In pip's own order, where a later one overrides an earlier."""
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return []
    system = [*platformdirs.site_config_dir("pip", multipath=True).split(os.pathsep), "/etc"]
    user = [Path.home() / ".pip", _config_home() / "pip", platformdirs.user_config_path("pip")]
    folders = [*map(Path, system), *([] if _existing(chosen) else user), Path(sys.prefix)]
    return _existing(*(folder / "pip.conf" for folder in folders), chosen)
