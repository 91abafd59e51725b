"""Where a sheet sits in a model. Undo brings it back with the sheet."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import ref

from mha_gui.document.document import Document
from mha_gui.pretrained.former.edits import Edits, edits_between
from mha_gui.ui.state.history import Sheet

if TYPE_CHECKING:
    from mha_gui.pretrained.former.model import Model


@dataclass(frozen=True, eq=False)
class ModelLayer:
    model: "Model"
    text: str
    index: int
    original: Document  # without this layer's own edits
    other_edits: Edits = field(default_factory=dict)
    other_sheets: Mapping[int, ref[Sheet]] = field(default_factory=dict)  # where those edits were last open

    def edits(self, document: Document) -> Edits:
        """Those of every layer, with this one as `document` has it."""
        own = edits_between(self.original, document)
        return {**self.other_edits, self.index: own} if own else self.other_edits


def layer_of(sheet: Sheet) -> ModelLayer | None:
    return sheet.origin if isinstance(sheet.origin, ModelLayer) else None


def unsaved_with(sheet: Sheet, unsaved: list[Sheet]) -> list[Sheet]:
    """The unsaved work once `sheet` is open: of its model, one sheet for each edited layer."""
    if (layer := layer_of(sheet)) is None:
        return unsaved
    foreign = [
        each for each in unsaved if (other := layer_of(each)) is None or other.model is not layer.model
    ]
    own = [*(link() for link in layer.other_sheets.values()), sheet]
    return foreign + [each for each in own if each is not None and each.modified]
