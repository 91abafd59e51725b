"""How a run trains: the document's own settings, with whatever the user has changed."""

from typing import Any, NamedTuple, Self

from mha_gui.document.document import Document
from mha_gui.document.keys import convert
from mha_gui.learning.examples import example_count
from mha_gui.learning.loss import usual_loss

_USUAL_STEPS = 1000  # for examples, which have no target to stop at


class Settings(NamedTuple):
    """The keys of a document's `training`."""

    loss: str = "squared"
    optimizer: str = "lbfgs"
    learning_rate: float | None = None
    steps: int | None = None
    batch: int | None = None
    held_out: int = 0
    seed: int = 0
    expected_loss: float | None = None
    expected_accuracy: float | None = None

    @classmethod
    def of(cls, document: Document, **changes: Any) -> Self:
        """A change of None keeps the document's setting."""
        own, asked = dict(document.training), convert("training", changes)
        if asked.get("optimizer") == "lbfgs":
            own |= {"learning_rate": None, "batch": None}
        chosen = {**own, **asked}
        is_stepped = chosen.get("learning_rate") or chosen.get("batch")
        usual: dict[str, Any] = {
            "loss": usual_loss(document),
            "optimizer": "adam" if is_stepped else "lbfgs",
            "steps": _USUAL_STEPS if example_count(document) else None,
        }
        return cls(**usual | own).changed(**asked)

    def changed(self, **changes: Any) -> Self:
        """The documented figures hold only for the settings that they came with."""
        after = self._replace(**changes)
        return after if after == self else after._replace(expected_loss=None, expected_accuracy=None)

    def kept_in(self, document: Document) -> Document:
        if self == self.of(document):
            return document
        return document.replace(training=self._asdict())
