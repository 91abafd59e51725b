"""make screenshots: the README's pictures, grabbed from the real window while it is typed in."""

import io
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QBuffer

from mha_gui.formats.presets import presets
from mha_gui.ui.shell.preset_chooser import load_preset
from mha_gui.ui.state.preferences import preferences
from tests.benchmarks.windows import benchmark_window
from tests.ui.driving import click_cell, click_heatmap, press, settled, table, type_text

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


def main():
    with benchmark_window() as window:
        window.resize(1280, 720)
        frames, durations = zip(*edit_frames(window), strict=True)
        palette = frames[-1].quantize(255, Image.Quantize.MAXCOVERAGE)
        first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
        first.save(ASSETS / "edit.gif", save_all=True, append_images=rest, duration=durations, loop=0)

        preferences().set("appearance", "dark")
        load_preset(window.session, next(each for each in presets() if each.title.startswith("Grouped")))
        window.show_variants()
        window.notice.hide()
        click_cell(table(settled(window), "output"), 1, 2)
        grabbed(window).save(ASSETS / "variants.png", optimize=True)


if __name__ == "__main__":
    main()
