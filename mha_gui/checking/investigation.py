"""From a document and a user's result to a diagnosis."""

from typing import Any

import numpy as np

from mha_gui.basics.progress import Progress, unwatched
from mha_gui.checking.blind_spots import BlindSpots, blind_spots
from mha_gui.checking.comparison import Comparison, compare, compare_as
from mha_gui.checking.diagnosis import Diagnosis
from mha_gui.checking.notes import notes_on
from mha_gui.checking.search import Explanation, Search
from mha_gui.checking.submitted import givens
from mha_gui.document.document import Document
from mha_gui.document.trace import Trace, compute


def diagnose(
    document: Document, result: Any, written: str = "", progress: Progress = unwatched, *, spots: bool = True
) -> Diagnosis:
    """`result` is anything that `by_name` takes; `written` is the text it was read from."""
    search = Search(document, givens(result, document, written), progress)
    trace = compute(document, progress=lambda _, activity: progress(0.0, activity))
    with np.errstate(all="ignore"):
        comparisons = search.with_noise(search.right, [compare(each, trace) for each in search.given])
        explanations = [] if all(each.agrees for each in comparisons) else search.explanations(comparisons)
        if explanations:
            comparisons = _as_explained(search, trace, comparisons, explanations[0])
        views = [(each.reading.read, each.given.precision) for each in comparisons]
        hidden = BlindSpots()
        if spots and all(each.same_shape for each in comparisons):
            hidden = blind_spots(document, views, lambda done, what: progress(0.85 + 0.15 * done, what))
        notes = tuple(notes_on(search, trace, comparisons, explanations))
    fitting = tuple(each.mistakes for each in explanations)
    chain = explanations[0].chain if explanations else None
    return Diagnosis(document, tuple(comparisons), fitting, notes, hidden, chain)


def _as_explained(
    search: Search, trace: Trace, comparisons: list[Comparison], explanation: Explanation
) -> list[Comparison]:
    """Scores that lack the scale look like our unscaled ones, until the explanation shows what they are."""
    if explanation.readings == tuple(each.reading for each in comparisons):
        return comparisons
    pairs = zip(search.given, explanation.readings, strict=True)
    return search.with_noise(search.right, [compare_as(given, reading, trace) for given, reading in pairs])
