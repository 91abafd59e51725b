"""Everything in the window besides an edit, at a small and a large size, and input lag at the limits."""

import itertools
import tempfile
import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mha_gui.formats.presets import presets
from mha_gui.ui.importing.opening import Opener
from mha_gui.ui.shell.preset_chooser import load_preset
from tests.benchmarks.timing import medians, print_header, print_row
from tests.benchmarks.windows import benchmark_window, finished
from tests.examples import plain_document
from tests.ui.driving import click_cell, click_heatmap, find, heatmap_point, press, settled, table, type_text

SIZES = [(30, 32, 32), (512, 768, 12)]
LIMITS = [(2048, 4096, 16), (512, 1024, 256)]


def actions(window, folder):
    """Each is one gesture, ending when the window is painted."""
    canvas, w_q, heads = window.attention.canvas, table(window, "w_q"), window.session.document.num_heads
    turn = itertools.count()
    opener = Opener(window)

    def flip(*options):
        return options[next(turn) % len(options)]

    def zoom():
        middle = QPointF(canvas.arrangement().boxes[0].center())
        rest = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
        QApplication.sendEvent(
            canvas.viewport(),
            QWheelEvent(
                middle, canvas.viewport().mapToGlobal(middle), QPoint(), QPoint(0, flip(120, -120)), *rest
            ),
        )

    def copy_all():
        w_q.selectAll()
        w_q.copy()

    def repaint():
        window.update()
        for child in window.findChildren(object):
            if child.isWidgetType():
                child.update()

    yield "Repaint every widget", repaint
    yield "Hover", lambda: QTest.mouseMove(canvas.viewport(), heatmap_point(canvas, 1, flip(5, 25), 20))
    yield "Select and explain a weight", lambda: click_heatmap(canvas, 1, flip(5, 25), 20)
    yield "Select and explain an output", lambda: click_cell(table(window, "output"), flip(1, 2), 1)
    yield "Scroll a table", lambda: w_q.verticalScrollBar().setValue(flip(0, 400))
    yield "Resize the window", lambda: window.resize(flip(1440, 1400), 900)
    yield "Change num_heads", lambda: find(window, "num_heads").setValue(flip(heads // 2, heads))
    window.attention.enlarge(0)
    yield "Zoom a head", zoom
    window.attention.enlarge(None)
    yield "Select all and copy w_q", copy_all
    for suffix in (".json", ".npz"):
        path = folder / f"document{suffix}"
        yield f"Save {suffix}", lambda path=path: window.saver.save_to(path)
        yield f"Open {suffix}", lambda path=path: opener.open([path])
    largest = max(presets(), key=lambda preset: preset.load().multiply_adds)
    pair = (presets()[0], presets()[1] if heads == 32 else largest)
    yield "Load a preset", lambda: load_preset(window.session, pair[window.session.sheet.origin == pair[0]])


def longest_stall(window, gesture):
    """The longest time for which the window takes no input, and the time until it shows the result."""
    ticks = [time.perf_counter()]
    timer = QTimer(interval=1)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    gesture()
    finished(window)
    ticks.append(time.perf_counter())
    return max(b - a for a, b in itertools.pairwise(ticks)), ticks[-1] - ticks[0]


def main():
    columns = []
    for size in SIZES:
        with benchmark_window(plain_document(*size)) as window, tempfile.TemporaryDirectory() as folder:
            column = {}
            for name, action in actions(window, Path(folder)):
                settled(window)
                column[name] = medians(
                    lambda action=action: (action(), finished(window)), rounds=1, repeats=7
                )[0]
        columns.append(column)
    print_header("Action", *(", ".join(map(str, size)) for size in SIZES))
    for name in columns[0]:
        print_row(name, *(f"{column[name]:.1f} ms" for column in columns))
    print()
    print_header("tokens, width, heads", "Gesture", "Longest pause in input", "Until shown")
    for size in LIMITS:
        with benchmark_window(plain_document(*size)) as window, tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "document.json")

            def on_table(step, *keys, window=window):
                window.activateWindow()
                QTest.qWaitForWindowActive(window)
                click_cell(table(window, step), 0, 0)
                press(*keys)

            def type_in(step, window=window):
                click_cell(table(window, step), 1, 1)
                type_text("2\r")

            for name, gesture in {
                "Edit w_q": lambda: type_in("w_q"),
                "Edit x": lambda: type_in("x"),
                "Undo": window.session.undo,
                "Halve num_heads": lambda window=window, size=size: find(window, "num_heads").setValue(
                    size[2] // 2
                ),
                "Show scores": lambda window=window: window.attention.show_step("scores"),
                "Show the mean": lambda window=window: window.attention.show_step("mean_weights"),
                "Show lines": lambda window=window: window.attention.show_step("lines"),
                "Remove a token": lambda window=window: find(window, "tokens").stepDown(),
                "Narrow the width": lambda window=window: find(window, "width").stepDown(),
                "Edit w_q, and copy at once": lambda: (type_in("w_q"), press("Ctrl+C")),
                "Copy all of w_q": lambda: on_table("w_q", "Ctrl+A", "Ctrl+C"),
                "Paste it into w_k": lambda: on_table("w_k", "Ctrl+V"),
                "Save as JSON": partial(window.saver.save_to, path),
                "Open that": partial(Opener(window).open, [path]),
            }.items():
                stall, total = longest_stall(window, gesture)
                print_row(", ".join(map(str, size)), name, f"{1000 * stall:.0f} ms", f"{1000 * total:.0f} ms")


if __name__ == "__main__":
    main()
