"""What makes a view or a plot exportable as a figure."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint
from PySide6.QtGui import QPainter, QPalette, QPicture
from PySide6.QtWidgets import QWidget

from mha_gui.ui.widgets.theme import Theme, palette_of

if TYPE_CHECKING:
    from mha_gui.ui.exporting.figure import Figure


class Exportable:
    """A widget that lists this among its bases is offered by Export > Figure and Copy as Image.

    It should take its colours from `theme_of`, and accept the focus, which is how a user chooses it.
    """

    stale = False
    """While true, what it shows is out of date, and an export waits."""

    def figure(self, theme: Theme) -> "Figure":
        """The widget as it is on screen. Override this for a figure that does not depend on the window."""
        from mha_gui.ui.exporting.figure import Figure

        assert isinstance(self, QWidget)
        recording = QPicture()
        self.setPalette(palette_of(theme))
        try:
            with QPainter(recording) as painter:
                QWidget.render(self, painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
        finally:
            self.setPalette(QPalette())

        def replay(painter: QPainter, _: object) -> None:
            device = painter.device()  # Qt would rescale a recording from the screen's dpi to the device's
            painter.scale(*[recording.logicalDpiX() / device.logicalDpiX()] * 2)
            painter.drawPicture(0, 0, recording)

        return Figure(self.accessibleName(), self.rect(), theme, replay)


def chosen_exportable(window: QWidget) -> Exportable | None:
    """The one that has the focus, or else the largest in sight."""
    shown = [
        each for each in window.findChildren(QWidget) if isinstance(each, Exportable) and each.isVisible()
    ]
    focused = window.focusWidget()

    def rank(widget: QWidget) -> tuple[bool, int]:
        return focused is not None and widget.isAncestorOf(focused), widget.width() * widget.height()

    return max(shown, key=rank, default=None)
