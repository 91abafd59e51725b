"""Learning from many examples, from sequences, and from typed sentences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mha_gui.basics.errors import InputError
from mha_gui.document.trace import compute
from mha_gui.formats.presets import presets
from mha_gui.learning.examples import shown_example, with_example
from mha_gui.learning.fitting.objective import Objective
from mha_gui.learning.fitting.start import parameters
from mha_gui.learning.fitting.training import Training
from mha_gui.learning.loss import Loss
from mha_gui.learning.sentences import MOST_WORDS, sequences_in, with_sentences

BY_TITLE = {preset.title: preset for preset in presets()}


def language_model():
    return BY_TITLE["A tiny language model"].load()


def classifier(**changes):
    document = BY_TITLE["Softmax"].load().replace(expected_output=None)
    return document.replace(**{"examples": np.eye(3), "answers": [2, 0, 1]} | changes)


@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("loss", ["squared", "cross_entropy"])
def test_a_batch_of_unequal_sequences_gives_the_mean_of_their_own_gradients(loss, causal):
    document = with_sentences(language_model(), "a b\nb c a b\nc a b")
    path = next(layer.prefix for layer in document.parts.values() if layer.type == "attention")
    document = document.replace(**{path + "causal": causal})
    objective = Objective(document, parameters(document), loss)
    alone = [with_example(document, number) for number in range(3)]
    gradients = [objective.flat(Loss(each, loss).gradients(compute(each))) for each in alone]
    expected = np.average(gradients, axis=0, weights=[1, 3, 2])
    assert_allclose(objective.point(objective.start, np.arange(3)).gradient, expected, atol=1e-12)
    assert_allclose(
        objective.point(objective.start, np.arange(3), roughly=True).gradient, expected, atol=1e-5
    )


def test_the_tables_show_the_chosen_example_until_it_is_edited():
    document = with_example(classifier(), 1)
    assert (document.x.tolist(), shown_example(document)) == ([[0, 1, 0]], 1)
    assert Loss(document).value(compute(document)) == pytest.approx(np.log(2 + np.e))
    assert shown_example(document.replace(x=[[0, 2, 0]])) is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"answers": [0, 1]}, "3 examples but 2 answers"),
        ({"answers": [0, 1, 3]}, "classes 0 to 2"),
        ({"answers": np.ones((3, 2))}, "Each answer is 1 x 2, but the output is 1 x 3"),
        ({"examples": np.ones((3, 2))}, "have 2 columns, but the layers take 3"),
        ({"training": {"held_out": 3}}, "leaves none to learn from"),
        ({"training": {"batch": 2, "optimizer": "lbfgs"}}, "all examples at once"),
        ({"training": {"rate": 1}}, "training holds 'rate'"),
        ({"training": {"loss": "cross_entropy"}, "0.activation": "relu"}, "needs probabilities"),
    ],
)
def test_bad_examples_and_settings_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        Training(classifier(**changes))


@pytest.mark.parametrize(
    ("text", "sequences"),
    [
        ("Hello, world! It’s 3.5 degrees.", ["hello , world !", "it's 3.5 degrees ."]),
        ("\ufeff“Go home.” She went\r\n\r\nalone", ["go home .", "she went"]),
        ("two and two | four", ["two and two | four"]),
        ("nothing to predict |", []),
    ],
)
def test_text_becomes_sequences(text, sequences):
    assert sequences_in(text) == sequences


def test_a_long_sentence_is_learned_in_pieces_that_miss_no_word():
    words = [f"w{number}" for number in range(100)]
    assert [word for piece in sequences_in(" ".join(words)) for word in piece.split()[1:]] == words[1:]


def test_the_same_words_keep_their_weights():
    document = language_model()
    after = with_sentences(document, "\n".join(reversed(document.sequences)))
    assert_array_equal(after.get("0.table"), document.get("0.table"))
    assert "expected_accuracy" not in after.training


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word", "no sentence"),
        (" ".join(f"w{number}" for number in range(MOST_WORDS + 1)), "2,001 different words"),
        ("a b\n" * 4097, "4,097 sentences"),
    ],
    ids=["empty", "words", "sentences"],
)
def test_text_past_the_limits_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        with_sentences(language_model(), text)
