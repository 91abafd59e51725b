import errno
import os
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QWidget

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import unwatched
from mha_gui.formats import documents
from mha_gui.ui.recovery import keeper
from mha_gui.ui.recovery.slots import About, Slot, recovery_folder
from tests.examples import DATA, assert_same_document, plain_document
from tests.ui.driving import LEFT, clicking, command, find, on_dialog, press, table, type_into

EDITING_FOREVER = """
import sys
from pathlib import Path
from mha_gui.formats import documents
from mha_gui.ui import app
from tests.ui.driving import settled, table, type_into

window = settled(app.open_window(documents.load(Path(sys.argv[1])), Path(sys.argv[1])))
type_into(table(window, "x"), 0, 0, "42")
app.run_until_closed(window)
"""


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(keeper, "DELAY", 0.01)
    monkeypatch.setattr(keeper, "RETRY_DELAY", 0.05)


def kept():
    """x[0, 0] of each kept document."""
    with suppress(InputError, FileNotFoundError):  # deleted while being read
        return sorted(documents.load(file).x[0, 0] for file in recovery_folder().glob("*/work.npz"))


def bar(window, name="recovery"):
    found = window.findChild(QWidget, name)
    return found and found.findChild(QLabel).text()


def answer(window, button):
    QTest.mouseClick(find(window, f"recovery_{button}"), LEFT)


def left_behind(name, value, path=None, age=0):
    slot = Slot()
    document = plain_document().replace(x=[[value] * 4])
    slot.write(document, About(name, path and os.fsencode(path)), unwatched)
    os.utime(slot.file, (slot.file.stat().st_mtime - age,) * 2)
    slot.release()
    return slot


def test_edits_come_back_after_the_process_is_killed(open_window, qtbot, tmp_path):
    documents.save(document := plain_document(), path := tmp_path / "<b>homework.json")
    with subprocess.Popen([sys.executable, "-c", EDITING_FOREVER, path], cwd=DATA.parent.parent) as process:
        try:
            qtbot.waitUntil(lambda: kept() == [42], timeout=60_000)
            for lock in recovery_folder().glob("*.lock"):
                os.utime(lock, (0, 0))  # however long ago its owner last edited
            assert not bar(open_window()), "its owner is alive"
        finally:
            process.kill()
    window = open_window()
    assert "“<b>homework.json”" in bar(window)
    answer(window, "restore")
    x = document.x.copy()
    x[0, 0] = 42
    assert_same_document(window.session.document, document.replace(x=x))
    assert window.isWindowModified()
    assert kept() == [42], "a second crash must not lose it"
    command(window, "Save")
    assert documents.load(path).x[0, 0] == 42
    qtbot.waitUntil(lambda: not list(recovery_folder().iterdir()))


def test_two_windows_keep_their_own_and_a_clean_close_leaves_nothing(open_window, qtbot):
    windows = []
    for value in (1.5, 2.5):
        windows.append(window := open_window())
        assert not bar(window)
        type_into(table(window, "x"), 0, 0, str(value))
        qtbot.waitUntil(lambda: len(kept()) == len(windows))
    assert kept() == [1.5, 2.5]
    for window, remaining in zip(windows, ([2.5], []), strict=True):
        on_dialog(clicking("Discard"))
        window.close()
        assert kept() == remaining
    assert not list(recovery_folder().iterdir())


def test_it_follows_edits_undo_and_covered_sheets_on_another_thread(window, qtbot, monkeypatch):
    threads, write = set(), documents.write_npz
    monkeypatch.setattr(documents, "write_npz", lambda *a: (threads.add(threading.get_ident()), write(*a)))
    type_into(table(window, "x"), 0, 0, "5")
    qtbot.waitUntil(lambda: kept() == [5])
    window.session.load("Another", plain_document())
    type_into(table(window, "x"), 0, 0, "6")
    qtbot.waitUntil(lambda: kept() == [5, 6])
    press("Ctrl+Z")
    qtbot.waitUntil(lambda: kept() == [5])
    assert threading.get_ident() not in threads


def test_a_preview_is_kept_until_it_is_cancelled(window, qtbot):
    window.session.preview("Train", lambda document: document.replace(x=document.x * 0 + 8))
    qtbot.waitUntil(lambda: kept() == [8])
    window.session.cancel_preview()
    qtbot.waitUntil(lambda: kept() == [])


def test_offers_come_newest_first_to_one_window_until_answered(open_window):
    left_behind("old", 1, age=60)
    left_behind("new", 2)
    window = open_window()
    assert "“new”" in bar(window)
    assert not bar(open_window())
    answer(window, "discard")
    assert "“old”" in bar(window)
    answer(window, "later")
    assert not bar(window)
    open_window().close()
    assert "“old”" in bar(open_window())
    assert kept() == [1]


def test_undoing_restore_offers_the_work_again(open_window, qtbot):
    left_behind("work", 3)
    window = open_window()
    answer(window, "restore")
    command(window, "Undo")
    qtbot.waitUntil(lambda: bool(bar(window)))
    window.close()
    assert kept() == [3]


def test_save_does_not_put_restored_work_over_a_newer_file(open_window, tmp_path):
    left_behind("a.json", 3, tmp_path / "a.json", age=60)
    documents.save(plain_document(), tmp_path / "a.json")
    answer(window := open_window(), "restore")
    assert (window.session.document.x[0, 0], window.session.sheet.path) == (3, None)


def test_a_damaged_copy_gets_a_message_and_stays(open_window):
    (file := left_behind("work", 3).file).write_bytes(b"PK")
    answer(window := open_window(), "restore")
    assert "cannot be restored" in window.notice.text()
    assert file.exists()


def test_a_full_disk_warns_keeps_the_last_copy_and_catches_up(window, qtbot, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    type_into(table(window, "x"), 0, 0, "5")
    qtbot.waitUntil(lambda: kept() == [5])
    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        type_into(table(window, "x"), 0, 0, "6")
        qtbot.waitUntil(lambda: "No space left" in (bar(window, "recovery_warning") or ""))
        assert (kept(), window.session.document.x[0, 0]) == ([5], 6)
    qtbot.waitUntil(lambda: kept() == [6] and not bar(window, "recovery_warning"))


def test_a_folder_that_cannot_be_written_warns(window, qtbot):
    recovery_folder().parent.mkdir(parents=True, exist_ok=True)
    recovery_folder().touch()  # a file in its place stops even the superuser
    type_into(table(window, "x"), 0, 0, "5")
    qtbot.waitUntil(lambda: "Cannot write in" in (bar(window, "recovery_warning") or ""))
    assert window.session.document.x[0, 0] == 5
