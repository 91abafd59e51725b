"""Documents that every export must carry."""

import numpy as np

from mha_gui.document.document import Document
from tests.engine.graphs import random_document
from tests.examples import plain_document

HOSTILE = ("=1+1", "<s>", "50%_$", "猫が", "Ġcafé", "привет", "a--b\\", '"""\n{#}', "<r>&</r>", "\0^~|")


def hostile_document():
    notes = {"title": '=A1 <b> & 日本語 """ \\end{document}', "description": "-1 — “two”\n\n[x] % coding: no"}
    return plain_document(len(HOSTILE), causal=True, **notes).replace(tokens=HOSTILE)


def every_option():
    """Random layers, options and given values, then the corners that chance might miss."""
    plain = plain_document()
    return [
        *map(random_document, range(40)),
        Document.create(given={"q": np.eye(2), "k": np.ones((3, 2)).cumsum(0), "v": np.tri(3, 2)}),
        Document.create(given={"weights": [np.tri(2) / 2], "v": np.eye(2)}),
        Document.create(x=[[-900], [900]], layers=[{"type": "dense", "w": [[1]], "activation": "sigmoid"}]),
        hostile_document(),
        plain_document(1, 1, 1),
        plain_document(3, 28, 2, positions="rope"),  # past column Z
        plain_document(mask=np.zeros((4, 4))),
        plain_document(causal=True, mask=1 - np.eye(4), disabled_heads=[0, 1]),
        plain_document(scale=-2.5, num_kv_heads=2),
        plain.replace(x=plain.x * 1e3, causal=True),  # e^score alone would overflow
        plain.replace(x=plain.x * 1e-9),
    ]
