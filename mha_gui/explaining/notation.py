"""A step's formula as plain text, such as `Q = x @ w_q + b_q`."""

from mha_gui.engine.expressions import Call, Expression, Number, Read
from mha_gui.engine.graph import Step
from mha_gui.engine.operations import Copy
from mha_gui.layers.layer import parted

_BINDING = {"+": 1, "-": 1, "×": 2, "/": 2, "@": 2}


def formula_text(step: Step) -> str:
    made = step.operands[0] if isinstance(step.operation, Copy) else step
    return step.title if step.operation is None else f"{step.title} = {_text(made.formula(), step)}"


def _text(node: Expression, within: Step, binding: int = 0) -> str:
    if isinstance(node, Number):
        return node.name if node.name == "d_k" else f"{node.value:g}"
    if isinstance(node, Read):
        path, own_path = parted(node.step.name)[0], parted(within.name)[0]
        title = node.step.title
        if path != own_path:
            title = "layers(x)" if path.startswith(f"{own_path}.") else "x"
        return f"({title})" if binding and "+" in title else title
    assert isinstance(node, Call)
    if node.function in _BINDING:
        own = _BINDING[node.function]
        text = f" {node.function} ".join(_text(each, within, own) for each in node.arguments)
        return f"({text})" if own < binding else text
    if node.function in ("transpose", "sqrt", "negative"):
        template = {"transpose": "{}ᵀ", "sqrt": "√{}", "negative": "(−{})"}[node.function]
        return template.format(_text(node.arguments[0], within, 3))
    arguments = ", ".join(_text(each, within) for each in node.arguments)
    return f"{node.function}({arguments})" if arguments else node.function
