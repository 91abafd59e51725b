"""Steps and whole layers in symbols, read off the graph."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from mha_gui.document.addresses import has_heads
from mha_gui.engine.expressions import Call, Expression, Number, Read
from mha_gui.engine.graph import Step
from mha_gui.engine.operations import Copy, Merge
from mha_gui.layers.layer import Layer, parted

PRIME = "\N{PRIME}"
_BINDING = {"+": 1, "-": 1, "×": 2, "/": 2, "@": 2}


@dataclass(frozen=True)
class Symbol(Expression):
    text: str
    step: str = ""


@dataclass(frozen=True)
class Part(Expression):
    """A step that is written out within another's formula."""

    formula: Expression
    step: str


def shown_steps(layer: Layer) -> list[Step]:
    """The layer's results on the way to its output. One that is only copied is left to its copy."""
    ends = [layer.x.name] if layer.x.name in layer.graph.named else []
    needed = set(layer.graph.leading_to([layer.prefix + "output"], ends))
    steps = [step for step in layer.steps.values() if step.title and step.operation and step in needed]
    copied = [step.operands[0] for step in steps if isinstance(step.operation, Copy)]
    return [step for step in steps if step not in copied]


def shown_operands(step: Step) -> list[Step]:
    """What a step is made from, looking through the steps that are not shown."""
    is_copy = isinstance(step.operation, Copy) and step.operands[0].operation is not None
    found = (shown_operands(each) if is_copy or not each.title else [each] for each in step.operands)
    return list(dict.fromkeys(each for group in found for each in group))


def title_within(step: Step, path: str) -> str:
    """What the layer at `path` calls a step, which may be another layer's."""
    own = parted(step.name)[0]
    if own == path:
        return step.title
    return "layers(x)" if own.startswith(f"{path}.") else "x"


def formula_of(step: Step) -> Expression:
    """In `Symbol`s of the steps that it is made from."""
    path = parted(step.name)[0]
    return _written(step, lambda read: Symbol(title_within(read, path), read.name))


def equations(layer: Layer) -> list[tuple[Symbol, Expression]]:
    """The layer as a textbook gives it. Only what is used twice, or enters or leaves the heads, is named."""
    steps = [step for step in shown_steps(layer) if not _is_borrowed(step)]
    uses = [(operand, step) for step in steps for operand in shown_operands(step)]
    named = {operand for operand, step in uses if has_heads(operand) != has_heads(step)}
    named -= {step.operands[0] for step in layer.steps.values() if _is_merge_of_one(step)}
    named |= {operand for operand, count in Counter(operand for operand, _ in uses).items() if count > 1}

    def symbol(step: Step) -> Symbol:
        origin = layer.graph.named.get(layer.prefix + parted(step.name)[1].partition("_")[0])
        if " " in step.title and step in steps and origin:  # the rotated Q is Q with a prime
            return Symbol(title_within(origin, layer.path) + PRIME, step.name)
        return Symbol(title_within(step, layer.path), step.name)

    def term(step: Step) -> Expression:
        return Part(_written(step, term), step.name) if step in steps and step not in named else symbol(step)

    ordered: dict[Step, None] = {}  # as they are first needed, so that V follows Q and K

    def visit(step: Step) -> None:
        if step in steps and step not in ordered:
            for operand in shown_operands(step):
                visit(operand)
            ordered[step] = None

    for step in reversed(steps):
        visit(step)
    return [(symbol(step), _written(step, term)) for step in ordered if step in named or step is steps[-1]]


def formula_text(step: Step) -> str:
    """Such as `Q = x @ w_q + b_q`."""
    return step.title if step.operation is None else f"{step.title} = {_text(formula_of(step))}"


def _written(step: Step, term: Callable[[Step], Expression]) -> Expression:
    def filled(node: Expression) -> Expression:
        if isinstance(node, Call):
            return Call(node.function, tuple(map(filled, node.arguments)))
        return term(node.step) if isinstance(node, Read) else node

    if _is_borrowed(step):
        return Symbol(step.operands[0].name, step.operands[0].name)
    step = step.operands[0] if isinstance(step.operation, Copy) else step
    return term(step.operands[0]) if _is_merge_of_one(step) else filled(step.formula())


def _is_borrowed(step: Step) -> bool:
    """Whether it is a context that an earlier layer computed, whose formula belongs there."""
    return isinstance(step.operation, Copy) and parted(step.name)[1] == "context"


def _is_merge_of_one(step: Step) -> bool:
    """With one head there is nothing to concatenate."""
    return isinstance(step.operation, Merge) and step.operands[0].shape[0] == 1


def _text(node: Expression, binding: int = 0) -> str:
    if isinstance(node, Number):
        return node.name if node.name == "d_k" else f"{node.value:g}"
    if isinstance(node, Symbol):
        return f"({node.text})" if binding and "+" in node.text else node.text
    assert isinstance(node, Call)
    if node.function in _BINDING:
        own = _BINDING[node.function]
        text = f" {node.function} ".join(_text(each, own) for each in node.arguments)
        return f"({text})" if own < binding else text
    if node.function in ("transpose", "sqrt", "negative"):
        template = {"transpose": "{}ᵀ", "sqrt": "√{}", "negative": "(−{})"}[node.function]
        return template.format(_text(node.arguments[0], 3))
    arguments = ", ".join(map(_text, node.arguments))
    return f"{node.function}({arguments})" if arguments else node.function
