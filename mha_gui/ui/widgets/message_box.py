"""Asking a question that has to be answered first."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

Role = QMessageBox.ButtonRole


def ask(
    parent: QWidget, title: str, text: str, answers: Mapping[str, Role], dismissal: str = "Cancel"
) -> str:
    """The answer chosen, without its &. Enter gives the first harmless one, and Esc the dismissal."""
    box = QMessageBox(QMessageBox.Icon.Question, title, text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    roles = {**answers, dismissal: Role.RejectRole}
    buttons = {box.addButton(answer, role): answer for answer, role in roles.items()}
    box.setDefaultButton(next(each for each in buttons if box.buttonRole(each) != Role.DestructiveRole))
    box.exec()
    box.deleteLater()
    return next((text for each, text in buttons.items() if each is box.clickedButton()), dismissal).replace(
        "&", ""
    )
