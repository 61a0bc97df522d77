"""Writes a recorded call as a file that `transfuzz check` and pytest take, and that needs no test."""

import base64
import math
import sys
from typing import Any

import cloudpickle
import jax
import numpy as np

from transfuzz.checking.recording import RecordedCall
from transfuzz.reference.leaves import is_array, is_key
from transfuzz.reference.subject import in_precision
from transfuzz.suite.verdicts import CASE

_TEMPLATE = '''\
"""A call that a test made. Check it with `transfuzz check` or with pytest."""

{imports}


@pytest.mark.transfuzz(recorded=True, skip=["pytrees", "leaks", "accuracy", "sharding"])
def {case}():
    jax.config.update("jax_enable_x64", {x64})
    args = [{args}
    ]
    return {function}, args, {kwargs}
'''


def text_of(name: str, call: RecordedCall) -> str:
    """Raises whatever keeps an argument from being pickled."""
    writer = _Writer()
    with in_precision(call.x64):
        args, kwargs = call.arguments
        parts = {
            "function": writer.by_name(name, call.function) or writer.text(call.function),
            "args": "".join(f"\n        {writer.text(each)}," for each in args),
            "kwargs": writer.text(kwargs),
        }
    return _TEMPLATE.format(imports="\n".join(sorted(writer.imports)), case=CASE, x64=call.x64, **parts)


class _Writer:
    def __init__(self) -> None:
        self.imports = {"import jax", "import pytest"}

    def text(self, value: Any) -> str:
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return repr(value)
        if kind is float:
            return repr(value) if math.isfinite(value) else f'float("{value}")'
        if kind in (list, tuple):
            items = ", ".join(map(self.text, value))
            return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
        if kind is dict:
            return "{" + ", ".join(f"{self.text(k)}: {self.text(v)}" for k, v in value.items()) + "}"
        if is_key(value) and str(value.dtype) == "key<fry>":
            return f"jax.random.wrap_key_data({self.text(jax.random.key_data(value))})"
        if is_array(value) and not is_key(value) and value.size and value.dtype != jax.dtypes.float0:
            return self._array(value)
        qualified = f"{getattr(value, '__module__', '')}.{getattr(value, '__qualname__', '')}"
        return self.by_name(qualified, value) or self._pickled(value)

    def by_name(self, dotted: str, value: Any) -> str:
        """Empty unless importing that name gives this value, from a module that is no test."""
        words = dotted.split(".")
        count = next((n for n in range(len(words) - 1, 0, -1) if ".".join(words[:n]) in sys.modules), 0)
        module = ".".join(words[:count])
        if not count or module in cloudpickle.list_registry_pickle_by_value():
            return ""
        found: Any = sys.modules.get(words[0])
        for word in words[1:]:
            found = getattr(found, word, None)
        if found is not value:
            return ""
        self.imports.add(f"import {module}")
        return dotted

    def _array(self, value: Any) -> str:
        array = np.asarray(value)
        numbers = (
            array.astype(complex if array.dtype.kind == "c" else float)
            if array.dtype.kind not in "biu"
            else array
        )
        literal = repr(numbers.tolist())
        if "inf" in literal or "nan" in literal:
            self.imports.add("from cmath import inf, infj, nan, nanj")
        module = "jnp" if isinstance(value, jax.Array) else "np"
        self.imports.update(["import jax.numpy as jnp", "import numpy as np"][: 1 + (module == "np")])
        return f'{module}.array({literal}, jnp.dtype("{array.dtype}"))'

    def _pickled(self, value: Any) -> str:
        self.imports.update(["import base64", "import pickle"])
        return f"pickle.loads(base64.b64decode({base64.b64encode(cloudpickle.dumps(value))!r}))"
