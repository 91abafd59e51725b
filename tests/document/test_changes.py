from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from mha_gui.basics.cells import Cell, region_of
from mha_gui.basics.errors import InputError
from mha_gui.basics.numbers import exact_text, parse_number
from mha_gui.document import edits, resizing, variants
from mha_gui.document.patch import Patch
from mha_gui.document.trace import compute
from tests.examples import plain_document, varied_document

seeds = st.integers(0, 10**6)


def test_an_edit_to_w_q_recomputes_one_head():
    document = plain_document(256, 32, 4)
    before = compute(document)
    after = compute(edits.with_values(document, region_of(Cell("w_q", 3, 17)), 1.0), before)
    assert [a is b for a, b in zip(after.head_weights, before.head_weights, strict=True)] == [1, 1, 0, 1]
    assert after.k is before.k


def test_a_patch_holds_only_what_changed():
    document = plain_document(64, 256, 4)
    edited = edits.with_values(document, region_of(Cell("w_q", 3, 17)), 1.0)
    assert Patch(document, edited).nbytes == 32
    assert Patch(resizing.with_width(document, 252), document).nbytes < document.w_q.nbytes / 3
    assert not Patch(document, document.replace(x=document.x.copy()))


@given(seeds)
def test_switching_a_variant_on_leaves_the_output_as_it_was(seed):
    document = varied_document(seed)
    switched = [
        variants.with_biases(document, True),
        variants.with_kv_heads(document, document.num_heads),
        variants.with_head_widths(document, document.d_k, document.d_v + (document.w_o is not None)),
        variants.with_context(document, True) if document.context is None else document,
        variants.with_output_projection(document, True) if document.w_o is None else document,
    ]
    for each in switched:
        assert_allclose(compute(each).output, compute(document).output, atol=1e-12)


def test_sharing_heads_keeps_the_first_of_each_group():
    document = plain_document(3, 8, 4)
    assert_array_equal(variants.with_kv_heads(document, 2).w_k, document.w_k[:, [0, 1, 4, 5]])


def test_the_mask_and_labels_follow_their_tokens():
    document = plain_document(2, mask=[[1, 0], [0, 0]]).replace(tokens=["a", "t2"])
    changed = resizing.with_tokens(document, [1, None, 0])
    assert changed.tokens == ("t2", "t3", "a")
    assert changed.mask.astype(int).tolist() == [[0, 1, 0], [1, 1, 1], [0, 1, 1]]


@given(seeds)
def test_the_valid_head_counts_are_those_that_are_accepted(seed):
    document, accepted = varied_document(seed), []
    for count in range(1, 30):
        with suppress(InputError):
            accepted.append(resizing.with_num_heads(document, count).num_heads)
    assert accepted == resizing.valid_head_counts(document)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_exact_text_reads_back(value):
    assert parse_number(exact_text(value)) == value


@pytest.mark.parametrize(
    "text", ["", "nan", "inf", "1,234", "1_0", "0x10", "1/2/3", "1 2", "__import__('os')"]
)
def test_what_is_not_plainly_one_number_is_refused(text):
    with pytest.raises(InputError):
        parse_number(text)


def test_many_edits_and_a_passing_giant_leave_no_drift():
    document, random = plain_document(256, 64, 8), np.random.default_rng(0)
    trace = compute(document)
    for value in [*random.normal(size=150), 1e12, 0.5, *random.normal(size=5)]:
        cell = Cell("w_v", 3, 17) if value in (1e12, 0.5) else Cell("w_q", *random.integers(64, size=2))
        trace = compute(edits.with_values(trace.document, region_of(cell), value), trace)
        if value != 1e12:
            assert_allclose(trace.output, compute(trace.document).output, rtol=0, atol=1e-13)


def test_a_giant_in_one_head_excuses_no_error_in_another():
    trace = compute(plain_document(128, 64, 8, w_o=np.eye(64)))
    for column, value in ((0, 1e15), (40, 1e15), (40, 0.5)):
        trace = compute(edits.with_values(trace.document, region_of(Cell("w_v", 0, column)), value), trace)
    assert_allclose(trace.output[:, 40], compute(trace.document).output[:, 40], rtol=0, atol=1e-12)
