"""What running the whole model shows: its predictions, and the overview of its heads."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from mha_gui.pretrained.heads import SCORES
from mha_gui.ui.models.origin import layer_of
from mha_gui.ui.models.overview import Overview, Tile, by_layer, ranked
from mha_gui.ui.models.predictions import ROWS, Predictions
from mha_gui.ui.models.surveyor import Surveyor
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.labels import heading, named, plain_label

if TYPE_CHECKING:
    from mha_gui.pretrained.former.forward import ForwardPass


class Findings(QWidget):
    def __init__(self, session: Session, surveyor: Surveyor) -> None:
        super().__init__()
        self._session, self._surveyor = session, surveyor
        self.predictions = Predictions()
        self.overview = Overview()
        self._score = named(QComboBox(), "head_score", "Mark heads by")
        self._score.addItems(["Mark by score…", *SCORES])
        self._sort = named(QCheckBox("Sort"), "sort_heads", "Sort heads by that score")
        self._note = named(plain_label(wrap=True, quiet=True), "score_note")
        row = QHBoxLayout()
        row.addWidget(heading("Heads"), 1)
        row.addWidget(self._score)
        row.addWidget(self._sort)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.predictions)
        column.addLayout(row)
        column.addWidget(self._note)
        column.addWidget(self.overview, 1)
        self._score.currentIndexChanged.connect(self._refresh)
        self._sort.toggled.connect(self._refresh)
        surveyor.changed.connect(self._refresh)

    def _refresh(self) -> None:
        survey, layer = self._surveyor.survey, layer_of(self._session.sheet)
        if survey is None or layer is None:
            return
        forward, is_broken = survey.forward, bool(self._surveyor.problem)
        self.predictions.setVisible(forward.predicted_row is not None)
        self.predictions.show_candidates(
            "Next token" if forward.model.family.predicts_next else "In place of [MASK]",
            [] if is_broken else survey.candidates(ROWS),
            compare=bool(forward.edits),
        )
        self._show_heads(_tiles(forward, layer.index, layer.index if is_broken else len(forward.heads)))

    def _show_heads(self, layers: list[list[Tile]]) -> None:
        score = self._score.currentText()
        summaries = [tile.summary for row in layers for tile in row if tile.summary]
        values = [summary.scores[score] for summary in summaries if score in summary.scores]
        is_ranking = self._sort.isChecked() and bool(values)
        threshold = max(0.01, round(max(values, default=0) / 2, 2))
        self._sort.setEnabled(score in SCORES)
        self._note.setVisible(score in SCORES)
        if not values:
            wanted = "a repeated token" if score in list(SCORES)[2:] else "at least two tokens"
            self._note.setText(f"This score needs {wanted} in the sentence." if summaries else "")
        elif is_ranking:
            self._note.setText(f"Mean weight on {SCORES[score]}.")
        else:
            self._note.setText(f"Marked: {threshold:.0%} or more of the weight is on {SCORES[score]}.")
        rows = ranked(layers, score) if is_ranking else by_layer(layers, score, threshold)
        self.overview.show_tiles(rows, is_ranking)


def _tiles(forward: "ForwardPass", open_layer: int, known: int) -> list[list[Tile]]:
    waiting = [None] * forward.model.family.num_attention_heads
    computed = forward.heads[:known]
    return [
        [
            Tile(layer, head, summary, layer == open_layer)
            for head, summary in enumerate(computed[layer] if layer < len(computed) else waiting)
        ]
        for layer in range(forward.model.num_layers)
    ]
