"""A path around some layers: x + layers(x)."""

from mha_gui.basics.errors import InputError, shape_text
from mha_gui.engine.graph import Step
from mha_gui.engine.operations import Add
from mha_gui.layers.checks import Flag
from mha_gui.layers.declaration import Key, Kind, Note, by_name, never
from mha_gui.layers.layer import Layer, joined, parted


def residual(layer: Layer, x: Step) -> Step:
    change = layer.inner_layers(_earlier_input(layer) if layer.parallel else x)
    if change.shape != x.shape:
        raise InputError(
            f"The layers within {layer.path} turn {shape_text(x.shape)} into {shape_text(change.shape)}. "
            "They should keep the shape, since their result is added to their input.",
            layer.prefix + "type",
        )
    return layer.step("output", Add(), x, change)


def _earlier_input(layer: Layer) -> Step:
    outer, place = parted(layer.path)
    if (step := layer.graph.named.get(joined(outer, f"{int(place or 0) - 1}.x"))) is None:
        raise layer.refusal("parallel", "is set, but no layer with an input comes before this one.")
    return step


_PARALLEL = Key(
    "parallel", Flag(), "The inner layers read the input of the layer before, not its output", False
)
_OUTPUT = Note(
    "output",
    "What the inner layers give is added to their input, so they need only say what to change.",
    "The value that went around the inner layers, plus what they give.",
)
RESIDUAL = Kind("residual", residual, by_name(_PARALLEL), {"output": _OUTPUT}, looks_ahead=never)
