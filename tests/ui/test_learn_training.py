import re
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

from mha_gui.document.trace import compute
from mha_gui.formats.presets import EXERCISES, presets
from mha_gui.learning.fitting.start import parameters
from mha_gui.learning.painting import painted
from mha_gui.ui.exporting.exportable import chosen_exportable
from tests.examples import assert_same_document, plain_document
from tests.ui.driving import (
    LEFT,
    click_cell,
    click_heatmap,
    command,
    find,
    heatmap_point,
    on_dialog,
    press,
    settled,
    shown,
    table,
    tick,
    type_into,
    type_text,
)


@pytest.fixture(autouse=True)
def full_speed(monkeypatch):
    monkeypatch.setattr("mha_gui.ui.learn.training.player._FIRST_STEPS_PER_SECOND", 200)


@pytest.fixture
def training(open_window):
    def opened(document=None):
        teacher = compute(plain_document(w_v=np.eye(4)))
        window = open_window(document or plain_document(expected_output=teacher.output))
        command(window, "Train the Weights")
        return settled(window)

    return opened


def click(window, name):
    QTest.mouseClick(find(window, name), LEFT)


def status(window):
    return find(window, "training_status").text()


def play_to_the_end(window, qtbot):
    click(window, "train_play")
    qtbot.waitUntil(lambda: find(window, "train_play").text() == "Play", timeout=30_000)
    settled(window)


def test_a_painted_pattern_is_learned(training, qtbot):
    window = training(plain_document())
    canvas = find(window, "training_target")
    click_heatmap(canvas, 0, 0, 3)
    QTest.mousePress(canvas.viewport(), LEFT, pos=heatmap_point(canvas, 0, 1, 0))
    QTest.mouseMove(canvas.viewport(), heatmap_point(canvas, 0, 1, 1))
    QTest.mouseRelease(canvas.viewport(), LEFT)
    press("Down", "Space")
    assert len(window.session.undo_stack.done) == 3
    play_to_the_end(window, qtbot)
    assert "Reached" in status(window)
    wanted = [[0, 0, 0, 1], [0.5, 0.5, 0, 0], [1, 0, 0, 0]]
    assert_allclose(window.attention.canvas.picture.panels[0].values[:3], wanted, atol=0.01)


def test_steps_and_play_together_are_one_undo_step(training, qtbot):
    window = training()
    start = window.session.document
    for _ in range(2):
        click(window, "train_step")
        settled(window)
    assert status(window).startswith("Step 2")
    assert len(find(window, "loss_curve").line.yData) == 3
    play_to_the_end(window, qtbot)
    assert_allclose(shown(table(window, "output")), start.expected_output, atol=1e-4)
    assert_array_equal(shown(table(window, "x")), start.x)
    press("Ctrl+Z")
    assert_same_document(window.session.document, start)
    assert not window.session.can_undo
    assert "Reached" not in status(window)


def test_pause_holds_still_and_an_edit_ends_the_run(training, qtbot):
    window = training()
    click(window, "train_play")
    click(window, "train_play")
    paused = settled(window).session.document
    qtbot.wait(50)
    assert window.session.document is paused
    click(window, "train_play")
    type_into(table(window, "w_q"), 0, 0, "7")
    qtbot.wait(50)
    assert window.session.document.w_q[0, 0] == 7
    assert len(window.session.undo_stack.done) == 2


def test_only_the_ticked_matrices_change(training, qtbot):
    window = training()
    start = window.session.document
    for name in ("w_q", "w_k", "w_o"):
        tick(window, "trained", name)
    play_to_the_end(window, qtbot)
    assert window.session.document.w_q is start.w_q
    assert_allclose(shown(table(window, "output")), start.expected_output, atol=1e-4)


@pytest.mark.parametrize(("rate", "said"), [("20", "Diverged"), ("fast", "not a number"), ("0", "positive")])
def test_a_bad_rate_stops_with_a_message(training, qtbot, rate, said):
    window = training()
    find(window, "optimizer").setFocus()
    press("End", "Tab")
    type_text(rate)
    play_to_the_end(window, qtbot)
    assert said in status(window)
    assert np.isfinite(shown(table(window, "output"))).all()


@pytest.mark.parametrize(("rate", "said"), [("0.1", "Reached"), ("1000", "Diverged")])
def test_the_tooltips_rates_do_as_it_says_and_undo_works_from_the_field(training, qtbot, rate, said):
    start = next(each for each in presets() if each.group == EXERCISES).load()
    window = training(start)
    field = find(window, "learning_rate")
    assert rate in field.toolTip()
    field.setFocus()
    type_text(rate)
    press("Return")
    qtbot.waitUntil(lambda: said in status(window), timeout=30_000)
    press("Ctrl+Z")
    assert_same_document(window.session.document, start)
    assert field.text() == rate


@pytest.mark.parametrize(
    ("panel", "name"), [("What It Costs", "costs_width"), ("Why Divide by √d_k", "scaling_d_k")]
)
def test_undo_reaches_the_document_from_other_fields(window, panel, name):
    start = window.session.document
    type_into(table(window, "w_q"), 0, 0, "7")
    command(window, panel)
    find(settled(window), name).setFocus()
    press("Ctrl+Z")
    assert_same_document(window.session.document, start)


def test_typing_a_rate_picks_an_optimizer_that_takes_one(training):
    window = training()
    find(window, "learning_rate").setFocus()
    type_text("0.1")
    assert find(window, "optimizer").currentText() == "Adam"
    press("Shift+Tab", "Home")
    assert find(window, "learning_rate").text() == ""


def test_the_buttons_hold_still_when_the_message_takes_a_second_line(training):
    window = training(next(each for each in presets() if each.title == "How much warmer?").load())
    place = find(window, "train_play").pos()
    while "Zeros" not in status(window):
        assert "Reached" not in status(window)
        click(window, "train_step")
        settled(window)
    assert find(settled(window), "train_play").pos() == place


def test_with_no_target_it_says_how_to_make_one(training):
    window = training(plain_document())
    click(window, "train_play")
    assert "no target" in status(window)
    assert not window.session.can_undo


def test_a_large_run_leaves_the_interface_thread_and_stops_with_its_panel(training, qtbot):
    window = training(painted(plain_document(200, 256, 4), 0, [(row, 0) for row in range(200)], True))
    start = window.session.document
    click(window, "train_play")
    assert window.session.document is start
    qtbot.waitUntil(lambda: window.session.document is not start, timeout=30_000)
    click(window, "close_panel")
    assert settled(window).session.document is window.session.sheet.document
    assert len(window.session.undo_stack.done) == 1


@pytest.mark.parametrize("leave", ["close the panel", "choose an exercise"])
def test_play_pressed_while_computing_ends_when_the_run_is_left(training, qtbot, monkeypatch, leave):
    window, computed = training(), threading.Event()
    session, exercise = window.session, next(each for each in presets() if each.group == EXERCISES)
    with monkeypatch.context() as slow:
        slow.setattr("mha_gui.ui.state.computing.Computer.quick_trace", lambda *_: None)
        slow.setattr("mha_gui.ui.state.computing.compute", lambda *a: computed.wait(5) and compute(*a))
        session.edit("Mask", session.document.replace(causal=True))
    click(window, "train_play")
    assert (session.busy, find(window, "train_play").text()) == (True, "Pause")
    if leave == "close the panel":
        window.panels.close_panel(window.panels.current)
    else:
        session.load("Exercise", exercise.load(), origin=exercise)
    left = session.document
    computed.set()
    settled(window)
    qtbot.wait(60)
    assert (session.document is left, find(window, "train_play").text()) == (True, "Play")


def opened_preset(window, title):
    command(window, title)
    return settled(window)


def test_a_preset_brings_its_settings_and_play_gives_its_published_result(window, qtbot, monkeypatch):
    opened_preset(window, "XOR with a hidden layer")
    assert find(window, "optimizer").currentText() == "Gradient descent"
    monkeypatch.setattr("mha_gui.ui.learn.training.player._FIRST_STEPS_PER_SECOND", 10**5)
    play_to_the_end(window, qtbot)
    assert "5,000 steps: loss 0.0009" in status(window)
    assert "matches the documented result" in status(window)
    assert find(window, "accuracy_curve").line.yData[[0, -1]].tolist() == [0.5, 1]
    assert not find(opened_preset(window, "Three words"), "train_play").isVisible()


def test_a_run_keeps_its_settings_in_the_document_and_undo_brings_back_the_old_ones(window):
    rate = find(opened_preset(window, "XOR with a hidden layer"), "learning_rate")
    rate.setFocus()
    press("Ctrl+A")
    type_text("2")
    type_into(table(window, "w"), 0, 0, "1")
    click(window, "train_step")
    assert (settled(window).session.document.training["learning_rate"], rate.text()) == (2, "2")
    press("Ctrl+Z")
    assert (window.session.document.training["learning_rate"], rate.text()) == (0.5, "0.5")


def test_a_mistaken_example_is_chosen_by_a_click(training, qtbot):
    softmax = next(each for each in presets() if each.title == "Softmax").load()
    window = training(softmax.replace(expected_output=None, examples=np.eye(3), answers=[0, 1, 0]))
    mistakes = find(window, "mistakes")
    qtbot.waitUntil(lambda: mistakes.count() == 1)
    QTest.mouseClick(mistakes.viewport(), LEFT, pos=mistakes.visualItemRect(mistakes.item(0)).center())
    assert shown(table(window, "x")).tolist() == [[0, 0, 1]]
    play_to_the_end(window, qtbot)
    qtbot.waitUntil(lambda: find(window, "mistakes_count").text() == "Wrong on 0 of 3")


def test_the_language_model_learns_typed_sentences(window, qtbot):
    def answer(dialog):
        find(dialog, "sentences_text").setFocus()
        QTest.keySequence(find(dialog, "sentences_text"), "Ctrl+A")
        QTest.keyClicks(find(dialog, "sentences_text"), "Roses are red. Violets are blue.")
        QTest.mouseClick(dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok), LEFT)

    on_dialog(answer)
    click(opened_preset(window, "A tiny language model"), "sentences")
    play_to_the_end(window, qtbot)
    document = window.session.document
    assert document.tokens == ("roses", "are", "red")
    guesses = [document.get("0.vocabulary")[row] for row in window.session.trace.output.argmax(axis=1)]
    assert guesses == ["are", "red", "."]
    assert "documented" not in status(window)


@pytest.mark.parametrize(
    "title", ["XOR with a hidden layer", "Finding a vertical line", "A tiny language model"]
)
def test_every_layer_shows_a_gradient_that_nudging_confirms(window, title):
    command(opened_preset(window, title), "Gradients")
    session, chooser, seen = window.session, find(window, "gradient_of"), set()
    for path in session.document.parts:
        session.open_layer(path)
        gradients = table(settled(window), "gradient")
        click_cell(gradients, 0, 0)
        *_, ours, nudged, _ = re.sub("<.*?>", " ", find(settled(window), "gradient_check").text()).split()
        assert float(ours) == pytest.approx(float(nudged), rel=1e-4, abs=1e-7)
        seen.add(session.document.layer_of(chooser.currentData()).path)
    assert seen >= {session.document.layer_of(name).path for name in parameters(session.document)}


@pytest.mark.parametrize("name", ["loss_curve", "accuracy_curve"])
def test_a_clicked_curve_is_the_figure_to_export(window, name):
    click(opened_preset(window, "XOR with a hidden layer"), "train_step")
    plot = find(settled(window), name)
    QTest.mouseClick(plot.viewport(), LEFT)
    assert chosen_exportable(window) is plot
