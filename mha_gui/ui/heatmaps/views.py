"""The views of the attention pane. A new one is an entry in `VIEWS` and a `Page`."""

from typing import Literal, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mha_gui.basics.cells import Cell
from mha_gui.ui.state.session import Session


class View(NamedTuple):
    title: str
    page: str  # module:class, imported when the view is first chosen
    heads: Literal["all or one", "one", ""] = ""  # what the pane's list of heads offers
    fewest_heads: int = 1  # with fewer, the view is not offered
    needs: tuple[str, ...] = ()  # nor without these steps, which a document of given values may lack
    needs_picture: bool = False  # nor unless a model is reading one


HEATMAPS = "mha_gui.ui.heatmaps.page:HeatmapsPage"
VIEWS = {
    "weights": View("Weights", HEATMAPS, "all or one"),
    "raw_scores": View("Raw scores", HEATMAPS, "all or one", needs=("raw_scores",)),
    "scores": View("Scaled, masked scores", HEATMAPS, "all or one", needs=("scores",)),
    "contribution": View("Contribution", HEATMAPS, "all or one", needs=("contribution",)),
    "mean_weights": View("Mean over heads", HEATMAPS, fewest_heads=2),
    "entropy": View("Entropy", HEATMAPS),
    "patches": View(
        "Over the picture", "mha_gui.ui.models.over_picture:PatchesPage", "all or one", needs_picture=True
    ),
    "lines": View("Lines", "mha_gui.ui.lines.page:LinesPage"),
    "vectors": View("Vectors", "mha_gui.ui.vectors.page:VectorsPage", "one", needs=("raw_scores", "heads")),
}


class Page(QWidget):
    """What a view shows. Its focus proxy, if it has one, is the part that F6 visits."""

    pointed = Signal(tuple)
    """For the pane's readout: wordings of what is under the pointer, longest first, or none."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.layer = session, session.layer

    def refresh(self, view: str, head: int | None) -> None:
        """Show the open layer's trace. It is called on every change, while this page is the chosen one.

        `head` is never None for a view of one head. A view with no list of heads gets the enlarged one,
        or as it opens the selected one.
        """
        raise NotImplementedError

    def mark(self) -> None:
        """The selection or the lit cells changed, while this page is the chosen one."""

    def rest(self) -> None:
        """Another page was chosen, or another type of layer: let go of the trace."""

    def reveal(self, cell: Cell) -> bool:
        """Bring a cell into sight, or return False to have the pane turn to its heatmap, if it has one."""
        return False
