"""What a long session lets go of."""

import gc
import platform
import subprocess
import sys
import weakref

import numpy as np
import psutil
import pytest
from PySide6.QtCore import QRect, QTimer
from PySide6.QtWidgets import QApplication

from mha_gui import open_model
from mha_gui.formats import documents
from mha_gui.formats.presets import Preset
from mha_gui.ui.exporting.figure import Figure
from mha_gui.ui.state import history
from mha_gui.ui.state.history import Step, UndoStack
from mha_gui.ui.widgets.theme import LIGHT
from tests.examples import plain_document
from tests.ui.driving import press, settled, table, type_into
from tests.ui.models import MODELS
from tests.ui.test_layout import every_kind, panels_and_views, views

MIB = 2**20


@pytest.mark.parametrize(
    ("size", "kept"), [(100, 1000), (MIB // 16, 256), (MIB, 100), (16 * MIB, 16), (500 * MIB, 5)]
)
def test_the_larger_its_steps_the_fewer_the_history_keeps(size, kept):
    stack = UndoStack()
    for number in range(1100):
        stack = stack.pushed(Step(str(number), size, None, None))
    assert [step.text for step in stack.done] == [str(1099 - back) for back in range(kept)]


def test_an_undone_step_no_longer_counts():
    stack = UndoStack()
    for _ in range(50):
        stack = stack.pushed(Step("Kept", MIB, None, None))
        stack = stack.pushed(Step("Undone", 100 * MIB, None, None)).after_undo()
    assert len(stack.done) == 50


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_large_covered_document_goes_unless_it_is_unsaved_work(window, monkeypatch, is_edited):
    monkeypatch.setattr(history, "_ALLOWANCES", {5: float("inf"), 100: MIB})
    window.session.load("Open", plain_document(width=256))  # 2 MiB
    if is_edited:
        type_into(table(settled(window), "x"), 0, 0, "7")
    covered = weakref.ref(window.session.sheet)
    window.session.load("Open", plain_document())
    for digit in "123456":
        type_into(table(settled(window), "x"), 0, 0, digit)
    gc.collect()
    press(*["Ctrl+Z"] * 7)
    assert window.session.document.width == (256 if is_edited else 4)
    assert (covered() is not None) == is_edited


def test_each_text_of_a_model_counts_toward_the_history(window, monkeypatch):
    monkeypatch.setattr(history, "_ALLOWANCES", {5: float("inf"), 100: MIB // 2})
    window.session.load("Open Model", open_model(MODELS / "gpt2", "the cat"))
    for text in ["the cat sat", "the cat"] * 4:
        window.session.change_model("Text", open_model(MODELS / "gpt2", text))
    assert len(settled(window).session.undo_stack.done) == 5


def test_a_preset_is_shared_while_in_use_and_then_goes(tmp_path):
    preset = Preset("Group", "Title", tmp_path / "preset.json")
    documents.save(plain_document(), preset.path)
    document = preset.load()
    assert preset.load() is document
    held, document = weakref.ref(document), None
    gc.collect()
    assert held() is None


@pytest.mark.parametrize(("side", "pixels", "dpi"), [(1000, 2000, 192), (2000, 2000, 96)])
def test_a_large_figure_is_copied_with_fewer_pixels_at_the_same_size(qapp, side, pixels, dpi):
    image = Figure("", QRect(0, 0, side, side), LIGHT, lambda *_: None).image_to_copy()
    assert (image.width(), round(image.dotsPerMeterX() * 0.0254)) == (pixels, dpi)


@pytest.mark.parametrize("kind", ["attention", "network", "model"])
def test_no_closed_panel_or_hidden_view_holds_a_document_that_was_left(window, kind):
    session = window.session
    opened = {
        "attention": lambda: plain_document(expected_output=np.ones((4, 4))),
        "network": every_kind,
        "model": lambda: open_model(MODELS / "gpt2", "the cat sat"),
    }
    session.load("Open", opened[kind]())
    for _ in views(settled(window)):
        settled(window)
    for action in panels_and_views(window):
        QTimer.singleShot(0, lambda: (dialog := QApplication.activeModalWidget()) and dialog.reject())
        action.trigger()
        settled(window).panels.close_current()
        if action.isChecked():
            action.trigger()
        window.walk.end()
    held = weakref.WeakValueDictionary(
        {name: session.document.get(step.key) for name, step in session.document.inputs.items()},
        document=session.document,
        run=session.trace.run,
    )
    session.load("Open", plain_document(seed=1))
    session.undo_stack = UndoStack()
    settled(window)
    gc.collect()
    assert list(held) == []


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators are left alone")
def test_freed_memory_goes_back_to_the_system_after_an_edit(window, qtbot):
    blocks = [b"x" * 2**16 for _ in range(2048)]  # 128 MiB, in pieces small enough to come from the heap
    del blocks[:-1]  # the last keeps the heap from shrinking by itself
    before = psutil.Process().memory_info().rss
    type_into(table(window, "x"), 0, 0, "7")
    qtbot.waitUntil(lambda: psutil.Process().memory_info().rss < before - 64 * MIB)


def test_the_command_keeps_no_source_of_the_window():
    script = (
        "import linecache; from mha_gui.ui import process; process.dedicate(); import mha_gui.ui.app; "
        "print([name for name in linecache.cache if 'pyqtgraph' in name or name.endswith('window.py')])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
