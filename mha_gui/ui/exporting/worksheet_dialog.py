"""Choosing which steps a worksheet leaves blank, and whether to save or print it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from mha_gui.document.document import Document
from mha_gui.explaining.naming import step_title
from mha_gui.ui.exporting.worksheet import steps_to_fill

SAVE, PRINT = 1, 2


def ask_for_worksheet(parent: QWidget, document: Document) -> tuple[int, list[str]]:
    """`SAVE`, `PRINT` or 0 to do neither, and the steps to leave blank."""
    dialog, names = QDialog(parent), steps_to_fill(document)
    dialog.setWindowTitle("Worksheet")
    steps, label = QListWidget(), QLabel("&Leave these steps blank. The answer key follows on later pages.")
    label.setBuddy(steps)
    items = [QListWidgetItem(step_title(document, name), steps) for name in names]
    for item in items:
        item.setCheckState(Qt.CheckState.Checked)
    steps.setCurrentRow(0)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    saving = buttons.addButton("&Save as PDF…", QDialogButtonBox.ButtonRole.AcceptRole)
    printing = buttons.addButton("&Print…", QDialogButtonBox.ButtonRole.ActionRole)
    printing.clicked.connect(lambda: dialog.done(PRINT))
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    column = QVBoxLayout(dialog)
    for widget in (label, steps, buttons):
        column.addWidget(widget)
    saving.setDefault(True)
    choice = dialog.exec()
    blank = [
        name for name, item in zip(names, items, strict=True) if item.checkState() == Qt.CheckState.Checked
    ]
    dialog.deleteLater()
    return choice, blank
