"""Right results match however they were rounded, and wrong ones never get an invented cause."""

import numpy as np
import pytest

from mha_gui.basics.errors import InputError
from mha_gui.checking.comparing.precision import precision_of
from mha_gui.checking.investigation import diagnose
from mha_gui.checking.mistakes import MISTAKES
from mha_gui.document.document import Document
from tests.checking.switchable import run
from tests.examples import plain_document, varied_document


def printed(values, style):
    return np.array([float(style.format(value)) for value in values.ravel()]).reshape(values.shape)


def exercise(seed, reach, tokens=30, width=32):
    rng = np.random.default_rng(seed)
    x, *weights = (rng.uniform(-reach, reach, (rows, width)).round(2) for rows in (tokens, *[width] * 4))
    return Document.create(x=x, **dict(zip(("w_q", "w_k", "w_v", "w_o"), weights, strict=True)), num_heads=4)


@pytest.mark.parametrize("style", ["{:.2f}", "{:.4f}", "{:.8f}", "{:.2e}", "{:.4e}", "{:.3g}", "{!s}"])
def test_float32_in_any_print(style):
    for document in (*map(varied_document, range(15)), exercise(0, 1), exercise(1, 5), exercise(2, 1e-3)):
        steps = run(document, dtype=np.float32)
        for step in ("output", "weights"):
            assert diagnose(document, printed(steps[step], style), style.format(0.5), spots=False).match


@pytest.mark.parametrize("seed", range(6))
def test_float16_is_told_by_its_type_or_by_its_values(seed):
    document = exercise(seed, 1 + seed % 2 * 2, 8, 16)
    output = run(document, dtype=np.float16)["output"]
    for result in (output, output.tolist(), printed(output, "{:.4f}")):
        diagnosis = diagnose(document, result, spots=False)
        assert (diagnosis.match, diagnosis.precision) == (True, "float16 precision")
    wrong = run(document, "softmax_axis", dtype=np.float16)["output"]
    assert diagnose(document, wrong).mistakes == ["softmax_axis"]


@pytest.mark.parametrize(
    ("style", "words", "error"),
    [("{:.2f}", "2 decimals", 0.03), ("{:.4f}", "4 decimals", 3e-4), ("{!s}", "float32 precision", 3e-5)],
)
def test_one_cell_just_past_the_precision_is_found(style, words, error):
    document = plain_document(5, 12)
    output = run(document)["output"]
    assert diagnose(document, printed(output, style)).precision == words
    output[3, 7] += error
    report = diagnose(document, printed(output, style)).as_dict()
    assert (report["match"], report["mistakes"]) == (False, [])
    assert report["steps"][0]["differing_cells"] == [[3, 7]]


def test_tidy_values_are_not_taken_for_coarse_ones():
    identity = dict.fromkeys(("x", "w_q", "w_k", "w_v", "w_o"), np.eye(2))
    nearly_uniform = Document.create(**identity, num_heads=1, scale=0.1)  # weights 0.525 and 0.475
    for result in (np.full((2, 2), 0.5), np.zeros((2, 2)), np.eye(2)):
        assert not diagnose(nearly_uniform, result).match
    nearly_one_hot = nearly_uniform.replace(scale=6)  # 0.9975
    assert diagnose(nearly_one_hot, np.eye(2), "1.00 0.00").match
    assert not diagnose(nearly_one_hot, np.eye(2), "1.0000 0.0000").match


def test_inputs_pasted_from_the_same_printout():
    exact = plain_document(8, 32, 4)
    exact = exact.replace(x=exact.x * 2)
    pasted = exact.replace(
        **{name: getattr(exact, name).round(4) for name in ("x", "w_q", "w_k", "w_v", "w_o")}
    )
    assert "inputs here being rounded" in str(diagnose(pasted, run(exact)["output"].round(4)))
    assert diagnose(pasted, run(exact, "no_scale")["output"].round(4)).mistakes == ["no_scale"]


@pytest.mark.parametrize("seed", range(4))
def test_unknown_errors_get_no_name(seed):
    document = exercise(seed, 1, 5, 12).replace(num_heads=2, causal=seed % 2 == 1)
    right = run(document)["output"]
    for wrong in (
        right + document.x / 2,
        right * 1.01,
        right[::-1],
        right * 0,
        right * np.nan,
        np.where(right > 2, np.inf, right),
        run(document.replace(w_k=document.w_q))["output"],
        run(document.replace(w_o=document.w_o.T))["output"],
        run(document, "no_scale", "softmax_axis", "merge_without_transpose")["output"],
    ):
        diagnosis = diagnose(document, wrong.round(4), spots=False)
        assert diagnosis.headline == "It differs, for no reason we know."


def test_one_coarse_number_is_no_proof():
    document = plain_document(1, 2, 1, context=[[1, 0], [0, 1]], w_o=[[1.0], [0.5]])
    assert not any(
        diagnose(document, [[guess / 10]], "0.1", spots=False).mistakes for guess in range(-15, 15)
    )


def test_a_wrong_shape_is_told_both_shapes_and_whether_it_is_transposed():
    document = plain_document(5, 12)
    output = run(document)["output"]
    for result, words in (
        (output.T, "is merely transposed"),
        (output.reshape(12, 5), "not merely transposed"),
    ):
        report = str(diagnose(document, result))
        assert "Yours is 12 x 5, and the output should be 5 x 12." in report and words in report
    assert "transposed" not in str(diagnose(document, output[:4]))


def test_left_padding_with_a_finite_fill_is_not_blamed_on_the_mask():
    document = plain_document(5, 12, causal=True, mask=[[0, 0, 1, 1, 1]] * 5)
    output = run(document, fill=-1e9)["output"]
    assert diagnose(document, output).explanations == ((MISTAKES["blocked_row_attends"],),)
    output[:2] = 7
    assert "Only fully blocked queries differ" in str(diagnose(document, output))


def test_rounding_that_hides_a_gap_does_not_make_a_head_right():
    document = plain_document(20, 32, 4)
    w_o = document.w_o.copy()
    w_o[:8] /= 3000  # head 0 hardly reaches the output, so four decimals say little of it
    document = document.replace(w_o=w_o)
    output = run(document.replace(w_q=document.w_q[::-1]))["output"]
    assert "Only head" not in str(diagnose(document, output.round(3)))


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ([[1, 2], [3]], "equally long"),
        (None, "result is None"),
        ([], "is empty"),
        ({}, "no result"),
        ({"q": [[1]], "scroes": [[1]]}, "'scroes' is not a step"),
        ({"out": [[1]], "output": [[1]]}, "given twice"),
    ],
)
def test_bad_results_are_refused(result, words):
    with pytest.raises(InputError, match=words):
        diagnose(plain_document(), result)


@pytest.mark.parametrize(
    "style", ["{:.1f}", "{:.2f}", "{:.3f}", "{:.4f}", "{:.2g}", "{:.3g}", "{:.4g}", "{:.4e}"]
)
def test_printed_values_are_not_mistaken_for_float16(style):
    rng = np.random.default_rng(0)
    for size in 10 ** np.linspace(-3, 4, 29):
        for count in (4, 30, 1500):
            assert precision_of(printed(rng.normal(0, size, count), style)).arithmetic == "float32"


def test_a_tuple_of_two_squares_is_two_heads_or_the_output_and_weights():
    document = plain_document(4, 4, 2)
    steps = run(document)
    for pair, names in (
        (tuple(steps["weights"]), ["weights"]),
        ((steps["output"], steps["weights"].mean(axis=0)), ["mean_weights", "output"]),
    ):
        diagnosis = diagnose(document, pair)
        assert diagnosis.match
        assert [each.step for each in diagnosis.comparisons] == names
