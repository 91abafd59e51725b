"""A kernel slid over x."""

from mha_gui.basics.errors import shape_text
from mha_gui.engine.graph import Axis, Step
from mha_gui.engine.operations import Slide
from mha_gui.layers.checks import MATRIX
from mha_gui.layers.declaration import Key, Kind, Note, by_name
from mha_gui.layers.layer import Layer


def convolution(layer: Layer, x: Step) -> Step:
    height, width = (1, 1) if layer.kernel is None else layer.kernel.shape
    if not x.missing and (height > x.shape[0] or width > x.shape[1]):
        sizes = f"{height} x {width}, which does not fit within {layer.x_name} ({shape_text(x.shape)})"
        raise layer.refusal("kernel", f"is {sizes}.")
    layer.measure("height", Axis("feature", height))
    layer.measure("width", Axis("feature", width))
    return layer.step("output", Slide(), x, layer.input("kernel"))


CONVOLUTION = Kind(
    "convolution",
    convolution,
    by_name(Key("kernel", MATRIX, "what to look for", axes=("height", "width"), required=True, learned=True)),
    {
        "kernel": Note("kernel", about="The same weight is used at every place in the image."),
        "output": Note(
            "output",
            "The kernel is laid over each place in turn: the result is large where the image is like it.",
            lambda at: f"Each pixel under the kernel times its weight, from [{at.row}, {at.column}] on.",
        ),
    },
)
