"""A layer of neurons: f(x @ w + b), or with a gate, f(x @ w_gate) * (x @ w + b)."""

from mha_gui.engine.graph import Axis, Step
from mha_gui.engine.operations import ACTIVATIONS, Multiply, Product
from mha_gui.layers.checks import MATRIX, VECTOR, Labels, OneOf
from mha_gui.layers.declaration import Key, Kind, Note, Place, by_name, never
from mha_gui.layers.layer import Layer


def dense(layer: Layer, x: Step) -> Step:
    _measure(layer, x)
    if layer.b_gate is not None and not _has_gate(layer):
        raise layer.refusal("b_gate", "is given without w_gate.")
    activation, weights = ACTIVATIONS[layer.activation], (layer.input("w"), *layer.optional("b"))
    if layer.w_gate is not None:
        gate = layer.step("gate", Product(), x, layer.input("w_gate"), *layer.optional("b_gate"))
        sums = layer.step("sums", Product(), x, *weights)
        return layer.step("output", Multiply(), layer.step("opened", activation, gate), sums)
    if layer.activation == "none":
        return layer.alias("sums", layer.step("output", Product(), x, *weights))
    return layer.step("output", activation, layer.step("sums", Product(), x, *weights))


def _measure(layer: Layer, x: Step) -> None:
    count = layer.columns_of("w")
    labels = layer.labels_in("labels", count, "one per column of w")
    vocabulary = layer.values.get("0.vocabulary", ())
    if labels is None and layer.activation == "softmax" and len(vocabulary) == count:
        labels = vocabulary
    layer.measure("inputs", x.axes[1], f"one per column of {layer.x_name}")
    layer.measure("neurons", Axis("feature", count, labels), "one per column of w")


_SENTENCES = {
    "step": "The neuron fires, giving 1, if its sum is above 0.",
    "sigmoid": "The sigmoid squeezes the sum into 0 to 1.",
    "tanh": "tanh squeezes the sum into −1 to 1.",
    "relu": "ReLU lets a positive sum through, and gives 0 for a negative one.",
    "gelu": "GELU is a smooth ReLU: the sum, times the chance Φ that a normal value lies below it.",
    "gelu_tanh": "GELU is a smooth ReLU, here in the tanh form that GPT-2 uses.",
    "silu": "SiLU is a smooth ReLU: the sum, times its own sigmoid.",
    "softmax": "Softmax: e to this sum, as a share of e to every sum in its row.",
}


def _has_gate(layer: Layer) -> bool:
    return layer.w_gate is not None


def _sum(at: Place) -> str:
    bias = "" if at.layer.b is None else ", plus its bias"
    return f"This row of the input, times neuron {at.column}'s weights (its column of w){bias}."


def _output(at: Place) -> str:
    if at.layer.w_gate is not None:
        return "The gate's activation decides how much of the sum gets through."
    return _SENTENCES.get(at.layer.activation) or _sum(at)


DENSE = Kind(
    "dense",
    dense,
    by_name(
        Key("activation", OneOf({name: name for name in ACTIVATIONS}), "Applied to each sum", "none"),
        Key("labels", Labels(), "A name for each neuron", axes=("neurons",)),
        Key("w", MATRIX, "a column for each neuron", axes=("inputs", "neurons"), required=True, learned=True),
        Key("b", VECTOR, "a bias for each neuron", axes=("neurons",), learned=True),
        Key("w_gate", MATRIX, "decides how much gets through", axes=("inputs", "neurons"), learned=True),
        Key("b_gate", VECTOR, "a bias for each gate", axes=("neurons",), learned=True, applies=_has_gate),
    ),
    {
        "w": Note("w", about=lambda at: f"It is how much neuron {at.column} heeds input {at.row}."),
        "b": Note("b", about=lambda at: f"It shifts neuron {at.column}'s sum, whatever the input."),
        "gate": Note("gate", "A second set of sums acts as a gate.", "This row of the input, times w_gate."),
        "sums": Note("sums", "Each neuron weighs its inputs and adds them up.", _sum, "sum"),
        "output": Note("output", "Each neuron hands on one number for each row.", _output),
    },
    looks_ahead=never,
)
