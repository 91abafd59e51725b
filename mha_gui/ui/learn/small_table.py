"""A few computed figures under their headings."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from mha_gui.ui.widgets.labels import named


class SmallTable(QLabel):
    """It can be selected and copied. Its cells are markup, so never a user's text."""

    def __init__(self, name: str, spoken_name: str) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        named(self, name, spoken_name)

    def show_rows(self, rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> None:
        def line(cells: Sequence[str], tag: str) -> str:
            sides = ["left", *["right"] * (len(cells) - 1)]
            return "".join(
                f'<{tag} align="{side}" valign="bottom">{cell}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )

        lines = [*([line(header, "th")] if header else []), *(line(row, "td") for row in rows)]
        body = "".join(f"<tr>{each}</tr>" for each in lines)
        self.setText(f'<table width="100%" cellspacing="0" cellpadding="2">{body}</table>')
