"""Runs uv."""

import os
import re
import subprocess
from pathlib import Path

from uv import find_uv_bin

from transfuzz.environments import index_settings
from transfuzz.environments.index import without_passwords
from transfuzz.errors import Unavailable, UserError

# These say nothing about one release, so no search may skip it and go on.
_MACHINE_TROUBLE = re.compile(
    "error sending request|Request failed after|operation timed out|No space left|Disk quota"
)
# The user's choices for their own project, which would install something else than is asked for.
_OVERRULED = (
    "UV_PYTHON",
    "UV_OVERRIDE",
    "UV_CONSTRAINT",
    "UV_EXCLUDE_NEWER",
    "UV_SYSTEM_PYTHON",
    "UV_LINK_MODE",
    "PYTHONPATH",
)


class Uv:
    def __init__(self, downloads: Path, index_url: str) -> None:
        defaults = {"UV_CACHE_DIR": str(downloads), "UV_SYSTEM_CERTS": "1", "UV_HTTP_RETRIES": "5"}
        if certificates := index_settings.certificates():
            defaults["SSL_CERT_FILE"] = certificates
        inherited = {name: value for name, value in os.environ.items() if name not in _OVERRULED}
        self._variables = {**defaults, **inherited, "UV_DEFAULT_INDEX": index_url}

    def __call__(self, *arguments: str | Path, folder: Path) -> str:
        """Runs in `folder`, out of reach of the settings of whichever project the user stands in."""
        command = [find_uv_bin(), "--color", "never", "--no-progress", *map(str, arguments)]
        result = subprocess.run(
            command, cwd=folder, env=self._variables, capture_output=True, text=True, errors="replace"
        )
        if result.returncode == 0:
            return result.stdout.strip()
        complaint = _complaint(result.stderr) or f"uv ended with status {result.returncode}"
        if result.returncode < 0 or _MACHINE_TROUBLE.search(result.stderr):
            raise UserError(f"cannot download or unpack packages: {complaint}")
        raise Unavailable(complaint)


def _complaint(stderr: str) -> str:
    """From the error on, without the boxes that uv draws around it."""
    error = re.search(r"(?ms)^\s*(?:error:|\N{MULTIPLICATION SIGN})(.*?)(?:^\s*hint:|\Z)", stderr)
    words = re.sub("[\u2500-\u25ff]", " ", error[1] if error else stderr).split()
    return without_passwords(" ".join(words))[:600]
