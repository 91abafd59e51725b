"""PyTorch modules whose weights are bare `nn.Parameter` matrices."""

import numpy as np
import pytest

from mha_gui import check_module
from mha_gui.basics.errors import InputError
from mha_gui.document.trace import compute
from mha_gui.trained.matching import layer_document

pytestmark = pytest.mark.frameworks

STYLES = {
    "x @ w": {"W_q": (12, 12), "W_k": (12, 12), "W_v": (12, 12), "W_o": (12, 12)},
    "linear": {"q_weight": (12, 12), "k_weight": (12, 12), "v_weight": (12, 12), "out_weight": (12, 12)},
    "narrow": {"W_query": (12, 6), "W_key": (12, 6), "W_value": (12, 6)},
    "narrow linear": {"wq": (6, 12), "wk": (6, 12), "wv": (6, 12), "wo": (12, 6)},
    "biased": {
        "w_q": (12, 12),
        "w_k": (12, 12),
        "w_v": (12, 12),
        "w_o": (12, 12),
        "b_q": (12,),
        "b_o": (12,),
    },
    "fused": {"w_qkv": (12, 36), "w_o": (12, 12)},
    "stacked": {"W_Q": (2, 12, 5), "W_K": (2, 12, 5), "W_V": (2, 12, 5), "W_O": (2, 5, 12)},
}


def make(style, bug=None):
    import torch

    class Attention(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.n_heads = 2
            for name, shape in STYLES[style].items():
                setattr(self, name, torch.nn.Parameter(torch.randn(shape) / 3))

        def forward(self, x):
            weights = [w.T if "linear" in style else w for w in self.parameters() if w.ndim > 1]
            if style == "stacked":
                weights = [*(w.transpose(0, 1).flatten(1) for w in weights[:3]), weights[3].flatten(0, 1)]
            if style == "fused":
                weights = [*weights[0].chunk(3, 1), weights[1]]
            rows = (x @ weights[0] + getattr(self, "b_q", 0), x @ weights[1], x @ weights[2])
            q, k, v = (each.unflatten(-1, (2, -1)).transpose(1, 2) for each in rows)
            scores = q @ k.mT / (1 if bug == "no_scale" else q.shape[-1] ** 0.5)
            heads = scores.softmax(-2 if bug == "softmax_axis" else -1) @ v
            heads = heads if bug == "merge_without_transpose" else heads.transpose(1, 2)
            concat = heads.reshape(*x.shape[:2], -1)
            return concat @ weights[3] + getattr(self, "b_o", 0) if weights[3:] else concat

    torch.manual_seed(0)
    return Attention(), torch.randn(2, 5, 12)


@pytest.mark.parametrize("bug", [None, "no_scale", "softmax_axis", "merge_without_transpose"])
@pytest.mark.parametrize("style", STYLES)
def test_the_bug_is_named_whichever_way_round_the_weights_are(style, bug):
    diagnosis = check_module(*make(style, bug))
    assert (diagnosis.match, diagnosis.mistakes) == (not bug, [bug] if bug else [])


@pytest.mark.parametrize("style", STYLES)
def test_it_opens_as_what_it_computes(style):
    module, x = make(style)
    np.testing.assert_allclose(compute(layer_document(module, x[0])).output, module(x)[0].detach(), atol=1e-5)


def test_a_parameter_that_is_no_part_of_attention_is_refused_by_name():
    module, x = make("x @ w")
    module.gate = type(module.W_q)(x[0, 0])
    with pytest.raises(InputError, match="holds gate"):
        check_module(module, x)
