"""Each program of the corpus once. `python -m tests.checking.corpus` runs every size and precision."""

import ml_dtypes
import numpy as np
import pytest

from mha_gui import assert_attention, check
from mha_gui.checking.mistakes import MISTAKES
from tests.checking.corpus import PRECISIONS, PROGRAMS, SIZES, Program, flash
from tests.checking.corpus.__main__ import outcome
from tests.checking.switchable import BUGS

SIZE = SIZES[1]


def program(words):
    return next(each for each in PROGRAMS if words in str(each))


@pytest.mark.parametrize("program", PROGRAMS, ids=str)
def test_verdict(program):
    expected = {"right": "right", "stranger": "no name"}.get(program.kind, "named")
    for precision in PRECISIONS if program.kind == "right" else ("float32",):
        assert outcome(program, SIZE, precision) == expected


@pytest.mark.parametrize("words", ["gpt: no_scale", "flash: tile_dropped", "rope_sign", "1.02", "0.693"])
@pytest.mark.parametrize("precision", ["bfloat16", "bfloat16 inside"])
def test_16_bits_let_no_mistake_through(words, precision):
    assert outcome(program(words), SIZE, precision) == ("no name" if words == "1.02" else "named")


def test_nan_in_16_bits():
    assert outcome(program("np.ones((T, T)), -1)"), SIZE, "bfloat16 inside") == "named"


def test_every_mistake_is_planted_somewhere():
    assert {each.kind for each in PROGRAMS} | {*BUGS, "blocked_row_attends"} >= set(MISTAKES)


@pytest.mark.parametrize(
    ("words", "number"),
    [
        ("other_scale: 1.3", 1 / 1.3),
        ("1 / 640", 640),
        ("too_small: -2.0", -2),
        ("- 3 * (1 - tril)", -3),
        ("tile_not_rescaled", 4),
        ("w_o + b_o, 0.1", 0.1),
        ("-1), 0.2", 0.2),
    ],
)
def test_fitted_numbers(words, number):
    result, problem = program(words).run(SIZE, "float32")
    assert check(result, **problem).fitted == {program(words).kind: pytest.approx(number, rel=1e-3)}


def kernel(tile, *change, inner=np.asarray):
    """With tiles of a fixed size, and a sequence that is shorter taken as one tile."""
    forward = Program(flash, "", *change).forward()
    return lambda x, *rest: forward(np.asarray, inner, x, *rest, tile=min(tile, len(x)))


@pytest.mark.parametrize("tile", [48, 256])
def test_assert_attention_on_tiled_kernels(tile):
    assert_attention(kernel(tile))
    for bug, *change in flash.BUGS[:2]:
        with pytest.raises(AssertionError, match=rf"(?s)\({bug}\).*(hold|tiles of).* {tile}\b"):
            assert_attention(kernel(tile, *change))


def test_assert_attention_on_a_bfloat16_kernel():
    def narrow(array):
        return array.astype(ml_dtypes.bfloat16).astype(np.float32)

    assert_attention(kernel(64, inner=narrow))
    with pytest.raises(AssertionError, match="tile_not_rescaled"):
        assert_attention(kernel(64, *flash.BUGS[0][1:], inner=narrow))
