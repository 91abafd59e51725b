"""What a lecture from one neuron to generated text relies on, on a projector with large text."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtGui import QFontMetricsF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from mha_gui.basics.errors import InputError
from mha_gui.document.trace import compute
from mha_gui.formats.presets import presets
from mha_gui.learning.loss import Loss
from mha_gui.ui.state.preferences import preferences
from tests.ui.driving import LEFT, click_cell, command, find, press, settled, type_into


def preset(title):
    return next(each for each in presets() if each.title == title).load()


@pytest.fixture
def lecture(open_window):
    preferences().set("text_size", 150)
    return lambda title: open_window(preset(title), size=(1366, 768))


def click(window, name):
    QTest.mouseClick(find(window, name), LEFT)
    settled(window)


def wordings(window):
    return [each.accessibleDescription() for each in window.inputs.findChildren(QWidget) if each.isVisible()]


def test_rows_are_called_tokens_only_where_there_is_attention(lecture):
    assert {"4 × 2 · the input", "1 · a bias for each neuron"} <= {*wordings(lecture("AND neuron"))}
    assert "3 × 4 · one row per token" in wordings(lecture("Three words"))


@pytest.mark.parametrize("title", ["AND neuron", "XOR with a hidden layer", "Make OR"])
def test_a_truth_table_shows_its_last_row(lecture, title):
    assert settled(lecture(title)).results.table.verticalScrollBar().maximum() == 0


def test_large_text_gets_fewer_pictures_and_a_neuron_holds_its_number(lecture):
    window = lecture("XOR with a hidden layer")
    neurons = find(window, "picture_neurons")
    assert window.findChild(QWidget, "picture_curve") is None
    box = neurons.nodes()[1][3]
    assert QFontMetricsF(neurons.font_for(box.height())).horizontalAdvance("−0.62") < box.width()


def test_the_curves_appear_with_the_first_step_and_the_buttons_hold_still(lecture):
    for title in ("XOR with a hidden layer", "Make attention uniform"):
        window = lecture(title)
        command(window, "Train the Weights")
        place = find(settled(window), "train_step").y()
        assert not find(window, "loss_curve").isVisible()
        click(window, "train_step")
        assert find(window, "loss_curve").isVisible()
        assert find(settled(window), "train_step").y() == place


def test_the_training_panel_names_the_loss_of_the_preset_that_is_open(lecture):
    window = lecture("Three words")
    command(window, "Train the Weights")
    assert "squared error" in find(settled(window), "training_status").text()
    command(window, "XOR with a hidden layer")
    assert "cross-entropy" in find(settled(window), "training_status").text()


def test_the_wanted_output_is_typed_cleared_and_refused(lecture):
    window = lecture("XOR with a hidden layer")
    target = find(window, "training_target_table")
    type_into(target, 0, 0, "1/8")
    click_cell(target, 1, 0)
    press("Delete")
    type_into(target, 2, 0, "often")
    assert "often" in window.notice.text()
    assert_array_equal(window.session.document.expected_output.ravel(), [0.125, np.nan, 1, 0])
    assert [target.model().index(row, 0).data() for row in range(4)] == ["0.125", "", "1", "0"]


def test_the_goal_gives_the_inputs_back_to_the_next_exercise(window):
    preferences().set("text_size", 150)
    command(window, "1  Make attention uniform")
    click(settled(window), "exercise_goal")
    assert not window.inputs.isVisible()
    click(window, "exercise_next")
    assert window.inputs.isVisible()


@pytest.mark.parametrize("title", ["Continuing a repeated sequence", "A tiny language model"])
def test_a_language_model_opens_with_room_to_write(lecture, title):
    window = lecture(title)
    before = window.attention.canvas.picture.shape[1]
    for _ in range(5):
        click(window, "write_step")
    assert window.attention.canvas.picture.shape[1:] == (before + 5, before + 5)


def test_the_beginning_of_a_sentence_is_judged_by_the_words_that_follow():
    document = preset("A tiny language model")
    trace, words = compute(document), document.get("0.vocabulary")
    chances = [trace.output[row, words.index(word)] for row, word in enumerate(["the", "sun", "rises"])]
    assert_allclose(Loss(document).value(trace), -np.log(chances).mean())


@pytest.mark.parametrize(
    ("title", "name", "advice"),
    [
        ("Three words", "wk", "Did you mean 'w_k'"),
        ("AND neuron", "w", "'0.w'"),
        ("Three words", "causal", ""),
    ],
)
def test_a_lock_that_would_lock_nothing_is_refused(title, name, advice):
    with pytest.raises(InputError, match=f"locked names .{name}., which is not an input.*{advice}"):
        preset(title).replace(locked=[name])
