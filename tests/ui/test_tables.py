"""Large matrices as pictures, and typing several things at once."""

import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QStandardItemModel
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTableView

from mha_gui.document.document import Document
from mha_gui.ui.state.preferences import preferences
from mha_gui.ui.tables.header import Header
from mha_gui.ui.widgets.theme import DARK
from tests.examples import cases, plain_document
from tests.ui.driving import LEFT, cell_point, click_cell, press, settled, shown, table, type_into, type_text


@pytest.fixture
def three_words(open_window):
    return open_window(Document.create(**cases("documented")[2]))


def colour_at(view, row, column):
    return view.viewport().grab().toImage().pixelColor(cell_point(view, row, column))


def test_a_wide_number_leaves_the_same_columns_in_sight(open_window):
    window = open_window(plain_document(4, 128, 2, w_q=np.eye(128) / 3))
    w_q = table(window, "w_q")
    click_cell(w_q, 60, 100)
    press("Return")
    first, width = w_q.columnAt(0), w_q.columnWidth(0)
    type_text("12345.5")
    press("Return")
    settled(window)
    assert w_q.columnWidth(0) > width
    assert w_q.columnAt(0) == first


def test_a_large_matrix_shows_whole_and_zooms_in_to_editable_numbers(open_window):
    window = open_window(plain_document(4, 32, 2, w_q=np.eye(32)))
    w_q = table(window, "w_q")
    assert w_q.viewport().rect().contains(w_q.visualRect(w_q.model().index(31, 31)))
    assert colour_at(w_q, 29, 29).lightness() < 100 < colour_at(w_q, 29, 3).lightness()
    click_cell(w_q, 29, 3)
    assert window.session.selection[:3] == ("w_q", 29, 3)
    QTest.mouseDClick(w_q.viewport(), LEFT, pos=cell_point(w_q, 29, 3))
    cell = w_q.visualRect(w_q.currentIndex())
    assert cell.height() > w_q.fontMetrics().height()
    assert w_q.viewport().rect().contains(cell)
    press("Escape")
    assert w_q.is_picture
    type_text("-1")
    assert not w_q.is_picture
    press("Return", "Escape")
    assert window.session.document.w_q[29, 3] == -1
    assert colour_at(w_q, 29, 3).red() > colour_at(w_q, 29, 3).blue()


def test_one_cell_among_more_cells_than_pixels_is_seen(open_window):
    w_k = table(open_window(plain_document(2, 600, 1, w_k=np.zeros((600, 600)))), "w_k")
    assert w_k.model().setData(w_k.model().index(301, 302), "-1")
    image = w_k.viewport().grab().toImage()
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    marked = np.argwhere(pixels[..., 2].astype(int) - pixels[..., 0] > 100)
    assert len(marked)
    assert np.abs(marked - cell_point(w_k, 301, 302).toTuple()[::-1]).max() <= 2


def test_only_rounded_results_keep_trailing_zeros(open_window):
    eye = np.eye(4)
    document = Document.create(x=[[2, 0.5, 1.99999, 1 / 3]], w_q=eye, w_k=eye, w_v=eye, num_heads=1)
    model = table(open_window(document), "output").model()
    assert [model.index(0, column).data() for column in range(4)] == ["2", "0.5", "2.0000", "0.3333"]


@pytest.mark.parametrize("text", ["5 1/2 -3", "5, 0,5, -3", " 5  1 / 2 -3 "])
def test_several_numbers_fill_along_the_row(three_words, text):
    x = table(three_words, "x")
    type_into(x, 0, 1, text.lstrip())
    assert shown(x)[0].tolist() == [1, 5, 0.5, -3]
    assert (x.currentIndex().row(), x.currentIndex().column()) == (1, 1)
    assert len(three_words.session.undo_stack.done) == 1


@pytest.mark.parametrize(
    ("text", "reason"), [("1 2 3", "room for 2"), ("1 000", "one number"), ("1 a", "'a'")]
)
def test_a_row_that_cannot_be_typed_changes_nothing(three_words, text, reason):
    type_into(table(three_words, "x"), 0, 2, text)
    assert reason in three_words.notice.text().replace('"', "'")
    assert not three_words.isWindowModified()


@pytest.mark.parametrize(
    ("answer", "tokens"),
    [(Qt.Key.Key_Return, ("cat", "the", "dog", "sat")), (Qt.Key.Key_Escape, ("cat", "the dog sat", "ate"))],
)
def test_several_words_offer_to_name_as_many_tokens(three_words, answer, tokens):
    click_cell(table(three_words, "x"), 1, 0)
    press("Shift+F2")
    type_text("the dog sat")
    press("Return")
    QTest.keyClick(QApplication.activePopupWidget(), answer)
    assert settled(three_words).session.document.tokens == tokens


def test_a_lit_tab_follows_the_theme(three_words):
    click_cell(table(three_words, "x"), 0, 0)
    preferences().set("appearance", "dark")
    tabs = settled(three_words).results.tabs
    lit = [colour for index in range(tabs.count()) if (colour := tabs.tabTextColor(index)).isValid()]
    assert lit
    assert all(colour == DARK.lit for colour in lit)


def test_a_pictures_heads_are_all_named_alike(open_window, monkeypatch):
    header, texts = table(open_window(plain_document(10, 24, 6)), "w_q").horizontalHeader(), []
    monkeypatch.setattr(QPainter, "drawText", lambda *arguments: texts.append(arguments[-1]))
    for width in np.arange(6, 16, 0.1):
        header.squeezed, texts[:] = width, []
        header.viewport().grab()
        assert texts in ([*"012345"], [f"head {head}" for head in range(6)])


def test_the_rows_after_a_convolution_are_not_moved_as_tokens(open_window):
    layers = [{"type": "convolution", "kernel": np.ones((2, 2))}]
    x = np.arange(12.0).reshape(4, 3)
    window = open_window(Document.create(x=x, layers=layers))
    click_cell(window.results.table, 0, 0)
    press("Alt+PgDown")
    assert window.session.document.x.tolist() == x.tolist()


@pytest.mark.parametrize("width", [40, 700])
def test_a_picture_that_follows_single_edits_is_the_picture_drawn_afresh(open_window, width):
    window = open_window(plain_document(4, width, 2, w_q=np.eye(width)))
    w_q, random = table(window, "w_q"), np.random.default_rng(0)
    before = w_q.viewport().grab().toImage()
    for row, column in random.integers(width, size=(12, 2)).tolist():
        for text in ("-1", "0")[: 1 + row % 2] if abs(row - column) > 4 else ():
            w_q.model().setData(w_q.model().index(row, column), text)
            settled(window)
    followed = window.screen().grabWindow(window.winId()).toImage()
    assert w_q.viewport().grab().toImage() != before
    w_q.grid.pictures.clear()
    w_q.viewport().update()
    assert settled(window).screen().grabWindow(window.winId()).toImage() == followed


def test_stacked_tables_show_every_row_and_only_their_pane_scrolls(open_window):
    window = open_window(plain_document(6, 8, 2))
    window.resize(1280, 720)
    views = [table(settled(window), name) for name in ("w_q", "w_k", "w_v", "w_o")]
    assert len({view.mapTo(window, view.rect().topLeft()).x() for view in views}) == 1
    assert [view.verticalScrollBar().maximum() for view in views] == [0] * 4


def test_a_picture_leaves_out_a_last_label_that_would_be_cut(qtbot):
    qtbot.addWidget(view := QTableView())
    view.setModel(QStandardItemModel(11, 1, view))
    header = Header(Qt.Orientation.Vertical, view)
    header.setModel(view.model())
    header.describe(("garden",) * 11, None)
    for height in range(30, 8 * header.fontMetrics().ascent()):
        header.squeezed = height / 11
        header.resize(80, height)
        header.viewport().resize(80, height)
        picture = header.viewport().grab().toImage()
        assert len({picture.pixel(x, height - 1) for x in range(80)}) == 1, height


COPY_AND_QUIT = """
import numpy as np
from PySide6.QtWidgets import QApplication, QWidget
from mha_gui.ui.editing.blocks import copy_values

application = QApplication([])
copy_values(QWidget(), np.eye(2))
print(application.clipboard().text().split())
"""


def test_the_program_ends_cleanly_after_a_copy():
    ended = subprocess.run([sys.executable, "-c", COPY_AND_QUIT], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "['1', '0', '0', '1']\n")
