"""What an edit reuses, and that the shortcuts leave the numbers as a fresh computation gives them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mha_gui.basics.cells import Cell, region_of
from mha_gui.document.changes import edits
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.engine.run import evaluate
from tests.examples import plain_document


def after_typing(trace, cell, value):
    return compute(edits.with_values(trace.document, region_of(cell), value), trace)


def test_an_edit_to_w_q_recomputes_one_head():
    document = plain_document(256, 32, 4)
    before = compute(document)
    after = compute(edits.with_values(document, region_of(Cell("w_q", 3, 17)), 1.0), before)
    assert [a is b for a, b in zip(after.head_weights, before.head_weights, strict=True)] == [1, 1, 0, 1]
    assert after.k is before.k


def test_many_edits_and_a_passing_giant_leave_no_drift():
    document, random = plain_document(256, 64, 8), np.random.default_rng(0)
    trace = compute(document)
    for value in [*random.normal(size=150), 1e12, 0.5, *random.normal(size=5)]:
        cell = Cell("w_v", 3, 17) if value in (1e12, 0.5) else Cell("w_q", *random.integers(64, size=2))
        trace = after_typing(trace, cell, value)
        if value != 1e12:
            assert_allclose(trace.output, compute(trace.document).output, rtol=0, atol=1e-13)


def test_a_giant_in_one_head_excuses_no_error_in_another():
    trace = compute(plain_document(128, 64, 8, w_o=np.eye(64)))
    for column, value in ((0, 1e15), (40, 1e15), (40, 0.5)):
        trace = after_typing(trace, Cell("w_v", 0, column), value)
    assert_allclose(trace.output[:, 40], compute(trace.document).output[:, 40], rtol=0, atol=1e-12)


@pytest.mark.parametrize("options", [{}, {"causal": True}, {"scale": 30}, {"positions": "rope", "window": 9}])
def test_edits_to_one_token_leave_no_drift_in_large_maps(options):
    trace, random = compute(plain_document(96, 16, 4, **options)), np.random.default_rng(0)
    for value in [*random.normal(size=40), 300, 0.5, -1e4, 0]:
        cell = Cell("x", int(random.integers(96)) if abs(value) < 9 else 7, 3)
        trace = after_typing(trace, cell, value)
        fresh = evaluate(trace.document.graph)
        assert_allclose(trace.weights, fresh["weights"], rtol=0, atol=1e-12)
        assert_allclose(trace.output, fresh["output"], rtol=0, atol=1e-12 * abs(fresh["output"]).max())


@pytest.mark.parametrize("stride", [1, 1.3])
def test_dragging_down_a_key_that_had_all_the_weight_does_not_magnify_rounding(stride):
    scores = np.random.default_rng(0).normal(size=200) - 15
    scores[5] = 15
    x = np.c_[np.ones(200), scores]
    trace = compute(Document.create(x=x, w_q=[[1], [0]], w_k=[[0], [1]], w_v=[[0], [1]]))
    for scores[5] in [15.01, 15.02, *np.arange(15, -15, -stride)]:
        trace = after_typing(trace, Cell("x", 5, 1), scores[5])
        shares = np.exp(scores) / np.exp(scores).sum()
        assert_allclose(trace.weights[0, 0], shares, rtol=0, atol=1e-12)
        assert_allclose(trace.output, shares @ scores, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "last", [{"type": "dense", "w": np.eye(8), "activation": "step"}, {"type": "norm", "epsilon": 1e-40}]
)
def test_a_sum_that_returns_to_zero_is_exactly_zero_for_a_threshold_or_a_norm(last):
    random = np.random.default_rng(0)
    x = np.eye(8)[[0, 0, 0, 1]] * random.normal(size=(4, 1))
    first = np.diag([0.0, *[1] * 7])
    layers = [{"type": "dense", "w": first}, {"type": "dense", "w": random.normal(size=(8, 8))}, last]
    trace = compute(Document.create(x=x, layers=layers))
    for value in (0.1, 0.37, 1.3, 0):
        trace = after_typing(trace, Cell("0.w", 0, 0), value)
    assert_array_equal(trace.output[:3], 0)
