"""Lets a JAX before 0.2.14 run on jaxlib 0.1.75, the oldest that can still be had. Copied like `pin.py`."""

import functools
import os

if __name__.startswith("_transfuzz"):
    from jaxlib import xla_client

    os.environ["JAX_CPP_JIT"] = "0"
    _client = functools.lru_cache(None)(xla_client.make_cpu_client)
    xla_client.get_local_backend = lambda *args, **kwargs: _client()
