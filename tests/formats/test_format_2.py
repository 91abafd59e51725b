"""Never write the sample files again: they stand for the files that people have saved."""

import numpy as np
import pytest

from mha_gui.document import keys
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.formats import documents
from mha_gui.layers import KINDS
from mha_gui.layers.layer import parted
from tests.examples import DATA, assert_same_document


def ramp(*shape):
    return (np.arange(np.prod(shape)).reshape(shape) % 7 - 3) / 8


HEADS = {"w_q": ramp(2, 4), "w_k": -ramp(2, 4), "w_v": ramp(2, 2), "num_heads": 1}
OPTIONS = {
    **{"query_offset": 1, "window": 2, "softcap": 3, "alibi": True, "score_bias": ramp(1, 2, 2)},
    **{"q_norm": [1, 2, 3, 4], "k_norm": [4, 3, 2, 1], "norm_epsilon": 0.01},
    **{"positions": "rope", "rope_dims": 2, "rope_speeds": [0.5]},
}
SAMPLES = {
    "options": {
        **{"x": ramp(2, 2), "columns": ["<b>", "猫"], **HEADS, **OPTIONS},
        **{"given": {"q": [[None, 1 / 3, None, None], [None] * 4]}, "locked": ["x", "w_k"]},
        **{"explanation": "Because.", "solution": {"softcap": 2}, "expected_output": [[1, None], [0, 0]]},
    },
    "images": {
        **{"x": ramp(1, 4), "image_width": 2, "examples": ramp(3, 4), "answers": [0, 1, 1], "chosen": 2},
        "training": {
            **{"loss": "cross_entropy", "optimizer": "gd", "learning_rate": 0.5, "steps": 9, "batch": 2},
            **{"held_out": 1, "seed": 4, "expected_loss": 0.25, "expected_accuracy": 1},
        },
        "layers": [
            {"type": "convolution", "kernel": [[1, -1]]},
            {"type": "dense", "w": ramp(3, 2), "b": [1, 0], "activation": "softmax", "labels": ["no", "yes"]},
        ],
    },
    "words": {
        **{"tokens": ["a", "\0"], "sequences": ["a | b a", "b b"]},
        "layers": [
            {
                **{
                    "type": "embedding",
                    "vocabulary": ["a", "b", "\0"],
                    "table": ramp(3, 2),
                    "table_scale": 2,
                },
                **{"position_table": ramp(4, 2), "segment_table": ramp(2, 2)},
                **{"ids": [0, 2], "position_ids": [1, 2], "segment_ids": [0, 1]},
            },
            {"type": "positions", "position_table": -ramp(4, 2)},
            {"type": "residual", "layers": [{"type": "attention", **HEADS, "context_from": "0.output"}]},
            {
                **{"type": "residual", "parallel": True},
                "layers": [
                    {"type": "norm", "kind": "rms", "gain": [1, 2], "bias": [0, 1], "epsilon": 0.5},
                    {
                        **{"type": "dense", "w": ramp(2, 2), "w_gate": -ramp(2, 2), "b_gate": [1, 2]},
                        **{"activation": "silu", "given": {"output": [[None, 5], [None, None]]}},
                    },
                ],
            },
            {"type": "select", "row": 0},
        ],
    },
}


@pytest.mark.parametrize("suffix", [".json", ".npz"])
@pytest.mark.parametrize("name", SAMPLES)
def test_files_saved_in_format_2_still_open(name, suffix):
    saved = documents.load(DATA / "format-2" / f"{name}{suffix}")
    assert_same_document(saved, Document.create(**SAMPLES[name]))
    assert np.isfinite(compute(saved).output).all()


def test_the_samples_hold_every_key_that_format_1_lacks():
    """A new key needs a new sample."""
    made = [Document.create(**sample) for sample in SAMPLES.values()]
    held = {parted(name)[1] for document in made for name in document.values}
    declared = {*keys.OWN_KEYS, *(name for kind in KINDS.values() for name in kind.keys)}
    assert declared - held <= documents._FORMAT_1_KEYS
    assert {part.type for document in made for part in document.parts.values()} == set(KINDS)
