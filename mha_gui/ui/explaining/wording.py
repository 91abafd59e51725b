"""What the explanation says of a cell, as lines of boxes in which each number links to its cell."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mha_gui.basics.cells import Cell, Region
from mha_gui.document.addresses import has_heads
from mha_gui.document.trace import Trace
from mha_gui.engine.expressions import Number
from mha_gui.engine.graph import Step
from mha_gui.explaining.arithmetic import Found, arithmetic
from mha_gui.explaining.effects import Move
from mha_gui.explaining.feeds import feeds
from mha_gui.explaining.lookup import exists, value_of
from mha_gui.explaining.naming import cell_name, row_labels, step_title, token_name
from mha_gui.ui.explaining.boxes import Box, row
from mha_gui.ui.explaining.typesetter import Typesetter
from mha_gui.ui.widgets.labels import token_text

_MOST_TARGETS = 8


class Edit(NamedTuple):
    own: Move
    later: Sequence[Move]


class Account(NamedTuple):
    line: list[Box]
    words: str
    lit: tuple[Region, ...]


class Wording:
    def __init__(self, trace: Trace, setter: Typesetter, is_hidden: Callable[[Step], bool]) -> None:
        self._trace, self._document, self._setter = trace, trace.document, setter
        self._is_hidden: Callable[[str], bool] = lambda name: is_hidden(trace.find(name))

    def name(self, cell: Cell) -> str:
        return token_text(cell_name(self._document, cell))

    def of_cell(self, cell: Cell, baseline: Trace | None) -> Account:
        setter, trace = self._setter, self._trace
        line, equals = [setter.text(self.name(cell), bold=True)], setter.text(" = ")
        value = [setter.number(value_of(trace, cell), bold=True)]
        if baseline is not None and exists(baseline, cell):
            value.append(setter.text(f" (baseline: {setter.number(value_of(baseline, cell)).text})"))
        if trace.find(cell.step).operation is None:
            fed = feeds(trace, cell)
            targets = [
                box
                for region in fed.direct[:_MOST_TARGETS]
                for box in (setter.text(", "), self._link(region))
            ]
            if (more := len(fed.direct) - _MOST_TARGETS) > 0:
                targets.append(setter.text(f" and {more} more"))
            verb = setter.text(" feeds " if targets else " feeds nothing on the way to the output")
            return Account([*line, equals, *value, verb, *targets[1:]], fed.words, fed.direct + fed.onward)
        found = arithmetic(trace, cell)
        stages = [stage for stage in found.stages if not isinstance(stage, Number)]
        if self._is_hidden(cell.step):
            stages, value = stages[:1], [setter.text("?", bold=True)]
        if any(self._is_hidden(region.step) for region in found.sources):
            stages = []
        for stage in stages:
            line += [equals, *setter.set(stage)]
        if isinstance(copied := found.stages[0], Found):  # a copy has no arithmetic, only a source
            line += [equals, setter.text(self.name(copied.cell), "selected", link=copied.cell)]
        return Account([*line, row([equals, *value])], found.words, found.sources)

    def of_edit(self, edit: Edit) -> Account:
        fed = feeds(self._trace, edit.own.cell)
        line = self._move(edit.own, "", bold=True)
        shown = [move for move in edit.later if not self._is_hidden(move.cell.step)]
        for place, move in enumerate(shown):
            line += self._move(move, ",  " if place else ".  Moved most:  ")
        return Account(line, fed.words, fed.direct + fed.onward)

    def _move(self, move: Move, lead: str, *, bold: bool = False) -> list[Box]:
        setter = self._setter
        name = setter.text(self.name(move.cell), "ink" if bold else "selected", bold=bold, link=move.cell)
        before, after = setter.number(move.before).text, setter.number(move.after, bold=True)
        return [setter.text(lead), name, row([setter.text(f" from {before} to "), after])]

    def _link(self, region: Region) -> Box:
        head = (region.head or 0) if has_heads(self._trace.find(region.step)) else None
        first = Cell(region.step, region.rows[0], region.columns[0], head)
        labels, title = row_labels(self._document, region.step), step_title(self._document, region.step)
        if len(region.rows) == len(region.columns) == 1:
            text = self.name(first._replace(head=region.head))
        elif len(region.rows) == 1:
            text = (
                f"{token_name(labels, first.row)}’s row of {title}"
                if labels
                else f"row {first.row} of {title}"
            )
        else:
            text = f"column {first.column} of {title}" if len(region.columns) == 1 else title
        return self._setter.text(token_text(text), "selected", link=first)
