"""Which cells an enlarged heatmap shows. Fractions are kept, so that small moves add up."""

from dataclasses import dataclass, replace

_FEWEST = 2


@dataclass(frozen=True)
class Span:
    """Part of one axis of `count` cells."""

    count: int
    start: float
    length: float

    @property
    def cells(self) -> range:
        length = round(self.length)
        start = min(round(self.start), self.count - length)
        return range(start, start + length)

    def moved(self, distance: float) -> "Span":
        return replace(self, start=min(max(self.start + distance, 0), self.count - self.length))

    def zoomed(self, factor: float, anchor: float) -> "Span":
        """The cell at `anchor`, from 0 to 1 along the span, stays where it is."""
        length = min(max(self.length / factor, _FEWEST), self.count)
        return replace(self, length=length).moved(anchor * (self.length - length))

    def showing(self, cell: int) -> "Span":
        cells = self.cells
        if cell in cells:
            return self
        return replace(self, start=float(cell if cell < cells.start else cell + 1 - len(cells)))
