"""Documents that every export must carry."""

import numpy as np

from tests.examples import plain_document, varied_document

HOSTILE = ("=1+1", "<s>", "50%_$", "猫が", "Ġcafé", "привет", "a--b\\", '"""\n{#}', "<r>&</r>", "\0^~|")


def hostile_document():
    notes = {"title": '=A1 <b> & 日本語 """ \\end{document}', "description": "-1 — “two”\n\n[x] % coding: no"}
    return plain_document(len(HOSTILE), causal=True, **notes).replace(tokens=HOSTILE)


def every_option():
    """Random mixes of every option, then the corners that chance might miss."""
    plain = plain_document()
    return [
        *map(varied_document, range(30)),
        hostile_document(),
        plain_document(1, 1, 1),
        plain_document(3, 28, 2, positions="rope"),  # past column Z
        plain_document(mask=np.zeros((4, 4))),
        plain_document(causal=True, mask=1 - np.eye(4), disabled_heads=[0, 1]),
        plain_document(scale=-2.5, num_kv_heads=2),
        plain.replace(x=plain.x * 1e3, causal=True),  # e^score alone would overflow
        plain.replace(x=plain.x * 1e-9),
    ]
