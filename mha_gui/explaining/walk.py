"""The guided walk: each step of the chain, with its formula, its shapes and a cell to look at."""

from dataclasses import dataclass

from mha_gui.basics.cells import Cell
from mha_gui.document.trace import Trace
from mha_gui.explaining.lookup import applies, projected_from
from mha_gui.explaining.naming import step_title


@dataclass(frozen=True)
class Stop:
    formula: str
    shapes: str
    sentence: str
    cell: Cell


def walk(trace: Trace) -> list[Stop]:
    """It follows the last query, and the key that this query weighs most in head 0."""
    document = trace.document
    n, m, d_k, d_v = document.num_queries, document.num_keys, document.d_k, document.d_v
    query = n - 1
    key = int(trace.head_weights[0][query].argmax())

    def shape(step: str) -> str:
        return "({} × {})".format(*trace.step(step).shape)

    def in_row(step: str, row: int, width: int | None = None) -> Cell:
        """The row's largest cell, since arithmetic that comes to 0 shows little."""
        return Cell(step, row, int(abs(trace.step(step)[row, :width]).argmax()))

    def projection(step: str, row: int, width: int | None, sentence: str) -> Stop:
        letter = step[0]
        source = projected_from(document, letter)
        operand = f"({step_title(source)})" if source.endswith("_positioned") else source
        bias = f" + b_{letter}" if applies(document, f"b_{letter}") else ""
        return Stop(
            f"{step_title(step)} = {operand} @ w_{letter}{bias}",
            f"{shape(source)} @ {shape(f'w_{letter}')} → {shape(step)}",
            sentence,
            in_row(step, row, width),
        )

    def per_head(step: str, formula: str, shapes: str, sentence: str) -> Stop:
        return Stop(formula, f"{shapes} in each head", sentence, Cell(step, query, key, 0))

    stops = [Stop("x", shape("x"), "Each token starts as a row of numbers.", in_row("x", query))]
    if applies(document, "x_positioned"):
        sentence = "Waves of several lengths are added, so that the same word differs from place to place."
        stops.append(Stop("x + positions", shape("x"), sentence, in_row("x_positioned", query)))
    stops += [
        projection(
            "q", query, d_k, "Each token makes a query: what it is looking for. Each head owns some columns."
        ),
        projection("k", key, d_k, "Each token makes a key: what it can be found by."),
        projection("v", key, d_v, "Each token makes a value: what it hands to those who attend to it."),
    ]
    if document.uses_rope:
        sentence = "Pairs of columns turn with the token's position, so that scores depend on distance."
        stops.append(
            Stop("Q, K = rotate(Q), rotate(K)", shape("q"), sentence, in_row("q_rotated", query, d_k))
        )
    scaling = "/ √d_k" if document.scale is None else f"× {document.scale:g}"
    masking = "" if document.allowed is None else " Blocked keys get -inf."
    stops += [
        per_head(
            "raw_scores",
            "raw scores = Q @ Kᵀ",
            f"({n} × {d_k}) @ ({d_k} × {m}) → ({n} × {m})",
            "Every query (a row) is compared with every key (a column).",
        ),
        per_head(
            "scores",
            f"scores = raw scores {scaling}",
            f"({n} × {m})",
            f"The scale sets how sharp the weights will be; √d_k keeps wide heads from saturating.{masking}",
        ),
        per_head(
            "weights",
            "weights = softmax(scores)",
            f"({n} × {m})",
            "Each row becomes shares that add up to 1: how much this query attends to each key.",
        ),
        Stop(
            "head = weights @ V",
            f"({n} × {m}) @ ({m} × {d_v}) → ({n} × {d_v}) in each head",
            "Each query takes a weighted average of the values.",
            in_row("concat", query, d_v)._replace(step="heads", head=0),
        ),
    ]
    side_by_side = f"{document.num_heads} of ({n} × {d_v}) → {shape('concat')}"
    if document.w_o is None:
        sentence = "With no w_o, the heads side by side are the output."
        return [*stops, Stop("output = concat(heads)", side_by_side, sentence, in_row("output", query))]
    return [
        *stops,
        Stop(
            "concat(heads)",
            side_by_side,
            "The heads' results are laid side by side.",
            in_row("concat", query),
        ),
        projection("output", query, None, "w_o mixes what the heads found into one new row per token."),
    ]
