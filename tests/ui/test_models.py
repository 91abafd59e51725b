"""A pretrained model in the window. Expected numbers are those recorded from transformers."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import mha_gui
from mha_gui.basics.cells import Cell
from mha_gui.pretrained.model import Model
from mha_gui.ui.state import computing
from tests.examples import cases
from tests.ui.driving import (
    LEFT,
    cell_point,
    clicking,
    command,
    find,
    on_dialog,
    press,
    settled,
    table,
    type_into,
    type_text,
)
from tests.ui.models import (
    GPT2,
    ask_why,
    assert_predicts,
    bars,
    click,
    enter,
    from_head_menu,
    from_menu,
    open_head,
    softmax,
    tiles,
    tiny,
    values,
)


def test_a_model_opens_on_its_heads_and_predictions_and_a_thumbnail_opens_a_head(gpt2):
    assert_predicts(gpt2, GPT2["logits"])
    assert not gpt2.inputs.isVisible()
    open_head(gpt2, 2, 1)
    assert gpt2.attention.enlarged_head == 1
    assert_allclose(gpt2.session.layer.trace.weights, GPT2["attentions"], atol=1e-5)
    press("Up", "Return")
    assert settled(gpt2).session.layer.path == "3.1"
    assert_allclose(tiles(gpt2)[2][1].summary.thumbnail, GPT2["attentions"][1], atol=1e-5)
    assert tiles(gpt2)[-1][-1].words[1] == f"{softmax(GPT2['logits']).max():.0%}"


def test_the_tables_come_when_wanted_and_undoing_the_model_restores_the_window(gpt2):
    overview = find(gpt2, "model_overview")
    click(gpt2, "show_w_k")
    assert (table(gpt2, "w_k").hasFocus(), overview.isVisible()) == (True, False)
    click(gpt2, "show_tables")
    assert overview.isVisible()
    press("Ctrl+Shift+H")
    assert gpt2.results.isVisible() and not overview.isVisible()
    press("Ctrl+Shift+H")
    gpt2.session.open_layer("2.0")
    assert table(settled(gpt2), "gain").isVisible()
    gpt2.session.open_layer("3.1")
    assert overview.isVisible()
    command(gpt2, "Undo")
    assert settled(gpt2).inputs.isVisible() and gpt2.results.isVisible()
    assert not any(each.isVisible() for each in (overview, gpt2.panels, find(gpt2, "model_text")))


def test_a_hidden_table_reads_nothing_until_it_is_shown_or_a_link_leads_to_it(gpt2):
    open_head(gpt2, 2)
    assert gpt2.results.table.grid.values.size == 0
    gpt2.session.select(Cell("5.1.output", 1, 2), reveal=True)
    shown = settled(gpt2).results.table
    assert_allclose(shown.grid.values, gpt2.session.trace.step("5.1.output"))
    assert (shown.isVisible(), shown.currentIndex().row(), shown.currentIndex().column()) == (True, 1, 2)


def test_a_heads_menu_switches_it_and_all_come_back_on_together(gpt2):
    from_head_menu(gpt2, 1, 0, "Switch This Head Off")
    assert_predicts(gpt2, GPT2["logits_without_1_0"], GPT2["logits"])
    assert tiles(gpt2)[1][0].is_off and gpt2.session.layer.path == "1.1"
    from_head_menu(gpt2, 2, 1, "Switch This Head Off")
    command(gpt2, "Switch All Heads On")
    assert_predicts(settled(gpt2), GPT2["logits"])
    command(gpt2, "Undo")
    from_head_menu(settled(gpt2), 2, 1, "Switch This Head On")
    assert_predicts(gpt2, GPT2["logits_without_1_0"], GPT2["logits"])


def test_edits_survive_another_sentence_and_undo_takes_back_typing_and_then_the_sentence(gpt2):
    from_head_menu(gpt2, 1, 0, "Switch This Head Off")
    enter(gpt2, "model_text", "a hen")
    assert settled(gpt2).session.document.num_queries == 5
    assert tiles(gpt2)[1][0].is_off
    type_text("s")
    press("Ctrl+Z")
    assert (find(gpt2, "model_text").text(), gpt2.session.document.num_queries) == ("a hen", 5)
    press("Ctrl+Z")
    assert find(settled(gpt2), "model_text").text() == GPT2["text"]
    assert_predicts(gpt2, GPT2["logits_without_1_0"], GPT2["logits"])


def test_only_edits_count_as_unsaved_work(gpt2):
    enter(gpt2, "model_text", "a hen")
    assert settled(gpt2).session.unsaved == []
    from_head_menu(gpt2, 1, 0, "Switch This Head Off")
    enter(gpt2, "model_text", "a cat")
    assert settled(gpt2).session.unsaved == [gpt2.session.sheet]


@pytest.mark.parametrize(("answer", "tokens"), [("Cancel", len(GPT2["token_ids"])), ("Drop", 5)])
def test_the_user_is_asked_before_an_edit_of_the_stream_is_dropped(gpt2, answer, tokens):
    type_into(table(click(gpt2, "show_tables"), "x"), 0, 0, "9")
    on_dialog(clicking(answer))
    enter(gpt2, "model_text", "a hen")
    x = settled(gpt2).session.layer.trace.step("x")
    assert (len(x), x[0, 0] == 9) == (tokens, answer == "Cancel")


@pytest.mark.parametrize(("text", "message"), [("", "is empty"), (" cat" * 40, "40 tokens")])
def test_a_bad_sentence_is_explained_and_changes_nothing(gpt2, text, message):
    before = gpt2.session.document
    enter(gpt2, "model_text", text)
    assert message in settled(gpt2).notice.text()
    assert gpt2.notice.isVisible() and gpt2.session.document is before


@pytest.mark.parametrize("name", ["Remove Layer", "Insert Token"])
def test_what_an_experiment_could_not_hold_is_refused(gpt2, name):
    before = click(gpt2, "show_tables").session.document
    command(gpt2, name)
    assert gpt2.notice.is_problem and gpt2.notice.isVisible()
    assert gpt2.session.document is before


def test_the_bars_follow_a_drag_that_outruns_the_computation(gpt2, monkeypatch, qtbot):
    turns, compute = threading.Semaphore(0), computing.compute
    monkeypatch.setattr(computing, "is_instant", lambda _: False)
    monkeypatch.setattr(computing, "_ONE_FRAME_MULTIPLY_ADDS", 0)
    monkeypatch.setattr(computing, "compute", lambda *all: turns.acquire(timeout=10) and compute(*all))
    view, first = table(click(gpt2, "show_w_v"), "w_v"), bars(gpt2)
    start, control = cell_point(view, 0, 0), Qt.KeyboardModifier.ControlModifier
    QTest.mousePress(view.viewport(), LEFT, control, start)
    for distance in (50, 60, 70):
        QTest.mouseMove(view.viewport(), start + QPoint(distance, 0))
    turns.release()
    qtbot.waitUntil(lambda: bars(gpt2) != first)
    assert gpt2.session.busy
    turns.release(9)
    QTest.mouseRelease(view.viewport(), LEFT, control, start + QPoint(70, 0))
    assert_predicts(settled(gpt2), tiny("gpt2").edited(gpt2.session.document).logits, GPT2["logits"])


def test_writing_appends_the_tokens_that_transformers_generates(gpt2):
    for _ in range(3):
        click(gpt2, "write_step")
    assert list(gpt2.session.sheet.model.token_ids) == GPT2["token_ids"] + GPT2["generated"][:3]
    assert find(gpt2, "model_text").text().startswith(GPT2["text"])
    view, second = find(gpt2, "next_token"), bars(gpt2)[1]
    QTest.mouseClick(view, LEFT, pos=view.row_box(1).center().toPoint())
    assert settled(gpt2).session.sheet.model.token_ids[-1] == second.number


def test_a_bar_explains_its_probability_and_asks_why(gpt2):
    view, (first, second, *_) = find(gpt2, "next_token"), bars(gpt2)
    from_menu(view, view.row_box(1).center().toPoint(), "Explain")
    assert gpt2.session.selection.column == second.number
    from_menu(view, view.row_box(1).center().toPoint(), "Rather Than")
    gap = GPT2["logits"][first.number] - GPT2["logits"][second.number]
    assert f"Logit difference {gap:.2f}" in find(gpt2, "overview_note").text()
    assert_allclose(values(gpt2), tiny("gpt2").attribution(first.number, second.number).heads, atol=1e-5)


def test_links_lead_from_a_probability_back_to_the_embeddings(gpt2):
    view, text = find(gpt2, "next_token"), find(gpt2, "explanation")
    from_menu(view, view.row_box(0).center().toPoint(), "Explain")
    for _ in range(40):
        if gpt2.session.selection.step != "0.table":
            QTest.mouseClick(text, LEFT, pos=text.links()[0][1].center().toPoint())
            settled(gpt2)
    assert gpt2.session.selection[:2] == ("0.table", GPT2["token_ids"][-1])
    assert table(gpt2, "table").isVisible()


@pytest.mark.network
def test_three_clicks_find_gpt2s_name_moving_heads(open_window):
    [case] = cases("circuits")
    window = open_window(mha_gui.open_model(case["model"], case["text"]))
    ask_why(window)
    versus = find(settled(window), "why_versus")
    QTest.mouseClick(versus, LEFT, pos=QPoint(versus.width() - 8, versus.height() // 2))
    choices = versus.view()
    john = choices.visualRect(versus.model().index(versus.findText("␣John"), 0)).center()
    QTest.qWait(QApplication.doubleClickInterval() + 50)  # or Qt takes it for the end of the first click
    QTest.mouseClick(choices.viewport(), LEFT, pos=john)
    assert_allclose(values(settled(window)), case["attribution_heads"], atol=2e-3)


def test_typed_tokens_are_pinned_and_each_head_is_switched_off_or_patched(gpt2):
    model, ate, cat = tiny("gpt2"), *map(tiny("gpt2").token_id, (" ate", " cat"))
    ask_why(gpt2, 1)
    enter(gpt2, "why_token", " ate")
    enter(gpt2, "why_versus", " cat")
    change = np.subtract(GPT2["logits_without_1_0"], GPT2["logits"])
    assert_allclose(values(settled(gpt2))[1, 0], change[ate] - change[cat], atol=2e-4)
    ask_why(gpt2, 1)
    enter(gpt2, "other_text", "the hen")
    assert "it should have" in find(settled(gpt2), "overview_note").text()
    other = GPT2["text"].replace(" cat ate", " and ate")
    enter(gpt2, "other_text", other)
    assert_allclose(values(settled(gpt2)), model.patches(other, " ate", " cat"), atol=1e-5)
    enter(gpt2, "why_token", " ate cat")
    assert "is 2 tokens" in gpt2.notice.text()
    assert gpt2.session.sheet.model.pinned == (" ate", " cat")


def test_a_sweep_fills_in_and_can_be_cancelled_and_run_again(gpt2, monkeypatch, qtbot):
    go_on, sweep = threading.Event(), Model.sweep

    def held_back(model, token, versus, other, progress):
        for changes in sweep(model, token, versus, other, progress):
            yield changes
            while not go_on.wait(0.01):
                progress(0.5, "")

    monkeypatch.setattr(Model, "sweep", held_back)
    ask_why(gpt2, 1)
    qtbot.waitUntil(lambda: np.isnan(values(gpt2)[0]).all() and np.isfinite(values(gpt2)[-1]).all())
    assert find(gpt2, "sweep_progress").isVisible()
    assert find(click(gpt2, "stop_sweep"), "stop_sweep").text() == "Run"
    go_on.set()
    assert np.isfinite(values(click(gpt2, "stop_sweep"))).all()
    assert not find(gpt2, "stop_sweep").isVisible()


def test_heads_are_marked_and_sorted_by_a_score(gpt2):
    find(gpt2, "head_score").setFocus()
    press("Down")
    scores = np.diagonal(tiny("gpt2").attentions, -1, 2, 3).mean(axis=2)
    layer, head = np.unravel_index(scores.argmax(), scores.shape)
    assert tiles(gpt2)[layer][head].is_marked
    click(gpt2, "sort_heads")
    assert tiles(gpt2)[0][0].caption == f"{layer}.{head}\n{scores.max():.2f}"
    open_head(gpt2, 0, 0)
    assert (gpt2.session.layer.path, gpt2.attention.enlarged_head) == (f"{2 * layer + 1}.1", head)
