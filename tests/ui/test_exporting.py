import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from mha_gui.document.trace import compute
from mha_gui.formats import documents
from mha_gui.formats.copy_as import STYLES
from mha_gui.formats.pasted import read_matrix
from tests.examples import plain_document
from tests.ui.driving import (
    choosing,
    click_cell,
    click_heatmap,
    command,
    on_dialog,
    press,
    table,
    type_into,
    type_text,
)


def copied():
    return read_matrix(QApplication.clipboard().text())


@pytest.mark.parametrize(
    ("name", "suffix", "start"),
    [
        ("Figure", ".png", b"\x89PNG"),
        ("Spreadsheet with Formulas", ".xlsx", b"PK"),
        ("Worked Example in LaTeX", ".tex", b"\\documentclass"),
        ("PyTorch Script", ".py", b'"""An example'),
    ],
)
def test_each_export_adds_its_suffix_and_is_no_save(name, suffix, start, open_window, tmp_path):
    window = open_window(plain_document())
    type_into(table(window, "x"), 0, 0, "7")
    on_dialog(choosing(tmp_path / "out"))
    command(window, name)
    assert (tmp_path / f"out{suffix}").read_bytes().startswith(start)
    assert window.notice.text() == f"Exported out{suffix}."
    assert window.isWindowModified()


def test_an_export_holds_the_number_still_being_typed(window, tmp_path):
    click_cell(table(window, "x"), 0, 0)
    type_text("7.5")
    on_dialog(choosing(tmp_path / "out"))
    command(window, "NumPy Archive")
    assert documents.load(tmp_path / "out.npz").x[0, 0] == 7.5


def test_the_figure_is_what_the_heatmaps_show(open_window, tmp_path):
    window = open_window(plain_document(6))
    window.attention.show_step("scores")
    click_heatmap(window.attention.canvas, 1, 0, 0)
    press("Return", "+", "+")
    on_dialog(choosing(tmp_path / "a.svg"))
    press("Ctrl+Shift+E")
    svg = (tmp_path / "a.svg").read_text("utf-8")
    assert all(f">{text}<" in svg for text in ("head 1", "score", "t0"))
    assert not any(f">{text}<" in svg for text in ("head 0", "t5"))


def test_a_name_of_no_format_gets_a_message(window, tmp_path):
    on_dialog(choosing(tmp_path / "a.gif"))
    press("Ctrl+Shift+E")
    assert window.notice.is_problem
    assert "a.gif should end in" in window.notice.text()


def test_the_copied_image_is_on_white_in_the_dark_theme(window):
    command(window, "Dark")
    QApplication.clipboard().clear()
    press("Ctrl+Shift+C")
    image = QApplication.clipboard().image()
    assert image.width() > 1000
    assert image.pixelColor(0, 0).name() == "#ffffff"


@pytest.mark.parametrize("style", STYLES)
def test_copy_as_takes_the_whole_table_around_one_cell(style, window):
    click_cell(table(window, "output"), 1, 1)
    command(window, style)
    np.testing.assert_array_equal(copied().values, compute(window.session.document).output)


def test_copy_as_takes_a_selection_with_its_labels(open_window):
    document = plain_document().replace(tokens=["a", "=1+1", "<s>", "d"])
    window = open_window(document)
    click_cell(table(window, "x"), 1, 2)
    click_cell(table(window, "x"), 2, 3, Qt.KeyboardModifier.ShiftModifier)
    command(window, "Markdown")
    np.testing.assert_array_equal(copied().values, document.x[1:3, 2:])
    assert tuple(copied().row_labels) == ("=1+1", "<s>")


def test_copy_as_takes_a_heatmap(window):
    click_heatmap(window.attention.canvas, 1, 0, 0)
    command(window, "NumPy")
    np.testing.assert_array_equal(copied().values, compute(window.session.document).weights[1])
