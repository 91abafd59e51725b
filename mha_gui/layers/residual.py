"""A path around some layers: x + layers(x)."""

from mha_gui.basics.errors import InputError, shape_text
from mha_gui.engine.graph import Step
from mha_gui.engine.operations import Add
from mha_gui.layers.declaration import Kind, Note
from mha_gui.layers.layer import Layer


def residual(layer: Layer, x: Step) -> Step:
    change = layer.inner_layers(x)
    if change.shape != x.shape:
        raise InputError(
            f"The layers within {layer.path} turn {shape_text(x.shape)} into {shape_text(change.shape)}. "
            "They should keep the shape, since their result is added to their input.",
            layer.prefix + "type",
        )
    return layer.step("output", Add(), x, change)


_OUTPUT = Note(
    "output",
    "What the inner layers give is added to their input, so they need only say what to change.",
    "The value that went around the inner layers, plus what they give.",
)
RESIDUAL = Kind("residual", residual, notes={"output": _OUTPUT})
