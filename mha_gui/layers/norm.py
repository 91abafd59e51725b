"""Each row brought to a standard size, as PyTorch's LayerNorm and RMSNorm do it."""

from mha_gui.engine.expressions import Number
from mha_gui.engine.graph import Step
from mha_gui.engine.operations import Add, Normalise
from mha_gui.layers.checks import VECTOR, OneOf, Real
from mha_gui.layers.declaration import Key, Kind, Note, Place, by_name, never
from mha_gui.layers.layer import Layer


def norm(layer: Layer, x: Step) -> Step:
    width = layer.measure("width", x.axes[1], f"one per column of {layer.x_name}").size
    normalise = Normalise(width, Number(layer.epsilon, "epsilon"), centred=layer.kind == "layer")
    if layer.bias is None:
        return layer.step("output", normalise, x, *layer.optional("gain"))
    scaled = layer.step("scaled", normalise, x, *layer.optional("gain"))
    return layer.step("output", Add(), scaled, layer.input("bias"))


def _output(at: Place) -> str:
    words = "This value, less its row's mean, over the row's standard deviation"
    words = words if at.layer.kind == "layer" else "This value, over its row's root mean square"
    words += "" if at.layer.gain is None else ", times the gain"
    return words + ("." if at.layer.bias is None else ", plus the bias.")


NORM = Kind(
    "norm",
    norm,
    by_name(
        Key("kind", OneOf({"layer": "layer norm", "rms": "RMS norm"}), "Only layer norm centres", "layer"),
        Key("epsilon", Real(positive=True), "Added under the root, so that nothing divides by 0", 1e-5),
        Key("gain", VECTOR, "scales each column", axes=("width",), blank=1, learned=True),
        Key("bias", VECTOR, "shifts each column", axes=("width",), learned=True),
    ),
    {"output": Note("output", "Each row is brought to one size, so that none drowns the rest.", _output)},
    looks_ahead=never,
)
