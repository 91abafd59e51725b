"""The main window: it lays the views out and lets them share one session."""

from typing import TypeVar

from PySide6.QtCore import QByteArray, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QContextMenuEvent, QKeyEvent, QPalette, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QMenuBar, QStackedWidget, QWidget

from mha_gui.basics.cells import Cell, region_of
from mha_gui.document.trace import Trace
from mha_gui.learning.exercises import is_exercise
from mha_gui.ui.commands.menus import Menus
from mha_gui.ui.editing import tokens
from mha_gui.ui.editing.blocks import Block, HoldsCells
from mha_gui.ui.explaining.curtain import Curtain
from mha_gui.ui.explaining.formula_bar import FormulaBar
from mha_gui.ui.explaining.strip import Strip
from mha_gui.ui.explaining.walk_bar import WalkBar
from mha_gui.ui.exporting.exportable import Exportable
from mha_gui.ui.heatmaps.pane import AttentionPane
from mha_gui.ui.panes.inputs import InputsPane
from mha_gui.ui.panes.results import ResultsPane
from mha_gui.ui.shell.notice import Notice
from mha_gui.ui.shell.options import ByKind, OptionsPanel
from mha_gui.ui.shell.panels import Panels
from mha_gui.ui.shell.saving import Saver
from mha_gui.ui.shell.stage import Stage
from mha_gui.ui.shell.toolbar import Controls
from mha_gui.ui.state.history import Sheet
from mha_gui.ui.state.jobs import Worker
from mha_gui.ui.state.preferences import settings
from mha_gui.ui.state.session import Session
from mha_gui.ui.tables.step_table import StepTable
from mha_gui.ui.tables.table import MatrixTable
from mha_gui.ui.widgets.labels import excerpt, named, plain_label
from mha_gui.ui.widgets.layouts import vbox
from mha_gui.ui.widgets.splitter import Splitter
from mha_gui.ui.widgets.waiting import ProgressDialog

T = TypeVar("T")

_FRAME = QSize(8, 36)  # what a title bar and borders add; it is unknown until the window shows
_LOWEST_PANES = 200  # pixels; if they asked for more, a new bar would push the window off the screen
_OPTIONS = "Options"
_LONGEST_DESCRIPTION = 500


class MainWindow(QMainWindow):
    closing = Signal()
    """Unsaved work is dealt with, and the window is about to go."""

    def __init__(self, sheet: Sheet, trace: Trace | None = None) -> None:
        super().__init__()
        self.session = session = Session(sheet, self, trace)
        self.saver = Saver(self, session)
        self.menus = Menus(self, session.backlog.finish)
        self.controls = Controls(session)
        self.description = named(plain_label(wrap=True), "description")
        self.description.setContentsMargins(12, 2, 12, 6)
        self.curtain = Curtain(self)
        self.walk = WalkBar(session, self.curtain)
        self.formula = FormulaBar(session)
        self.inputs = InputsPane(session)
        self.attention = AttentionPane(session)
        self.results = ResultsPane(session)
        self.strip = Strip(session, self.curtain)
        self._lay_out()
        self.notice = Notice(self, clear_of=self.strip)
        self._focused: QWidget | None = None
        self.map: QWidget | None = None  # made when a document first has layers
        self.is_closed = False

        self.controls.options.clicked.connect(self.show_options)
        self.controls.presets.picked.connect(self._focus_first_table)
        self.panels.changed.connect(self._follow_panels)
        self.strip.led_to.connect(self._focus_view_of)
        self.walk.began.connect(self._describe)
        self.walk.ended.connect(self._end_walk)
        session.refused.connect(self._explain_refusal)
        session.told.connect(self.notice.say)
        session.document_changed.connect(self.notice.clear_problem)
        session.selection_changed.connect(self.notice.hide)
        session.document_changed.connect(self._mark_modified)
        session.history_changed.connect(self._describe)
        session.sheet_changed.connect(self._leave_toolbar)
        QApplication.instance().focusChanged.connect(self._note_focus)  # type: ignore[union-attr]
        self._describe()
        self._restore_layout()
        self.inputs.tables()[0].setFocus()

    def _lay_out(self) -> None:
        self.upper = QStackedWidget()
        """The attention pane, or the picture of another kind of layer."""
        self.upper.addWidget(self.attention)
        self.under = Splitter(Qt.Orientation.Horizontal, "under", {self.results: 1})
        """The results, and beside them the next token of a document that predicts one."""
        self._rows = Splitter(Qt.Orientation.Vertical, "rows", {self.upper: 69, self.under: 31})
        self.stage = Stage(self._rows, self.inputs)
        self._columns = Splitter(Qt.Orientation.Horizontal, "columns", {self.inputs: 45, self.stage: 55})
        self.panels = Panels(self.stage)
        self._sides = Splitter(Qt.Orientation.Horizontal, "sides", {self._columns: 1, self.panels: 0})
        self._sides.setMinimumHeight(_LOWEST_PANES)
        self.bars = vbox(self.description, self.walk)
        """Under the description, for a bar that a feature shows while it is in use."""
        self.setCentralWidget(page := QWidget())
        above = self.controls, self.bars, _rule(), self.formula, _rule()
        vbox(*above, (self._sides, 1), _rule(), self.strip, on=page, margins=0, spacing=0)

    @property
    def picture(self) -> QWidget:
        """The part of the upper pane that takes the keyboard."""
        pane = self.upper.currentWidget() or self.attention
        return self.attention.view if pane is self.attention else pane.focusProxy() or pane

    def current_table(self) -> MatrixTable | None:
        return self._with_keyboard(MatrixTable)

    def current_input(self) -> StepTable | None:
        """The current table, if it can be typed in."""
        return self._with_keyboard(StepTable)

    def current_cells(self) -> HoldsCells | None:
        return self._with_keyboard(HoldsCells)

    def current_block(self) -> Block | None:
        view = self.current_cells()
        return view.block() if view else None

    def _focus_view_of(self, cell: Cell) -> None:
        """Or typing would change the cell that was selected before."""
        for view in self.findChildren(QWidget):
            block = view.block() if isinstance(view, HoldsCells) and view.isVisible() else None
            if block and block.region == region_of(cell):
                view.setFocus()

    def _with_keyboard(self, kind: type[T]) -> T | None:
        """The widget of that kind that has the keyboard, or had it when a menu took it."""
        widget: QWidget | None = self.focusWidget()
        widget = self._focused if isinstance(widget, QMenuBar) else widget
        while widget is not None:
            if isinstance(widget, kind):
                return widget
            widget = widget.parentWidget()
        return None

    def add_map(self, bar: QWidget, view: QWidget) -> None:
        self.map = view
        self.bars.addWidget(bar)
        self.setTabOrder(self.controls.options, view)

    def add_overview(self, view: QWidget) -> None:
        """At the left, for a view that stands in for the input tables while they are hidden."""
        self._sides.insertWidget(0, view)
        self._sides.setStretchFactor(0, 1)
        self._sides.setCollapsible(0, True)
        self.panels.fit()

    def show_options(self, shown: bool = True) -> None:
        if shown:
            self.panels.open(_OPTIONS, lambda: ByKind(self.session, OptionsPanel), width=16)
        else:
            self.panels.close_panel(_OPTIONS)

    def toggle_heatmaps_only(self) -> None:
        """For a projector: the heatmaps take the room of every table."""
        only = self.inputs.isVisible() or (self.panels in self.stage.borrowers and self.under.isVisible())
        self.inputs.setVisible(not only)
        self.under.setVisible(not only)
        if only:
            self.picture.setFocus()

    def reset_layout(self) -> None:
        self.inputs.show()
        self.under.show()
        self._rows.reset()
        self._columns.reset()

    def _end_walk(self) -> None:
        self.attention.show_step("weights")
        self.results.tabs.setCurrentIndex(0)
        self._describe()

    def _follow_panels(self) -> None:
        self.controls.options.setChecked(self.panels.current == _OPTIONS)

    def _leave_toolbar(self) -> None:
        """What is typed next is meant for the new document's first table, and not for its sizes."""
        is_browsing = self.controls.presets.hasFocus() and self.controls.presets.currentIndex() >= 0
        if self.controls.isAncestorOf(self.focusWidget()) and not is_browsing:
            self._focus_first_table()

    def _focus_first_table(self) -> None:
        (self.inputs.tables()[0] if self.inputs.isVisible() else self.picture).setFocus()

    def _note_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        if isinstance(new, QMenuBar):
            self._focused = old

    def _explain_refusal(self, message: str) -> None:
        self.notice.say(message, True, self.focusWidget())

    def _describe(self) -> None:
        sheet = self.session.sheet
        if (title := f"{sheet.name.replace('[*]', '[*][*]')}[*] – mha-gui") != self.windowTitle():
            self.setWindowTitle(title)
        self._mark_modified()
        text = " ".join(sheet.document.description[: 100 * _LONGEST_DESCRIPTION].split())
        text = "" if sheet.model else text  # a model's input text takes the description's place
        self.description.setText(excerpt(text, _LONGEST_DESCRIPTION))
        self.description.setVisible(bool(text) and (self.walk.isHidden() or is_exercise(sheet.document)))

    def _mark_modified(self) -> None:
        session = self.session
        is_modified = session.sheet.modified or session.document is not session.sheet.document
        if is_modified != self.isWindowModified():  # Qt would set the title again
            self.setWindowModified(is_modified)

    def _restore_layout(self) -> None:
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(QSize(1440, 900)))
        if isinstance(geometry := settings().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        for splitter in (self._rows, self._columns):
            if isinstance(state := settings().value(splitter.objectName()), QByteArray):
                splitter.restoreState(state)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            if self.notice.isHidden():
                self.session.select(None)
            self.notice.hide()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        target = self.childAt(event.pos()) if by_mouse else self.focusWidget()
        table = self.current_table()
        if target is not None and self.attention.isAncestorOf(target):
            self.menus.pop_up(("heads", "baseline", "figure"), event.globalPos())
        elif table is not None and target is not None and table.isAncestorOf(target):
            fill = ("fill",) if self.current_input() else ()
            rows = ("tokens",) if tokens.field_of(self.current_input()) else ()
            self.menus.pop_up(("clipboard", *fill, *rows), event.globalPos())
        elif (
            isinstance(focused := self.focusWidget(), Exportable) and target and focused.isAncestorOf(target)
        ):
            cells = ("clipboard", "fill") if self.current_block() else ()
            self.menus.pop_up((*cells, "figure"), event.globalPos())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.panels.fit()

    def showEvent(self, event: QShowEvent) -> None:
        self.is_closed = False

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.is_closed:
            return
        if waits := [dialog for dialog in self.findChildren(ProgressDialog) if dialog.isVisible()]:
            waits[-1].close()  # so Ctrl+C in the terminal cancels the work, unless it is a save
            event.ignore()
            return
        self.session.settle()
        if not self.saver.may_leave(self.session.unsaved):
            event.ignore()
            return
        self.is_closed = True
        self.stage.withdraw(self.stage.currentWidget())  # the layout to remember is the usual one
        stored = settings()
        stored.setValue("geometry", self.saveGeometry())
        for splitter in (self._rows, self._columns):
            stored.setValue(splitter.objectName(), splitter.saveState())
        self.closing.emit()
        workers = self.findChildren(Worker)
        for worker in workers:
            worker.cancel()
        for worker in workers:
            worker.shut_down()


def _rule() -> QWidget:
    rule = QWidget(autoFillBackground=True)
    rule.setBackgroundRole(QPalette.ColorRole.Mid)
    rule.setFixedHeight(1)
    return rule
