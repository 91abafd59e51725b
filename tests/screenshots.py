"""make screenshots: the README's pictures, grabbed from the real window while it is typed in."""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QBuffer, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mha_gui import open_model
from mha_gui.basics.cells import Cell
from mha_gui.document.trace import compute
from mha_gui.formats.presets import presets
from mha_gui.ui.shell.preset_chooser import load_preset
from mha_gui.ui.state.preferences import preferences
from tests.benchmarks.windows import benchmark_window
from tests.examples import cases
from tests.ui.driving import LEFT, click_cell, click_heatmap, find, press, settled, table, type_text

ASSETS = Path(__file__).parent.parent / "assets"


def grabbed(window):
    buffer = QBuffer()
    settled(window).grab().save(buffer, "PNG")
    return Image.open(io.BytesIO(buffer.data().data())).convert("RGB")


def edit_frames(window):
    """Each frame with how long it stays, in ms."""
    yield grabbed(window), 1400
    click_cell(table(window, "w_q"), 4, 0)
    yield grabbed(window), 800
    for character in "-2":
        type_text(character)
        yield grabbed(window), 300 if character == "-" else 1200
    press("Return")
    click_cell(table(window, "w_q"), 4, 0)
    model = table(window, "w_q").model()
    for tenths in range(-16, 41, 4):
        model.setData(model.index(4, 0), str(tenths / 10))
        yield grabbed(window), 110
    click_heatmap(window.attention.canvas, 0, 2, 1)
    yield grabbed(window), 2600


def flow_frames(window):
    """A query is swept from one key to another, and then the clicker walks to the output."""
    load(window, "Three words")
    press("Ctrl+L")
    view = find(settled(window), "flow_view")
    yield grabbed(window), 1600
    start = view.box_of(Cell("w_q", 2, 0)).center().toPoint()
    QTest.mousePress(view, LEFT, Qt.KeyboardModifier.ControlModifier, start)
    yield grabbed(window), 700
    for pixels in (*range(-25, -201, -25), *range(-150, 1, 50)):
        QTest.mouseMove(view, start + QPoint(pixels, 0))
        yield grabbed(window), 900 if pixels == -200 else 160
    press("Escape")
    QTest.mouseRelease(view, LEFT)
    press("PgDown")
    for _ in range(8):
        press("PgDown")
        yield grabbed(window), 1500
    window.walk.end()
    press("Ctrl+L")


def load(window, title):
    load_preset(window.session, next(each for each in presets() if each.title.startswith(title)))
    window.notice.hide()


def animate(timed_frames, name):
    """One palette for all frames, so that each stores only what changed."""
    frames, durations = zip(*timed_frames, strict=True)
    together = Image.fromarray(np.vstack(frames[::3]))
    palette = together.quantize(255, Image.Quantize.MEDIANCUT)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(ASSETS / name, save_all=True, append_images=rest, duration=durations, loop=0)


def trained_xor(window):
    load(window, "XOR with a hidden")
    play = find(settled(window), "train_play")
    QTest.mouseClick(play, LEFT)
    while play.text() != "Play":
        QTest.qWait(100)


def checked(window):
    """Attention that forgot to scale."""
    load(window, "Three words")
    QApplication.clipboard().setText(str(compute(window.session.document.replace(scale=1)).weights.round(4)))
    press("Ctrl+K", "Ctrl+V")


def name_movers(window):
    [case] = cases("circuits")
    window.session.load("Open Model", open_model(case["model"], case["text"]))
    find(settled(window), "overview_tabs").setCurrentIndex(1)
    versus = find(settled(window), "why_versus")
    versus.setCurrentText("␣John")
    versus.activated.emit(versus.currentIndex())
    click_cell(find(settled(window), "model_overview"), 9, 6)
    QTest.qWait(500)


def grouped_queries(window):
    load(window, "Grouped")
    window.show_options()
    click_cell(table(settled(window), "output"), 1, 2)


def main():
    with benchmark_window() as window:
        window.resize(1280, 720)
        animate(edit_frames(window), "edit.gif")
        animate(flow_frames(window), "flow.gif")
    for name, arrange, theme in (
        ("network", trained_xor, "light"),
        ("check", checked, "light"),
        ("model", name_movers, "dark"),
        ("options", grouped_queries, "dark"),
    ):
        preferences().set("appearance", theme)
        with benchmark_window() as window:
            window.resize(1280, 720)
            window.activateWindow()
            arrange(settled(window))
            window.notice.hide()
            grabbed(window).save(ASSETS / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
