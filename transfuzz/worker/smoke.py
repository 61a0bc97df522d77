"""Shows that this JAX can compute at all, and says which it is: `python -I smoke.py`."""

import json
import platform

if __name__ == "__main__":
    import jax
    import jaxlib.version
    import numpy.testing

    numpy.testing.assert_equal(float(jax.jit(lambda x: x + 1)(1.0)), 2.0)
    versions = {"jax": jax.__version__, "jaxlib": jaxlib.version.__version__}
    print("\n" + json.dumps({**versions, "python": platform.python_version()}))
