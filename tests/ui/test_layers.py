"""Given values, and documents with layers: their tables, their controls and the map."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mha_gui.document.changes import structure
from mha_gui.document.document import Document
from mha_gui.ui.widgets.theme import LIGHT
from tests.engine.graphs import random_document
from tests.examples import cases, plain_document
from tests.ui.driving import (
    LEFT,
    click_cell,
    command,
    find,
    press,
    settled,
    shown,
    table,
    type_into,
    type_text,
)

EYE = np.eye(2)


@pytest.fixture
def network(open_window):
    """[1, 2] -> relu([1, 2, -1]) -> 1 + 20 + 0"""
    first = {"type": "dense", "w": [[1, 0, 1], [0, 1, -1]], "b": [0, 0, 0], "activation": "relu"}
    return open_window(
        Document.create(x=[[1, 2]], layers=[first, {"type": "dense", "w": [[1], [10], [100]]}])
    )


def tabs_of(window):
    return [window.results.tabs.tabText(tab) for tab in range(window.results.tabs.count())]


def cards_of(window):
    return [each.name for each in window.inputs.tables() if each.isVisible()]


def click_box(window, path):
    view = settled(window).map
    view.setFocus()
    QTest.mouseClick(view.viewport(), LEFT, pos=view.place_of(path).center())
    settled(window)


def kinds(window):
    return {path: layer.type for path, layer in window.session.document.parts.items()}


def enter(window, name, text):
    find(window, name).setFocus()
    press("Ctrl+A")
    type_text(text)
    press("Return")


def paste(view, row, column, text):
    click_cell(view, row, column)
    QApplication.clipboard().setText(text)
    press("Ctrl+V")


def test_a_computed_number_is_typed_over_marked_and_computed_again(open_window):
    window = open_window(Document.create(x=EYE, w_q=0 * EYE, w_k=EYE, w_v=EYE))
    assert tabs_of(window) == ["Output", "Q", "K", "V"]
    window.results.tabs.setCurrentIndex(3)
    v = table(window, "v")
    type_into(v, 0, 0, "7")
    assert shown(table(window, "output")).tolist() == [[3.5, 0.5], [3.5, 0.5]]
    assert tabs_of(window)[3] != "V"
    corner = v.visualRect(v.model().index(0, 0)).topLeft() + QPoint(3, 3)
    assert v.viewport().grab().toImage().pixelColor(corner) == LIGHT.good
    press("Up", "Del")
    assert shown(table(window, "output"))[0, 0] == 0.5
    assert window.session.document.given is None
    assert v.viewport().grab().toImage().pixelColor(corner) != LIGHT.good


def test_q_k_and_v_alone_are_the_input_tables(open_window):
    window = open_window()
    window.results.tabs.setCurrentIndex(1)
    window.session.load("Open", Document.create(given={"q": [[0, 0]], "k": EYE, "v": [[2], [4]]}))
    assert cards_of(settled(window)) == ["q", "k", "v"]
    assert tabs_of(window) == ["Output"]
    type_into(table(window, "v"), 0, 0, "6")
    assert shown(table(window, "output")).tolist() == [[5]]


def test_a_block_is_pasted_over_one_head(open_window):
    window = open_window(plain_document(3, 4, 2, w_o=np.eye(4)))
    window.results.tabs.setCurrentIndex(tabs_of(window).index("Heads"))
    find(window, "output_head").setFocus()
    press("Down")
    paste(table(window, "heads"), 1, 0, "7\t8")
    assert shown(table(settled(window), "output"))[1, 2:].tolist() == [7, 8]


def test_a_new_options_matrix_is_switched_on_and_edited(open_window):
    window = open_window(Document.create(x=EYE, w_q=0 * EYE, w_k=EYE, w_v=EYE))
    window.show_options()
    find(window, "score_bias").setFocus()
    press("Space")
    type_into(table(settled(window), "score_bias"), 0, 0, "100")
    enter(window, "softcap", "5")
    assert window.session.document.softcap == 5
    assert_allclose(shown(table(window, "output")), [[1, 0], [0.5, 0.5]], atol=1e-12)


def test_named_columns_also_name_the_rows_of_the_weights(open_window):
    window = open_window(plain_document(3, 2, 1))
    click_cell(table(window, "x"), 0, 0)
    press("Ctrl+F2")
    type_text("size")
    press("Tab")
    type_text("age")
    press("Return")
    assert window.session.document.columns == ("size", "age")
    assert table(window, "w_k").grid.row_labels == ("size", "age")


def test_the_map_chooses_whose_tables_and_controls_show(network):
    assert cards_of(network) == ["x", "w", "b"]
    assert tabs_of(network) == ["Output", "Sums"]
    assert not network.attention.isVisible()
    type_into(table(network, "b"), 0, 2, "2")
    click_box(network, "1")
    assert shown(table(network, "x")).tolist() == [[1, 2, 1]]
    assert shown(table(network, "output")).tolist() == [[121]]
    paste(table(network, "w"), 1, 0, "5\n6")
    assert shown(table(settled(network), "output")).tolist() == [[17]]
    find(network, "width").setFocus()
    press("Tab", "Tab", "Down")
    assert network.session.document.get("1.activation") == "step"


def test_tab_reaches_the_controls_of_a_layer_that_opens_later(open_window):
    window = open_window()
    command(window, "Dense")
    find(window, "width").setFocus()
    names = []
    for _ in range(4):
        press("Tab")
        names.append(QApplication.focusWidget().objectName())
    assert names == ["neurons", "activation", "options", "map"]


def test_new_neurons_change_nothing_yet_and_are_one_undo_step(network):
    enter(network, "neurons", "5")
    assert network.session.document.get("1.w").shape == (5, 1)
    assert network.session.document.get("0.w")[:, 3:].all()
    assert network.session.trace.output.tolist() == [[21]]
    press("Ctrl+Z")
    assert not network.isWindowModified()


def test_layers_are_added_moved_and_removed_from_the_keyboard(network):
    command(network, "Norm")
    assert kinds(network) == {"0": "dense", "1": "norm", "2": "dense"}
    network.map.setFocus()
    press("Right", "Shift+Left")
    assert "Layer 1 (norm) would not fit" in network.notice.text()
    assert network.notice.isVisible()
    press("Left", "Del")
    assert network.session.trace.output.tolist() == [[21]]
    press("Home", "Del")
    assert "0.w is now 2 x 1" in network.notice.text()
    press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert not network.isWindowModified()


def test_a_box_is_dragged_past_its_neighbour(open_window):
    layers = [{"type": "dense", "w": [[-1]]}, {"type": "dense", "w": [[2]], "activation": "relu"}]
    window = open_window(Document.create(x=[[3]], layers=layers))
    view = window.map
    end = view.place_of("1").center() + QPoint(15, 0)
    QTest.mousePress(view.viewport(), LEFT, pos=view.place_of("0").center())
    QTest.mouseMove(view.viewport(), end)
    QTest.mouseRelease(view.viewport(), LEFT, pos=end)
    assert window.session.trace.output.tolist() == [[-6]]


def test_a_layer_moves_into_and_out_of_a_residual_path(open_window):
    times = [{"type": "dense", "w": [[factor]]} for factor in (2, 10)]
    window = open_window(
        Document.create(x=[[3]], layers=[{"type": "residual", "layers": times[:1]}, times[1]])
    )
    view, end = window.map, window.map.place_of("0").center() - QPoint(15, 0)
    QTest.mousePress(view.viewport(), LEFT, pos=view.place_of("1").center())
    QTest.mouseMove(view.viewport(), end)
    QTest.mouseRelease(view.viewport(), LEFT, pos=end)
    assert window.session.trace.output.tolist() == [[3 + 3 * 2 * 10]]
    view.setFocus()
    press("Shift+Right")
    assert window.session.trace.output.tolist() == [[(3 + 3 * 2) * 10]]
    press("Home", "Shift+Left")
    assert "would be left empty" in window.notice.text()
    press("Ctrl+Z", "Ctrl+Z")
    assert not window.isWindowModified()


@pytest.mark.parametrize("order", ["Before", "After"])
def test_attention_is_wrapped_in_a_block(open_window, order):
    document = Document.create(**cases("documented")[2])
    window = open_window(document)
    assert window.map is None
    command(window, f"Wrap in a Transformer Block, Norm {order}")
    inside = [kind[0] for kind in kinds(window).values()]
    assert "".join(inside) == {"Before": "rnarndd", "After": "ranrddn"}[order]
    assert_array_equal(shown(table(window, "w_q")), document.w_q)
    enter(window, "width", "6")
    assert window.session.trace.output.shape == (3, 6)
    press("Ctrl+Z", "Ctrl+Z")
    assert not window.map.isVisible()
    assert not window.isWindowModified()


def test_locks_and_the_solution_follow_their_layer():
    document = plain_document(locked=["x", "w_k"], solution={"w_q": np.eye(4)})
    wrapped = structure.wrapped_in_block(document, "", norm_first=True).document
    assert wrapped.locked == ("x", "0.1.w_k")
    assert list(wrapped.solution) == ["0.1.w_q"]
    assert structure.without_layer(wrapped, "0.1").document.locked == ("x",)


def test_the_map_of_many_blocks_fits_and_steps_from_block_to_block(open_window):
    attention = {"type": "attention", "w_q": EYE, "w_k": EYE, "w_v": EYE}
    halves = ([attention], [{"type": "dense", "w": EYE}] * 2)
    block = [{"type": "residual", "layers": [{"type": "norm"}, *half]} for half in halves]
    window = open_window(Document.create(x=EYE, layers=[*block * 24, {"type": "norm"}]))
    assert window.map.horizontalScrollBar().maximum() == 0
    click_box(window, "40.1")
    assert window.session.layer.path == "40.1"
    press("Right", "Right", "Down")
    assert window.session.layer.path == "43.0"


def test_a_residual_switches_to_reading_the_input_of_the_layer_before(open_window):
    halves = [{"type": "residual", "layers": [{"type": "dense", "w": [[w]]}]} for w in (1, 10)]
    window = open_window(Document.create(x=[[1]], layers=halves))
    click_box(window, "1")
    assert shown(table(window, "output")).tolist() == [[22]]
    window.show_options()
    find(window, "parallel").setFocus()
    press("Space")
    assert shown(table(window, "output")).tolist() == [[12]]


def test_a_models_token_takes_its_id_along(open_window):
    layer = {"type": "embedding", "vocabulary": ["a", "b"], "table": [[1], [2]], "ids": [0, 1]}
    window = open_window(Document.create(tokens=["A", "B"], layers=[layer]))
    click_cell(table(window, "output"), 1, 0)
    press("Alt+PgUp", "Ctrl+Shift+Return")
    assert window.session.document.tokens == ("B", "A", "A")
    assert shown(table(window, "output")).tolist() == [[2], [1], [1]]


def test_every_input_of_every_layer_has_its_table(window):
    for seed in range(25):
        document = random_document(seed)
        assert window.session.load("Open", document)
        window.show_options()
        seen = set()
        for path in document.parts:
            window.session.open_layer(path)
            for view in (*settled(window).inputs.tables(), window.results.table):
                values = window.session.trace.step(view.step)
                assert_array_equal(
                    view.grid.values, np.atleast_2d(values if view.head is None else values[0])
                )
                seen.add(view.step)
        assert seen >= document.inputs.keys()
