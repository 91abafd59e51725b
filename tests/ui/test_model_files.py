"""Opening models of each family in the window, and saving experiments."""

import json
import shutil
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import mha_gui
from mha_gui.basics.errors import InputError
from mha_gui.cli import main
from mha_gui.document.trace import compute
from mha_gui.explaining.notation import equations, formula_text
from mha_gui.ui.network.view import MapView
from mha_gui.ui.recovery.slots import recovery_folder
from mha_gui.ui.state.preferences import preferences
from tests.pretrained.conftest import hub  # noqa: F401
from tests.ui.driving import (
    LEFT,
    choosing,
    clicking,
    command,
    find,
    on_dialog,
    press,
    settled,
    type_text,
)
from tests.ui.models import (
    CASES,
    GPT2,
    MODELS,
    ask_for,
    ask_why,
    assert_predicts,
    bars,
    click,
    enter,
    from_head_menu,
    open_head,
    tiles,
    tiny,
    values,
)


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
    assert_allclose(compute(layer).weights, GPT2["attentions"], atol=1e-5)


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


def test_a_sentence_that_wraps_as_it_is_typed_shows_both_lines(window):
    press("Ctrl+Shift+O")
    field = find(settled(window), "first_text")
    field.setFocus()
    while field.document().lineCount() < 2:
        type_text(" cat")
    settled(window)
    assert field.verticalScrollBar().value() == 0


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
        compute(mha_gui.load(tmp_path / "layer.npz")),
    ):
        assert_allclose(trace.weights, CASES[name][key], atol=1e-5)


def test_the_command_line_reopens_an_experiment(open_window, monkeypatch, tmp_path):
    tiny("gpt2").without((1, 0)).save(path := tmp_path / "off.json")
    monkeypatch.setattr("mha_gui.ui.app.run_until_closed", (windows := []).append)
    assert main([str(path)]) == 0
    assert_predicts(settled(windows[0]), GPT2["logits_without_1_0"], GPT2["logits"])
