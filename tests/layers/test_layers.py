import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mha_gui
from mha_gui.basics.cells import Cell, region_of
from mha_gui.basics.errors import InputError
from mha_gui.document.changes import edits, resizing
from mha_gui.document.document import Document
from mha_gui.document.keys import key_of
from mha_gui.document.opening import opened, with_opened
from mha_gui.document.trace import compute
from mha_gui.engine.gaussian import normal_cdf
from mha_gui.layers import KINDS
from tests.examples import cases, plain_document

EYE = np.eye(2)
DENSE = {"type": "dense", "w": EYE}


@pytest.mark.parametrize("case", cases("options") + cases("networks"))
def test_recorded_results(case):
    document = Document.create(**case)
    assert_allclose(compute(document).output, document.expected_output, rtol=0, atol=10.0**-document.decimals)


def test_the_normal_distribution_is_exact():
    x = np.random.default_rng(0).uniform(-10, 10, 5000)
    exact = [math.erfc(-each / math.sqrt(2)) / 2 for each in x]
    assert_allclose(normal_cdf(x), exact, rtol=0, atol=4e-16)
    assert_allclose(normal_cdf(x.astype(np.float32)), exact, rtol=0, atol=4e-7)


def test_q_k_and_v_are_a_whole_document():
    given = {"q": [[0, 0]], "k": [[1, 0], [0, 1]], "v": [[2], [4]]}
    document = Document.create(given=given)
    assert compute(document).output.tolist() == [[3]]
    assert list(document.inputs) == ["q", "k", "v"]
    assert compute(resizing.with_token_count(document, 3, "context")).output.tolist() == [[2]]
    assert mha_gui.multi_head_attention(None, None, None, None, None, 1, given=given).tolist() == [[3]]


def test_given_weights_need_no_queries_or_keys():
    document = Document.create(given={"weights": [[[1, 0], [0.5, 0.5]]], "v": [[2], [4]]})
    assert compute(document).output.tolist() == [[2], [3]]


def test_a_given_value_follows_its_token_and_clearing_it_leaves_no_mark():
    document = plain_document(3)
    typed = edits.with_values(document, region_of(Cell("weights", 0, 1, 1)), 5.0)
    moved = resizing.with_tokens(typed, [2, 0, 1])
    assert compute(moved).weights[1, 1, 2] == 5
    assert edits.cleared(typed, region_of(Cell("weights", 0, 1, 1))).given is None
    assert resizing.with_num_heads(typed, 1).given is None


def test_resizing_an_opened_layer_resizes_the_next():
    document = Document.create(x=EYE, layers=[{**DENSE, "b": [1, 2]}, DENSE])
    before = opened(document, "0")
    after = with_opened(document, "0", before, before.refit(w=np.ones((2, 3))))
    assert after.get("0.b").tolist() == [1, 2, 0]
    assert after.get("1.w").tolist() == [[1, 0], [0, 1], [0, 0]]


def deep(depth):
    return {"type": "residual", "layers": [deep(depth - 1)]} if depth else DENSE


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"layers": [DENSE, {"type": "dense", "w": np.ones((3, 1))}]}, r"1.w \(3 x 1\) has 3 rows; .* 2"),
        ({"layers": [{"type": "dense"}]}, "0.w is missing"),
        ({"layers": [{"w": EYE}]}, "Layer 0 should be an object with a type"),
        ({"layers": [{"type": "lstm"}]}, "0.type is 'lstm'"),
        ({"layers": [{**DENSE, "activaton": "relu"}]}, r"in layer 0 \(dense\). Did you mean 'activation'"),
        ({"layers": [DENSE], "w_q": EYE}, "w_q is out of place"),
        ({"layers": []}, "layers is empty"),
        ({"layers": [{"type": "residual"}]}, "0.layers is empty"),
        (
            {"layers": [{"type": "residual", "layers": [{"type": "dense", "w": [[1], [1]]}]}]},
            "keep the shape",
        ),
        ({"layers": [{"type": "convolution", "kernel": np.ones((3, 1))}]}, "does not fit within x"),
        ({"layers": [deep(20)]}, "more than 8 deep"),
        ({"layers": [DENSE] * 600}, "limit is 512"),
        ({"layers": [{**DENSE, "w": EYE * 1e19}] * 20}, r"16.output\[0, 0\] overflows"),
        ({"layers": [DENSE], "given": {"weights": EYE}}, "named like 0.output"),
        ({"layers": [DENSE], "given": {"output": [[1]]}}, "given 0.output is 1 x 1, but that step is 2 x 2"),
        ({"given": {"q": EYE, "k": EYE}}, "w_v is missing"),
        ({"given": {"q": [[1, None]] * 2, "k": EYE, "v": EYE}}, "w_q is missing"),
        ({"given": {"q": EYE, "k": EYE, "v": EYE, "querys": EYE}}, "querys, which is not among the steps"),
        (
            {
                "x": None,
                "tokens": ["a", "z"],
                "layers": [{"type": "embedding", "vocabulary": ["a", "b"], "table": EYE}],
            },
            "does not hold 'z'",
        ),
    ],
)
def test_what_does_not_fit_is_refused_by_name(values, message):
    with pytest.raises(InputError, match=message):
        compute(Document.create(**{"x": EYE, **values}))


def test_kinds_that_use_one_name_share_its_declaration():
    assert [
        name for kind in KINDS.values() for name, key in kind.keys.items() if key_of(name) is not key
    ] == []
