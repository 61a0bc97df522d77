"""The table of JAX's public array functions, which the docs call the catalogue."""

from dataclasses import dataclass, field

from transfuzz.ops import of_experimental, of_jax, of_lax, of_numpy, of_scipy
from transfuzz.ops.meanings.groups import OPS
from transfuzz.ops.meanings.op import Op
from transfuzz.ops.rows import Row


@dataclass
class Function:
    rows: list[Row] = field(default_factory=list)  # the ways to call it
    meanings: list[Op] = field(default_factory=list)  # the uses of it that the model knows


ROWS = [*of_numpy.ROWS, *of_lax.ROWS, *of_jax.ROWS, *of_scipy.ROWS, *of_experimental.ROWS]
CATALOGUE: dict[str, Function] = {}
for _row in ROWS:
    CATALOGUE.setdefault(_row.name, Function()).rows.append(_row)
for _op in OPS.values():
    for _name in CATALOGUE.keys() & _op.functions:
        CATALOGUE[_name].meanings.append(_op)
