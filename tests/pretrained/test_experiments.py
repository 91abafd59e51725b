"""Asking a model why, editing it, letting it write, and saving all that."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from safetensors.numpy import load_file, save_file

from mha_gui.basics.cells import Region
from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Cancelled
from mha_gui.document.changes.edits import with_values
from mha_gui.document.document import Document
from mha_gui.document.opening import opened
from mha_gui.document.trace import compute
from mha_gui.engine import light
from mha_gui.engine.run import evaluate
from mha_gui.pretrained.api import load, open_model
from tests.examples import DATA, cases

CASES = {case["model"]: case for case in cases("models/recorded") if not case["settings"]}
SHAPES = ["gpt2", "neox", "gemma3", "bert", "flan-t5", "vit"]  # one of each way of joining layers


def tiny(name, folder=None):
    case = CASES[name]
    image = case.get("image") and DATA / "models" / case["image"]
    return open_model(folder or DATA / "models" / name, case.get("text"), case.get("target"), image=image)


def typed(model, step, row, column, value):
    region = Region(step, range(row, row + 1), range(column, column + 1))
    return model.edited(with_values(model.document, region, value))


def gap(logits):
    return logits[..., 2] - logits[..., 1]


def plainly(model):
    """The logits from the engine's plain loop, which reuses and skips nothing."""
    name = f"{list(model.document.parts)[-1]}.sums"
    return evaluate(model.document.graph)[name][0]


@pytest.mark.parametrize("name", SHAPES)
def test_each_ablation_is_what_switching_that_head_off_does(name):
    model = tiny(name)
    ablations = model.ablations(2, 1)
    expected = [gap(plainly(model.without(head)) - model.logits) for head in np.ndindex(ablations.shape)]
    assert_allclose(ablations.ravel(), expected, atol=2e-5)
    recorded = np.subtract(CASES[name]["logits_without_1_0"], CASES[name]["logits"])
    assert_allclose([ablations[1, 0], model.ablations(2)[1, 0]], [gap(recorded), recorded[2]], atol=2e-4)


def test_a_patch_is_a_head_given_what_it_gives_on_the_other_text():
    model = open_model(DATA / "models/mistral", "the cat ate a hen")
    other = model.reading("a hen ate the cat")
    patches = model.patches("a hen ate the cat", " hen", " cat")
    for layer, head in np.ndindex(patches.shape):
        step = f"{model.blocks[layer].path}.heads"
        given = np.full_like(other.run().step(step), np.nan)
        given[head] = other.run().step(step)[head]
        change = plainly(model.edited(model.document.replace(given={step: given}))) - model.logits
        assert patches[layer, head] == pytest.approx(change[11] - change[6], abs=2e-5)
    with pytest.raises(InputError, match="has 3 tokens; it should have 6"):
        model.patches("a hen", " hen")


@pytest.mark.parametrize("name", SHAPES)
def test_what_attribution_leaves_over_is_the_embeddings_and_biases(name):
    """With those at zero where the model predicts, the blocks make the whole number."""
    model = tiny(name)
    values, parts = model.document.values, model.document.parts
    start = [path for path, layer in parts.items() if layer.type in ("embedding", "positions")][-1]
    biases = [
        key for key in values if key.endswith(("b_o", "bias")) or (key.endswith(".b") and key.count(".") == 1)
    ]
    changes = {key: 0 * values[key] for key in biases if "score" not in key}
    given = np.full(parts[start].steps["output"].shape, np.nan)
    given[next(layer.row for layer in parts.values() if layer.type == "select")] = 0
    model = model.edited(model.document.replace(**changes, given={f"{start}.output": given}))
    heads, feed_forward, rest = model.attribution(2, 1)
    assert heads.sum() + feed_forward.sum() == pytest.approx(gap(model.logits), abs=1e-4)
    assert abs(rest) < 1e-4 < min(np.abs(heads).max(), np.abs(feed_forward).max())


@pytest.mark.parametrize("name", SHAPES)
def test_the_lens_ends_at_the_models_own_logits(name):
    model = tiny(name)
    assert_allclose(model.lens()[-1], CASES[name]["logits"], atol=1e-4)
    assert len(model.lens()) == (2 if "t5" in name else 3)


def test_the_lens_is_the_model_cut_short(copied):
    assert_allclose(
        tiny("llama").lens()[0], tiny("llama", copied("llama", num_hidden_layers=1)).logits, atol=1e-5
    )


@pytest.mark.network
def test_gpt2s_name_moving_circuit():
    (case,) = cases("circuits")
    model, pair = open_model(case["model"], case["text"]), (case["token"], case["versus"])
    heads, feed_forward, rest = model.attribution(*pair)
    assert_allclose(heads, case["attribution_heads"], atol=3e-4)
    assert heads.sum() + feed_forward.sum() + rest == pytest.approx(case["logit_difference"], abs=3e-4)
    assert_allclose(model.ablations(*pair), case["ablations"], atol=3e-4)
    assert_allclose(model.patches(case["other_text"], *pair), case["patches"], atol=3e-4)


def test_a_sweep_fills_in_and_can_be_cancelled():
    def cancel(fraction, activity):
        if activity.endswith("layer 0"):
            raise Cancelled

    model, maps = tiny("gpt2"), []
    with pytest.raises(Cancelled):
        maps.extend(model.sweep(" cat", None, progress=cancel))
    assert [np.isnan(each).sum() for each in maps] == [4, 2]
    assert_array_equal(maps[-1][1:], model.ablations(" cat")[1:])


@pytest.mark.parametrize("most_held", [0, 2**25])
@pytest.mark.parametrize("name", SHAPES)
def test_an_edit_to_any_input_reaches_the_prediction_and_spares_earlier_layers(name, most_held, monkeypatch):
    monkeypatch.setattr(light, "_MOST_HELD", most_held)
    model = tiny(name)
    stream = model.block_ends[0] + ".output"
    first = model.run().run.held[stream]
    assert typed(model, list(model.document.inputs)[-1], 0, 0, 2.0).run().run.held[stream] is first
    for step in list(model.document.inputs)[::-5]:
        model = typed(model, step, 0, 1, 1.5)
        assert_allclose(model.logits, plainly(model), atol=2e-5)


def test_an_edit_too_large_gets_a_message():
    model = tiny("gpt2")
    with pytest.raises(InputError, match="overflows"):
        typed(model, "1.1.w_o", 0, 0, 1e38).run()
    with pytest.raises(InputError, match="finite"):
        typed(model, "1.1.w_o", 0, 0, 1e200)
    with pytest.raises(InputError, match="no longer the model"):
        model.edited(model.document.replace(layers=model.document.layers[:-1]))


def test_edits_to_weights_carry_over_to_another_text_and_given_values_do_not():
    other = typed(open_model(DATA / "models/llama", "a hen").without((1, 0)), "1.1.q", 0, 0, 9.0)
    assert_allclose(
        other.reading(CASES["llama"]["text"]).logits, CASES["llama"]["logits_without_1_0"], atol=1e-4
    )


@pytest.mark.parametrize(
    "edit", [{}, {"3.1.causal": False}, {"3.1.context": np.eye(3, 8)}, {"0.ids": [5] * 9}]
)
def test_generation_keeps_every_edit(edit):
    model = typed(tiny("qwen3").without((0, 1)), "1.1.v", 1, 0, 30.0)
    model = model.edited(model.document.replace(**edit))
    assert_allclose(model.continued([]).logits, model.logits, atol=1e-5)
    tokens = model.generate(5)
    assert tokens == [plainly(model.continued(tokens[:count])).argmax() for count in range(5)]
    assert model.continued(tokens).run().step("1.1.v")[1, 0] == 30


def test_a_temperature_draws_from_the_softmax_and_the_end_token_stops(copied):
    model = open_model(DATA / "models/mistral", "the cat")
    draws = np.bincount([model.generate(1, 2, seed=seed)[0] for seed in range(150)], minlength=12)
    shares = np.exp(model.logits / 2)
    assert_allclose(draws / 150, shares / shares.sum(), atol=0.09)
    first = CASES["gpt2"]["generated"][0]
    assert tiny("gpt2", copied("gpt2", eos_token_id=first)).generate(6) == [first]
    with pytest.raises(InputError, match="is 32 tokens"):
        model.generate(30)


def test_generation_starts_from_the_last_token_or_not_at_all():
    model = tiny("gpt2")
    with pytest.raises(InputError, match="only write on from its last token"):
        model.edited(model.document.replace(**{"7.row": 2})).generate(2)


@pytest.mark.parametrize("name", ["gpt2", "llama", "bert", "t5"])
def test_every_label_names_a_token_with_that_label(name):
    model = tiny(name)
    assert tuple(model.outcomes[model.token_id(label)] for label in model.outcomes) == model.outcomes


def test_a_letter_is_neither_the_word_nor_the_byte_that_look_like_it():
    pieces = json.loads((DATA / "models/llama/tokenizer.json").read_text("utf-8"))["model"]["vocab"]
    assert [tiny("llama").token_id(text) for text in ("a", " a")] == [pieces["a"], pieces["▁a"]]


def test_a_token_must_be_one_token():
    with pytest.raises(InputError, match="None is neither"):
        tiny("gpt2").ablations(None)
    with pytest.raises(InputError, match=r"is 2 tokens to this model \(' cat', 's'\)"):
        tiny("gpt2").attribution(" cats")
    with pytest.raises(InputError, match="predicts nothing"):
        open_model(DATA / "models/bert", "the cat").ablations("cat")


@pytest.mark.parametrize("name", SHAPES)
def test_an_experiment_reopens_live(name, tmp_path):
    model = tiny(name).without((0, 1), (2, 0)).pinning(2, 1)
    path = model.blocks[1].path
    model = typed(typed(model, f"{path}.w_q", 2, 1, 0.1), f"{path}.k", 1, 1, -3.0)
    model = model.edited(model.document.replace(**{f"{path}.w_v": 0 * model.document.get(f"{path}.w_v")}))
    if model.can_generate:
        model = model.continued([3, 2, 3])
    model.save(tmp_path / "a.json")
    again = load(tmp_path / "a.json")
    assert (again.pinned, again.text, again.tokens) == ((2, 1), model.text, model.tokens)
    assert_allclose(again.logits, model.logits, atol=1e-6)
    assert (tmp_path / "a.json").stat().st_size < 1000


def test_an_experiment_from_format_2_always_reopens(hub):
    """Never make this file again. Its head 1.0 is off, and its other edits cannot reach the prediction."""
    model = load(DATA / "format-2-experiment.json", download=True)
    assert (model.text, model.pinned, model.notice) == (CASES["gpt2"]["text"], (" cat", 3), "")
    assert_allclose(model.logits, CASES["gpt2"]["logits_without_1_0"], atol=1e-4)
    assert model.document.get("3.1.w_v")[1:3, :2].tolist() == [[0.5, -2], [4, 0.25]]
    assert model.run().step("6.output")[0, 1] == 7
    assert (model.document.get("5.1.window"), model.document.get("3.1.b_k")) == (30, None)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda model: model.without(1, 0), r"1 is not a \(layer, head\)"),
        (lambda model: model.without("1.0"), r"not a \(layer, head\)"),
        (lambda model: model.without([(1, 0), (2, 0)]), r"not a \(layer, head\)"),
        (lambda model: model.continued(" cat"), "not a list of token ids"),
        (lambda model: model.continued([-1]), "not a list of token ids"),
    ],
)
def test_a_slip_in_a_call_is_named(slip, message):
    with pytest.raises(InputError, match=message):
        slip(tiny("gpt2"))


def test_a_pinned_token_needs_no_second(tmp_path):
    tiny("gpt2").pinning(" cat", None).save(tmp_path / "a.json")
    assert load(tmp_path / "a.json").pinned == (" cat",)


def test_changed_weights_are_pointed_out(copied, tmp_path):
    weights = copied("gpt2") / "model.safetensors"
    model = tiny("gpt2", weights.parent)
    save_file({key: each * 2 for key, each in load_file(weights).items()}, weights)
    model.save(tmp_path / "a.json")
    with pytest.warns(UserWarning, match="have changed since this experiment was saved"):
        load(tmp_path / "a.json")


def test_a_changed_picture_is_pointed_out(tmp_path):
    picture = Image.open(DATA / "models" / CASES["vit"]["image"])
    picture.save(path := tmp_path / "picture.png")
    open_model(DATA / "models/vit", image=path).save(tmp_path / "a.json")
    picture.save(path, compress_level=0)  # other bytes, but the same picture
    assert load(tmp_path / "a.json").notice == ""
    picture.rotate(180).save(path)
    with pytest.warns(UserWarning, match="picture.png has changed since"):
        load(tmp_path / "a.json")


def test_unchanged_weights_pass_whatever_the_model_read_before(tmp_path):
    tiny("bert").reading("the cat").save(tmp_path / "a.json")
    assert load(tmp_path / "a.json").notice == ""


def test_an_experiment_downloads_nothing_unasked(hub, tmp_path):
    (path := tmp_path / "a.json").write_text(json.dumps({"format": 2, "model": "tiny/gpt2", "text": "cat"}))
    with pytest.raises(InputError, match="download=True"):
        load(path)
    assert hub.requests == []
    load(path, download=True).save(path)
    assert json.loads(path.read_text())["revision"] == "c" * 40
    assert load(path).tokens == ("c", "a", "t")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"edits": {"1.1.w_q": {"shape": [8, 8], "runs": [[63, 2]], "values": [1]}}}, "1.1.w_q is damaged"),
        ({"edits": {"1.1.w_q": {"shape": [10**6] * 2, "runs": [], "values": []}}}, "too large"),
        ({"edits": {"77.1.causal": True}}, "no layer 77.1"),
        ({"ids": [10**6]}, "ids holds"),
        ({"texts": "cat"}, "texts"),
        ({"format": 9}, "format 9"),
    ],
)
def test_a_damaged_experiment_names_the_place(changes, message, tmp_path):
    saved = {"format": 2, "model": str(DATA / "models/gpt2"), "text": "cat"}
    (tmp_path / "a.json").write_text(json.dumps(saved | changes))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "a.json")


def test_load_opens_documents_too():
    assert isinstance(load(DATA / "format-1.json"), Document)


@pytest.mark.parametrize("name", CASES)
def test_every_layer_opens_alone(name):
    trace = tiny(name).run()
    for path in trace.document.parts:
        alone = trace.opened(path)
        assert_allclose(compute(alone.document).output, alone.output, atol=1e-4)
        assert opened(trace.document, path).graph.named["output"].shape == alone.output.shape


def test_a_wholly_changed_weight_is_saved_packed_and_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr("mha_gui.pretrained.experiments._MOST_LISTED", 8)
    model, path = tiny("gpt2"), tmp_path / "scaled.json"
    model = model.edited(model.document.replace(**{"1.1.w_q": model.document.get("1.1.w_q") * 1.1}))
    model.save(path)
    assert json.loads(path.read_text())["edits"]["1.1.w_q"].keys() == {"shape", "runs", "float32"}
    assert_array_equal(load(path).document.get("1.1.w_q"), model.document.get("1.1.w_q"))
