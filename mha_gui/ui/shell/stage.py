"""The main area of the window, which a task may borrow for its own picture."""

from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget


class Stage(QStackedWidget):
    """It shows `home`, the heatmaps and results, unless a view is presented in their place."""

    def __init__(self, home: QWidget, inputs: QWidget) -> None:
        super().__init__()
        self._inputs = inputs
        self.borrowers: set[object] = set()  # who has the inputs' room
        self.addWidget(home)
        self._home = home
        self.currentChanged.connect(self._weigh_home)

    def present(self, view: QWidget) -> None:
        """The view takes the inputs' room too, until the user asks for them."""
        if self.currentWidget() is view:
            return
        self.withdraw(self.currentWidget())
        self.borrow_inputs(self, True)
        self.setCurrentIndex(self.addWidget(view))

    def withdraw(self, view: QWidget | None) -> None:
        """Nothing happens unless this view is the one presented."""
        if view is not None and self.indexOf(view) > 0:
            self.removeWidget(view)
            self.borrow_inputs(self, False)

    def borrow_inputs(self, borrower: object, wanted: bool) -> None:
        """The inputs come back when the last borrower has done, unless the user had hidden them."""
        if wanted and (self.borrowers or not self._inputs.isHidden()):
            self.borrowers.add(borrower)
            if self._inputs.isAncestorOf(self.window().focusWidget() or self):
                self.setFocus()  # Qt would tab to another table, which selects one of its cells
            self._inputs.hide()
        elif not wanted and borrower in self.borrowers:
            self.borrowers.remove(borrower)
            if not self.borrowers:
                self._inputs.show()

    def _weigh_home(self, index: int) -> None:
        """A stack is as large as its largest page, shown or not, unless that page's size is ignored."""
        policy = QSizePolicy.Policy.Ignored if index > 0 else QSizePolicy.Policy.Preferred
        self._home.setSizePolicy(policy, policy)

    def toggle_inputs(self) -> None:
        self._inputs.setVisible(self._inputs.isHidden())
