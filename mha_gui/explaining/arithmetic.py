"""The arithmetic behind each computed cell."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mha_gui.basics.cells import Cell, Region, region_of
from mha_gui.document.steps import position_angles, rope_pairs
from mha_gui.document.trace import Trace
from mha_gui.explaining.expressions import Call, Expression, Number, Operation, long_sum, over, plus, times
from mha_gui.explaining.lookup import projected_from, scored_from, value_of, values_in

_LARGEST_PLAIN_EXPONENT = 15


@dataclass(frozen=True)
class Arithmetic:
    stages: tuple[Expression, ...]  # each equals the cell's value
    words: str
    sources: tuple[Region, ...] = ()


def arithmetic(trace: Trace, cell: Cell) -> Arithmetic:
    with np.errstate(all="ignore"):
        return _RULES[cell.step](trace, cell)


def _number(trace: Trace, cell: Cell) -> Number:
    return Number(value_of(trace, cell), cell)


def _row(step: str, row: int, columns: range, head: int | None = None) -> Region:
    return Region(step, range(row, row + 1), columns, head)


def _column(step: str, rows: range, column: int) -> Region:
    return Region(step, rows, range(column, column + 1))


def _nth(line: Region, i: int) -> Cell:
    """Of a region that is one row or one column."""
    if len(line.rows) == 1:
        return Cell(line.step, line.rows[0], line.columns[i], line.head)
    return Cell(line.step, line.rows[i], line.columns[0], line.head)


def _dot(trace: Trace, left: Region, right: Region) -> Operation:
    a, b = values_in(trace, left).ravel(), values_in(trace, right).ravel()
    return long_sum(
        a * b, lambda i: times(Number(float(a[i]), _nth(left, i)), Number(float(b[i]), _nth(right, i)))
    )


def _positioned(trace: Trace, cell: Cell) -> Arithmetic:
    source = cell._replace(step=cell.step.removesuffix("_positioned"))
    width = trace.step(source.step).shape[1]
    angle = position_angles(cell.row + 1, width, 10000.0)[cell.row, cell.column // 2]
    wave = Call("cos" if cell.column % 2 else "sin", Number(float(angle)))
    words = (
        f"Position {cell.row} adds a wave; its angle is {cell.row} / 10000^({cell.column // 2 * 2}/{width})."
    )
    return Arithmetic((plus(_number(trace, source), wave),), words, (region_of(source),))


def _projection(trace: Trace, cell: Cell) -> Arithmetic:
    letter = cell.step[0]
    source = projected_from(trace.document, letter)
    inner = range(len(trace.step(f"w_{letter}")))
    sources = [_row(source, cell.row, inner), _column(f"w_{letter}", inner, cell.column)]
    total = _dot(trace, sources[0], sources[1])
    origin = "the concatenated heads" if letter == "o" else source.replace("_positioned", " + positions")
    words = f"This token's row of {origin}, times column {cell.column} of w_{letter}"
    if trace.step(f"b_{letter}") is not None:
        bias = Cell(f"b_{letter}", 0, cell.column)
        total, words = plus(*total.operands, _number(trace, bias)), f"{words}, plus the bias"
        sources.append(region_of(bias))
    return Arithmetic((total,), f"{words}.", tuple(sources))


def _rotation(trace: Trace, cell: Cell) -> Arithmetic:
    document = trace.document
    inside = cell.column % document.d_k
    columns = range(document.d_k)
    firsts, seconds = (columns[part] for part in rope_pairs(document.d_k, document.positions != "rope"))
    is_first = inside in firsts
    pair = (firsts if is_first else seconds).index(inside)
    own = cell._replace(step=cell.step[0])
    partner = own._replace(column=cell.column - inside + (seconds if is_first else firsts)[pair])
    angle = Number(float(position_angles(cell.row + 1, document.d_k, document.rope_theta)[cell.row, pair]))
    parts = (
        times(_number(trace, own), Call("cos", angle)),
        times(_number(trace, partner), Call("sin", angle)),
    )
    words = (
        f"RoPE turns this column together with column {partner.column}, "
        f"by {cell.row} / {document.rope_theta:g}^({2 * pair}/{document.d_k}) radians at position {cell.row}."
    )
    return Arithmetic(
        (Operation("-" if is_first else "+", parts),), words, (region_of(own), region_of(partner))
    )


def _raw_score(trace: Trace, cell: Cell) -> Arithmetic:
    head, d_k = cell.head or 0, trace.document.d_k
    shared = int(trace.kv_of_head[head])
    query = _row(scored_from(trace.document, "q"), cell.row, range(head * d_k, (head + 1) * d_k))
    key = _row(scored_from(trace.document, "k"), cell.column, range(shared * d_k, (shared + 1) * d_k))
    words = "The row token's query times the column token's key: large when they point the same way."
    return Arithmetic((_dot(trace, query, key),), words, (query, key))


def _blocked(trace: Trace, cell: Cell, value: float) -> Arithmetic | None:
    document = trace.document
    if document.allowed is None or document.allowed[cell.row, cell.column]:
        return None
    outcome = "so its score is -inf and its weight is 0"
    if document.causal and cell.column > cell.row:
        return Arithmetic(
            (Number(value),), f"Causal attention blocks a key that comes after the query, {outcome}."
        )
    mask = region_of(Cell("mask", cell.row, cell.column))
    whole_row = (
        "" if document.allowed[cell.row].any() else " The whole row is blocked, so it attends to nothing."
    )
    return Arithmetic((Number(value),), f"The mask blocks this key, {outcome}.{whole_row}", (mask,))


def _score(trace: Trace, cell: Cell) -> Arithmetic:
    if blocked := _blocked(trace, cell, -np.inf):
        return blocked
    document, raw_cell = trace.document, cell._replace(step="raw_scores")
    raw = _raw_score(trace, raw_cell)
    forms = (raw.stages[0], _number(trace, raw_cell))
    if document.scale is None:
        stages = tuple(over(form, Call("sqrt", Number(document.d_k))) for form in forms)
        words = f"Query times key, divided by the square root of the head width, {document.d_k}."
    else:
        stages = tuple(times(form, Number(document.scale)) for form in forms)
        words = "Query times key, times the chosen scale."
    return Arithmetic(stages, words, (*raw.sources, region_of(raw_cell)))


def _weight(trace: Trace, cell: Cell) -> Arithmetic:
    if blocked := _blocked(trace, cell, 0.0):
        return blocked
    row = _row("scores", cell.row, range(trace.document.num_keys), cell.head)
    scores = values_in(trace, row).ravel()
    shift = float(scores.max()) if abs(scores.max()) > _LARGEST_PLAIN_EXPONENT else 0.0
    powers = np.exp(scores - shift)

    def power(key: int) -> Expression:
        score = Number(float(scores[key]), _nth(row, key))
        return Call("exp", Operation("-", (score, Number(shift))) if shift else score)

    stages = (
        over(power(cell.column), long_sum(powers, power, np.isfinite(scores))),
        over(Number(float(powers[cell.column])), Number(float(powers.sum()))),
    )
    words = "Softmax: e to this score, as a share of e to every score in its row"
    words += ", with the top score taken off each so that none overflows." if shift else "."
    return Arithmetic(stages, words, (row, row._replace(step="weights")))


def _mixture(trace: Trace, cell: Cell) -> Arithmetic:
    document = trace.document
    head, inside = divmod(cell.column, document.d_v) if cell.head is None else (cell.head, cell.column)
    if head in document.disabled_heads:
        return Arithmetic((Number(0.0),), f"Head {head} is switched off.")
    keys = range(document.num_keys)
    weights = _row("weights", cell.row, keys, head)
    values = _column("v", keys, int(trace.kv_of_head[head]) * document.d_v + inside)
    words = (
        f"Head {head}'s weights for this token, times each key's value in column {values.columns[0]} of V."
    )
    return Arithmetic((_dot(trace, weights, values),), words, (weights, values))


def _output(trace: Trace, cell: Cell) -> Arithmetic:
    return _mixture(trace, cell) if trace.document.w_o is None else _projection(trace, cell)


def _contribution(trace: Trace, cell: Cell) -> Arithmetic:
    document, head = trace.document, cell.head or 0
    weight = cell._replace(step="weights")
    length = float(trace.written_lengths(head, slice(cell.column, cell.column + 1))[0])
    start = int(trace.kv_of_head[head]) * document.d_v
    sources = [region_of(weight), _row("v", cell.column, range(start, start + document.d_v))]
    words = "The weight, times the length of this key's value"
    if document.w_o is not None:
        rows = range(head * document.d_v, (head + 1) * document.d_v)
        sources.append(Region("w_o", rows, range(document.output_width)))
        words += " after this head's rows of w_o"
    stages: tuple[Expression, ...] = (times(_number(trace, weight), Number(length)),)
    written = trace.written(head, slice(cell.column, cell.column + 1))[0]
    if np.isfinite(np.square(written).sum()):
        squares = long_sum(np.square(written), lambda i: Call("square", Number(float(written[i]))))
        stages = (times(_number(trace, weight), Call("sqrt", squares)), *stages)
    off = f" Head {head} is switched off, so it writes nothing." if head in document.disabled_heads else ""
    return Arithmetic(stages, f"{words}.{off}", tuple(sources))


def _mean_weight(trace: Trace, cell: Cell) -> Arithmetic:
    weights = np.array([head[cell.row, cell.column] for head in trace.head_weights])
    total = long_sum(weights, lambda head: _number(trace, Cell("weights", cell.row, cell.column, head)))
    words = "The mean of every head's weight for this query and key."
    return Arithmetic(
        (over(total, Number(len(weights))),), words, (region_of(cell._replace(step="weights")),)
    )


def _entropy(trace: Trace, cell: Cell) -> Arithmetic:
    row = _row("weights", cell.column, range(trace.document.num_keys), cell.head)
    weights = values_in(trace, row).ravel()
    if not weights.any():
        return Arithmetic((Number(0.0),), "The whole row is blocked.", (row,))

    def term(key: int) -> Expression:
        weight = Number(float(weights[key]), _nth(row, key))
        return times(weight, Call("log2", weight))

    total = long_sum(weights * np.log2(weights), term, weights > 0)
    words = f"In bits: 0 if all weight is on one key, {np.log2(len(weights)):.3g} if it is spread evenly."
    return Arithmetic((Call("negative", total),), words, (row,))


def _mean_entropy(trace: Trace, cell: Cell) -> Arithmetic:
    row = _row("entropy", 0, range(trace.document.num_queries), cell.column)
    total = long_sum(trace.entropy[cell.column], lambda query: _number(trace, _nth(row, query)))
    words = "The mean over queries: low for a sharp head, high for a diffuse one."
    return Arithmetic((over(total, Number(len(row.columns))),), words, (row,))


_RULES: dict[str, Callable[[Trace, Cell], Arithmetic]] = {
    **dict.fromkeys(("x_positioned", "context_positioned"), _positioned),
    **dict.fromkeys(("q", "k", "v"), _projection),
    **dict.fromkeys(("q_rotated", "k_rotated"), _rotation),
    "raw_scores": _raw_score,
    "scores": _score,
    "weights": _weight,
    "contribution": _contribution,
    "mean_weights": _mean_weight,
    "entropy": _entropy,
    "mean_entropy": _mean_entropy,
    **dict.fromkeys(("heads", "concat"), _mixture),
    "output": _output,
}
