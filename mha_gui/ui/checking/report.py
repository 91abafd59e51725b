"""A diagnosis in words, as the panel shows it."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QLabel

from mha_gui.checking.diagnosis import STEP_TITLES
from mha_gui.checking.mistake import Mistake
from mha_gui.ui.widgets.labels import named
from mha_gui.ui.widgets.theme import theme_of


class Verdict(QLabel):
    """The answer in one sentence, and a card for each mistake."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        named(self, "check_verdict")
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._said: tuple[str, bool, Sequence[Mistake]] = ("", True, ())

    def say(self, headline: str, is_good: bool, mistakes: Sequence[Mistake] = ()) -> None:
        self._said = (headline, is_good, mistakes)
        theme = theme_of(self)
        colour = (theme.good if is_good else theme.problem).name()
        cards = "".join(_card(mistake, theme.quiet.name()) for mistake in mistakes)
        self.setText(f'<div style="color: {colour}"><b>{escape(headline)}</b></div>{cards}')
        self.setAccessibleName(" ".join([headline, *(mistake.name for mistake in mistakes)]))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.say(*self._said)


def _card(mistake: Mistake, quiet: str) -> str:
    rows = "".join(
        f'<tr><td style="color: {quiet}; padding-right: 8px">{label}</td><td>{escape(text)}</td></tr>'
        for label, text in (("right", mistake.right), ("wrong", mistake.wrong), ("fix", mistake.fix))
    )
    return (
        f'<div style="margin-top: 6px"><b>{escape(mistake.name)}</b>. '
        f'It departs at {STEP_TITLES[mistake.step]}.</div><table cellspacing="0">{rows}</table>'
    )
