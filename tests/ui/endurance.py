"""A seeded random walk over the real window, checked against a fresh computation after every step."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QSpinBox

from mha_gui.document.trace import HEAD_MAPS, compute
from mha_gui.formats.presets import presets
from mha_gui.ui.importing.opening import Opener
from mha_gui.ui.shell.preset_chooser import load_preset
from tests.changes import random_change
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
PANELS = ["Variants", "Gradients", "What It Costs", "Check My Implementation", "Walk Through the Steps"]


class Walk:
    def __init__(self, window, folder, seed, large=True):
        self.window, self.session, self.folder = window, window.session, folder
        self.random = np.random.default_rng(seed)
        self.presets = [preset for preset in presets() if large or preset.load().width <= 32]
        self.opener = Opener(window)
        self.actions = [
            *[self.type, self.key, self.undo] * 4,
            *[self.paste, self.resize, self.option, self.change, self.view, self.pick] * 2,
            *(self.sweep, self.preset, self.train, self.save_and_open, self.panel, self.reshape_window),
            *(self.restructure, self.open_layer),
        ]

    def step(self):
        action = self.one_of(self.actions)
        if not self.window.isActiveWindow():
            self.window.activateWindow()
            QTest.qWaitForWindowActive(self.window)
        if QApplication.focusWidget() is None:
            self.window.inputs.tables()[0].setFocus()
        action()
        settled(self.window)
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.check()

    def one_of(self, items):
        return items[self.random.integers(len(items))]

    def some_cell(self):
        view = self.one_of([table for table in self.window.inputs.tables() if table.isVisible()])
        return view, *map(int, self.random.integers(view.grid.values.shape))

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

    def option(self):
        if self.session.layer.part.type != "attention":
            return
        self.window.show_variants()
        name = self.one_of(
            ["mask", "scale", "positions", "key-value_heads", "w_o", "biases", "cross-attention", "causal"]
        )
        control = find(self.window, name)
        control.setFocus()
        press("Space" if control.inherits("QCheckBox") else self.one_of(["Up", "Down"]))

    def change(self):
        if self.session.document.width <= 32 and not self.session.document.has_layers:
            self.session.edit("Change", lambda document: random_change(document, self.random))

    def view(self):
        box = find(self.window, self.one_of(["attention_view", "shown_head", "output_head"]), QComboBox)
        box.setCurrentIndex(int(self.random.integers(box.count() or 1)))
        tabs = self.window.results.tabs
        tabs.setCurrentIndex(self.one_of([tab for tab in range(tabs.count()) if tabs.isTabVisible(tab)]))

    def pick(self):
        canvas, results = self.window.attention.canvas, self.window.results.table
        if self.random.random() < 0.5 or not canvas.isVisible():
            click_cell(results, *map(int, self.random.integers(results.grid.values.shape)))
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
        path = self.folder / self.one_of(["walk.json", "walk.npz"])
        assert self.window.saver.save_to(path)
        saved = self.session.document
        self.opener.open([path])
        assert_array_equal(self.session.document.x, saved.x)

    def panel(self):
        if self.random.random() < 0.5:
            self.window.panels.close_current()
        else:
            command(self.window, self.one_of(PANELS))

    def reshape_window(self):
        self.window.resize(*map(int, self.random.integers((1000, 600), (1920, 1080))))

    def check(self):
        window, document, baseline = self.window, self.session.document, self.session.baseline
        fresh = compute(document)

        def assert_shows(shown, step, head=None):
            expected = fresh.step(step)
            if baseline is not None and not np.allclose(
                shown, expected if head is None else expected[head], 1e-12, 1e-12
            ):
                with np.errstate(all="ignore"):
                    expected = expected - baseline.step(step)
            expected = expected if head is None else expected[head]
            finite = np.isfinite(expected)
            size = max(1, np.abs(expected[finite]).max(initial=0))
            assert_allclose(shown[finite], expected[finite], rtol=0, atol=1e-12 * size, err_msg=step)

        for table in window.inputs.tables():
            assert table.isVisibleTo(window.inputs)
            if table.step in document.inputs:
                values = np.atleast_2d(document.inputs[table.step].source)
                assert_array_equal(table.grid.values, values if table.head is None else values[table.head])
            else:
                assert_shows(table.grid.values, table.step)
        results = window.results.table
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
