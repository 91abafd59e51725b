"""The strip along the bottom: the arithmetic of the selected number, and the trail that led to it."""

import math

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QWidget

from mha_gui.basics.cells import Cell, Region
from mha_gui.document.trace import Trace
from mha_gui.explaining.effects import Move, largest_moves
from mha_gui.explaining.lookup import exists, value_of
from mha_gui.explaining.naming import cell_name
from mha_gui.ui.drawing.fonts import size_of
from mha_gui.ui.explaining.boxes import Box, paragraphs
from mha_gui.ui.explaining.curtain import Curtain
from mha_gui.ui.explaining.linked_text import LinkedText
from mha_gui.ui.explaining.typesetter import Typesetter
from mha_gui.ui.explaining.wording import Edit, Wording
from mha_gui.ui.state.computing import is_instant
from mha_gui.ui.state.preferences import preferences
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.buttons import tool_button
from mha_gui.ui.widgets.labels import named
from mha_gui.ui.widgets.layouts import hbox

_INVITATION = "Type over any number and watch everything follow. Select one to see where it came from"
_SCALES = (1.1, 0.93)  # of the window's font: the second is for arithmetic that would need another line
_LINES = 5.3  # the usual height in font sizes, which holds a fraction and a sentence
_LONGEST_TRAIL = 4


class Strip(QWidget):
    led_to = Signal(object)
    """A link selected this `Cell`, and the keyboard is not here to follow the next."""

    def __init__(self, session: Session, curtain: Curtain) -> None:
        super().__init__()
        self._session, self._curtain = session, curtain
        self._trail: list[Cell] = []  # the cells that links have led away from
        self._offers: dict[str, QAction] = {}
        self._following = False
        self._scale = 0
        self._committed = session.trace  # from before any typing that is under way
        self._edit: Edit | None = None
        # It runs until the keystroke that kept an edit is over.
        self._just_edited = QTimer(self, singleShot=True)
        self.text = named(LinkedText(self._name_of), "explanation", "Explanation")
        self.text.followed.connect(self._follow)
        self.back = tool_button("‹ Back", "back", self.go_back, "Back to the number you came from (Alt+Left)")
        self.back.hide()
        hbox((self.text, 1), self.back, on=self, margins=(8, 0, 8, 0))
        session.selection_changed.connect(self._selected)
        session.trace_changed.connect(self._recomputed)
        session.history_changed.connect(self._note_edit)
        for signal in (preferences().changed, curtain.changed, self.text.reshaped, session.sheet_changed):
            signal.connect(self._start_afresh)
        self._start_afresh()

    def offer(self, commands: dict[str, QAction]) -> None:
        """While nothing is selected, these words are links to their commands."""
        self._offers = commands
        self._refresh()

    def go_back(self) -> None:
        if self._trail:
            self._go_to(self._trail.pop())

    def _follow(self, link: Cell | int | QAction) -> None:
        """A link is a cell, a place in the trail, or a command."""
        if isinstance(link, QAction):
            link.trigger()
        elif isinstance(link, int):
            del self._trail[link + 1 :]
            self.go_back()
        elif origin := self._edit.own.cell if self._edit else self._session.selection:
            self._trail += [origin] * (origin != link)
            self._go_to(link)

    def _go_to(self, cell: Cell) -> None:
        self._following, self._edit = True, None
        is_same = cell == self._session.selection
        self._session.select(cell, reveal=exists(self._session.trace, cell))
        if is_same:
            self._selected()
        if not self.isAncestorOf(self.window().focusWidget()):
            self.led_to.emit(cell)
        self._following = False

    def _name_of(self, link: Cell | int | QAction) -> str:
        if isinstance(link, QAction):
            return f"{link.toolTip()}  {link.shortcut().toString()}".strip()
        return cell_name(self._session.trace.document, self._trail[link] if isinstance(link, int) else link)

    def _selected(self) -> None:
        cell, edit = self._session.selection, self._edit
        by_key = self._just_edited.isActive() and QApplication.mouseButtons() == Qt.MouseButton.NoButton
        is_moving_on = by_key and edit and cell and cell.step == edit.own.cell.step  # as Enter does
        if not is_moving_on:
            self._edit = None
        if not self._following:
            self._trail.clear()
        self.back.setVisible(bool(self._trail))
        self._scale = 0
        self._refresh()
        if cell is not None:
            self.text.announce(self.text.toPlainText())

    def _recomputed(self) -> None:
        session = self._session
        self._edit = None
        if not is_instant(session.trace.document):  # too large to keep a second trace of
            self._committed = session.trace
        if session.selection or session.busy or not self.text.toPlainText().startswith(_INVITATION):
            self._refresh()

    def _note_edit(self) -> None:
        session, before = self._session, self._committed
        self._committed = session.trace
        if (
            not session.busy
            and session.selection
            and (edit := _edit_of(session.selection, before, session.trace))
        ):
            self._edit = edit
            self._just_edited.start()
            self._refresh()
            self.text.announce(self.text.toPlainText())

    def _start_afresh(self) -> None:
        self._scale = 0
        self._refresh(may_shrink=True)

    def _refresh(self, *, may_shrink: bool = False) -> None:
        """It grows to hold its text, and keeps that height, so that the tables do not jump on every click."""
        usual = round(_LINES * self.text.modest_size)
        held = (
            usual if may_shrink or self._session.selection is None else max(self.text.minimumHeight(), usual)
        )
        box, lit = self._typeset()
        if box.height + 4 > held and not self._scale:
            self._scale = 1
            box, lit = self._typeset()
        self.text.show_box(box)
        self.text.setFixedHeight(max(held, math.ceil(box.height) + 4))
        self._session.light(lit)

    def _typeset(self) -> tuple[Box, tuple[Region, ...]]:
        session, font, room = self._session, self.text.font(), self.text.room
        cell, plain = session.selection, Typesetter(tuple(font.families()), size_of(font), room=room)
        if session.busy:
            return plain.text("Computing…"), ()
        if cell is None or not exists(session.trace, cell):
            line = plain.words(_INVITATION, "quiet")
            for place, (words, action) in enumerate(self._offers.items(), 1):
                joint = ", or " if place == len(self._offers) else ", "
                line += [plain.text(joint, "quiet"), plain.text(words, "selected", link=action)]
            return paragraphs([[*line, plain.text(".", "quiet")]], room, 3), ()
        setter = Typesetter(plain.families, plain.size * _SCALES[self._scale], preferences().decimals, room)
        wording = Wording(session.trace, setter, self._curtain.hides)
        edit = self._edit if self._committed is session.trace else None  # a newer trace may be unannounced
        line, words, lit = wording.of_edit(edit) if edit else wording.of_cell(cell, session.baseline)
        below = [plain.text("… › ", "quiet")] if len(self._trail) > _LONGEST_TRAIL else []
        for place, earlier in list(enumerate(self._trail))[-_LONGEST_TRAIL:]:
            if exists(session.trace, earlier):
                below += [
                    plain.text(wording.name(earlier), "selected", link=place),
                    plain.text(" › ", "quiet"),
                ]
        return paragraphs([line, below + plain.words(words, "quiet")], room, 5), lit


def _edit_of(cell: Cell, before: Trace, after: Trace) -> Edit | None:
    """If the cell is an input that was changed, and the computation is otherwise built alike."""
    if before is after or not exists(after, cell) or after.find(cell.step).operation is not None:
        return None
    old, new = ([(step.name, step.axes) for step in each.document.graph.steps] for each in (before, after))
    if old != new:
        return None
    own = Move(cell, value_of(before, cell), value_of(after, cell))
    return None if own.before == own.after else Edit(own, largest_moves(before, after, cell.step))
