"""The worked example as a LaTeX document: each step's formula, one entry in full, and the result."""

from collections.abc import Iterator, Sequence

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.document.document import Document
from mha_gui.document.keys import BIASES, WEIGHTS
from mha_gui.document.trace import Trace
from mha_gui.formats.exports.tex_page import MOST_SHOWN, grid, matrix, number, page, shown, text, token

_MOST_TERMS = 8


def tex_source(trace: Trace) -> str:
    parts = [*_inputs(trace.document), *_positions(trace), *_projections(trace), *_rotation(trace)]
    for head in shown(trace.document.num_heads):
        parts += ["The heads from here to the last are left out."] if head is None else _head(trace, head)
    return page("\n\n".join([*parts, *_output(trace)]))


def _show(*equations: str) -> str:
    return "%\n".join(rf"\Show{{{equation}}}" for equation in equations)


def _symbol(name: str) -> str:
    """w_q as W_Q, and b_q as b_Q."""
    return name.upper().replace("B", "b")


def _sum(terms: Sequence[str]) -> str:
    return " + ".join(r"\dots" if index is None else terms[index] for index in shown(len(terms), _MOST_TERMS))


def _factor(value: float) -> str:
    return f"({number(value)})" if value < 0 else number(value)


def _dot(row: Array, column: Array) -> str:
    return _sum([rf"{_factor(a)} \cdot {_factor(b)}" for a, b in zip(row, column, strict=True)])


def _example(entry: str, working: str, value: float) -> str:
    return rf"For example, \Fit{{{entry}}} $= {working} = {number(value)}$."


def _projection(document: Document, rows: str, letter: str) -> str:
    bias = "" if getattr(document, f"b_{letter}") is None else f" + {_symbol(f'b_{letter}')}"
    return f"{rows} {_symbol(f'w_{letter}')}{bias}"


def _projected_entry(document: Document, name: str, rows: Array, letter: str, result: Array) -> str:
    weight, bias = getattr(document, f"w_{letter}"), getattr(document, f"b_{letter}")
    working = _dot(rows[0], weight[:, 0]) + ("" if bias is None else f" + {_factor(bias[0])}")
    return _example(f"{name}[{token(document.query_labels[0])}, 0]", working, result[0, 0])


def _inputs(document: Document) -> Iterator[str]:
    yield rf"{{\LARGE\bfseries {text(document.title) or 'Multi-head attention, step by step'}\par}}"
    yield from map(text, document.description.splitlines())
    yield r"\section{Inputs}"
    yield (
        f"Each row of $X$ is a token. The head count is ${document.num_heads}$, and the head widths are "
        f"$d_k = {document.d_k}$ and $d_v = {document.d_v}$. Indices start at 0. Numbers are computed at "
        f"full precision and printed rounded; past {MOST_SHOWN} rows or columns, dots stand for the middle."
    )
    equations = [f"X = {matrix(document.x, document.query_labels)}"]
    if document.context is not None:
        yield "Keys and values come from the context, $C$."
        equations.append(f"C = {matrix(document.context, document.key_labels)}")
    for name in (*WEIGHTS, *BIASES):
        if (values := getattr(document, name)) is not None:
            equations.append(f"{_symbol(name)} = {matrix(values)}")
    yield _show(*equations)
    if (allowed := document.allowed) is not None:
        causal = " It is causal: no query attends to a later key." * document.causal
        yield f"In the mask, 1 means that the row's query may attend to the column's key.{causal}"
        yield _show(grid(allowed.astype(float), document.query_labels, document.key_labels))


def _positions(trace: Trace) -> Iterator[str]:
    document = trace.document
    if document.positions != "sinusoidal":
        return
    yield r"\section{Positions}"
    yield (
        r"In row $p$ of a matrix with $d$ columns, add $\sin(p / 10000^{2i/d})$ to column $2i$ "
        "and the cosine to column $2i + 1$."
    )
    equations = [f"X' = {matrix(trace.x_positioned, document.query_labels)}"]
    if document.context is not None:
        equations.append(f"C' = {matrix(trace.context_positioned, document.key_labels)}")
    yield _show(*equations)


def _projections(trace: Trace) -> Iterator[str]:
    document = trace.document
    prime = "'" * (document.positions == "sinusoidal")
    queries, keys = f"X{prime}", f"{'X' if document.context is None else 'C'}{prime}"
    yield r"\section{Queries, keys and values}"
    yield _show(
        f"Q = {_projection(document, queries, 'q')} = {matrix(trace.q, document.query_labels)}",
        f"K = {_projection(document, keys, 'k')} = {matrix(trace.k, document.key_labels)}",
        f"V = {_projection(document, keys, 'v')} = {matrix(trace.v, document.key_labels)}",
    )
    yield _projected_entry(document, "Q", trace.x_positioned, "q", trace.q)


def _rotation(trace: Trace) -> Iterator[str]:
    document = trace.document
    if not document.uses_rope:
        return
    pair = "2i, 2i + 1" if document.positions == "rope_interleaved" else "i, i + d_k/2"
    yield r"\section{Rotary positions}"
    yield (
        f"In row $p$ of each head, the columns $({pair})$ turn by the angle "
        rf"$\varphi = p \, \theta^{{-2i/d_k}}$, with $\theta = {number(document.rope_theta)}$: "
        r"$(a, b)$ becomes $(a \cos\varphi - b \sin\varphi, \; b \cos\varphi + a \sin\varphi)$."
    )
    yield _show(
        f"Q' = {matrix(trace.q_rotated, document.query_labels)}",
        f"K' = {matrix(trace.k_rotated, document.key_labels)}",
    )


def _columns(block: int, width: int) -> str:
    return f"column {block}" if width == 1 else f"columns {block * width} to {(block + 1) * width - 1}"


def _head(trace: Trace, head: int) -> Iterator[str]:
    document, shared = trace.document, int(trace.kv_of_head[head])
    queries, keys, prime = document.query_labels, document.key_labels, "'" * document.uses_rope
    q, k, v = trace.q_heads[head], trace.k_heads[shared], trace.v_heads[shared]
    h, g = f"_{{{head}}}", f"_{{{shared}}}"
    scores, weights = trace.head_map("scores", head), trace.head_weights[head]
    row = len(weights) - 1  # under a causal mask, the last query has the most to weigh
    key = int(weights[row].argmax())
    entry = f"[{token(queries[row])}, {token(keys[key])}]"

    yield rf"\section{{Head {head}}}"
    yield (
        f"It reads {_columns(head, document.d_k)} of $Q{prime}$, {_columns(shared, document.d_k)} of "
        rf"$K{prime}$ and {_columns(shared, document.d_v)} of $V$.\nopagebreak"
    )
    yield _show(f"Q{h} = {matrix(q, queries)}", f"K{g} = {matrix(k, keys)}", f"V{g} = {matrix(v, keys)}")

    factor = rf"/ \sqrt{{{document.d_k}}}" if document.scale is None else rf"\cdot {_factor(document.scale)}"
    blocked = "" if document.allowed is None else r" A blocked score is $-\infty$."
    yield rf"\textbf{{Scores}} compare each query (a row) with each key (a column).{blocked}\nopagebreak"
    yield _show(rf"S{h} = Q{h} K{g}^\top {factor} = {grid(scores, queries, keys)}")
    if attends := bool(weights[row].any()):
        yield _example(f"S{h}{entry}", f"({_dot(q[row], k[key])}) {factor}", scores[row, key])

    empty = "" if weights.any(axis=1).all() else " A fully blocked row weighs all zeros."
    yield rf"\textbf{{Weights}} are the softmax of each row.{empty}\nopagebreak"
    yield _show(rf"A{h} = \operatorname{{softmax}}(S{h}) = {grid(weights, queries, keys, shaded=True)}")
    if attends:
        total = _sum([f"e^{{{number(score)}}}" for score in scores[row][np.isfinite(scores[row])]])
        yield _example(f"A{h}{entry}", f"e^{{{number(scores[row, key])}}} / ({total})", weights[row, key])

    if head in document.disabled_heads:
        yield f"This head is switched off, so its result $H{h}$ is all zeros."
        return
    yield r"\textbf{The head's result} mixes the values by those weights.\nopagebreak"
    yield _show(f"H{h} = A{h} V{g} = {matrix(trace.heads[head], queries)}")
    yield _example(f"H{h}[{token(queries[row])}, 0]", _dot(weights[row], v[:, 0]), trace.heads[head, row, 0])


def _output(trace: Trace) -> Iterator[str]:
    document = trace.document
    yield r"\section{Output}"
    concat = matrix(trace.concat, document.query_labels)
    if document.w_o is None:
        yield r"There is no $W_O$, so the output is the heads' results, side by side.\nopagebreak"
        yield _show(rf"\text{{output}} = {concat}")
        return
    yield r"The heads' results stand side by side in $H$, which $W_O$ projects.\nopagebreak"
    output = matrix(trace.output, document.query_labels)
    yield _show(f"H = {concat}", rf"\text{{output}} = {_projection(document, 'H', 'o')} = {output}")
    yield _projected_entry(document, r"\text{output}", trace.concat, "o", trace.output)
