import math
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Cancelled
from mha_gui.cli import main
from mha_gui.document.resizing import with_token_count
from mha_gui.document.trace import compute
from mha_gui.formats import documents
from mha_gui.pretrained.api import model_document, start_pass
from mha_gui.pretrained.edits import edits_between, for_another_text
from mha_gui.pretrained.families.functions import gelu
from mha_gui.pretrained.survey import Survey
from tests.examples import DATA, cases

RECORDED = {case["model"]: case for case in cases("models/recorded")}


def tiny_pass(name, folder=None):
    return start_pass(str(folder or DATA / "models" / name), RECORDED[name]["text"])


def assert_agrees(forward, expected):
    forward = forward.finished()
    assert_allclose(compute(forward.document(2)).weights, expected["weights"], atol=1e-5)
    assert_allclose(forward.probabilities(), expected["probabilities"], atol=1e-5)


def with_cell(document, key, index, value):
    array = getattr(document, key).copy()
    array[index] = value
    return document.replace(**{key: array})


def edit(forward, layer, change):
    original = forward.up_to(layer).original(layer)
    return forward.edited({**forward.edits, layer: edits_between(original, change(original))})


def recorded_edit(document):
    return with_cell(document, "w_q", (2, 1), 5).replace(disabled_heads=[0])


@pytest.mark.parametrize("name", RECORDED)
def test_tiny_models_agree_with_transformers_before_and_after_edits(name):
    case, forward = RECORDED[name], tiny_pass(name).finished()
    assert list(forward.ids) == case["token_ids"]
    assert_agrees(forward, case["before"])
    edited = edit(forward, 1, recorded_edit)
    assert_agrees(edited, case["after"])
    assert np.abs(np.subtract(case["before"]["probabilities"], case["after"]["probabilities"])).max() > 1e-4
    assert_agrees(edited.finished().edited({}), case["before"])


@pytest.mark.network
@pytest.mark.parametrize("case", cases("models"), ids=lambda case: case["model"])
def test_real_models_agree_with_transformers(case):
    forward = start_pass(case["model"], case["text"]).finished()
    assert list(forward.ids) == case["token_ids"]
    assert_allclose(compute(forward.document(case["layer"])).weights, case["weights"], atol=1e-4)
    probabilities = forward.probabilities()
    if "next_ids" in case:
        assert list(np.argsort(-probabilities)[:5]) == case["next_ids"]
        assert_allclose(probabilities[case["next_ids"]], case["next_probabilities"], atol=1e-4)
    else:
        assert probabilities is None


def test_older_llama_config_gives_the_same_result(copied):
    folder = copied("llama", rope_parameters=None, rope_scaling=None, rope_theta=50)
    assert_agrees(tiny_pass("llama", folder), RECORDED["llama"]["before"])


def test_older_bert_files_give_the_same_result(copied):
    folder = copied("bert")
    tensors = load_file(folder / "model.safetensors")
    old_names = [
        key.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta") for key in tensors
    ]
    save_file(dict(zip(old_names, tensors.values(), strict=True)), folder / "model.safetensors")
    (folder / "tokenizer.json").unlink()
    pieces = "[PAD] [UNK] [CLS] [SEP] [MASK] the cat ate and 魚 ##s "
    (folder / "vocab.txt").write_bytes(pieces.replace(" ", "\r\n").encode())
    assert_agrees(tiny_pass("bert", folder), RECORDED["bert"]["before"])


def test_only_language_models_predict(copied):
    classifier = copied("gpt2", architectures=["GPT2ForSequenceClassification"])
    assert tiny_pass("gpt2", classifier).finished().probabilities() is None
    assert start_pass(str(DATA / "models/bert"), "the cat").finished().probabilities() is None


def test_only_the_layers_before_the_chosen_one_run_and_an_edit_keeps_them():
    activities = set()
    model_document(DATA / "models/gpt2", "cat", 1, progress=lambda _, activity: activities.add(activity))
    assert {activity for activity in activities if "Running" in activity} == {"Running layer 0"}
    forward = tiny_pass("gpt2").finished()
    edited = edit(forward, 1, recorded_edit)
    assert len(edited.heads) == 1
    assert edited.streams[1] is forward.streams[1]


def test_a_pass_can_be_cancelled():
    def cancel(fraction, activity):
        if activity == "Running layer 1":
            raise Cancelled

    with pytest.raises(Cancelled):
        tiny_pass("gpt2").finished(cancel)


def test_an_edited_cell_of_x_stays_while_the_rest_follows_an_earlier_edit():
    forward = edit(tiny_pass("gpt2"), 2, lambda document: with_cell(document, "x", (3, 4), 7))
    expected = edit(tiny_pass("gpt2"), 1, recorded_edit).up_to(2).document(2).x.copy()
    expected[3, 4] = 7
    assert_array_equal(edit(forward, 1, recorded_edit).up_to(2).document(2).x, expected)


def test_edits_to_weights_carry_over_to_another_text():
    other = start_pass(str(DATA / "models/llama"), "a hen")
    edits = edit(other, 1, lambda document: with_cell(recorded_edit(document), "x", (0, 0), 9)).edits
    assert_agrees(tiny_pass("llama").edited(for_another_text(edits)), RECORDED["llama"]["after"])


def test_a_layer_of_another_shape_no_longer_fits():
    with pytest.raises(InputError, match="no longer fits the model"):
        edit(tiny_pass("gpt2"), 0, lambda document: with_token_count(document, 2))


@pytest.mark.parametrize("name", RECORDED)
def test_an_edit_too_large_for_the_later_layers_gets_a_message(name):
    with pytest.raises(InputError, match="layer 0 overflow"):
        edit(tiny_pass(name), 0, lambda document: with_cell(document, "w_o", (0, 0), 1e200)).finished()


def test_candidates_hold_the_likeliest_of_both_sides():
    before, after = np.zeros((2, 11))
    before[[5, 6]], after[[7, 6]] = (0.7, 0.3), (0.9, 0.1)
    forward = tiny_pass("bert")
    assert Survey(forward, forward, before, after).candidates(2) == [("ate", 0, 0.9), ("the", 0.7, 0)]


@pytest.mark.parametrize("steps_before_the_edit", range(5))
def test_a_survey_gives_both_predictions_whenever_the_edit_comes(steps_before_the_edit):
    survey, case = Survey.of(tiny_pass("llama")), RECORDED["llama"]
    for _ in range(steps_before_the_edit):
        survey = survey.advanced()
    for edits, expected in ((edit(survey.forward, 1, recorded_edit).edits, "after"), ({}, "before")):
        survey = survey.edited(edits)
        while survey.remaining:
            survey = survey.advanced()
        assert_allclose(survey.before, case["before"]["probabilities"], atol=1e-5)
        assert_allclose(survey.after, case[expected]["probabilities"], atol=1e-5)


def test_gelu_is_the_exact_one():
    x = np.linspace(-12, 12, 2001, dtype=np.float32)
    assert_allclose(gelu(x), [v * (1 + math.erf(v / math.sqrt(2))) / 2 for v in x.tolist()], atol=1e-6)


@pytest.mark.parametrize("suffix", [".json", ".NPZ"])
def test_the_command_saves_a_layer_that_opens_without_the_model(copied, tmp_path, suffix):
    folder, out, case = copied("llama"), tmp_path / f"layer{suffix}", RECORDED["llama"]
    assert main(["model", str(folder), case["text"], "--layer", "2", "--save", str(out)]) == 0
    expected = model_document(folder / "config.json", case["text"], 2)
    shutil.rmtree(folder)
    assert_allclose(compute(documents.load(out)).weights, case["before"]["weights"], atol=1e-5)
    assert_array_equal(documents.load(out).x, expected.x)
    assert documents.load(out).tokens[:3] == ("<s>", " the", " cat")
