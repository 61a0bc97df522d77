"""A package index on localhost, with real wheels."""

import base64
import contextlib
import hashlib
import http.server
import json
import re
import shutil
import tempfile
import threading
import zipfile
from pathlib import Path

import requests

from transfuzz.environments import index_settings
from transfuzz.environments.recipe import recipe


@contextlib.contextmanager
def serving(projects, upstream=None, outages=0):
    """`projects` maps names to PEP 691 file entries, or to paths of wheels. Others go to `upstream`."""
    busy = iter([True] * outages)
    wheels = {file.name: file for files in projects.values() for file in files if isinstance(file, Path)}

    def entry(file):
        return (
            {"filename": file.name, "url": f"/{file.name}", "hashes": {}} if isinstance(file, Path) else file
        )

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.strip("/").removeprefix("simple/")
            if next(busy, False):
                self.answer(503, {})
            elif name in projects:
                page = {"meta": {"api-version": "1.1"}, "name": name, "files": [*map(entry, projects[name])]}
                self.answer(200, {"Content-Type": "application/vnd.pypi.simple.v1+json"})
                self.wfile.write(json.dumps(page).encode())
            elif name in wheels:
                self.answer(200, {"Content-Length": wheels[name].stat().st_size})
                with wheels[name].open("rb") as wheel, contextlib.suppress(ConnectionError):
                    shutil.copyfileobj(wheel, self.wfile)
            elif upstream:
                self.answer(302, {"Location": f"{upstream.rstrip('/')}/{name}/"})
            else:
                self.answer(404, {})

        def do_HEAD(self):
            self.answer(405, {})  # so uv downloads a wheel whole

        def answer(self, status, headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/simple/"
        server.shutdown()


def listing(file):
    """Of a file that stays on the real index."""
    url = file.url.partition("#")[0]
    entry = {"filename": url.rpartition("/")[2], "url": url, "hashes": {}}
    return entry | ({"upload-time": file.uploaded.isoformat()} if file.uploaded else {})


def recipe_of(index, release):
    return recipe(
        [file for file in index.files("jax") if str(file.version) == release], index.files("jaxlib")
    )


def nightly(index, release, number, folder, **changes):
    """The wheels of jax and jaxlib of a release, as a nightly's."""
    plan = recipe_of(index, release)
    return renumbered(plan.jax, number, folder, **changes), renumbered(
        plan.jaxlib_wheels["3.12"], number, folder
    )


def serving_nightlies(*nights):
    return serving(dict(zip(("jax", "jaxlib"), zip(*nights, strict=True), strict=True)))


def renumbered(file, version, folder, *, calls_itself=None, ending_in=""):
    """Downloads a wheel of JAX or jaxlib, and gives it another version. `import jax` runs `ending_in`."""
    old, name = str(file.version), listing(file)["filename"]
    wheel = folder / name.replace(old, version)
    with tempfile.TemporaryFile() as download:
        download.write(
            requests.get(file.url, verify=index_settings.certificates() or True, timeout=120).content
        )
        with zipfile.ZipFile(download) as source, zipfile.ZipFile(wheel, "w") as copy:
            record = []
            for member in source.infolist():
                path, data = member.filename.replace(f"-{old}.dist", f"-{version}.dist"), source.read(member)
                if path.endswith("/METADATA"):
                    data = re.sub(rf"(?<![\d.]){re.escape(old)}(?![\d.])".encode(), version.encode(), data)
                elif path in ("jax/version.py", "jaxlib/version.py"):
                    data += f"\n__version__ = {calls_itself or version!r}\n".encode()
                elif path == "jax/__init__.py":
                    data += f"\n{ending_in}\n".encode()
                if path.endswith("/RECORD"):
                    record_path = path
                elif not member.is_dir():
                    copy.writestr(path, data)
                    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
                    record.append(f"{path},sha256={digest},{len(data)}\n")
            copy.writestr(record_path, "".join(record) + f"{record_path},,\n")
    return wheel
