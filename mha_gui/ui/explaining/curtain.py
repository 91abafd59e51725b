"""Which results are hidden, so that students can predict them first."""

from PySide6.QtCore import QObject, Signal

from mha_gui.engine.graph import Step


class Curtain(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_down = False
        self._shown: set[str] = set()

    def hides(self, step: Step) -> bool:
        return self.is_down and step.operation is not None and step.name not in self._shown

    def lower(self, is_down: bool) -> None:
        self.is_down = is_down
        self.cover_again()

    def uncover(self, step: Step) -> None:
        self._shown.add(step.name)
        self.changed.emit()

    def cover_again(self) -> None:
        self._shown.clear()
        self.changed.emit()
