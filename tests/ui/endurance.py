"""A seeded random walk over the real window, checked against a fresh computation after every step."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QMessageBox, QSpinBox, QTabBar

from mha_gui import open_model
from mha_gui.document.trace import HEAD_MAPS, compute
from mha_gui.formats import documents
from mha_gui.formats.presets import presets
from mha_gui.ui.importing.opening import Opener
from mha_gui.ui.shell.preset_chooser import load_preset
from mha_gui.ui.tables.step_table import StepTable
from tests.changes import random_change
from tests.examples import DATA, assert_same_document, varied_document
from tests.ui.driving import (
    LEFT,
    cell_point,
    click_cell,
    click_heatmap,
    command,
    find,
    press,
    settled,
    type_text,
)

NUMBERS = ["0", "1", "-2.5", "1/3", "4e-2", "7", "1e200", "abc", "1/0", "-"]
KEYS = [
    *(
        "Up",
        "Down",
        "Left",
        "Right",
        "Tab",
        "Return",
        "Escape",
        "Del",
        "F2",
        "F6",
        "Ctrl+A",
        "Ctrl+C",
        "Ctrl+X",
    ),
    *("Ctrl+R", "Ctrl+T", "Ctrl+D", "Ctrl+E", "Ctrl+B", "Ctrl+Shift+B", "Alt+Up", "Alt+Left"),
    *("Alt+PgUp", "Ctrl+Shift+Return", "Ctrl+Shift+Backspace"),
]
LAYER_COMMANDS = [
    *("Attention", "Dense", "Norm", "Convolution", "Embedding", "Add or Remove Residual Path"),
    *("Wrap in a Transformer Block, Norm After", "Move Layer Earlier", "Remove Layer", "Remove Layer"),
]
MODELS = ["gpt2", "bert", "llama", "neox", "t5"]


def commands_in(menu):
    for action in menu.actions():
        if action.menu():
            yield from commands_in(action.menu())
        elif action.text() and action.isVisible() and action.objectName() not in ("Quit", "Full Screen"):
            yield action


class Walk:
    """It finds commands, controls and views in the window, so new ones are walked too."""

    def __init__(self, window, folder, seed, large=True, models=True):
        self.window, self.session, self.folder = window, window.session, folder
        self.random = np.random.default_rng(seed)
        self.presets = [preset for preset in presets() if large or preset.load().width <= 32]
        self.opener = Opener(window)
        self.actions = [
            *[self.type, self.key, self.undo, self.menu, self.control] * 4,
            *[self.paste, self.resize, self.change, self.poke, self.pick, self.preset] * 2,
            *(self.sweep, self.train, self.save_and_open, self.reshape_window, self.options),
            *(self.restructure, self.open_layer, self.change_the_file),
            *[self.model] * models,
            self.generate,
        ]
        self._large, self._answers, self._shunned = large, ["Cancel"], None if models else "Open Model"
        self._answering = QTimer(window, interval=5)
        self._answering.timeout.connect(self._answer_dialog)
        self._answering.start()

    def step(self):
        action = self.one_of(self.actions)
        if not self.window.isActiveWindow():
            self.window.activateWindow()
            QTest.qWaitForWindowActive(self.window)
        if QApplication.focusWidget() is None:
            self.window.controls.presets.setFocus()
        action()
        self._answer_dialog()
        if not self._large and self.session.document.multiply_adds > 10**8:  # a digit went into a spinner
            self.session.undo()
        for sheet in self.session.unsaved[:-5]:  # the window would rightly keep all unsaved work for ever
            self.session.abandon(sheet)
        settled(self.window)
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.check()

    def _answer_dialog(self):
        dialog = QApplication.activePopupWidget() or QApplication.activeModalWidget()
        if isinstance(dialog, QMessageBox):
            buttons = [each for each in dialog.buttons() if each.text().replace("&", "") in self._answers]
            if buttons:
                return self.one_of(buttons).click()
        return dialog is None or dialog.inherits("QProgressDialog") or dialog.close()

    def one_of(self, items):
        return items[self.random.integers(len(items))]

    def in_view(self, kind):
        widgets = self.window.findChildren(kind)
        return [each for each in widgets if each.isEnabled() and not each.visibleRegion().isEmpty()]

    def some_cell(self):
        """Typing in a computed one gives it a value."""
        if not self.in_view(StepTable):
            self.window.panels.close_current()
            command(self.window, "Reset Layout")
            settled(self.window)
        tables = [table for table in self.in_view(StepTable) if table.grid.values.size]
        view = self.one_of(tables or self.window.inputs.tables())
        return view, *map(int, self.random.integers(view.grid.values.shape))

    def menu(self):
        commands = commands_in(self.window.menuBar())
        self.one_of([each for each in commands if each.objectName() != self._shunned]).trigger()

    def control(self):
        control = self.one_of(self.in_view(QAbstractButton) + self.in_view(QComboBox) + self.in_view(QTabBar))
        control.setFocus()
        if isinstance(control, QTabBar):
            place = control.tabRect(int(self.random.integers(control.count() or 1))).center()
            QTest.mouseClick(control, LEFT, pos=place)
        elif isinstance(control, QComboBox):
            key = self.one_of([Qt.Key.Key_Up, Qt.Key.Key_Down])
            for _ in range(self.random.integers(1, 4)):
                QTest.keyClick(control, key)
        else:
            control.click()
            QTest.qWait(20)  # it may have begun to play
            self.session.settle()

    def poke(self):
        """A click or a drag on whatever is there, and then a key."""
        page = self.window.centralWidget()
        point = QPoint(*map(int, self.random.integers((page.width(), page.height()))))
        target = page.childAt(point)
        if target is None or isinstance(target, QAbstractButton | QComboBox):
            return
        start = target.mapFrom(page, point)
        end = start + QPoint(*map(int, self.random.integers(-40, 40, 2))) * int(self.random.integers(2))
        QTest.mousePress(target, LEFT, pos=start)
        QTest.mouseMove(target, end)
        QTest.mouseRelease(target, LEFT, pos=end)
        if QApplication.focusWidget():
            press(self.one_of(["Left", "Down", "Shift+Up", "Return", "1", "PgDown"]))

    def type(self):
        click_cell(*self.some_cell())
        type_text(self.one_of(NUMBERS))
        if ending := self.one_of(["Return", "Tab", "Escape", None]):  # or the editor stays open
            press(ending)

    def key(self):
        if not (self.window.current_table() or self.window.attention.canvas.hasFocus()):
            click_cell(*self.some_cell())
        press(self.one_of(KEYS))

    def undo(self):
        command(self.window, self.one_of(["Undo", "Undo", "Redo"]))

    def paste(self):
        view, row, column = self.some_cell()
        click_cell(view, row, column)
        block = self.random.integers(-3, 4, self.random.integers(1, 7, 2))
        tabbed = "\n".join("\t".join(map(str, line)) for line in block)
        QApplication.clipboard().setText(self.one_of([tabbed, repr(block), "1 2\n3", "hello"]))
        press("Ctrl+V")

    def sweep(self):
        view, row, column = self.some_cell()
        view.setFocus()
        start, alt = cell_point(view, row, column), Qt.KeyboardModifier.AltModifier
        QTest.mousePress(view.viewport(), LEFT, alt, start)
        QTest.mouseMove(view.viewport(), start + QPoint(int(self.random.integers(-60, 60)), 0))
        QTest.mouseRelease(view.viewport(), LEFT, alt, start)

    def resize(self):
        name = self.one_of(["tokens", "width", "num_heads"])
        if (spinner := self.window.findChild(QSpinBox, name)) is None or not spinner.isVisible():
            return
        spinner.setFocus()
        press("Ctrl+A")
        type_text(str(self.one_of([1, 2, 3, 4, 6, 8, 30 if name == "tokens" else 32, 9999])))
        press("Return")

    def restructure(self):
        command(self.window, self.one_of(LAYER_COMMANDS))

    def open_layer(self):
        self.session.open_layer(self.one_of(list(self.session.document.parts)))

    def options(self):
        press("Ctrl+Shift+M")

    def change(self):
        if self.session.document.width <= 32 and not self.session.document.has_layers:
            self.session.edit("Change", lambda document: random_change(document, self.random))

    def pick(self):
        canvas = self.window.attention.canvas
        if self.random.random() < 0.5 or not canvas.isVisible():
            click_cell(*self.some_cell())
        else:
            cells, panel = canvas.arrangement().cells, int(self.random.integers(len(canvas.picture.panels)))
            click_heatmap(canvas, panel, self.one_of(cells.rows), self.one_of(cells.columns))
        self.window.strip.text.setFocus()
        press(*["Tab"] * int(self.random.integers(1, 3)))
        if self.window.strip.text.hasFocus():
            press("Return")

    def preset(self):
        load_preset(self.session, self.one_of(self.presets))

    def train(self):
        self.session.settle()
        shape = self.session.document.num_queries, self.session.document.output_width
        self.session.edit(
            "Target", lambda d: d.replace(expected_output=np.ones(shape), expected_weights=None)
        )
        command(self.window, "Train the Weights")
        for _ in range(2):
            QTest.mouseClick(find(settled(self.window), "train_step"), LEFT)

    def save_and_open(self):
        path = self.folder / (
            "walk.json" if self.session.sheet.model else self.one_of(["walk.json", "walk.npz"])
        )
        assert self.window.saver.save_to(path)
        saved = self.session.document
        self.opener.open([path])
        assert_array_equal(self.session.document.x, saved.x)

    def change_the_file(self):
        if (path := self.session.sheet.path) is None or self.session.sheet.model:
            return
        theirs = varied_document(int(self.random.integers(15)))
        documents.save(theirs, path)
        self.session.settle()
        ours, self._answers = self.session.document, [self.one_of(["Overwrite", "Reload", "Cancel"])]
        command(self.window, "Save")
        assert_same_document(documents.load(path), ours if self._answers == ["Overwrite"] else theirs)
        assert_same_document(self.session.document, theirs if self._answers == ["Reload"] else ours)
        self._answers = ["Cancel"]

    def model(self):
        name, text = self.one_of(MODELS), self.one_of(["the cat sat", "a b a b a"])
        self.session.load("Open Model", open_model(DATA / "models" / name, text))

    def generate(self):
        if not self.session.sheet.model:
            load_preset(self.session, next(each for each in self.presets if "language" in each.title))
        for button in self.in_view(QAbstractButton):
            if button.objectName() == "write_step":
                settled(self.window)
                button.click()

    def reshape_window(self):
        self.window.resize(*map(int, self.random.integers((1000, 600), (1920, 1080))))

    def check(self):
        window, document, baseline = self.window, self.session.document, self.session.baseline
        fresh, tolerance = compute(document), 1e-4 if self.session.sheet.model else 1e-12

        def assert_shows(shown, step, head=None):
            expected = fresh.step(step)
            if baseline is not None and not np.allclose(
                shown, expected if head is None else expected[head], tolerance, tolerance
            ):
                with np.errstate(all="ignore"):
                    expected = expected - baseline.step(step)
            expected = expected if head is None else expected[head]
            finite = np.isfinite(expected)
            size = max(1, np.abs(expected[finite]).max(initial=0))
            assert_allclose(shown[finite], expected[finite], rtol=0, atol=tolerance * size, err_msg=step)

        for table in window.inputs.tables():
            assert table.isVisibleTo(window.inputs)
            if table.step in document.inputs:
                values = np.atleast_2d(document.values[document.inputs[table.step].key])
                assert_array_equal(table.grid.values, values if table.head is None else values[table.head])
            else:
                assert_shows(table.grid.values, table.step)
        results = window.results.table
        if results.isVisible() or not self.session.sheet.model:  # a model's hidden table holds nothing
            assert_shows(results.grid.values, results.step, results.head)
        if (layer := self.session.layer.part).type != "attention":
            return
        if (step := window.attention.step) in HEAD_MAPS:
            assert not window.attention.canvas.stale
            for panel in window.attention.canvas.picture.panels:
                assert_shows(panel.values, layer.prefix + step, panel.head)
        sizes = [find(window, name).value() for name in ("tokens", "num_heads")]
        assert sizes == [document.num_queries, layer.num_heads]
        assert document.x is None or find(window, "width").value() == document.width
        assert find(window, "causal").isChecked() == layer.causal
