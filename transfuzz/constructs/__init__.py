"""One module for each construct or family: its node, typing, text, reference, meaning and simplifications.

`program/construct.py` lists what each has to say. `register` adds one from anywhere.
"""

from transfuzz.constructs.branches import Cond, Switch
from transfuzz.constructs.checkpoint import Checkpoint
from transfuzz.constructs.closure_convert import ClosureConvert
from transfuzz.constructs.custom_rules import CustomGradient, CustomJvp, CustomVjp
from transfuzz.constructs.custom_vmap import CustomVmap
from transfuzz.constructs.devices import Pmap
from transfuzz.constructs.effects import Checkify
from transfuzz.constructs.export import Exported, SymbolicMap
from transfuzz.constructs.hijax import HiPrimitive
from transfuzz.constructs.jacobians import Grad, Hessian, Jacfwd, Jacrev
from transfuzz.constructs.jit import Jit
from transfuzz.constructs.jvp import Jvp, Linearize
from transfuzz.constructs.loops import ForiLoop, WhileLoop
from transfuzz.constructs.odeint import Odeint
from transfuzz.constructs.pallas import PallasCall
from transfuzz.constructs.refs import NewRef
from transfuzz.constructs.scan import Map, Scan
from transfuzz.constructs.shard_map import BlockMap
from transfuzz.constructs.sharding import AutoAxes
from transfuzz.constructs.solvers import AssociativeScan, CustomLinearSolve, CustomRoot
from transfuzz.constructs.stages import Compiled, CompileTimeEval, EvalShape, MakeJaxpr
from transfuzz.constructs.vjp import Accumulate, LinearTranspose, Vjp
from transfuzz.constructs.vmap import Vmap
from transfuzz.program.construct import CONSTRUCTS, register

__all__ = ["CONSTRUCTS", "register"]

# A seed's programs depend on this order, so it is not left to that of the imports.
for _kind in (
    *(Jit, Checkpoint, ClosureConvert, Vmap, Pmap, BlockMap, AutoAxes, NewRef),
    *(Grad, Vjp, Jacrev, LinearTranspose, Jvp, Linearize, Jacfwd, Hessian),
    *(Scan, Map, ForiLoop, WhileLoop, AssociativeScan, Cond, Switch, Odeint),
    *(CustomJvp, CustomVjp, CustomGradient, CustomVmap, CustomRoot, CustomLinearSolve),
    *(Accumulate, HiPrimitive, Checkify, Compiled, MakeJaxpr, EvalShape, CompileTimeEval),
    *(Exported, SymbolicMap, PallasCall),
):
    register(_kind)
