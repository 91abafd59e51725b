import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtTest import QTest

from mha_gui.document.changes.continuing import drawn, with_word
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.engine.stepwise import Stepwise
from mha_gui.ui.pictures.bars import Bar, Bars
from tests.ui.driving import LEFT, click_heatmap, command, find, press, settled, shown, table, type_text

WORDS = ["a", "b", "c", "."]


def counter(*, causal=True, sharpness=4, **embedding):
    """It predicts the word after the last in `WORDS`: its attention adds nothing."""
    eye = np.eye(4)
    attention = {"type": "attention", "w_q": eye, "w_k": eye, "w_v": eye, "w_o": 0 * eye, "causal": causal}
    layers = [
        {"type": "embedding", "vocabulary": WORDS, "table": eye, **embedding},
        {"type": "residual", "layers": [attention]},
        {"type": "dense", "w": sharpness * np.roll(eye, 1, axis=1), "activation": "softmax"},
    ]
    return Document.create(tokens=["c", "a"], layers=layers)


@pytest.fixture(autouse=True)
def full_speed(monkeypatch):
    monkeypatch.setattr("mha_gui.ui.pictures.writing_controls._PACE", 0)


def click(window, name):
    QTest.mouseClick(find(window, name), LEFT)
    settled(window)


def enter(window, name, text):
    find(window, name).setFocus()
    press("Ctrl+A")
    type_text(text)
    press("Return")


def text_of(window):
    assert find(window, "sentence_box").text() == " ".join(window.session.document.tokens)
    return find(window, "sentence_box").text()


def write(window, qtbot):
    click(window, "write_play")
    qtbot.waitUntil(lambda: find(window, "write_play").text() == "Write")
    return text_of(window)


def test_a_bar_appends_its_token_and_the_heatmap_grows_and_marks_the_cache(open_window):
    window = open_window(counter())
    bars, canvas = find(window, "next_token"), window.attention.canvas
    assert bars.accessibleDescription().startswith(f"b: {np.e**4 / (np.e**4 + 3):.2%}; a: ")
    assert (canvas.picture.shape, canvas.picture.cached) == ((1, 2, 2), 0)
    bars.setFocus()
    QTest.mouseClick(bars, LEFT, pos=bars.row_box(1).center().toPoint())
    assert text_of(window) == "c a a"
    assert (canvas.picture.shape, canvas.picture.cached) == ((1, 3, 3), 2)
    press("Up", "Return")
    assert text_of(window) == "c a a b"
    assert canvas.picture.column_title == "key and value: 3 cached (green), 1 new"
    press("Ctrl+Z")
    assert (text_of(window), canvas.picture.cached) == ("c a a", 0)


def test_nothing_is_cached_where_a_new_token_changes_earlier_rows(open_window):
    window = open_window(counter(causal=False))
    click(window, "write_step")
    assert (text_of(window), window.attention.canvas.picture.cached) == ("c a b", 0)


def test_the_cache_gives_what_the_window_shows():
    short = counter().replace(**{"1.0.w_o": np.arange(16.0).reshape(4, 4) / 9})
    longer = with_word(short, "b")
    named = longer.graph.named
    rows = Stepwise(compute(short).run, longer.graph, named["0.ids"], named["output"])
    assert_allclose(rows.advance(1)[0], compute(longer).output[-1])


def test_writing_stops_at_a_full_stop(open_window, qtbot):
    assert write(open_window(counter()), qtbot) == "c a b c ."


def test_a_seed_repeats_its_text_whether_stepped_or_played(open_window, qtbot):
    window = open_window(counter(sharpness=0).replace(**{"2.b": [0, 0, 0, -2]}))
    enter(window, "temperature", "1")
    texts = []
    for seed in "112":
        enter(window, "sentence_box", "c a")
        enter(window, "writing_seed", seed)
        if len(texts) == 1:
            click(window, "write_step")
        texts.append(write(window, qtbot))
    assert texts[0] == texts[1] != texts[2]


def test_a_temperature_draws_from_the_sharpened_probabilities():
    draws = [drawn(np.log([0.6, 0.3, 0.1]), 0.5, 0, position) for position in range(2000)]
    assert_allclose(np.bincount(draws) / 2000, np.array([36, 9, 1]) / 46, atol=0.025)


def test_undo_stops_the_writing(open_window, monkeypatch):
    monkeypatch.setattr("mha_gui.ui.pictures.writing_controls._PACE", 10_000)
    window = open_window(counter())
    click(window, "write_play")
    assert (text_of(window), find(window, "write_play").text()) == ("c a b", "Pause")
    command(window, "Undo")
    assert (text_of(window), find(window, "write_play").text()) == ("c a", "Write")


def test_the_first_word_makes_room_when_the_positions_run_out(open_window):
    window = open_window(counter(position_table=np.zeros((2, 4))))
    click(window, "write_step")
    assert (text_of(window), window.attention.canvas.picture.cached) == ("a b", 0)
    enter(window, "sentence_box", "a b c")
    assert "too few for 3 tokens" in find(window, "sentence_problem").text()
    assert window.session.document.tokens == ("a", "b")


def test_a_typed_weight_stays_when_a_token_is_appended(open_window):
    window = open_window(counter())
    click_heatmap(window.attention.canvas, 0, 1, 0)
    type_text("0.25")
    press("Return")
    click(window, "write_step")
    assert window.session.trace.step("1.0.weights")[0, 1, 0] == 0.25


def test_a_sentence_becomes_rows_and_unknown_words_are_named(open_window):
    window = open_window(counter())
    window.session.open_layer("0")
    enter(window, "sentence_box", "B <i>zebra c.")
    assert_array_equal(shown(table(window, "output")), np.eye(4)[[1, 2, 3]])
    assert "zebra" in find(window, "sentence_problem").text()
    press("Ctrl+Z")
    assert text_of(window) == "c a"
    assert find(window, "sentence_problem").isHidden()
    assert find(settled(window), "sentence_box").width() > window.width() / 2
    type_text(" b")
    press("Escape")
    assert text_of(window) == "c a"


def test_only_a_document_that_predicts_tokens_offers_to_write(open_window):
    window = open_window(counter())
    window.session.edit("Edit", lambda document: document.replace(**{"2.activation": "relu"}))
    assert find(window, "sentence_box").isVisible()
    assert not find(window, "next_token").isVisible()
    assert not find(window, "write_step").isVisible()


def test_the_narrowest_bars_still_show_a_whole_word(qtbot):
    qtbot.addWidget(bars := Bars("bars", "Bars"))
    bars.resize(bars.minimumSizeHint())
    pictures = []
    for word in ("stable", "stably"):
        bars.show_bars([Bar(0, word, 0.5)])
        pictures.append(bars.grab().toImage())
    assert pictures[0] != pictures[1]
