"""What a package index holds."""

import re
import threading
from dataclasses import dataclass
from datetime import datetime

from packaging.tags import Tag
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from transfuzz.environments import index_settings
from transfuzz.errors import Unavailable

_SECONDS = 10, 60  # to connect, and to answer
_RETRIES = 6  # over half a minute
_BUSY = 429, 500, 502, 503, 504


@dataclass(frozen=True)
class File:
    version: Version
    url: str
    tags: frozenset[Tag]  # none for a source distribution
    uploaded: datetime | None = None
    yanked: bool = False
    requires_python: str = ""


class Index:
    def __init__(self, url: str) -> None:
        self.url = url
        self._files: dict[str, list[File] | None] = {}
        self._lock = threading.Lock()

    def __str__(self) -> str:
        return without_passwords(self.url)

    def files(self, project: str, *, missing_ok: bool = False) -> list[File]:
        with self._lock:
            if project not in self._files:
                self._files[project] = self._fetch(project)
            if (files := self._files[project]) is None and not missing_ok:
                raise Unavailable(f"the package index {self} has no {project}")
            return files or []

    def _fetch(self, project: str) -> list[File] | None:
        import pypi_simple  # slow to import, and most commands need no index
        import requests.adapters

        try:
            with pypi_simple.PyPISimple(self.url) as client:
                client.s.verify = index_settings.certificates() or True
                retry = requests.adapters.Retry(
                    _RETRIES, connect=2, backoff_factor=0.5, status_forcelist=_BUSY
                )
                for scheme in ("http://", "https://"):
                    client.s.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
                page = client.get_project_page(project, timeout=_SECONDS)
        except pypi_simple.NoSuchProjectError:
            return None
        except (OSError, ValueError, pypi_simple.UnsupportedContentTypeError) as error:
            verb = "reach" if isinstance(error, requests.ConnectionError | requests.Timeout) else "read"
            raise Unavailable(f"cannot {verb} the package index {self}: {_root_cause(error)}") from error
        files = []
        for package in page.packages:
            try:
                version, tags = _parse(package.filename)
            except ValueError:
                continue  # an egg, or something else that uv could not install
            digest = f"#sha256={package.digests['sha256']}" if "sha256" in package.digests else ""
            facts = package.upload_time, package.is_yanked, package.requires_python or ""
            files.append(File(version, package.url + digest, tags, *facts))
        return files


def without_passwords(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]+@", "", text)


def _parse(filename: str) -> tuple[Version, frozenset[Tag]]:
    if filename.endswith(".whl"):
        _, version, _, tags = parse_wheel_filename(filename)
        return version, tags
    return parse_sdist_filename(filename)[1], frozenset()


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return without_passwords(getattr(error, "strerror", None) or str(error))
