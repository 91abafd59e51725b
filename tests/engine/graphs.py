"""Random documents: any option, any kind of layer, and given values."""

from contextlib import suppress

import numpy as np

from mha_gui.basics.cells import Cell, region_of
from mha_gui.basics.errors import InputError
from mha_gui.document.addresses import cell_at
from mha_gui.document.changes import edits, resizing
from mha_gui.document.document import Document
from mha_gui.engine.operations import ACTIVATIONS
from tests.changes import random_change
from tests.examples import varied_document


def pick(random, items):
    items = list(items)
    return items[random.integers(len(items))]


def random_document(seed):
    """Plain attention for an even seed, and layers for an odd one."""
    random = np.random.default_rng(seed)
    document = random_layers(random) if seed % 2 else varied_document(seed)
    for layer in document.parts.values():
        if layer.type == "attention":
            options = further_options(layer, random)
            document = document.replace(**{layer.prefix + key: value for key, value in options.items()})
    for _ in range(random.integers(3)):
        document = typed_over(document, random, computed=True)
    return document


def further_options(layer, random):
    heads, n, m, d_k = (layer.axes[role].size for role in ("heads", "queries", "keys", "d_k"))
    options = {
        "query_offset": int(random.integers(-1, 4)),
        "q_norm": random.normal(size=d_k),
        "k_norm": random.normal(size=d_k),
        "norm_epsilon": 0.1,
        "rope_dims": 2,
        "softcap": 1.5,
        "score_bias": random.normal(size=(heads, n, m)[random.integers(2) :]),
        "alibi": True,
        "window": int(random.integers(1, 4)),
    }
    return {name: value for name, value in options.items() if random.random() < 0.35}


def random_layers(random):
    def matrix(*shape):
        return random.normal(size=shape) / shape[0] ** 0.5

    def sometimes(**values):
        return {name: value for name, value in values.items() if random.random() < 0.5}

    def layer(width, out, depth):
        kind = pick(random, ["dense", "attention", *["norm", "residual"][: (2 - depth) * (out == width)]])
        if kind == "dense":
            extras = sometimes(b=matrix(out), w_gate=matrix(width, out))
            return {"type": kind, "w": matrix(width, out), "activation": pick(random, ACTIVATIONS), **extras}
        if kind == "norm":
            return {
                "type": kind,
                "epsilon": 0.01,
                **sometimes(kind="rms", gain=matrix(out), bias=matrix(out)),
            }
        if kind == "residual":
            return {"type": kind, "layers": [layer(width, width, 1) for _ in range(random.integers(1, 3))]}
        weights = {"w_q": matrix(width, 4), "w_k": matrix(width, 4), "w_v": matrix(width, 2)}
        options = sometimes(causal=True, positions=pick(random, ["rope", "sinusoidal"]), num_heads=2)
        return {"type": kind, **weights, "w_o": matrix(2, out), **options}

    n, width = int(random.integers(1, 5)), int(random.integers(2, 5))
    start = pick(random, ["x", "convolution", "embedding"])
    if start == "embedding":
        values = {"tokens": [pick(random, "abc") for _ in range(n)]}
        table = {"vocabulary": list("abc"), "table": matrix(3, width)}
        layers = [{"type": start, **table, **sometimes(position_table=matrix(9, width))}]
    elif start == "convolution":
        values, layers = {"x": matrix(n + 1, width + 2)}, [{"type": start, "kernel": matrix(2, 3)}]
    else:
        values, layers = {"x": matrix(n, width)}, []
    for _ in range(random.integers(1, 4)):
        layers.append(layer(width, width := pick(random, [width, width, 3]), 0))
    return Document.create(**values, layers=layers)


def random_cell(step, random):
    return cell_at(step, tuple(int(random.integers(size)) for size in step.shape))


def typed_over(document, random, computed=False):
    steps = [step for step in document.graph.main_path if step.title and bool(step.operation) == computed]
    cell = random_cell(pick(random, steps), random)
    value = float(random.integers(2)) if cell.step.endswith("mask") else random.normal()
    return edits.with_values(document, region_of(cell), value)


def changed(document, random):
    """After one of the edits that the window can make. An impossible one changes nothing."""
    with suppress(InputError):
        if random.random() < 0.5:
            return typed_over(document, random, computed=random.random() < 0.2)
        if random.random() < 0.1:
            return edits.cleared(document, region_of(Cell("output", 0, 0)))
        if document.has_layers:
            return resizing.with_tokens(
                document, [*random.permutation(document.num_queries).tolist(), None][:5]
            )
        if random.random() < 0.3:
            return document.replace(**further_options(document.parts[""], random))
        return random_change(document, random)
    return document
