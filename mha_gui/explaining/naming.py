"""What steps and cells are called on screen."""

from mha_gui.basics.cells import Cell
from mha_gui.document.document import Document
from mha_gui.document.keys import BIASES, WEIGHTS
from mha_gui.document.trace import HEAD_MAPS

_TITLES = {
    "x_positioned": "x + positions",
    "context_positioned": "context + positions",
    "q": "Q",
    "k": "K",
    "v": "V",
    "q_rotated": "Rotated Q",
    "k_rotated": "Rotated K",
    "raw_scores": "raw score",
    "scores": "score",
    "weights": "weight",
    "mean_weights": "mean weight",
    "heads": "output",
}
_KEY_ROWS = ("context", "context_positioned", "k", "v", "k_rotated")


def step_title(step: str) -> str:
    return _TITLES.get(step, step)


def row_labels(document: Document, step: str) -> tuple[str, ...] | None:
    """The tokens that a step's rows stand for, if they do."""
    if step in (*WEIGHTS, *BIASES):
        return None
    return document.key_labels if step in _KEY_ROWS else document.query_labels


def cell_name(document: Document, cell: Cell) -> str:
    """Such as `Q[cat, 1]` or `head 0 weight[cat → fish]`."""
    title = step_title(cell.step)
    title = f"({title})" if "+" in title else title
    if cell.head is not None and (document.num_heads > 1 or cell.step == "heads"):
        title = f"head {cell.head} {title}"
    if cell.step in BIASES:
        return f"{title}[{cell.column}]"
    if cell.step == "mean_entropy":
        return f"mean entropy[head {cell.column}]"
    if cell.step == "entropy":
        return f"{title}[{token_name(document.query_labels, cell.column)}]"
    labels = row_labels(document, cell.step)
    row = str(cell.row) if labels is None else token_name(labels, cell.row)
    if cell.step in (*HEAD_MAPS, "mean_weights", "mask"):
        return f"{title}[{row} → {token_name(document.key_labels, cell.column)}]"
    return f"{title}[{row}, {cell.column}]"


def token_name(labels: tuple[str, ...], row: int) -> str:
    """Its label, with its row number if another token has the same one."""
    label = labels[row] if len(labels[row]) <= 24 else labels[row][:23] + "…"
    return label if labels.count(labels[row]) == 1 and label else f"{label} #{row}"
