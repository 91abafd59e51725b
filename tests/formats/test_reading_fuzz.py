"""Whatever the text, the reader gives finite numbers or its own error."""

import contextlib
import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from mha_gui.basics.errors import InputError
from mha_gui.basics.numbers import exact_text
from mha_gui.formats.account import settle
from mha_gui.formats.pasted import lone_matrix, read_any, read_array, read_matrix
from tests.examples import cases

quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)

PIECES = [
    *"[]{}(),;|&\t\n\n  \"'#%$\\=:.-+*/e\0",
    *["1", "0", "2.5", "1e999", "0,5", "nan", "-inf", "...", "cat", "x = ", "W_Q=", "tokens = ", "num_heads"],
    *["np.array(", ".T", r"\begin{bmatrix}", r"\end{bmatrix}", r"\\", "---", "# head 0\n", "None", "def "],
    *[
        "np.eye(2)",
        "x",
        "W_Q",
        " @ ",
        "\nQ = ",
        "\nmask = ",
        "np.zeros(",
        "for i in ",
        "range(3)",
        "scale = ",
    ],
    *["[[1, 2], [3, 4]]", "W_Q1 = ", "Column 1\n", "1.0e+03 *\n", "1 2 3 4 5 6 7 8", "['a']", "  \\\n"],
]
pieces = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
matrices = arrays(
    np.float64,
    array_shapes(min_dims=2, max_dims=2, max_side=9),
    elements=st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([0.0, 1.0, 2.0, 0.5]),
)


@st.composite
def damaged_samples(draw):
    text = draw(st.sampled_from([case["text"] for case in cases("pasted") + cases("reading")]))
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(pieces) + text[start + draw(st.integers(0, 20)) :]


def check_any_text(text):
    with contextlib.suppress(InputError):
        values, labels = read_matrix(text)
        assert values.ndim == 2 and values.size and np.isfinite(values).all()
        assert labels is None or len(labels) == len(values)
    with contextlib.suppress(InputError):
        assert read_array(text).ndim in (2, 3)
    with contextlib.suppress(InputError):
        lone_matrix(settle(lambda: read_any(text))[0])


@quick
@given(st.text() | pieces | damaged_samples())
def test_any_text_gives_a_matrix_or_a_message(text):
    check_any_text(text)


@settings(quick, max_examples=100)
@given(matrices)
def test_printed_matrices_read_back_exactly(matrix):
    rows = [list(map(exact_text, row)) for row in matrix]
    for text in (
        "\n".join("\t".join(row) for row in rows),
        "\n".join(f"word {i}\t" + "\t".join(row) for i, row in enumerate(rows)),
        "[" + "; ".join(" ".join(row) for row in rows) + "]" if len(rows) > 1 else str(matrix.tolist()),
        json.dumps(matrix.tolist(), indent=2),
        np.array2string(matrix, floatmode="unique"),
    ):
        np.testing.assert_array_equal(read_matrix(text).values, matrix, strict=True)


def test_a_bracketed_matrix_cut_anywhere_is_refused():
    text = repr(np.arange(6, dtype=np.float32).reshape(3, 2))
    accepted = []
    for end in range(len(text)):
        with contextlib.suppress(InputError):
            accepted.append((text[:end], read_matrix(text[:end])))
    assert accepted == []
