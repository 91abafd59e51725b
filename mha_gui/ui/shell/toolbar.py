"""The toolbar: a preset, the three sizes, causal, and the way to more."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLabel, QPushButton, QWidget

from mha_gui.basics import limits
from mha_gui.basics.errors import counted
from mha_gui.document import resizing
from mha_gui.document.document import Document
from mha_gui.document.variants import active_variants
from mha_gui.formats.presets import Preset, examples_by_group, presets
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.choices import Choice
from mha_gui.ui.widgets.labels import Readout, named
from mha_gui.ui.widgets.settings import Spinner, Switch


def load_preset(session: Session, preset: Preset) -> None:
    """Edits that it covers stay one Undo away, and still count as unsaved work."""
    session.settle()
    covered = session.sheet
    if covered.origin == preset and not covered.modified and covered.path is None:
        return
    if session.load(f"Load {preset.title}", preset.load(), origin=preset) and covered.modified:
        session.tell(f"Undo brings back your edits to {covered.name}.")


class Controls(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.presets = named(Choice(), "presets", "Preset")
        self.presets.setMaxVisibleItems(40)
        self.presets.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.presets.setMinimumContentsLength(14)
        self.presets.setMaximumWidth(420)
        self.presets.setPlaceholderText("Choose an example")
        self._list_presets()
        tokens = Spinner(
            session,
            "tokens",
            lambda document: document.num_queries,
            resizing.with_token_count,
            lambda document: range(1, limits.MAX_TOKENS + 1),
        )
        width = Spinner(session, "width", lambda document: document.width, self._with_width, _widths)
        heads = Spinner(
            session,
            "num_heads",
            lambda document: document.num_heads,
            resizing.with_num_heads,
            resizing.valid_head_counts,
        )
        causal = Switch(session, "causal", lambda d: d.causal, lambda d, on: d.replace(causal=on))
        causal.setToolTip("No token may attend to a later one")
        self.more = named(QPushButton("More…"), "more")
        self.more.setCheckable(True)
        self.more.setToolTip("Masks, scale, positions, shared heads, cross-attention, biases")
        self._variants = Readout("Variants that are on")
        self._variants.colour = "quiet"
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 6, 12, 4)
        row.addWidget(self.presets, 3)
        for spinner in (tokens, width, heads):
            row.addSpacing(10)
            label = QLabel(spinner.accessibleName())
            label.setBuddy(spinner)
            row.addWidget(label)
            row.addWidget(spinner)
        row.addSpacing(10)
        row.addWidget(causal)
        row.addSpacing(6)
        row.addWidget(self.more)
        row.addWidget(self._variants, 3)
        self.presets.currentIndexChanged.connect(self._choose)
        self.presets.activated.connect(self._choose)  # choosing the open preset again resets it
        session.document_changed.connect(self._refresh)
        session.history_changed.connect(self._name_sheet)
        self._refresh()
        self._name_sheet()

    def _list_presets(self) -> None:
        model = QStandardItemModel(self.presets)
        for group, members in examples_by_group().items():
            title = QStandardItem(group.upper())
            title.setFlags(Qt.ItemFlag.NoItemFlags)
            model.appendRow(title)
            for preset in members:
                model.appendRow(QStandardItem(preset.title))
        self.presets.setModel(model)
        self.presets.view().setMinimumWidth(self.presets.view().sizeHintForColumn(0) + 40)

    def _choose(self, index: int) -> None:
        title = self.presets.itemText(index)
        if preset := next((preset for preset in presets() if preset.title == title), None):
            load_preset(self._session, preset)
        self._name_sheet()

    def _name_sheet(self) -> None:
        sheet = self._session.sheet
        preset = sheet.origin if sheet.path is None else None
        index = self.presets.findText(preset.title) if isinstance(preset, Preset) else -1
        with QSignalBlocker(self.presets):
            self.presets.setCurrentIndex(index)

    def _with_width(self, document: Document, width: int) -> Document:
        resized = resizing.with_width(document, width)
        if resized.num_heads != document.num_heads:
            heads = counted(resized.num_heads, "head")
            self._session.tell(
                f"A width of {width} does not split into {document.num_heads} heads, so it has {heads}."
            )
        return resized

    def _refresh(self) -> None:
        self._variants.setText(" · ".join(active_variants(self._session.document)))


def _widths(document: Document) -> range:
    step = resizing.width_step(document)
    return range(step, limits.MAX_WIDTH + 1, step)
