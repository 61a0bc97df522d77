"""Other forms of one call: other spellings of its arguments, and guessed values for its parameters."""

import ast
import re
from collections.abc import Callable, Sequence
from functools import cache
from random import Random

from msgspec import Struct, convert

from transfuzz.execution.runner import Runner
from transfuzz.explore.subjects import SPECS
from transfuzz.ops.rows import Row


class Parameter(Struct, frozen=True):
    name: str
    is_positional: bool
    annotation: str  # with the type of its default
    documented: tuple[str, ...]  # the strings that its part of the docstring quotes


Parameters = Callable[[str], Sequence[Parameter]]  # of the function that this text names

# By a word in a parameter's name or annotation. `OPERAND` is one of the call's.
_VALUES = {
    "bool": "True|False",
    "int": "0|1|2|-1|3|np.int32(1)",
    "float": "0.0|0.5|-1.5|2",
    "none": "None",
    "axis|axes|dimension": "0|-1|1|()|(0,)|(0, 1)|(-1, 0)|[1]",
    "shape|size": "()|(2,)|(4, 2)|(0,)|[2, 4]|4",
    "sequence|tuple": "()|(0,)|(1, 1)|[1, 0]",
    r"(sequence|tuple)\[bool": "(True,)|(False,)|(False, True)|(True, False)",
    "dtype|element_type": '"float32"|"float16"|jnp.bfloat16|"int32"|"uint8"|"complex64"|bool|float|int',
    "array": "0|1.5|True|OPERAND|OPERAND > 0|jnp.ones_like(OPERAND)|jnp.ravel(OPERAND)|np.ones(2)",
    "sharding|device": SPECS,
    "precision": '"highest"|("default", "highest")|"F32_F32_F32"',
}


def varied(text: str, name: str, operands: Sequence[str], parameters: Parameters, random: Random) -> str:
    """With one or two changes to the call of the function `name`, if it has one."""
    if (call := _call_of(name, tree := ast.parse(text))) is None:
        return text
    known = parameters(ast.unparse(call.func))
    for change in random.choices(
        [_guess, _guess, _guess, _respell, _by_keyword, _as_method], k=random.randint(1, 2)
    ):
        change(call, known, operands, random)
        if change is _as_method:  # which moves its parameters
            break
    return ast.unparse(tree)


def never_set(rows: Sequence[Row], parameters: Parameters) -> list[str]:
    """The parameters of these rows' function that no row gives, and for which there is nothing to guess."""
    left: dict[str, Parameter] | None = None
    for row in rows:
        for turn in range(max(map(len, row.choices), default=1)):
            form = row.form([each[turn % len(each)] for each in row.choices])
            if call := _call_of(row.name, ast.parse(form.expression)):
                known = parameters(ast.unparse(call.func))
                left = {x.name: x for x in known if not values_of(x)} if left is None else left
                given = [x.name for x in known if x.is_positional][: len(call.args)]
                left = {x: left[x] for x in left if x not in [*given, *(each.arg for each in call.keywords)]}
    return list(left or ())


def _call_of(name: str, tree: ast.AST) -> ast.Call | None:
    word = name.rpartition(".")[2]
    calls = (x for x in ast.walk(tree) if isinstance(x, ast.Call) and getattr(x.func, "attr", "") == word)
    call = next(calls, None)
    return None if call and any(isinstance(x, ast.Starred) for x in call.args) else call


def parameters_on(runner: Runner) -> Parameters:
    return cache(lambda function: convert(runner.look_up(parameters=function)["parameters"], list[Parameter]))


def values_of(parameter: Parameter) -> list[str]:
    words = f"{parameter.name} {parameter.annotation}".lower()
    pools = (pool for pattern, pool in _VALUES.items() if re.search(pattern, words))
    return [*map(repr, parameter.documented), *(value for pool in pools for value in pool.split("|"))]


def _guess(call: ast.Call, known: Sequence[Parameter], operands: Sequence[str], random: Random) -> None:
    """Any parameter but one that is given an operand."""
    given = dict(zip((x.name for x in known if x.is_positional), call.args, strict=False))
    free = [x for x in known if values_of(x) and not _mentions(given.get(x.name), operands)]
    if not free:
        return
    parameter = random.choice(free)
    value = _parsed(random.choice(values_of(parameter)).replace("OPERAND", random.choice(operands or ["0"])))
    if parameter.name in given:
        call.args[list(given).index(parameter.name)] = value
    else:
        others = [each for each in call.keywords if each.arg != parameter.name]
        call.keywords = [*others, ast.keyword(parameter.name, value)]


def _respell(call: ast.Call, _: Sequence[Parameter], operands: Sequence[str], random: Random) -> None:
    """A sequence or a number, as another kind of one."""
    nodes = [*call.args, *(each.value for each in call.keywords)]
    if spellings := [(i, text) for i, node in enumerate(nodes) for text in _spellings(node, operands)]:
        at, text = random.choice(spellings)
        if at < len(call.args):
            call.args[at] = _parsed(text)
        else:
            call.keywords[at - len(call.args)].value = _parsed(text)


def _spellings(node: ast.expr, operands: Sequence[str]) -> list[str]:
    text = ast.unparse(node)
    if isinstance(node, ast.Tuple | ast.List):
        maker = "jnp" if _mentions(node, operands) else "np"
        return [f"list({text})", f"tuple({text})", f"{maker}.array({text})"]
    if re.fullmatch(r"-?\d+", text):
        return [
            f"np.int32({text})",
            f"np.array({text})",
            f"jnp.array({text})",
            f"({text},)",
            str(int(text) - 2),
        ]
    if re.fullmatch(r"-?[\d.]+|True|False", text):
        return [f"np.array({text})[()]", f"jnp.array({text})"]
    return []


def _by_keyword(call: ast.Call, known: Sequence[Parameter], _: Sequence[str], random: Random) -> None:
    names = [each.name for each in known if each.is_positional]
    if call.args and len(call.args) <= len(names):
        start = random.randrange(len(call.args))
        call.keywords[:0] = map(ast.keyword, names[start:], call.args[start:])
        del call.args[start:]


def _as_method(call: ast.Call, _: Sequence[Parameter], __: Sequence[str], ___: Random) -> None:
    if isinstance(call.func, ast.Attribute) and ast.unparse(call.func.value) == "jnp" and call.args:
        call.func.value = call.args.pop(0)


def _mentions(node: ast.expr | None, operands: Sequence[str]) -> bool:
    return node is not None and any(getattr(each, "id", None) in operands for each in ast.walk(node))


def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
