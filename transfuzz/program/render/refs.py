"""The source of mutable refs."""

from transfuzz.program import syntax as s
from transfuzz.program.render.statements import Written, write, write_block
from transfuzz.program.render.text import call
from transfuzz.program.render.writer import Writer


@write.register
def _new_ref(node: s.NewRef, w: Writer) -> Written:
    for arg in node.args:
        w.spell(arg.param, w.named(call("jax.new_ref", w.show(arg.value)), "ref"))
    write_block(w, node.body)
    *ends, last = [
        *((out.name, w.show(out.value)) for out in node.outputs),
        *((arg.final, call("jax.freeze", w.show(arg.param))) for arg in node.args if arg.final),
    ]
    for name, expression in ends:
        w.bind(name, expression)
    return last


@write.register
def _access(node: s.Access, w: Writer) -> Written:
    ref = w.show(node.ref)
    index = f"{w.show(node.row)} % {w.type(node.ref).shape[0]}" if node.row else "..."
    if not node.value:
        return node.name, f"{ref}[{index}]"
    if node.name or node.adds:
        return node.name, call(
            "jax.ref.swap" if node.name else "jax.ref.addupdate", ref, index, w.show(node.value)
        )
    return None, f"{ref}[{index}] = {w.show(node.value)}"
