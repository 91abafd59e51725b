import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mha_gui.basics.errors import InputError
from mha_gui.document.keys import WEIGHTS
from mha_gui.document.trace import compute
from mha_gui.formats.presets import EXERCISES, presets
from mha_gui.learning.agreement import agreement
from mha_gui.learning.fitting.optimizers import METHODS
from mha_gui.learning.fitting.settings import Settings
from mha_gui.learning.fitting.start import parameters
from mha_gui.learning.fitting.training import Outcome, Training
from mha_gui.learning.loss import Loss
from mha_gui.learning.painting import painted, painted_keys, target_weights
from tests.examples import plain_document, varied_document

nan = np.nan
EXERCISE_PRESETS = [
    p
    for p in presets()
    if p.group == EXERCISES and "causal" not in p.load().solution and not p.load().has_layers
]


def begun(document, trained=None, optimizer=None, rate=None):
    return Training(document, trained, Settings.of(document, optimizer=optimizer, learning_rate=rate))


def finished(document, *settings):
    training = begun(document, *settings)
    while training.outcome is None:
        training.step()
    return training


def student(step="output", **options):
    """Its target is what other weights give, so it can be reached."""
    teacher = compute(plain_document(seed=1, **options))
    return plain_document(**options).replace(x=teacher.document.x, **{f"expected_{step}": teacher.step(step)})


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("preset", EXERCISE_PRESETS, ids=lambda preset: preset.title)
def test_every_method_solves_the_exercises_unaided(preset, method):
    training = finished(preset.load(), None, method)
    assert training.outcome is Outcome.REACHED
    assert agreement(compute(training.best())).met


@pytest.mark.parametrize("seed", range(12))
def test_the_defaults_reach_a_reachable_output_from_all_zeros_and_leave_x_alone(seed):
    teacher = varied_document(seed)
    zeros = {name: 0 * getattr(teacher, name) for name in parameters(teacher)}
    target = compute(teacher).output
    result = finished(teacher.replace(**zeros, expected_output=target, decimals=3)).best()
    assert_allclose(compute(result).output, target, atol=1e-3)
    assert result.x is teacher.x


@pytest.mark.parametrize("step", ["output", "weights"])
def test_the_defaults_come_back_from_a_saturated_softmax(step):
    document = student(step)
    document = document.replace(**{name: 30 * getattr(document, name) for name in WEIGHTS}, decimals=3)
    assert finished(document).outcome is Outcome.REACHED


def test_random_values_go_only_where_the_target_needs_them():
    document = painted(plain_document(w_q=np.zeros((4, 4)), w_k=np.zeros((4, 4))), 0, [(1, 0)], True)
    training = finished(document)
    assert training.outcome is Outcome.REACHED
    assert not training.best().w_q[:, 2:].any()
    assert_array_equal(training.best().w_v, document.w_v)


def test_a_first_step_is_the_textbook_one():
    document = student()
    gradient = Loss(document).gradients(compute(document))["w_v"]
    for method, move in (("gd", gradient), ("adam", np.sign(gradient))):
        training = begun(document, ["w_v"], method, 0.01)
        training.step()
        assert_allclose(training.current().w_v, document.w_v - 0.01 * move)
        assert training.current().w_q is document.w_q


@pytest.mark.parametrize("step", ["output", "weights"])
@pytest.mark.parametrize("method", ["gd", "adam"])
@pytest.mark.parametrize("rate", [1e3, 1e9, 1e308])
def test_a_rate_that_is_too_large_diverges_before_anything_overflows(step, method, rate):
    training = finished(student(step), None, method, rate)
    assert training.outcome is Outcome.DIVERGED
    assert "too large" in training.message
    assert np.isfinite(training.losses).all()
    assert np.isfinite(compute(training.current()).output).all()


@pytest.mark.parametrize(
    ("options", "row", "trained", "reason"),
    [
        ({"causal": True}, [nan, 1], None, "“t0” gives weight to a key that is masked"),
        ({}, [0.9, 0.9], None, "cannot sum to 1"),
        ({}, [0.1, 0.1], None, "cannot sum to 1"),
        ({}, [-1, nan], None, "outside 0 to 1"),
        ({}, [0.3, 0.7], ["w_v", "w_o"], "does not depend on w_v, w_o"),
    ],
)
def test_an_impossible_target_is_explained(options, row, trained, reason):
    training = finished(plain_document(2, 2, 1, expected_weights=[[row, [nan, nan]]], **options), trained)
    assert training.outcome is Outcome.STUCK
    assert reason in training.message


def test_a_target_out_of_reach_ends_on_the_best_step():
    twins = plain_document(2, 2, 1).replace(x=[[1, 2], [1, 2]], expected_output=[[1, 1], [3, 3]])
    training = finished(twins)
    assert training.outcome is Outcome.STUCK
    assert_allclose(compute(training.current()).output, 2, atol=1e-4)


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"expected_output": None}, (), "no target"),
        ({"expected_output": np.full((4, 4), nan)}, (), "no target"),
        ({"expected_output": [[1]]}, (), "expected_output is 1 x 1, but the result is 4 x 4"),
        ({"w_v": np.eye(4) * 1e100}, (), "too large to train"),
        ({}, ([],), "at least one"),
        ({}, (["b_q"],), "Cannot train 'b_q'"),
        ({}, (None, "gd", -1), "positive"),
        ({}, (None, "adam", nan), "positive"),
        ({}, (None, "lbfgs", 0.1), "takes no learning rate"),
    ],
)
def test_bad_settings_are_named(changes, settings, message):
    with pytest.raises(InputError, match=message):
        begun(student().replace(**changes), *settings)


def test_painted_keys_share_a_row_and_masked_keys_take_no_paint():
    document = painted(plain_document(3, causal=True), 1, [(0, 2), (2, 0), (2, 1)], True)
    assert_array_equal(document.expected_weights[1], [[nan] * 3, [nan] * 3, [0.5, 0.5, 0]])
    assert np.isnan(document.expected_weights[0]).all()
    assert painted(document, 1, [(2, 0)], False).expected_weights[1, 2].tolist() == [0, 1, 0]
    assert painted(document, 1, [(2, 0), (2, 1)], False).expected_weights is None


def test_painting_replaces_a_computed_row_and_the_output_that_went_with_it():
    document = student("weights").replace(expected_output=np.zeros((4, 4)))
    assert not any(painted_keys(row).any() for row in target_weights(document, 0))
    after = painted(document, 0, [(0, 1)], True)
    assert after.expected_weights[0, 0].tolist() == [0, 1, 0, 0]
    assert after.expected_output is None


def test_training_a_million_weights_holds_a_few_copies_of_them():
    document = plain_document(4, 512, 8).replace(expected_output=np.ones((4, 512)))
    tracemalloc.start()
    training = Training(document)
    for _ in range(8):
        training.step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert training.losses[-1] < training.losses[0] / 2
    assert peak < 7 * 4 * document.w_q.nbytes
