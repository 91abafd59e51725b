import numpy as np
import pytest
from numpy.testing import assert_allclose

from mha_gui.basics.cells import Cell
from mha_gui.basics.errors import InputError
from mha_gui.document.trace import compute
from mha_gui.learning.loss import Loss, trainable
from tests.examples import plain_document, varied_document


def with_random_target(document, seed):
    """No target, expected output, expected weights or both, in turn, with some values left free."""
    rng, trace = np.random.default_rng(seed), compute(document)

    def like(values):
        return np.where(rng.random(values.shape) < 0.2, np.nan, rng.random(values.shape))

    return document.replace(
        expected_output=like(trace.output) if seed & 1 else None,
        expected_weights=like(trace.weights) if seed & 2 else None,
    )


def central_differences(document, name):
    """Written apart from the product's own, and on fresh traces."""
    loss, values = Loss(document), getattr(document, name)
    slopes = np.empty_like(values)
    for index in np.ndindex(values.shape):
        step = np.zeros_like(values)
        step[index] = 1e-6
        above, below = (loss.value(compute(document.replace(**{name: values + s}))) for s in (step, -step))
        slopes[index] = (above - below) / 2e-6
    return slopes


@pytest.mark.parametrize("seed", range(48))
def test_backpropagation_equals_central_differences_under_every_option(seed):
    document = with_random_target(varied_document(seed), seed)
    loss, trace = Loss(document), compute(document)
    gradients = loss.gradients(trace)
    assert tuple(gradients) == trainable(document)
    rounding = 1e-8 * max(abs(loss.value(trace)), 1)  # all that is left where the gradient is 0, as b_k's is
    for name, gradient in gradients.items():
        numerical = central_differences(document, name)
        assert gradient.shape == numerical.shape
        assert np.linalg.norm(gradient - numerical) < max(1e-6 * np.linalg.norm(numerical), rounding), name


def test_the_loss_is_the_mean_over_the_values_that_are_expected():
    document = plain_document(2, 2, 1, w_q=np.zeros((2, 2)), w_v=np.zeros((2, 2))).replace(
        expected_weights=[[[1, None], [None, None]]], expected_output=[[2, None], [None, -1]]
    )
    assert Loss(document).value(compute(document)) == pytest.approx((0.5**2 + 2**2 + 1**2) / 3)


def test_the_check_of_one_cell_agrees_for_matrices_and_biases():
    document = with_random_target(plain_document(b_q=[1, 0, 2, 0]), 3)
    loss, trace = Loss(document), compute(document)
    gradients = loss.gradients(trace)
    assert_allclose(loss.numerical_gradient(trace, Cell("x", 2, 1)), gradients["x"][2, 1], rtol=1e-6)
    assert_allclose(loss.numerical_gradient(trace, Cell("b_q", 0, 3)), gradients["b_q"][3], rtol=1e-6)


def test_a_gradient_that_overflows_is_refused():
    document = plain_document(w_v=np.eye(4) * 1e200, expected_output=np.zeros((4, 4)))
    with pytest.raises(InputError, match="gradient of x overflows"):
        Loss(document).gradients(compute(document))
