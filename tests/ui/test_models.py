"""A pretrained model in the window. Expected numbers are those recorded from transformers."""

import json
import shutil
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import mha_gui
from mha_gui.basics.cells import Cell
from mha_gui.basics.errors import InputError
from mha_gui.cli import main
from mha_gui.explaining.notation import equations, formula_text
from mha_gui.pretrained.model import Model
from mha_gui.ui.network.view import MapView
from mha_gui.ui.recovery.slots import recovery_folder
from mha_gui.ui.state import session as session_module
from mha_gui.ui.state.preferences import preferences
from tests.examples import DATA, cases
from tests.pretrained.conftest import hub  # noqa: F401
from tests.ui.driving import (
    LEFT,
    cell_point,
    choosing,
    click_cell,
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

CASES = {case["model"]: case for case in cases("models/recorded") if not case["settings"]}
GPT2, MODELS = CASES["gpt2"], DATA / "models"


def enter(window, field, text):
    window.activateWindow()
    QApplication.processEvents()
    find(window, field).setFocus()
    QApplication.clipboard().setText(text)
    press("Ctrl+A", "Ctrl+V" if text else "Del", "Return")


def ask_for(window, name, text):
    press("Ctrl+Shift+O")
    find(window, "model_name").setFocus()
    press("Ctrl+A")
    type_text(str(name))
    enter(window, "first_text", text)


def click(window, name):
    QTest.mouseClick(find(window, name), LEFT)
    return settled(window)


@pytest.fixture
def gpt2(window):
    ask_for(window, MODELS / "gpt2", GPT2["text"])
    return settled(window)


def tiny(name):
    case = CASES[name]
    image = case.get("image") and MODELS / case["image"]
    return mha_gui.open_model(MODELS / name, case.get("text"), case.get("target"), image=image)


def open_head(window, layer, head=0):
    click_cell(find(window, "model_overview"), layer, head)
    settled(window)


def from_menu(widget, point, start):
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point))
    QApplication.sendEvent(widget, event)
    menu = QApplication.activePopupWidget()
    action = next(each for each in menu.actions() if start in each.text().replace("&", ""))
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
    widget.window().activateWindow()
    settled(widget.window())


def from_head_menu(window, layer, head, start):
    overview = find(window, "model_overview")
    from_menu(overview.viewport(), cell_point(overview, layer, head), start)


def ask_why(window, measure=0):
    tabs = find(window, "overview_tabs")
    QTest.mouseClick(tabs, LEFT, pos=tabs.tabRect(1).center())
    find(window, "why_measure").setFocus()
    press(*["Down"] * measure)


def tiles(window):
    return find(window, "model_overview").tiles.rows


def values(window):
    return np.array([[tile.value for tile in row if tile.head is not None] for row in tiles(window)], float)


def bars(window):
    return find(window, "next_token").shown


def softmax(logits):
    powers = np.exp(np.subtract(logits, max(logits)))
    return powers / powers.sum()


def assert_predicts(window, after, before=None):
    shown = bars(window)
    numbers = [bar.number for bar in shown]
    assert np.argmax(after) in numbers
    assert_allclose([bar.probability for bar in shown], softmax(after)[numbers], atol=1e-5)
    if before is None:
        assert {bar.before for bar in shown} == {None}
    else:
        assert_allclose([bar.before for bar in shown], softmax(before)[numbers], atol=1e-5)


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
    turns, compute = threading.Semaphore(0), session_module.compute
    monkeypatch.setattr(session_module, "is_instant", lambda _: False)
    monkeypatch.setattr(session_module, "_ONE_FRAME_MULTIPLY_ADDS", 0)
    monkeypatch.setattr(session_module, "compute", lambda *all: turns.acquire(timeout=10) and compute(*all))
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


def test_an_experiment_is_saved_small_and_reopens_live(gpt2, tmp_path):
    path = tmp_path / "why.json"
    from_head_menu(gpt2, 1, 0, "Switch This Head Off")
    ask_why(gpt2)
    enter(gpt2, "why_token", " ate")
    on_dialog(choosing(path))
    press("Ctrl+S")
    assert path.stat().st_size < 1000 and settled(gpt2).session.unsaved == []
    command(gpt2, "New")
    on_dialog(choosing(path))
    command(gpt2, "Open")
    assert_predicts(settled(gpt2), GPT2["logits_without_1_0"], GPT2["logits"])
    assert (gpt2.session.sheet.path, gpt2.session.sheet.model.pinned[0]) == (path, " ate")
    enter(gpt2, "model_text", "a hen")
    assert settled(gpt2).session.sheet.modified
    assert_predicts(
        settled(mha_gui.show(mha_gui.load(path), block=False)), GPT2["logits_without_1_0"], GPT2["logits"]
    )


def test_the_second_sentence_is_undone_saved_and_reopened(gpt2, tmp_path):
    other = GPT2["text"].replace(" cat ate", " and ate")
    ask_why(gpt2, 2)
    enter(gpt2, "other_text", other)
    patches = values(settled(gpt2))
    command(gpt2, "Undo")
    assert find(settled(gpt2), "other_text").text() == GPT2["text"] and np.isnan(values(gpt2)).all()
    command(gpt2, "Redo")
    on_dialog(choosing(tmp_path / "patched.json"))
    press("Ctrl+S")
    again = settled(mha_gui.show(mha_gui.load(tmp_path / "patched.json"), block=False))
    assert find(again, "other_text").text() == other
    assert np.isfinite(patches).all()
    assert_allclose(values(again), patches)


def test_changed_weights_are_pointed_out(window, tmp_path):
    tiny("gpt2").save(path := tmp_path / "old.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"fingerprint": "00000000"}))
    on_dialog(choosing(path))
    command(window, "Open")
    assert "have changed" in find(settled(window), "model_changed").accessibleName()


@pytest.mark.parametrize("answer", ["Cancel", "Download"])
def test_an_experiment_downloads_only_if_the_user_agrees(window, hub, tmp_path, answer):  # noqa: F811
    mha_gui.open_model("tiny/gpt2", "the cat").save(path := tmp_path / "cat.json")
    shutil.rmtree(hub.cache)
    hub.requests.clear()
    on_dialog(choosing(path), clicking(answer))
    command(window, "Open")
    is_open = settled(window).session.sheet.model is not None
    assert (is_open, bool(hub.requests)) == (answer == "Download",) * 2


def test_an_experiment_survives_a_crash(gpt2, open_window, qtbot):
    from_head_menu(gpt2, 1, 0, "Switch This Head Off")
    qtbot.waitUntil(lambda: bool(list(recovery_folder().glob("*/work.json"))))
    [kept] = recovery_folder().glob("*/work.json")
    settled(gpt2)
    shutil.copytree(kept.parent, kept.parent.with_name("0" * 32))  # as a window that died leaves it
    again = click(open_window(), "recovery_restore")
    assert_predicts(again, GPT2["logits_without_1_0"], GPT2["logits"])
    assert again.session.sheet.modified


def test_one_layer_is_exported_alone(gpt2, tmp_path):
    open_head(gpt2, 2)
    on_dialog(choosing(tmp_path / "layer.json"))
    command(gpt2, "Export This Layer Alone")
    layer = mha_gui.load(tmp_path / "layer.json")
    assert_allclose(session_module.compute(layer).weights, GPT2["attentions"], atol=1e-5)


def test_large_text_leaves_the_overview_more_room_than_the_predictions(window):
    preferences().set("text_size", 175)
    ask_for(window, MODELS / "gpt2", GPT2["text"])
    ask_why(settled(window))
    tabs = find(settled(window), "overview_tabs")
    overview = find(window, "model_overview")
    assert overview.width() > window.panels.width()
    assert tabs.width() >= tabs.sizeHint().width()  # so no title is cut


def test_a_mask_token_comes_and_goes_with_its_prediction(open_window):
    window = open_window(tiny("bert"))
    assert_predicts(window, CASES["bert"]["logits"])
    ask_why(window)
    enter(window, "model_text", "the cats ate")
    assert bars(settled(window)) == [] and tiles(window)[0][0].summary is not None
    command(window, "Undo")
    assert_predicts(settled(window), CASES["bert"]["logits"])


def test_t5_shows_its_encoder_decoder_and_cross_attention(open_window):
    window, case = open_window(mha_gui.open_model(MODELS / "t5", CASES["t5"]["text"])), CASES["t5"]
    enter(window, "model_target", case["target"])
    assert_predicts(settled(window), case["logits"])
    labels = find(window, "model_overview").tiles.row_labels
    for label, key in (("encoder 2", ""), ("decoder 1", "decoder_"), ("cross 1", "cross_")):
        open_head(window, labels.index(label))
        assert_allclose(window.session.layer.trace.weights, case[f"{key}attentions"], atol=1e-5)
    layer = window.session.layer.part
    assert "block 1" in [box.title for box in window.findChild(MapView).arrangement.boxes]
    assert [symbol.text for symbol, _ in equations(layer)] == ["Q", "K", "V", "heads", "output"]
    assert formula_text(layer.steps["context"]) == "context = 7.output"
    assert (
        click(window, "write_step").session.sheet.model.source.prompt.target_ids[-1] == case["generated"][0]
    )


def test_a_patchs_attention_is_drawn_over_the_picture(window):
    press("Ctrl+Shift+O")
    find(window, "model_name").setFocus()
    type_text(str(MODELS / "vit"))
    on_dialog(choosing(MODELS / CASES["vit"]["image"]))
    assert_predicts(click(window, "open_on_picture"), CASES["vit"]["logits"])
    open_head(window, 2, 1)
    view = find(window, "patches")
    QTest.mouseClick(view, LEFT, pos=view.boxes()[1].bottomRight().toPoint() - QPoint(3, 3))
    weights = np.array(CASES["vit"]["attentions"][1][-1][1:])
    assert window.session.layer.selection.row == len(weights)
    assert_allclose(view.brightness(1).ravel(), weights / weights.max(), atol=1e-4)


@pytest.mark.parametrize("key", ["attentions", "cross_attentions"])
def test_any_programs_attention_maps_get_the_overview(open_window, key):
    maps = np.array([CASES[name][key] for name in ("t5", "flan-t5")])
    tokens = [f"w{place}" for place in range(maps.shape[2])]
    window = settled(mha_gui.show_attentions(tuple(maps[:, None]), tokens, block=False))
    open_head(window, 1, 1)
    [panel] = window.attention.canvas.picture.panels
    assert_allclose(panel.values, maps[1, 1])
    assert window.attention.canvas.picture.row_labels == tuple(tokens)


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        (None, "output_attentions"),
        ([np.ones((2, 1, 2, 2))], "batch of 2"),
        ([np.ones((1, 3, 3))], "tokens has 2 labels"),
        ([np.ones((1, 2, 2)), np.ones((1, 2, 3))], r"maps\[1\]"),
        ([np.full((1, 2, 2), np.nan)], "not a finite"),
    ],
)
def test_maps_that_do_not_fit_are_refused(maps, message):
    with pytest.raises(InputError, match=message):
        mha_gui.show_attentions(maps, ["a", "b"])


def test_with_no_name_the_chooser_asks_for_one(window):
    ask_for(window, " ", "the cat")
    assert settled(window).notice.text().startswith("The model's name is empty.")


@pytest.mark.parametrize("way_out", ["cancel", "close"])
def test_a_stalled_download_leaves_the_window_usable(window, hub, qtbot, way_out):  # noqa: F811
    hub.flowing.clear()
    ask_for(window, "tiny/gpt2", "the cat")
    qtbot.waitUntil(lambda: "Downloading weights" in find(window, "opening_status").text())
    before = window.session.document
    if way_out == "cancel":
        QTest.keyClick(find(window, "open_model"), Qt.Key.Key_Space)
        assert find(window, "open_model").text() == "Open"
    else:
        threading.Timer(0.1, hub.flowing.set).start()
        assert window.close()
    hub.flowing.set()
    qtbot.waitUntil(lambda: not list(hub.cache.rglob("*.incomplete")))
    assert settled(window).session.document is before


def test_show_model_opens_on_the_chosen_layer(open_window):
    window = settled(mha_gui.show_model(MODELS / "gpt2", GPT2["text"], 2, block=False))
    assert_allclose(window.session.layer.trace.weights, GPT2["attentions"], atol=1e-5)
    assert find(window, "model_text").text() == GPT2["text"]
    with pytest.raises(InputError, match="layers 0 to 2"):
        mha_gui.show_model(MODELS / "gpt2", GPT2["text"], 3)


@pytest.mark.parametrize(
    ("name", "words", "key"),
    [
        ("gpt2", ["--layer", "2", GPT2["text"]], "attentions"),
        ("t5", [CASES["t5"]["text"], "--target", CASES["t5"]["target"], "--layer", "6"], "cross_attentions"),
        ("vit", ["--image", str(MODELS / CASES["vit"]["image"]), "--layer", "2"], "attentions"),
    ],
)
def test_the_command_line_opens_or_saves_a_layer(open_window, monkeypatch, tmp_path, name, words, key):
    windows, command_line = [], ["model", str(MODELS / name), *words]
    monkeypatch.setattr("mha_gui.ui.app.run_until_closed", windows.append)
    assert main(command_line) == main([*command_line, "--save", str(tmp_path / "layer.npz")]) == 0
    for trace in (
        windows[0].session.layer.trace,
        session_module.compute(mha_gui.load(tmp_path / "layer.npz")),
    ):
        assert_allclose(trace.weights, CASES[name][key], atol=1e-5)


def test_the_command_line_reopens_an_experiment(open_window, monkeypatch, tmp_path):
    tiny("gpt2").without((1, 0)).save(path := tmp_path / "off.json")
    monkeypatch.setattr("mha_gui.ui.app.run_until_closed", (windows := []).append)
    assert main([str(path)]) == 0
    assert_predicts(settled(windows[0]), GPT2["logits_without_1_0"], GPT2["logits"])
