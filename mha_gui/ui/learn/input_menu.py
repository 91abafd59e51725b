"""A button whose menu ticks some of the document's inputs, to train them or to lock them."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton

from mha_gui.ui.widgets.labels import named


class InputMenu(QPushButton):
    """An input whose tick is None cannot be chosen."""

    def __init__(
        self,
        name: str,
        text: str,
        ticks: Callable[[], Mapping[str, bool | None]],
        flip: Callable[[str], object],
    ) -> None:
        super().__init__(text)
        named(self, name)
        self._ticks, self._flip = ticks, flip
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._list)
        self._menu.triggered.connect(self._choose)
        self.setMenu(self._menu)

    def _list(self) -> None:
        self._menu.clear()
        for name, tick in self._ticks().items():
            action = self._menu.addAction(name)
            action.setData(name)
            action.setCheckable(True)
            action.setChecked(bool(tick))
            action.setEnabled(tick is not None)

    def _choose(self, action: QAction) -> None:
        self._flip(action.data())
