"""Whatever a preset tells the reader to notice or try is computed here."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mha_gui.document.changes import variants
from mha_gui.document.trace import compute
from mha_gui.formats.presets import EXERCISES, presets
from mha_gui.learning.agreement import agreement
from tests.examples import cases

BY_TITLE = {preset.title: preset for preset in presets()}
EXERCISE_TITLES = [preset.title for preset in presets() if preset.group == EXERCISES]


def run(title, **changes):
    return compute(BY_TITLE[title].load().replace(**changes))


def edited(trace, name, index, value):
    values = trace.step(name).copy()
    values[index] = value
    return compute(trace.document.replace(**{name: values}))


def moved(before, after):
    """The heads, or the rows, that changed visibly."""
    return np.flatnonzero(np.abs(after - before).reshape(len(before), -1).max(axis=1) > 0.01).tolist()


def favourites(trace):
    return trace.weights.argmax(axis=-1).tolist()


def test_titles_are_unique_and_descriptions_short():
    assert len(BY_TITLE) == len(presets())
    assert all(20 < len(preset.load().description) <= 200 for preset in presets())


@pytest.mark.parametrize("case", cases("documented"), ids=lambda case: case["title"])
def test_documented_examples_are_exact(case):
    trace = run(case["title"])
    held = trace.document.as_dict()
    assert set(held) | {"decimals"} == {*case, "description"}
    for name, value in case.items():
        is_array = isinstance(held.get(name), np.ndarray)
        assert_array_equal(getattr(trace.document, name), np.array(value, float) if is_array else value)
    assert agreement(trace).met


@pytest.mark.parametrize("title", EXERCISE_TITLES)
def test_an_exercise_starts_unsolved_and_its_solution_solves_it(title):
    start = run(title)
    assert start.document.hint
    assert start.document.explanation
    assert not agreement(start).met
    assert agreement(run(title, **start.document.solution)).met


def test_the_opening_screen_has_two_different_heads_that_every_edit_moves():
    trace = compute(presets()[0].load())
    words = np.array(trace.document.tokens)
    assert favourites(trace)[0][1:] == [0, 1, 2, 3]
    assert_array_equal(trace.weights[1] > 0.4, words[:, None] == words)
    assert trace.weights.max() < 0.8
    for row, column in np.argwhere(trace.document.w_q == 2):
        after = edited(trace, "w_q", (row, column), 0)
        assert moved(trace.weights, after.weights) == [column // 3]
        assert (trace.weights - after.weights).max() > 0.2


def test_one_head_blurs_the_two_patterns():
    assert_allclose(run("One head cannot do both").weights[0, 2, 1:3], 0.41, atol=0.01)
    assert_allclose(run("One head cannot do both", num_heads=2).weights, compute(presets()[0].load()).weights)


def test_subject_and_object():
    assert_allclose(run("Subject and object").output[1], [1, 0, 0, 1], atol=0.11)
    assert_allclose(run("Subject and object", num_heads=1).output[1], 0.5, atol=0.05)


def test_four_directions():
    trace = run("Four heads, four directions")
    assert favourites(trace) == [[0, 1, 2, 3], [1, 2, 3, 0], [2, 3, 0, 1], [3, 0, 1, 2]]
    flipped = edited(trace, "w_q", np.s_[:, :2], -trace.document.w_q[:, :2])
    assert_allclose(flipped.weights[0], trace.weights[2])


def test_what_the_small_documented_examples_suggest():
    assert edited(run("Zero queries average the values"), "w_q", (0, 0), 3).weights[0, 0, 0] > 0.85
    any_values = [[3, -1], [2, 7]]
    assert agreement(run("One token, two heads, swapped columns", w_q=any_values, w_k=any_values)).met
    assert_allclose(run("Three words").weights[0, 2], run("Three words, causal mask").weights[0, 2])
    assert_allclose(run("Three words").output[[2, 0, 1]], run("Three words, reordered").output)


@pytest.mark.parametrize("positions", [None, "sinusoidal"])
@pytest.mark.parametrize("kind", ["with", "without"])
def test_only_positions_tell_word_orders_apart(kind, positions):
    first, second = (
        run(f"Word order: {order}, {kind} positions", positions=positions).output[2]
        for order in ("cat fish ate", "fish cat ate")
    )
    assert np.allclose(first, second) == (positions is None)


def test_sliding_window():
    trace = run("Sliding window")
    assert_allclose(trace.output[:, 0], [6, 4, 5, 6, 9])
    assert moved(trace.output, edited(trace, "x", (0, 0), 5).output) == [0, 1]


def test_padding():
    trace = run("Padding mask")
    assert moved(trace.output, edited(trace, "x", np.s_[2:, 0], -50).output) == []
    assert moved(trace.output, run("Padding mask", mask=None).output) == [0, 1, 2, 3]


def test_blocked_row():
    assert_allclose(run("A fully blocked row").weights[0].sum(axis=1), [0, 1, 1])
    assert_allclose(run("A fully blocked row", causal=False).weights[0].sum(axis=1), 1)


def test_scaling_softens():
    assert run("No scaling").weights.max() > 0.95
    assert run("No scaling", scale=None).weights.max() < 0.8


def test_sinusoidal_positions():
    trace = run("Sinusoidal positions")
    assert favourites(trace) == [[0, 1, 2, 3, 4]]
    assert np.diagonal(trace.weights[0], 1).min() > np.triu(trace.weights[0], 2).max()
    assert_allclose(run("Sinusoidal positions", positions=None).weights, 0.2)


def test_rope():
    halves, interleaved = run("RoPE, paired by halves"), run("RoPE, interleaved pairs")
    assert favourites(halves) == favourites(interleaved) == [[0, 0, 1, 2]]
    assert_allclose(halves.scores[0, 1:, 1:], halves.scores[0, :-1, :-1])
    assert favourites(edited(halves, "w_q", halves.document.w_q == -5, 5)) == [[1, 2, 3, 3]]
    assert favourites(run("RoPE, interleaved pairs", positions="rope")) == [[0, 1, 2, 3]]


def test_shared_keys():
    grouped, multi = run("Grouped-query attention"), run("Multi-query attention")
    assert moved(grouped.weights, edited(grouped, "w_k", (0, 0), 2).weights) == [0, 1]
    for cell in np.ndindex(2, 2):
        assert moved(multi.weights, edited(multi, "w_k", cell, 2).weights) == [0, 1, 2]
        assert moved(multi.weights, edited(multi, "w_q", cell, 2).weights) == [0]


def test_cross_attention():
    trace = run("Cross-attention")
    assert [trace.document.key_labels[key] for key in favourites(trace)[0]] == ["the", "cat", "black"]
    assert moved(trace.output, edited(trace, "x", (1, 0), 1).output) == [1]


def test_biases():
    assert favourites(run("Biases")) == [[1, 1, 1]]
    assert_allclose(run("Biases", b_k=[4, -2]).weights, run("Biases").weights)


def test_head_widths():
    trace = run("Head widths of their own")
    assert (trace.document.width, trace.document.d_k, trace.document.d_v, trace.output.shape[1]) == (
        3,
        1,
        2,
        3,
    )
    after = edited(trace, "w_v", (0, 0), 2)
    assert (moved(trace.weights, after.weights), moved(trace.output, after.output)) == ([], [0, 1, 2])


def test_without_w_o_and_with_a_head_off():
    trace = run("Without w_o")
    assert favourites(trace) == [[3, 0, 1, 2], [1, 2, 3, 0]]
    assert_allclose(compute(variants.with_output_projection(trace.document, True)).output, trace.concat)
    assert_allclose(run("A head switched off").output, trace.output * [1, 1, 0, 0])
    assert_allclose(run("A head switched off", disabled_heads=[]).output, trace.output)


def test_larger_sizes():
    assert run("30 tokens, width 32", num_heads=32).output.shape == (30, 32)
    title = "The original Transformer’s shape"
    trace = run(title)
    assert (*trace.weights.shape, trace.document.d_k) == (8, 10, 10, 64)
    assert sum(trace.step(f"w_{letter}").size for letter in "qkvo") == 1_048_576
    assert BY_TITLE[title].path.stat().st_size < 1000
    assert trace.weights.max(axis=-1).mean() < 0.4 < 0.8 < run(title, scale=1).weights.max(axis=-1).mean()
