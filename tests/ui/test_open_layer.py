"""Commands about attention, in a document with layers."""

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from mha_gui.document.document import Document
from tests.ui.driving import click_cell, click_heatmap, command, press, settled, shown, table


@pytest.fixture
def window(open_window):
    """Each attention layer averages the rows, with one head in the first and four in the last."""
    eye = np.eye(4)
    averaging = {"type": "attention", "w_q": 0 * eye, "w_k": eye, "w_v": eye}
    layers = [averaging, {"type": "dense", "w": eye}, averaging | {"num_heads": 4}]
    window = open_window(Document.create(x=eye, layers=layers))
    window.session.open_layer("2")
    return settled(window)


def first_row(window):
    return shown(table(settled(window), "output"))[0].tolist()


def test_the_commands_act_on_the_open_layer(window):
    click_heatmap(window.attention.canvas, 2, 0, 0)
    press("Ctrl+D")
    assert first_row(window) == [0.25, 0.25, 0, 0.25]
    command(window, "Switch Off All Other Heads")
    assert first_row(window) == [0, 0, 0.25, 0]
    press("Ctrl+E")
    assert window.attention.enlarged_head == 2


def test_a_head_selected_in_another_layer_is_left_alone(window):
    click_heatmap(window.attention.canvas, 0, 0, 0)
    for path in "01":
        window.session.open_layer(path)
        command(window, "Switch Head Off or On")
    assert not window.session.can_undo


def test_all_heads_on_means_every_layer_and_is_one_step(window):
    for path in "02":
        window.session.open_layer(path)
        click_heatmap(settled(window).attention.canvas, 0, 0, 0)
        press("Ctrl+D")
    command(window, "Switch All Heads On")
    assert first_row(window) == [0.25] * 4
    press("Ctrl+Z")
    assert [window.session.document.parts[path].disabled_heads for path in "02"] == [(0,), (0,)]


def test_a_pasted_padding_mask_serves_every_query_of_the_open_layer(window):
    window.session.open_layer("0")
    window.session.layer.edit("Mask", lambda layer: layer.replace(mask=np.ones((4, 4))))
    click_cell(table(settled(window), "mask"), 0, 0)
    QApplication.clipboard().setText("tensor([[1, 1, 0, 0]])")
    press("Ctrl+V")
    assert shown(table(settled(window), "output")).tolist() == [[0.5, 0.5, 0, 0]] * 4
