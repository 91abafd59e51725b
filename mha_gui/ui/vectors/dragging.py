"""Moving an arrow's tip by changing the weights that make it."""

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError
from mha_gui.document.document import Document
from mha_gui.document.steps import position_angles, rotate
from mha_gui.ui.vectors.scene import Arrow, Scene


def with_tip(scene: Scene, arrow: Arrow, tip: Array) -> Document:
    """The scene's document, with the least-squares change to one matrix that puts the tip there."""
    trace, document, name = scene.trace, scene.trace.document, f"w_{arrow.step}"
    token = (trace.x_positioned if arrow.step == "q" else trace.context_positioned)[arrow.row]
    if not token.any():
        raise InputError(
            f"The row of {scene.label(arrow)} is all 0, so no change to {name} moves its arrow.", name
        )
    shift = scene.plane_of(arrow).basis @ (tip - scene.tip(arrow))
    if document.uses_rope and arrow.step != "v":
        angles = position_angles(arrow.row + 1, document.d_k, document.rope_theta)[-1:]
        shift = rotate(shift[None], -angles, document.positions == "rope_interleaved")[0]
    weights = getattr(document, name).copy()
    weights[:, scene.columns(arrow.step)] += np.outer(token / (token @ token), shift)
    return document.replace(**{name: weights})
