"""The open layer of a session, seen as a document of its own with the step names of a plain one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from mha_gui.basics.cells import Cell, Region
from mha_gui.document.document import Document
from mha_gui.document.opening import opened, with_opened
from mha_gui.document.trace import Trace
from mha_gui.layers.layer import Layer

if TYPE_CHECKING:
    from mha_gui.ui.state.session import Change, Session

T = TypeVar("T")
Address = TypeVar("Address", Cell, Region)


class OpenLayer:
    """It mirrors the session's `document`, `trace`, `selection` and edits, and shares its signals.

    For a plain document all of these are the session's own.
    """

    def __init__(self, session: "Session") -> None:
        self._session = session
        self._made: dict[str, tuple[object, str, object]] = {}

    @property
    def path(self) -> str:
        return self.part.path

    def path_in(self, document: Document) -> str:
        """The chosen layer if the document has it, or else its first attention layer, or else its first."""
        if (chosen := self._session.chosen_layer) in document.parts:
            return chosen
        attention = (path for path, layer in document.parts.items() if layer.type == "attention")
        return next(attention, document.layer_of("x").path)

    @property
    def part(self) -> Layer:
        """As it stands in the whole document: its type, and its steps under their whole names."""
        document, chosen = self._session.document, self._session.chosen_layer
        return document.parts.get(chosen or "") or document.parts[self.path_in(document)]

    @property
    def document(self) -> Document:
        """If its input is computed, `x` is zeros here; `trace.document` has the real one."""
        whole = self._session.document
        return self._remembered("document", whole, self.path, partial(opened, whole))

    @property
    def trace(self) -> Trace:
        """While the session is busy it is an earlier one, and may be of another type of layer."""
        whole = self._session.trace
        return self._remembered("trace", whole, self.path_in(whole.document), whole.opened)

    @property
    def baseline(self) -> Trace | None:
        if (whole := self._session.baseline) is None:
            self._made.pop("baseline", None)
            return None
        return self._remembered("baseline", whole, self.path_in(whole.document), whole.opened)

    @property
    def selection(self) -> Cell | None:
        return self._session.selection and self.local(self._session.selection)

    @property
    def lit(self) -> Sequence[Region]:
        return [region for region in map(self.local, self._session.lit) if region]

    def local(self, address: Address) -> Address | None:
        """Under its name within the layer. None if it belongs to another."""
        part = self.part
        if address.step == part.x.name:
            return address._replace(step="x")
        name = address.step.removeprefix(part.prefix)
        return (
            address._replace(step=name)
            if address.step.startswith(part.prefix) and name in part.steps
            else None
        )

    def whole(self, address: Address) -> Address:
        """The inverse of `local`."""
        name = self.part.prefix + address.step
        step = self._session.document.graph.named.get(name)
        return address._replace(step=step.name if step else name)

    def select(self, cell: Cell | None, *, reveal: bool = False) -> None:
        self._session.select(cell and self.whole(cell), reveal=reveal)

    def edit(self, text: str, change: "Change", *, may_grow: bool = False) -> bool:
        return self._session.edit(text, partial(self._changed, change), may_grow=may_grow)

    def preview(self, text: str, change: "Change") -> bool:
        return self._session.preview(text, partial(self._changed, change))

    def _changed(self, change: "Change", document: Document) -> Document:
        path = self.path_in(document)
        before = opened(document, path)
        return with_opened(document, path, before, change(before) if callable(change) else change)

    def _remembered(self, what: str, whole: object, path: str, make: Callable[[str], T]) -> T:
        if self._made.get(what, ())[:2] != (whole, path):
            self._made[what] = (whole, path, make(path))
        return self._made[what][2]  # type: ignore[return-value]
