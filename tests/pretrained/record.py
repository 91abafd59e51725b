"""Make the tiny random models in tests/data/models, and record what transformers computes with them.

It needs torch and transformers: python tests/pretrained/record.py
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import tokenizers
import torch
import transformers
from PIL import Image

FOLDER = Path(__file__).parent.parent / "data" / "models"
TEXT = "the cat ate the 魚 and the cat"
WORDS = ("the", "cat", "ate", "and")


def merges(space):
    return [(space + word[:end], word[end]) for word in WORDS for end in range(3)]


def byte_pairs(alphabet, space, **options):
    pairs = list(dict.fromkeys(merges(space)))
    pieces = dict.fromkeys([*alphabet, *("".join(pair) for pair in pairs)])
    return tokenizers.Tokenizer(tokenizers.models.BPE({p: i for i, p in enumerate(pieces)}, pairs, **options))


def byte_level_tokenizer():
    tokenizer = byte_pairs(sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet()), "Ġ")
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|endoftext|>"])
    return tokenizer


def byte_fallback_tokenizer():
    alphabet = ["<s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁", *"acdehnt"]
    tokenizer = byte_pairs(alphabet, "▁", byte_fallback=True)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    tokenizer.add_special_tokens(["<s>"])
    return tokenizer


def word_piece_tokenizer():
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, "魚", "##s"]
    vocab = {piece: i for i, piece in enumerate(pieces)}
    tokenizer = transformers.BertTokenizer(vocab=vocab).backend_tokenizer
    tokenizer.enable_truncation(4)  # as sentence-transformers models do; it must be ignored
    tokenizer.enable_padding(length=20)
    return tokenizer


def word_tokenizer():
    words = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *(f"▁{word}" for word in (*WORDS, "魚", "a", "hen"))]
    vocab = {word: i for i, word in enumerate(words)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocab, "<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.decoder = tokenizers.decoders.Metaspace()
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        "$A </s>", special_tokens=[("</s>", 2)]
    )
    tokenizer.add_special_tokens(words[:5])
    return tokenizer


SMALL = {"hidden_size": 8, "num_hidden_layers": 3, "num_attention_heads": 2, "eos_token_id": None}
PLAIN = {"intermediate_size": 12}
GROUPED = {**PLAIN, "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 4}
T5 = {"d_kv": 3, "d_ff": 12, "relative_attention_num_buckets": 8, "relative_attention_max_distance": 7}
T5 |= {"decoder_start_token_id": 1, "num_decoder_layers": 2}
TOKENIZERS = {
    **dict.fromkeys(("gpt2", "gpt2-options"), byte_level_tokenizer),
    **dict.fromkeys(("bert", "distilbert"), word_piece_tokenizer),
    "llama": byte_fallback_tokenizer,
}
STORED = {"gpt2-options": torch.float16, "llama": torch.bfloat16}
MODELS = {
    "gpt2": ("gpt2", {}),
    "gpt2-options": (
        "gpt2",
        {"num_attention_heads": 4, "n_inner": 6, "activation_function": "relu", "layer_norm_epsilon": 0.1}
        | {"scale_attn_by_inverse_layer_idx": True, "tie_word_embeddings": False},
    ),
    "bigcode": ("gpt_bigcode", {"n_inner": 12}),
    "neox": ("gpt_neox", {**PLAIN, "rotary_pct": 0.5}),
    "llama": (
        "llama",
        GROUPED
        | {"attention_bias": True, "mlp_bias": True}
        | {"rope_parameters": {"rope_type": "default", "rope_theta": 50.0}},
    ),
    "mistral": ("mistral", {**GROUPED, "sliding_window": 3}),
    "qwen2": ("qwen2", {**GROUPED, "use_sliding_window": True, "sliding_window": 3, "max_window_layers": 2}),
    "qwen3": ("qwen3", {**GROUPED, "tie_word_embeddings": True}),
    "gemma3": (
        "gemma3_text",
        {**GROUPED, "sliding_window": 3, "sliding_window_pattern": 2, "query_pre_attn_scalar": 3},
    ),
    "bert": ("bert", PLAIN),
    "distilbert": ("distilbert", {"hidden_dim": 12}),
    "roberta": ("roberta", {**PLAIN, "type_vocab_size": 1}),
    "t5": ("t5", T5),
    "flan-t5": ("t5", T5 | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}),
    "vit": ("vit", {**PLAIN, "image_size": 6, "patch_size": 2, "num_labels": 3}),
}
LLAMA_3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 0.25, "high_freq_factor": 2.0}
# The same weights under a changed config.json, in which None takes a setting out.
VARIANTS = [
    ("gpt2", {"is_causal": False}),
    ("gpt2", {"num_attention_heads": 4}),
    ("gpt2", {"scale_attn_weights": False}),
    (
        "neox",
        {"use_parallel_residual": False, "rope_parameters": None, "rotary_pct": 1.0, "rotary_emb_base": 9},
    ),
    ("llama", {"rope_scaling": {}}),
    ("llama", {"rope_parameters": None, "rope_theta": 9.0, "rope_scaling": LLAMA_3}),
    ("llama", {"rope_scaling": {"type": "linear", "factor": 2.0}}),
    ("mistral", {"is_causal": False}),
    ("qwen2", {"layer_types": None, "use_sliding_window": False}),
    (
        "gemma3",
        {
            "layer_types": None,
            "sliding_window_pattern": 3,
            "rope_parameters": None,
            "rope_local_base_freq": 9.0,
        }
        | {"rope_theta": 40.0, "rope_scaling": {"rope_type": "linear", "factor": 8.0}},
    ),
    ("roberta", {"model_type": "xlm-roberta"}),
    ("flan-t5", {"dense_act_fn": "tanh"}),
    ("flan-t5", {"dense_act_fn": None, "is_gated_act": None, "feed_forward_proj": "gated-silu"}),
]
TEXTS = {
    "bert": "The cats ate [SEP] the 魚 and the [MASK]",
    "distilbert": "The cats ate [SEP] the 魚 and the [MASK]",
    "roberta": "the cat<pad> ate the<mask> and",
}


def auto_class(name):
    if name in TEXTS:
        return transformers.AutoModelForMaskedLM
    if name == "vit":
        return transformers.AutoModelForImageClassification
    return transformers.AutoModelForSeq2SeqLM if "t5" in name else transformers.AutoModelForCausalLM


def make(name, model_type, settings):
    folder = FOLDER / name
    if name != "vit":
        tokenizer = TOKENIZERS.get(name, word_tokenizer)()
        settings = {"vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": 32, **settings}
    config = transformers.AutoConfig.for_model(model_type, bos_token_id=None, **SMALL | settings)
    model = auto_class(name).from_config(config)
    if name == "flan-t5":
        model.lm_head.weight = torch.nn.Parameter(model.shared.weight.clone())
    torch.manual_seed(0)
    for parameter in model.parameters():  # norms and biases too, so that leaving one out shows
        parameter.normal_(0, 0.6)
    model.to(STORED.get(name, torch.float32))
    model.save_pretrained(folder, max_shard_size="8KB" if name == "llama" else "1GB")
    (folder / "generation_config.json").unlink(missing_ok=True)
    if name == "vit":
        Image.fromarray(np.random.default_rng(0).integers(0, 256, (9, 14, 3), np.uint8)).save(
            FOLDER / "noise.png"
        )
        transformers.ViTImageProcessorPil(size=6, image_mean=[0.4, 0.5, 0.6]).save_pretrained(folder)
    else:
        tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def inputs_of(name, folder):
    """The case's own keys, the model's arguments, and the row that predicts."""
    if name == "vit":
        processor = transformers.ViTImageProcessorPil.from_pretrained(folder)
        return {"image": "noise.png"}, processor(Image.open(FOLDER / "noise.png"), return_tensors="pt"), ...
    tokenizer, text = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")), TEXTS.get(name, TEXT)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    ids = tokenizer.encode(text).ids
    case, inputs = {"text": text, "token_ids": ids}, {"input_ids": ids}
    if name == "bert":
        inputs["token_type_ids"] = tokenizer.encode(*text.split("[SEP]")).type_ids
    if "t5" in name:
        case["target"] = "a hen ate the cat"
        inputs["decoder_input_ids"] = [1, *tokenizer.encode(case["target"], add_special_tokens=False).ids]
    return (
        case,
        {key: torch.tensor([ids]) for key, ids in inputs.items()},
        ids.index(4) if name in TEXTS else -1,
    )


def record(name, settings):
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(FOLDER / name, Path(scratch) / name)
        config = json.loads((folder / "config.json").read_text()) | settings
        kept = {key: value for key, value in config.items() if settings.get(key, 0) is not None}
        (folder / "config.json").write_text(json.dumps(kept))
        model = auto_class(name).from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
        case, inputs, row = inputs_of(name, folder)
    output = model(**inputs, output_attentions=True)
    case["logits"] = rounded(output.logits[0, row])
    for key in ("attentions", "encoder_attentions", "decoder_attentions", "cross_attentions"):
        if output.get(key):
            case[key.removeprefix("encoder_")] = rounded(output[key][-1][0])
    if row == -1 and settings.get("is_causal", True):
        mask = torch.ones_like(inputs["input_ids"])
        case["generated"] = model.generate(**inputs, attention_mask=mask, max_new_tokens=6)[0, -6:].tolist()
    ends = ("attn.c_proj", "o_proj", "attention.dense", "attention.output.dense", "out_lin", "Attention.o")
    out = [part for key, part in model.named_modules() if key.endswith(ends)][1]
    columns = out.weight if name.startswith("gpt2") else out.weight.T
    columns[: len(columns) // model.config.num_attention_heads] = 0
    case["logits_without_1_0"] = rounded(model(**inputs).logits[0, row])
    return {"model": name, "settings": settings, **case}


def rounded(tensor):
    return tensor.double().round(decimals=5).tolist()


def main():
    with torch.no_grad():
        for name, recipe in MODELS.items():
            if not (FOLDER / name).exists():  # a saved experiment knows gpt2's weights by their checksum
                make(name, *recipe)
        cases = [record(*case) for case in [*((name, {}) for name in MODELS), *VARIANTS]]
    lines = [json.dumps(case, separators=",:") for case in cases]
    (FOLDER / "recorded.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
