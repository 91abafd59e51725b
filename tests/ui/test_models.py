import shutil
import threading

import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import mha_gui
from mha_gui.pretrained.former.survey import Survey
from mha_gui.ui.models.overview import Overview, Tile
from mha_gui.ui.models.panel import ModelPanel
from tests.examples import DATA, cases
from tests.pretrained.conftest import hub  # noqa: F401
from tests.ui.driving import (
    LEFT,
    click_cell,
    clicking,
    find,
    on_dialog,
    press,
    settled,
    table,
    type_into,
    type_text,
)

RECORDED = {case["model"]: case for case in cases("models/former")}
GPT2 = RECORDED["gpt2"]


@pytest.fixture(autouse=True)
def no_pause_after_edits(monkeypatch):
    monkeypatch.setattr("mha_gui.ui.models.surveyor._QUIET_MS", 0)


def panel_of(window):
    return window.findChild(ModelPanel)


def surveyed(window):
    while settled(window) and panel_of(window).surveyor.busy:
        pass
    return window


def enter_sentence(window, text):
    find(window, "sentence").setFocus()
    QApplication.clipboard().setText(text)
    press("Ctrl+A", "Ctrl+V" if text else "Del", "Return")


def ask_for(window, name, text):
    press("Ctrl+Shift+O")
    find(window, "model_name").setFocus()
    press("Ctrl+A")
    type_text(str(name))
    enter_sentence(window, text)


@pytest.fixture
def gpt2(window):
    ask_for(window, DATA / "models/gpt2", GPT2["text"])
    return surveyed(window)


def open_head(window, layer, head=0):
    click_cell(find(window, "model_overview"), layer, head)
    surveyed(window)


def make_recorded_edits(window):
    open_head(window, 1, 0)
    press("Ctrl+D")
    type_into(table(window, "w_q"), 2, 1, "5")
    surveyed(window)


def assert_predicts(window, side):
    likeliest = find(window, "predictions").candidates[0]
    expected = GPT2[side]["probabilities"]
    token = expected.index(max(expected))
    assert_allclose(likeliest[1:], [GPT2["before"]["probabilities"][token], expected[token]], atol=1e-5)


def unsaved_names(window):
    return sorted(sheet.name for sheet in window.session.unsaved)


def test_a_thumbnail_opens_its_head_as_an_ordinary_document(gpt2):
    assert_predicts(gpt2, "before")
    open_head(gpt2, 2, 1)
    assert (gpt2.attention.enlarged_head, find(gpt2, "model_layer").value()) == (1, 2)
    assert_allclose(gpt2.session.trace.weights, GPT2["before"]["weights"], atol=1e-5)
    assert unsaved_names(gpt2) == []
    press("Up", "Return")
    assert surveyed(gpt2).session.sheet.name == "gpt2, layer 1"


def test_edits_run_on_through_later_layers_and_undo_takes_them_back(gpt2):
    make_recorded_edits(gpt2)
    assert_predicts(gpt2, "after")
    find(gpt2, "model_layer").setFocus()
    press("Up")
    assert_allclose(surveyed(gpt2).session.trace.weights, GPT2["after"]["weights"], atol=1e-5)
    press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert_predicts(surveyed(gpt2), "before")


def test_undo_in_the_sentence_takes_back_typing_and_then_the_change_of_sentence(gpt2):
    tokens = gpt2.session.document.tokens
    enter_sentence(gpt2, "the cat")
    other = surveyed(gpt2).session.document.tokens
    type_text("s")
    press("Ctrl+Z")
    assert (find(gpt2, "sentence").text(), gpt2.session.document.tokens) == ("the cat", other)
    press("Ctrl+Z")
    assert (find(surveyed(gpt2), "sentence").text(), gpt2.session.document.tokens) == (GPT2["text"], tokens)


def test_the_enlarged_head_stays_when_a_move_is_undone(gpt2):
    open_head(gpt2, 1, 1)
    enter_sentence(gpt2, "the cat")
    assert surveyed(gpt2).attention.enlarged_head == 1
    press("Ctrl+Z")
    assert surveyed(gpt2).attention.enlarged_head == 1


def test_with_no_name_the_chooser_asks_for_one(window):
    press("Ctrl+Shift+O")
    find(window, "model_name").setFocus()
    type_text(" ")
    press("Return")
    assert settled(window).notice.text().startswith("The model's name is empty.")


def test_back_gives_its_room_to_the_progress_of_a_download(gpt2, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr("mha_gui.ui.models.navigator._reach", lambda *_: release.wait(5))
    ask_for(gpt2, DATA / "models/bert", "the cat")
    assert not find(gpt2, "model_back").isVisible()
    QTest.mouseClick(find(gpt2, "run_model"), LEFT)
    release.set()
    assert find(gpt2, "model_back").isVisible()


def test_scrolling_past_the_layer_leaves_it(gpt2):
    box = find(gpt2, "model_layer")
    QTest.wheelEvent(gpt2.windowHandle(), box.mapTo(gpt2, box.rect().center()), QPoint(0, 120))
    assert surveyed(gpt2).session.sheet.name == "gpt2, layer 0"


def test_a_stale_prediction_is_never_shown(gpt2):
    gpt2.session.edit("Off", lambda document: document.replace(disabled_heads=[0]))
    assert find(gpt2, "predictions").candidates == []
    assert find(surveyed(gpt2), "predictions").candidates


def test_edits_survive_other_layers_and_sentences(gpt2):
    make_recorded_edits(gpt2)
    open_head(gpt2, 0)
    enter_sentence(gpt2, "a hen")
    assert surveyed(gpt2).session.document.num_queries == 5
    open_head(gpt2, 1)
    assert (gpt2.session.document.w_q[2, 1], gpt2.session.document.disabled_heads) == (5, (0,))
    enter_sentence(gpt2, GPT2["text"])
    assert_predicts(surveyed(gpt2), "after")


def test_each_edited_layer_counts_once_as_unsaved_work(gpt2, tmp_path):
    make_recorded_edits(gpt2)
    open_head(gpt2, 0)
    press("Ctrl+D")
    open_head(gpt2, 1)
    both = ["gpt2, layer 0", "gpt2, layer 1"]
    assert unsaved_names(gpt2) == both
    for keys in ("Ctrl+Z", "Ctrl+Shift+Z"):
        press(keys)
        assert unsaved_names(gpt2) == both
    gpt2.saver.save_to(tmp_path / "layer.json")
    assert unsaved_names(gpt2) == ["gpt2, layer 0"]


def test_an_edit_made_on_the_way_to_another_layer_comes_along(gpt2, monkeypatch):
    open_head(gpt2, 1)
    edited, up_to = threading.Event(), Survey.up_to
    monkeypatch.setattr(Survey, "up_to", lambda *arguments: edited.wait(10) and up_to(*arguments))
    click_cell(find(gpt2, "model_overview"), 2, 0)
    press("Ctrl+D")
    assert gpt2.session.sheet.name == "gpt2, layer 1"
    edited.set()
    assert surveyed(gpt2).session.sheet.name == "gpt2, layer 2"
    assert find(gpt2, "model_status").text() == "Edited: L1"


@pytest.mark.parametrize(("answer", "tokens"), [("Cancel", len(GPT2["token_ids"])), ("Drop", 5)])
def test_the_user_is_asked_before_an_edit_of_x_is_dropped(gpt2, answer, tokens):
    type_into(table(gpt2, "x"), 0, 0, "9")
    on_dialog(clicking(answer))
    enter_sentence(gpt2, "a hen")
    document = surveyed(gpt2).session.document
    assert (document.num_queries, document.x[0, 0] == 9) == (tokens, answer == "Cancel")


def test_a_reshaped_layer_predicts_nothing_and_is_not_left_unasked(gpt2):
    find(gpt2, "tokens").setFocus()
    press("Down")
    assert "no longer fits" in find(surveyed(gpt2), "model_problem").text()
    assert find(gpt2, "predictions").candidates == []
    on_dialog(clicking("Cancel"))
    find(gpt2, "model_layer").setFocus()
    press("Up")
    assert find(surveyed(gpt2), "model_layer").value() == 0


@pytest.mark.parametrize(("text", "message"), [("", "is empty"), (" cat" * 40, "40 tokens")])
def test_a_bad_sentence_is_explained_and_changes_nothing(gpt2, text, message):
    before = gpt2.session.document
    enter_sentence(gpt2, text)
    assert message in surveyed(gpt2).notice.text()
    assert gpt2.notice.isVisible()
    assert gpt2.session.document is before


def test_heads_are_marked_and_sorted_by_a_score(gpt2):
    find(gpt2, "head_score").setFocus()
    press("Down")
    overview = find(gpt2, "model_overview")
    scores = {
        (t.layer, t.head): t.summary.scores["Previous token"] for row in overview.tiles.rows for t in row
    }
    best = max(scores, key=scores.get)
    assert overview.tiles.rows[best[0]][best[1]].is_marked
    press("Tab", "Space")
    assert [tile[:2] for row in overview.tiles.rows for tile in row] == sorted(scores, key=scores.get)[::-1]
    open_head(gpt2, 0, 0)
    assert (find(gpt2, "model_layer").value(), gpt2.attention.enlarged_head) == best


def test_a_closed_panel_computes_nothing_and_catches_up(gpt2):
    open_head(gpt2, 1, 0)
    QTest.mouseClick(find(gpt2, "close_panel"), LEFT)
    type_into(table(gpt2, "w_q"), 2, 1, "5")
    press("Ctrl+D")
    assert not panel_of(gpt2).surveyor.busy
    press("Ctrl+Shift+O", "Return")
    assert_predicts(surveyed(gpt2), "after")


def test_a_model_deleted_while_open_gets_a_message(window, tmp_path):
    folder = shutil.copytree(DATA / "models/bert", tmp_path / "bert")
    ask_for(window, folder, "the [MASK]")
    assert find(surveyed(window), "predictions").title == "In place of [MASK]"
    shutil.rmtree(folder)
    open_head(window, 1)
    assert "Open the model again" in window.notice.text()


@pytest.mark.parametrize("way_out", ["cancel", "close"])
def test_a_stalled_download_leaves_the_window_usable(window, hub, qtbot, way_out):  # noqa: F811
    hub.flowing.clear()
    ask_for(window, "tiny/gpt2", "the cat")
    qtbot.waitUntil(lambda: "Downloading weights" in find(window, "model_status").text())
    before = window.session.document
    if way_out == "cancel":
        QTest.keyClick(find(window, "run_model"), Qt.Key.Key_Space)
        assert find(window, "run_model").text() == "Open"
    else:
        assert window.close()
    hub.flowing.set()
    qtbot.waitUntil(lambda: not list(hub.cache.rglob("*.incomplete")))
    assert settled(window).session.document is before


def test_show_model_opens_on_the_chosen_layer(open_window):
    window = surveyed(mha_gui.show_model(DATA / "models/gpt2", GPT2["text"], 2, block=False))
    assert_allclose(window.session.trace.weights, GPT2["before"]["weights"], atol=1e-5)
    assert_predicts(window, "before")
    assert find(window, "sentence").toPlainText() == GPT2["text"]


def test_the_last_of_many_layers_stays_in_sight_when_the_thumbnails_grow(qtbot):
    overview = Overview()
    qtbot.addWidget(overview)
    overview.resize(120, 200)
    overview.show()
    overview.show_tiles(
        [[Tile(layer, head, None, layer == 29) for head in range(9)] for layer in range(30)], False
    )
    overview.resize(360, 200)
    QApplication.processEvents()
    assert overview.rowAt(overview.viewport().height() - 2) == 29
