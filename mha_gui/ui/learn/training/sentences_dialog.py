"""The dialog in which a language model's text is typed or pasted."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from mha_gui.basics.errors import InputError
from mha_gui.learning.sentences import with_sentences
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.labels import named, plain_label

_ADVICE = "Type or paste sentences to learn from. With other words in them, the weights start afresh."


class SentencesDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sentences")
        self._session = session
        self._text = named(QPlainTextEdit(tabChangesFocus=True), "sentences_text", "Sentences")
        self._text.setPlainText("\n".join(session.document.sequences))
        self._problem = named(plain_label(wrap=True), "sentences_problem")
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        column = QVBoxLayout(self)
        for widget in (plain_label(_ADVICE, wrap=True), self._text, self._problem, buttons):
            column.addWidget(widget)
        self._problem.hide()
        self.resize(34 * self.fontMetrics().height(), 2 * parent.window().height() // 3)
        buttons.accepted.connect(self._use)
        buttons.rejected.connect(self.reject)

    def _use(self) -> None:
        """After a refusal the dialog stays open, so that the text is not lost."""
        if self._text.document().isModified():
            try:
                document = with_sentences(self._session.document, self._text.toPlainText())
            except InputError as error:
                self._problem.setText(str(error))
                self._problem.show()
                return
            if not self._session.edit("Edit Sentences", document):
                return
        self.accept()
