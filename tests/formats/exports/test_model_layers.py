import numpy as np
import pytest

import mha_gui
from mha_gui.document.trace import compute
from mha_gui.formats.exports import export
from tests.examples import DATA


@pytest.mark.parametrize("family", ["llama", "t5", "neox", "bert"])
def test_every_kind_of_layer_of_a_model_exports_and_opens_again(family, tmp_path):
    trace = compute(mha_gui.open_model(DATA / "models" / family, "the cat sat").document)
    last_of_each_kind = {(layer.type, len(layer.steps)): layer for layer in trace.document.parts.values()}
    for layer in last_of_each_kind.values():
        for suffix in (".xlsx", ".tex", ".py", ".npz"):
            export(trace.opened(layer.path), tmp_path / f"a{suffix}")
        again = compute(mha_gui.load(tmp_path / "a.npz"))
        np.testing.assert_allclose(again.output, trace.step(layer.prefix + "output"), 1e-3, 1e-4)
