"""File > Export, Edit > Copy As, and copying the heatmaps. What writes a format loads when first used."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError, shape_text
from mha_gui.basics.progress import Cancelled, Progress
from mha_gui.document.keys import BIASES
from mha_gui.document.trace import Trace, compute
from mha_gui.formats.copy_as import STYLES, Labels, matrix_text
from mha_gui.ui.heatmaps.picture import picture_of
from mha_gui.ui.recovery.keeper import Keeper
from mha_gui.ui.shell.window import MainWindow
from mha_gui.ui.state.locations import ask_save_path, file_stem, last_folder
from mha_gui.ui.state.preferences import preferences
from mha_gui.ui.widgets.waiting import wait_for

if TYPE_CHECKING:
    from mha_gui.ui.exporting.drawing import Drawing

_FIGURES = {".png": "PNG image (*.png)", ".svg": "SVG drawing (*.svg)", ".pdf": "PDF drawing (*.pdf)"}
_FILES = {
    "&Spreadsheet with Formulas…": {".xlsx": "Excel workbook (*.xlsx)"},
    "Worked Example in &LaTeX…": {".tex": "LaTeX document (*.tex)"},
    "&PyTorch Script…": {".py": "Python script (*.py)"},
    "&NumPy Archive…": {".npz": "NumPy archive (*.npz)"},
}


def install(window: MainWindow) -> None:
    _ExportCommands(window)
    Keeper(window)


class _ExportCommands(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._folder: Path | None = None
        menus = window.menus
        export = menus.submenu("export", "&Export")
        menus.add(export, "&Figure…", partial(self._export, _FIGURES), "Ctrl+Shift+E")
        for text, filters in _FILES.items():
            menus.add(export, text, partial(self._export, filters))
        copy_as = menus.submenu("clipboard", "Copy &As")
        for style in STYLES:
            menus.add(copy_as, f"&{style}", partial(self._copy_as, style))
        copy_as.addSeparator()
        copy_as.addAction(menus.add("heads", "Copy &Heatmaps as Image", self._copy_image, "Ctrl+Shift+C"))

    def _export(self, filters: dict[str, str]) -> None:
        from mha_gui.formats import exports

        self._session.settle()
        sheet = self._session.sheet
        folder = self._folder or (sheet.path.parent if sheet.path else last_folder())
        suggestion = folder / (file_stem(sheet) + next(iter(filters)))
        if (path := ask_save_path(self._window, "Export", suggestion, filters)) is None:
            return
        self._folder = path.parent
        trace, figure = self._trace_job(), self._figure_job()

        def write(progress: Progress) -> None:
            if exports.is_figure(path):
                figure(progress).save(path, progress)
            else:
                exports.export(trace(progress), path, progress)

        with self._reporting(f"Exported {path.name}."):
            wait_for(self._window, "Exporting", write)

    def _copy_image(self) -> None:
        self._session.settle()
        figure = self._figure_job()
        with self._reporting("Copied the heatmaps as an image."):
            image = wait_for(self._window, "Drawing", lambda progress: figure(progress).image(progress))
            QApplication.clipboard().setImage(image)

    def _copy_as(self, style: str) -> None:
        self._session.settle()
        if (block := self._block()) is None:
            return
        name, values, labels = block
        with self._reporting(f"Copied {name}, {shape_text(values.shape)}, as {style}."):
            text = wait_for(self._window, "Copying", partial(matrix_text, values, style, labels))
            QApplication.clipboard().setText(text)

    def _block(self) -> tuple[str, Array, Labels] | None:
        """The selected cells, or the whole table or heatmap around a single one."""
        table, canvas = self._window.current_table(), self._window.attention.canvas
        if table.matrix_model.stale if table else canvas.stale:
            self._session.tell("That is still being computed. Copy it in a moment.")
        elif table:
            region, labels = table.selected_region(), table.grid.row_labels
            if region is None or len(region.rows) == len(region.columns) == 1:
                region = table.whole_region()
            labels = (
                labels[region.rows.start : region.rows.stop] if labels and table.step not in BIASES else None
            )
            return table.step, table.values_in(region), labels
        elif canvas.isVisible() and canvas.picture and canvas.cursor_spot:
            panel = canvas.picture.panels[canvas.cursor_spot.panel]
            return panel.title, panel.values, canvas.picture.row_labels
        else:
            self._session.tell("Click the table or heatmap to copy first.")
        return None

    def _trace_job(self) -> Callable[[Progress], Trace]:
        """The session's own trace may still be of an earlier document."""
        document, trace = self._session.document, self._session.trace
        return lambda progress: trace if trace.document is document else compute(document, trace, progress)

    def _figure_job(self) -> "Callable[[Progress], Drawing]":
        """What the heatmaps show: their step, heads, colour scale, baseline and zoom."""
        from mha_gui.ui.exporting.figure import Figure
        from mha_gui.ui.exporting.lines_figure import LinesFigure

        pane, trace, decimals = self._window.attention, self._trace_job(), preferences().decimals
        if (step := pane.step) == "lines":
            ticked = pane.line_heads
            return lambda progress: LinesFigure(trace(progress), ticked)
        heads = None if pane.enlarged_head is None else [pane.enlarged_head]
        view = (step, heads, pane.weight_scale, self._session.baseline)
        is_zoomed = pane.canvas.is_zoomed and not pane.canvas.stale
        layout = pane.canvas.arrangement() if is_zoomed else None
        cells = layout.cells if layout else None
        return lambda progress: Figure(picture_of(trace(progress), *view, progress), cells, decimals)

    @contextmanager
    def _reporting(self, success: str) -> Iterator[None]:
        try:
            with suppress(Cancelled):
                yield
                self._session.tell(success)
        except InputError as error:
            self._session.complain(str(error))
