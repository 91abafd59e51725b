import contextlib

import numpy as np
import pytest

from mha_gui.basics.errors import InputError
from mha_gui.document.changes import placing
from mha_gui.document.keys import MATRICES
from mha_gui.document.trace import compute
from tests.examples import plain_document, varied_document


def test_a_block_goes_in_at_the_cursor():
    before = plain_document(tokens=3)
    after, side_effects = placing.with_block(before, "x", np.array([[7.0, 8.0]]), 1, 2, ["dog"])
    expected = before.x.copy()
    expected[1, 2:] = 7, 8
    np.testing.assert_array_equal(after.x, expected)
    assert (after.tokens, side_effects) == (("t0", "dog", "t2"), "")
    assert after.w_q is before.w_q


def test_rows_past_the_end_are_new_tokens():
    after, side_effects = placing.with_block(
        plain_document(tokens=2, mask=np.eye(2)), "x", np.ones((2, 4)), 1, 0
    )
    np.testing.assert_array_equal(after.x[1:], np.ones((2, 4)))
    assert side_effects == "To fit, mask is now 3 x 3."


def test_a_block_is_never_clipped():
    with pytest.raises(InputError, match="2 x 3 does not fit there: w_q has room for 3 x 2"):
        placing.with_block(plain_document(), "w_q", np.ones((2, 3)), 1, 2)


def test_a_wider_x_resizes_the_weights_and_says_so():
    before = plain_document(tokens=3)
    after, side_effects = placing.with_fields(before, {"x": np.ones((2, 5)), "tokens": ["a", "b"]})
    np.testing.assert_array_equal(after.w_k, np.pad(before.w_k, (0, 1)))
    assert after.tokens == ("a", "b")
    assert side_effects == "To fit, num_heads is now 1; w_q, w_k, w_v and w_o are now 5 x 5; new cells are 0."


def test_a_narrower_w_q_takes_only_w_k_with_it():
    after, side_effects = placing.with_fields(plain_document(), {"w_q": np.ones((4, 2))})
    assert (after.d_k, after.d_v, side_effects) == (1, 2, "To fit, w_k is now 4 x 2.")


def test_several_keys_at_once():
    after, side_effects = placing.with_fields(
        plain_document(), {"x": np.ones((2, 3)), "w_q": np.eye(3), "w_k": np.eye(3), "num_heads": 3}
    )
    assert (after.num_heads, side_effects) == (3, "To fit, w_v and w_o are now 3 x 3.")


@pytest.mark.parametrize("field", MATRICES)
def test_any_shape_fits_any_document(field):
    rng = np.random.default_rng(0)
    for seed in range(100):
        before, values = varied_document(seed), rng.normal(size=rng.integers(1, 9, 2))
        # Only RoPE's pairs and shared heads can rule a width out.
        strict = field.startswith("w_") and (before.uses_rope or before.num_kv_heads)
        with contextlib.suppress(*([InputError] if strict else [])):
            after, _ = placing.with_fields(before, {field: values})
            np.testing.assert_array_equal(getattr(after, field), values)
            assert np.isfinite(compute(after).output).all()


def test_a_head_count_brings_the_shared_heads_that_the_widths_imply():
    weights = {"w_q": np.ones((8, 8)), "w_k": np.ones((8, 4))}
    assert placing.completed(weights, {"num_heads": 4})["num_kv_heads"] == 2
