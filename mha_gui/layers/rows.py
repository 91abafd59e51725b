"""Two small layers that pretrained models need: one adds positions, and one picks the row that predicts."""

import numpy as np

from mha_gui.basics.errors import counted
from mha_gui.engine.graph import Axis, Step
from mha_gui.engine.operations import Add, LookUp
from mha_gui.layers.checks import Whole
from mha_gui.layers.declaration import Key, Kind, Note, by_name, never
from mha_gui.layers.embedding import EMBEDDING, position_rows
from mha_gui.layers.layer import Layer


def positions(layer: Layer, x: Step) -> Step:
    layer.measure("width", x.axes[1], f"one per column of {layer.x_name}")
    return layer.step("output", Add(), x, position_rows(layer, x.axes[0], None))


def select(layer: Layer, x: Step) -> Step:
    rows = x.axes[0]
    if not -rows.size <= layer.row < rows.size:
        raise layer.refusal("row", f"is {layer.row}, but the input has {counted(rows.size, 'row')}.")
    row = layer.row % rows.size
    chosen = layer.constant(
        "chosen", np.array([row]), Axis(rows.name, 1, rows.labels and (rows.labels[row],))
    )
    return layer.step("output", LookUp(), chosen, x)


POSITIONS = Kind(
    "positions",
    positions,
    by_name(EMBEDDING.keys["position_table"]),
    {
        "position_table": EMBEDDING.notes["position_table"],
        "output": Note("output", "Each row learns where it stands.", "This value, plus its position's."),
    },
    looks_ahead=never,
)
SELECT = Kind(
    "select",
    select,
    by_name(Key("row", Whole(-(10**7), 10**7), "The row to keep, from 0; -1 is the last", -1)),
    {
        "output": Note(
            "output", "Only one row goes on to the prediction.", "It is copied from the chosen row."
        )
    },
    looks_ahead=never,
)
