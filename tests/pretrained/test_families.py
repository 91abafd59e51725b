"""Every family against what transformers gave. record.py makes the tiny models and their results."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file

from mha_gui.cli import main
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.formats import documents, weights
from mha_gui.pretrained.api import model_document, open_model
from tests.examples import DATA, cases

RECORDED = cases("models/recorded")
PLAIN = {case["model"]: case for case in RECORDED if not case["settings"]}
every_case = pytest.mark.parametrize(
    "case", RECORDED, ids=lambda case: f"{case['model']} {[*case['settings']]}"
)


def reading(case):
    return {"image": DATA / "models" / case["image"]} if "image" in case else {"text": case["text"]}


def assert_agrees(folder, case):
    model = open_model(folder, target=case.get("target"), **reading(case))
    assert list(model.token_ids) == case.get("token_ids", [])
    assert_allclose(model.logits, case["logits"], atol=1e-4)
    for kind in case.keys() & {"attentions", "decoder_attentions", "cross_attentions"}:
        assert_allclose(getattr(model, kind)[-1], case[kind], atol=5e-5)
    return model


@every_case
def test_a_whole_model_agrees_with_transformers(case, copied):
    model = assert_agrees(copied(case["model"], **case["settings"]), case)
    assert_allclose(model.without((1, 0)).logits, case["logits_without_1_0"], atol=1e-4)
    if "generated" in case:
        assert model.generate(6) == case["generated"]


@every_case
def test_one_layer_agrees_whether_it_comes_from_the_model_or_from_its_weights(case, copied):
    folder = copied(case["model"], **case["settings"])
    document = model_document(folder, layer=2, **reading(case))
    assert_allclose(compute(document).weights, case["attentions"], atol=5e-5)
    path = min(folder.glob("*.safetensors"))
    last = [name for name in weights.layer_names(path) if not name.startswith("decoder")][-1]
    fields = weights.read_layer(path, last)
    assert weights.open_questions(fields) == []
    alone = compute(Document.create(**weights.settled(fields | {"x": document.x})))
    assert_allclose(alone.weights, case["attentions"], atol=5e-5)


@pytest.mark.network
@pytest.mark.parametrize("case", cases("models"), ids=lambda case: case["model"])
def test_real_models_agree_with_their_recorded_results(case):
    model = open_model(case["model"], case["text"])
    assert list(model.token_ids) == case["token_ids"]
    assert_allclose(model.attentions[case["layer"]], case["weights"], atol=1e-4)
    if "next_ids" in case:
        assert list(np.argsort(-model.logits)[:5]) == case["next_ids"]
        assert_allclose(model.run().output[0, case["next_ids"]], case["next_probabilities"], atol=1e-4)
    else:
        assert model.logits is None


@pytest.mark.network
@pytest.mark.frameworks
@pytest.mark.parametrize(
    ("name", "task", "text", "tolerance"),
    [
        ("distilbert/distilbert-base-uncased", "MaskedLM", "Paris is the [MASK] of France.", 1e-4),
        ("FacebookAI/roberta-base", "MaskedLM", "Paris is the <mask> of France.", 1e-4),
        ("EleutherAI/pythia-70m", "CausalLM", "The cat ate the fish because it was", 2e-2),  # ill-conditioned
        ("google-t5/t5-small", "Seq2SeqLM", "translate English to German: The house is wonderful.", 1e-4),
        ("google/flan-t5-small", "Seq2SeqLM", "Translate to German: The <extra_id_0> is red. ", 1e-4),
        ("google/vit-base-patch16-224", "ImageClassification", None, 1e-4),
    ],
)
def test_real_models_agree_with_transformers(name, task, text, tolerance):
    import torch
    import transformers
    from PIL import Image

    auto = getattr(transformers, f"AutoModelFor{task}")
    theirs = auto.from_pretrained(name, dtype=torch.float32, attn_implementation="eager")
    if text is None:
        ours, row = open_model(name, image=DATA / "models/noise.png"), ...
        with Image.open(DATA / "models/noise.png") as picture:
            inputs = transformers.ViTImageProcessorPil.from_pretrained(name)(picture, return_tensors="pt")
    else:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        ours = open_model(name, text, "Das Haus" if task == "Seq2SeqLM" else None)
        inputs = tokenizer(text, return_tensors="pt")
        assert list(ours.token_ids) == inputs["input_ids"][0].tolist()
        row = ours.token_ids.index(tokenizer.mask_token_id) if task == "MaskedLM" else -1
        if task == "Seq2SeqLM":
            inputs["decoder_input_ids"] = torch.tensor([[0, *tokenizer("Das Haus")["input_ids"][:-1]]])
    with torch.no_grad():
        output = theirs(**inputs, output_attentions=True)
    assert_allclose(ours.logits, output.logits[0, row], atol=20 * tolerance)
    for key in output.keys() & {"attentions", "encoder_attentions", "decoder_attentions", "cross_attentions"}:
        assert_allclose(getattr(ours, key.removeprefix("encoder_")), torch.cat(output[key]), atol=tolerance)
    if task == "Seq2SeqLM":
        assert ours.generate(12) == theirs.generate(**inputs, max_new_tokens=12)[0, 3:].tolist()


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
    assert_agrees(folder, PLAIN["bert"])


def test_only_language_models_predict(copied):
    assert open_model(copied("gpt2", architectures=["GPT2ForSequenceClassification"]), "cat").logits is None
    assert open_model(DATA / "models/bert", "the cat").logits is None


def test_a_t5_that_says_it_has_no_decoder_is_its_encoder(copied):
    case = next(case for case in cases("models/recorded") if case["model"] == "t5" and not case["settings"])
    model = open_model(folder := copied("t5", is_encoder_decoder=False), case["text"])
    assert_allclose(model.attentions[-1], case["attentions"], atol=1e-5)
    assert (model.logits, model.cross_attentions) == (None, ())
    with pytest.raises(ValueError, match="takes no target"):
        open_model(folder, case["text"], case["target"])


def test_one_layer_needs_none_of_the_later_ones(copied):
    folder = copied("gpt2")
    tensors = load_file(folder / "model.safetensors")
    save_file({key: each for key, each in tensors.items() if "h.2" not in key}, folder / "model.safetensors")
    assert_array_equal(model_document(folder, "cat", 1).x, model_document(DATA / "models/gpt2", "cat", 1).x)


@pytest.mark.parametrize("suffix", [".json", ".NPZ"])
def test_the_command_saves_a_layer_that_opens_without_the_model(copied, tmp_path, suffix):
    folder, out, case = copied("llama"), tmp_path / f"layer{suffix}", PLAIN["llama"]
    assert main(["model", str(folder), case["text"], "--layer", "2", "--save", str(out)]) == 0
    expected = model_document(folder / "config.json", case["text"], 2)
    shutil.rmtree(folder)
    assert_allclose(compute(documents.load(out)).weights, case["attentions"], atol=5e-5)
    assert_array_equal(documents.load(out).x, expected.x)
    assert documents.load(out).tokens[:3] == ("<s>", " the", " cat")


def test_cross_attention_opens_alone_with_the_encoders_tokens():
    case = PLAIN["t5"]
    model = open_model(DATA / "models/t5", case["text"], case["target"])
    first_row = compute(model_document(DATA / "models/t5", case["text"], 6)).weights[:, 0]
    assert_allclose(first_row, np.array(case["cross_attentions"])[:, 0], atol=5e-5)
    document = model.layer_document(len(model.blocks) - 1)
    assert document.context_tokens == model.tokens
    assert_allclose(compute(document).weights, case["cross_attentions"], atol=5e-5)
