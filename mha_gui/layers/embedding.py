"""From the document's tokens to rows of numbers."""

import numpy as np

from mha_gui.basics.errors import InputError, counted, listed, quoted
from mha_gui.engine.graph import Axis, Step
from mha_gui.engine.operations import Add, LookUp
from mha_gui.layers.checks import MATRIX, Labels
from mha_gui.layers.declaration import Key, Kind, Note, Place, by_name
from mha_gui.layers.layer import Layer


def embedding(layer: Layer, x: Step) -> Step:
    """Of `x` there is only the axis of tokens."""
    tokens = x.axes[0]
    ids = layer.constant("ids", np.array(_ids(layer, tokens)), tokens)
    layer.measure("words", Axis("feature", len(layer.vocabulary), layer.vocabulary), "one per word")
    layer.measure("width", Axis("feature", layer.columns_of("table")), "as many as the table has")
    if layer.position_table is None:
        return layer.step("output", LookUp(), ids, layer.input("table"))
    if tokens.size > layer.measure("places", Axis("feature", len(layer.position_table))).size:
        rows = counted(len(layer.position_table), "row")
        raise layer.refusal("position_table", f"has {rows}, too few for {counted(tokens.size, 'token')}.")
    words = layer.step("words", LookUp(), ids, layer.input("table"))
    order = layer.constant("order", np.arange(tokens.size), tokens)
    places = layer.step("places", LookUp(), order, layer.input("position_table"))
    return layer.step("output", Add(), words, places)


def _ids(layer: Layer, tokens: Axis) -> list[int]:
    if layer.path not in ("", "0"):
        raise layer.refusal("type", "is embedding, but an embedding should be the first layer.")
    if "x" in layer.values:
        raise InputError("x is given, but an embedding makes the rows from tokens. Leave x out.", "x")
    if not tokens.labels:
        raise InputError("tokens is missing: an embedding needs the words to look up.", "tokens")
    if not layer.vocabulary:
        raise layer.refusal("vocabulary", "is missing.")
    rows = {word: row for row, word in enumerate(layer.vocabulary)}
    if len(rows) < len(layer.vocabulary):
        twice = next(word for row, word in enumerate(layer.vocabulary) if rows[word] != row)
        raise layer.refusal("vocabulary", f"holds {quoted(twice)} twice.")
    if unknown := [quoted(word) for word in dict.fromkeys(tokens.labels) if word not in rows]:
        raise InputError(f"The vocabulary does not hold {listed(unknown[:10], 'or')}.", "tokens")
    return [rows[word] for word in tokens.labels]


def _output(at: Place) -> str:
    position = "" if at.layer.position_table is None else f", plus position {at.row}'s row"
    return f"This word's row of the table{position}."


EMBEDDING = Kind(
    "embedding",
    embedding,
    by_name(
        Key("vocabulary", Labels(), "The words that it knows", axes=("words",), required=True),
        Key("table", MATRIX, "a row for each word", axes=("words", "width"), required=True, learned=True),
        Key("position_table", MATRIX, "a row for each position", axes=("places", "width"), learned=True),
    ),
    {
        "table": Note("table", about="It stands for this word wherever the word occurs."),
        "position_table": Note("position_table", about="It is added to whichever word stands there."),
        "output": Note("output", "Each word is looked up, and becomes a row of numbers.", _output),
    },
)
