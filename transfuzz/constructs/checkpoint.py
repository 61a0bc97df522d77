"""`jax.checkpoint`."""

from dataclasses import dataclass
from typing import Any

from transfuzz.constructs.call import StagedCall, no_jit
from transfuzz.constructs.jit import Jit
from transfuzz.program.construct import holds_refs
from transfuzz.program.known import Known
from transfuzz.program.nodes import option
from transfuzz.program.render.statements import with_keyword
from transfuzz.program.text.expressions import call, given
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Value
from transfuzz.refusals import REF_IN_CHECKPOINT, Refusal

POLICY = "jax.checkpoint_policies.save_any_names_but_these"
STATIC, PREVENT_CSE = "jax.checkpoint(static_argnums)", "jax.checkpoint(prevent_cse)"
# In `jax.checkpoint_policies`, with their arguments.
POLICIES = {
    "everything_saveable": "",
    "nothing_saveable": "",
    "checkpoint_dots": "",
    "checkpoint_dots_with_no_batch_dims": "",
    "save_only_these_names": '("kept")',
    "save_any_names_but_these": '("kept")',
}
# The first releases with policies had them for only some primitives.
NO_POLICY = Refusal(
    "partial_eval_jaxpr_custom_rule_not_implemented", ("partial_eval.py",), ">=0.2.20,<0.3.16"
)


@dataclass(frozen=True, kw_only=True)
class Checkpoint(StagedCall):
    keyword = "checkpoint"

    policy: str | None = option(None, trait="policy")  # one of `POLICIES`
    prevent_cse: bool = option(True)

    may_use = POLICY, STATIC, PREVENT_CSE
    flags = "jax_log_checkpoint_residuals=True", "jax_remat3=True", "jax_remat_barrier_no_cotangents=True"
    on_mesh = takes_static = transposable = in_step = in_python_loops = keeps_zeros_symbolic = True
    may_be_boxed = takes_keywords = takes_keys = keeps_weak_types = True
    without, wider_family, plainer = "without the checkpoint", "staging", Jit

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        if self.policy:
            known.refusals.add(NO_POLICY)
        if holds_refs(self):
            known.refusals.add(REF_IN_CHECKPOINT)

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        """A derivative runs it again, and it takes no `io_callback`."""
        return not nest.derivatives and nest.may_check

    def keeps_varying_types(self, known: Known) -> bool:
        return True

    def write_call(self, w: Writer, f: str, arguments: list[Any]) -> str:
        policy = self.policy and f"jax.checkpoint_policies.{self.policy}{POLICIES[self.policy]}"
        options = given(policy=policy, static_argnums=self.static_argnums)
        options |= {} if self.prevent_cse else {"prevent_cse": False}
        arguments = with_keyword(w, self, self.args, arguments)
        return call(w.callee(self, "jax.checkpoint", no_jit)(f, **options), *arguments)
