"""Controls made from the declarations of a layer's keys, and a holder that follows the open layer's kind."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFormLayout, QVBoxLayout, QWidget

from mha_gui.document.document import Document
from mha_gui.layers import KINDS
from mha_gui.layers.checks import Flag, Numbers, OneOf, Real, Whole
from mha_gui.layers.declaration import Key
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.labels import named, plain_label, tooltip
from mha_gui.ui.widgets.settings import NumberField, Scope, Selector, Switch


def control_for(scope: Scope, key: Key) -> QWidget | None:
    """None for a key that is edited in a table."""
    control: QWidget
    scope, name = Scope(scope.session, scope.kind), key.name  # an option may depend on other layers
    if isinstance(key.check, Flag):
        control = Switch(scope, name, lambda d: scope.get(name), lambda d, on: scope.with_key(d, name, on))
    elif isinstance(key.check, Numbers) and not key.required:
        control = Switch(scope, name, lambda d: scope.get(name) is not None, partial(_with_array, scope, key))
    elif isinstance(key.check, Whole | Real):
        control = NumberField(scope, key.name)
    elif isinstance(key.check, OneOf):
        control = Selector(scope, key.name, key.check.titles)
    else:
        return None
    control.setToolTip(tooltip(key.help))
    return named(control, key.name, key.name)


def _with_array(scope: Scope, key: Key, document: Document, on: bool) -> Document:
    """It starts blank, with the fewest axes that it may have."""
    assert isinstance(key.check, Numbers)
    axes, roles = scope.session.layer.part.axes, key.axes[-min(key.check.depths) :]
    shape = [axes[role].size if role in axes else document.num_queries for role in roles]
    return scope.with_key(document, key.name, np.full(shape, key.blank) if on else None)


class DeclaredRows(QObject):
    """Adds a row to the form for each of these keys, and shows it while it applies."""

    def __init__(self, scope: Scope, names: Iterable[str], form: QFormLayout) -> None:
        super().__init__(form)
        self._scope, self._form = scope, form
        self._rows: list[tuple[Key, QWidget]] = []
        for key in map(KINDS[scope.kind or ""].keys.__getitem__, names):
            if control := control_for(scope, key):
                self._rows.append((key, control))
                if isinstance(control, Switch):
                    form.addRow(control)
                else:
                    form.addRow(key.name, control)
        if not self._rows:
            self._form.addRow(plain_label("This layer has no further options.", quiet=True))
        scope.session.document_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        if self._scope.applies:
            for key, control in self._rows:
                if control.isHidden() == (shown := key.applies(self._scope.session.layer.part)):
                    self._form.setRowVisible(control, shown)


class ByKind(QWidget):
    """Shows what `make` gives for the open layer's kind. Each is made when it is first needed."""

    def __init__(
        self, session: Session, make: Callable[[Scope], QWidget], after: QWidget | None = None
    ) -> None:
        """Tab goes to its controls `after` that one."""
        super().__init__()
        self._session, self._make, self._after = session, make, after
        self._pages: dict[str, QWidget] = {}
        self._kind = ""
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        session.document_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        if (kind := self._session.layer.part.type) == self._kind:
            return
        if self._kind:
            self._pages[self._kind].hide()
        if kind not in self._pages:
            self._pages[kind] = self._make(Scope(self._session, kind, alone=True))
            self._column.addWidget(page := self._pages[kind])
            if self._after and self._kind:
                controls = page.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
                for control in reversed(controls):
                    self.setTabOrder(self._after, control)
        self._kind = kind
        self._pages[kind].show()
