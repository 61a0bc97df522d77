"""Tells a script that uses an API which this environment lacks from one that meets a bug.

The exception alone does not: JAX's own rules have also missed attributes and keywords. So it matters
who asked, which the traceback shows.
"""

import re
from pathlib import Path

# Whoever raises these, they are about the environment.
_ALWAYS = (
    r"^ModuleNotFoundError: No module named '(?P<name>[\w.]+)'",
    r"^AttributeError: .*?(?P<name>jax[\w.]*\w).* (was|were|has been|is) (removed|deprecated)",
    r"Unrecognized config option: (?P<name>\w+)",
)
# These are, unless JAX's own code asked.
_UNLESS_JAX_ASKED = (
    r"^ImportError: cannot import name '(?P<name>\w+)' from '(?P<owner>[\w.]+)'",
    r"^AttributeError: module '(?P<owner>[\w.]+)' has no attribute '(?P<name>\w+)'",
    r"^AttributeError: (type object )?'?[\w.]*(Array|Tracer|[Ff]unction|custom_|Config|IndexUpdate|Jaxpr)"
    r"\w*'? (object )?has no attribute '?(?P<name>\w+)",
    r"^TypeError: (?P<owner>[\w.<>]+)\(\) got an unexpected keyword argument '(?P<name>\w+)'",
    r"^TypeError: (?P<name>[\w.<>]+\(\)) (takes|missing) .*positional argument",
    r"^SyntaxError: (?P<name>.*)",
)
_KEYWORD = re.compile(r"^TypeError: (?:[\w.<>]*?_*(\w+)\(\) )?got an unexpected keyword argument '(\w+)'")
_OF_A_VALUE = re.compile(r"(object|Tracer) has no attribute")
_UNKNOWN_FLAG = re.compile(r"Unknown flags? in XLA_FLAGS: (\S+)")

# As Python and pytest print a frame.
_FRAME = re.compile(r'(?m)^\s*File "(.+?)", line \d+(?:, in (\S+))?|^(\S.*?\.py):\d+: (?:in (\S+))?')
_PASSING_ON = re.compile(r"importlib|deprecations\.py|__getattr__")
_IN_JAX = re.compile(r"(site-packages|dist-packages|transfuzz-\w+)/jax(lib)?/")
_IN_A_LIBRARY = re.compile(r"(site-packages|dist-packages|transfuzz-\w+/jax)/")


LACKS, OUR_MISTAKE = "this JAX lacks ", "a mistake in transfuzz's own text: "
PROGRAM = "<program>"  # the file name under which a worker runs our text


def fault_of_our_text(message: str, traceback: str, text: str) -> str | None:
    """Why this error of a worker's says nothing of JAX, if our `text` asked for what is not there."""
    if (call := _KEYWORD.search(message)) and _spells_out(text, call[1] or "", call[2]):
        return f"{LACKS}{call[1] or ''}({call[2]}=)"
    is_ours = _files(traceback)[-1:] == [PROGRAM]
    if is_ours and message.startswith(("NameError", "SyntaxError", "UnboundLocalError")):
        return OUR_MISTAKE + message.partition("\n")[0]
    # A missing attribute of a value may well mean that JAX has given a value of the wrong kind.
    if (is_ours or "config option" in message) and not _OF_A_VALUE.search(message):
        return (api := missing_api(message, "")) and LACKS + api
    return None


def missing_api(message: str, output: str) -> str | None:
    """What is missing, if the failure with this message and output comes from that."""
    if flag := _UNKNOWN_FLAG.search(output):
        return f"the XLA flag {flag[1]}"
    for pattern in _ALWAYS if raised_in_jax(output) else _ALWAYS + _UNLESS_JAX_ASKED:
        if match := re.search(pattern, message):
            if message.startswith("SyntaxError"):
                return f"a Python that can read it ({match['name']})"
            owner = match.groupdict().get("owner")
            if "keyword" in pattern:
                return f"{match['owner'].rpartition('.')[2]}({match['name']}=)"
            return f"{owner}.{match['name']}" if owner else match["name"]
    # A jitted function's signature is checked deep inside JAX, but then the caller has spelt out the call.
    if (call := _KEYWORD.search(message)) and any(
        _spells_out(_text_of(file), call[1] or "", call[2])
        for file in _files(output)
        if not _IN_JAX.search(file)
    ):
        return f"{call[1] or ''}({call[2]}=)"
    return None


def raised_in_jax(output: str) -> bool:
    return any(map(_IN_JAX.search, _files(output)[-1:]))


def raised_by_the_script(output: str) -> bool:
    """Rather than by JAX or another library."""
    return not any(map(_IN_A_LIBRARY.search, _files(output)[-1:]))


def passes_through_jax(output: str) -> bool:
    return any(map(_IN_JAX.search, _files(output)))


def _files(output: str) -> list[str]:
    """Of the frames in the tracebacks."""
    return [frame[1] or frame[3] for frame in _FRAME.finditer(output) if not _PASSING_ON.search(frame[0])]


def _text_of(file: str) -> str:
    try:
        return Path(file).read_text(errors="replace")
    except OSError:
        return ""  # such as `<string>`


def _spells_out(source: str, function: str, keyword: str) -> bool:
    return re.search(rf"(?s){function}\b.*[(,\s]{keyword}=", source) is not None
