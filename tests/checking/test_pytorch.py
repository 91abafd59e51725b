"""Real PyTorch results, as tensors and as they print."""

import numpy as np
import pytest

from mha_gui.checking.api import assert_attention
from mha_gui.checking.investigation import diagnose
from mha_gui.formats.results import read_result
from tests.examples import plain_document

pytestmark = pytest.mark.frameworks


def layer_result(x, w_q, w_k, w_v, w_o, num_heads, dtype="float32", turn=np.transpose, **call):
    torch = pytest.importorskip("torch")
    kind = getattr(torch, dtype)
    layer = torch.nn.MultiheadAttention(x.shape[1], num_heads, bias=False, batch_first=True, dtype=kind)
    layer.in_proj_weight.data = torch.tensor(np.vstack([turn(w_q), turn(w_k), turn(w_v)]), dtype=kind)
    layer.out_proj.weight.data = torch.tensor(turn(w_o), dtype=kind)
    tokens = torch.tensor(x, dtype=kind)[None]
    return layer(tokens, tokens, tokens, **call)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
@pytest.mark.parametrize("seed", range(10))
def test_multihead_attention(dtype, seed):
    document = plain_document(9, 16, 2, seed)
    inputs = (document.x * (1 + seed % 3), document.w_q, document.w_k, document.w_v, document.w_o, 2)
    document = document.replace(x=inputs[0])
    for turn, mistakes in ((np.transpose, []), (np.asarray, ["transposed_weights"])):
        for tensor in layer_result(*inputs, dtype, turn):
            for diagnosis in (diagnose(document, tensor), diagnose(document, *read_result(str(tensor)))):
                assert (diagnosis.match, diagnosis.mistakes) == (not mistakes, mistakes)


def test_the_suite_helper():
    assert_attention(layer_result)
    with pytest.raises(AssertionError, match="transposed_weights"):
        assert_attention(lambda *inputs: layer_result(*inputs, turn=np.asarray))


def test_all_that_the_layer_returns_and_a_list_of_heads():
    document = plain_document(5, 8, 2)
    inputs = (document.x, document.w_q, document.w_k, document.w_v, document.w_o, 2)
    pair = layer_result(*inputs, average_attn_weights=False)
    assert diagnose(document, pair).match
    assert diagnose(document, *read_result(str(pair))).match
    assert diagnose(document, layer_result(*inputs, need_weights=False)).match
    assert diagnose(document, list(pair[1][0])).match
    assert diagnose(document, list(pair[1].unbind(1))).match
