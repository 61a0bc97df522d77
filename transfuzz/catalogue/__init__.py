"""JAX's public array functions, each with how to call it. `ops/` has the few that the model knows too."""

from transfuzz.catalogue import of_experimental, of_jax, of_lax, of_numpy, of_scipy
from transfuzz.catalogue.rows import Row

ROWS = [*of_numpy.ROWS, *of_lax.ROWS, *of_jax.ROWS, *of_scipy.ROWS, *of_experimental.ROWS]
CATALOGUE: dict[str, list[Row]] = {}
for _row in ROWS:
    CATALOGUE.setdefault(_row.name, []).append(_row)
