"""The operations that layers are written in."""

from mha_gui.engine.operations.activations import ACTIVATIONS, SoftCap
from mha_gui.engine.operations.cellwise import Add, Copy, Given, Keep, Multiply, Scale
from mha_gui.engine.operations.heads import Merge, Share, Split
from mha_gui.engine.operations.positions import Angles, Distances, Reach, Sinusoids, Slopes
from mha_gui.engine.operations.products import LookUp, Product, Slide
from mha_gui.engine.operations.rowwise import Normalise, Rotate, Softmax
from mha_gui.engine.operations.summaries import Entropy, Lengths, Mean

__all__ = [
    "ACTIVATIONS",
    "Add",
    "Angles",
    "Copy",
    "Distances",
    "Entropy",
    "Given",
    "Keep",
    "Lengths",
    "LookUp",
    "Mean",
    "Merge",
    "Multiply",
    "Normalise",
    "Product",
    "Reach",
    "Rotate",
    "Scale",
    "Share",
    "Sinusoids",
    "Slide",
    "Slopes",
    "SoftCap",
    "Softmax",
    "Split",
]
