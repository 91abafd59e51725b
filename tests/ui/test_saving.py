import json

from PySide6.QtCore import QSize

from mha_gui.formats import documents
from tests.examples import assert_same_document
from tests.ui.driving import (
    choosing,
    click_cell,
    clicking,
    command,
    find,
    on_dialog,
    press,
    shown,
    table,
    type_into,
    type_text,
)


def test_save_takes_the_open_editor_and_clears_the_mark(window, tmp_path):
    click_cell(table(window, "x"), 0, 0)
    type_text("1/3")
    on_dialog(choosing(tmp_path / "mine"))
    press("Ctrl+S")
    assert json.loads((tmp_path / "mine.json").read_text())["x"][0][0] == 1 / 3
    assert_same_document(documents.load(tmp_path / "mine.json"), window.session.document)
    assert not window.isWindowModified()
    window.session.undo()
    assert window.isWindowModified()


def test_a_preset_never_overwrites_the_open_file(window, tmp_path):
    window.saver.save_to(tmp_path / "mine.json")
    before = (tmp_path / "mine.json").read_text()
    find(window, "presets").setCurrentText("Three words")
    on_dialog(choosing(tmp_path / "other.json"))
    press("Ctrl+S")
    assert (tmp_path / "mine.json").read_text() == before
    assert documents.load(tmp_path / "other.json").title == "Three words"


def test_a_failed_save_says_why_and_keeps_the_window_open(window, tmp_path):
    (tmp_path / "gone").mkdir()
    window.saver.save_to(tmp_path / "gone" / "mine.json")
    (tmp_path / "gone").rename(tmp_path / "moved")
    type_into(table(window, "x"), 0, 0, "7")
    on_dialog(clicking("Save"))
    assert not window.close()
    assert "Cannot write" in window.notice.text()
    assert window.isWindowModified()


def test_new_asks_first(window):
    type_into(table(window, "x"), 0, 0, "7")
    on_dialog(clicking("Cancel"))
    press("Ctrl+N")
    assert shown(table(window, "x"))[0, 0] == 7
    on_dialog(clicking("Discard"))
    command(window, "New")
    assert window.windowTitle().startswith("Untitled")
    assert window.close()


def test_closing_asks_about_edits_that_a_preset_covered(window, tmp_path):
    type_into(table(window, "x"), 0, 0, "7")
    find(window, "presets").setCurrentText("Three words")
    on_dialog(clicking("Save"), choosing(tmp_path / "covered.json"))
    assert window.close()
    assert documents.load(tmp_path / "covered.json").x[0, 0] == 7


def test_the_layout_is_remembered(window, qtbot):
    from mha_gui.ui import app

    window.resize(QSize(790, 600))
    find(window, "rows").moveSplitter(210, 1)
    sizes = find(window, "rows").sizes()
    window.close()
    again = app.open_window()
    qtbot.waitExposed(again)
    assert again.height() == 600
    assert find(again, "rows").sizes() == sizes


def test_older_edits_of_a_file_never_overwrite_a_newer_save(window, tmp_path):
    path = tmp_path / "mine.json"
    window.saver.save_to(path)
    type_into(table(window, "x"), 0, 0, "7")
    find(window, "presets").setCurrentText("Three words")
    window.session.load("Open", documents.load(path), path=path)
    type_into(table(window, "x"), 0, 0, "222")
    press("Ctrl+S")
    on_dialog(clicking("Save"), choosing(tmp_path / "older.json"))
    assert window.close()
    assert [documents.load(each).x[0, 0] for each in (path, tmp_path / "older.json")] == [222, 7]


def test_a_window_that_is_shown_again_still_asks(window):
    window.close()
    window.show()
    model = table(window, "x").model()
    model.setData(model.index(0, 0), "7")
    on_dialog(clicking("Cancel"))
    assert not window.close()
