"""The main area of the window, which a task may borrow for its own picture."""

from PySide6.QtWidgets import QStackedWidget, QWidget


class Stage(QStackedWidget):
    """It shows `home`, the heatmaps and results, unless a view is presented in their place."""

    def __init__(self, home: QWidget, inputs: QWidget) -> None:
        super().__init__()
        self._inputs = inputs
        self._hid_inputs = False
        self.addWidget(home)

    def present(self, view: QWidget) -> None:
        """The view takes the inputs' room too, until the user asks for them."""
        if self.currentWidget() is view:
            return
        self.withdraw(self.currentWidget())
        self._hid_inputs = not self._inputs.isHidden()
        self._inputs.hide()
        self.setCurrentIndex(self.addWidget(view))

    def withdraw(self, view: QWidget | None) -> None:
        """Nothing happens unless this view is the one presented."""
        if view is not None and self.indexOf(view) > 0:
            self.removeWidget(view)
            self._inputs.setVisible(self._hid_inputs or not self._inputs.isHidden())

    def toggle_inputs(self) -> None:
        self._inputs.setVisible(self._inputs.isHidden())
