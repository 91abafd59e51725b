"""Make the tiny random models in tests/data/models, and record what transformers computes with them.

Run it with a Python that has torch and transformers: python tests/models/record.py
"""

import json
import shutil
from pathlib import Path

import tokenizers
import torch
import transformers
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM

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


SMALL = {"hidden_size": 8, "num_hidden_layers": 3, "max_position_embeddings": 32, "eos_token_id": None}
# Name: config class, its settings, tokenizer, stored type, and the layer-1 modules that the edits touch.
GPT2_PARTS = ("transformer.h.1.attn.c_attn", "transformer.h.1.attn.c_proj")
LLAMA_PARTS = ("model.layers.1.self_attn.q_proj", "model.layers.1.self_attn.o_proj")
MODELS = {
    "gpt2": (transformers.GPT2Config, {"n_head": 2}, byte_level_tokenizer, torch.float32, GPT2_PARTS),
    "gpt2-options": (
        transformers.GPT2Config,
        {
            "n_head": 4,
            "n_inner": 6,
            "activation_function": "relu",
            "scale_attn_by_inverse_layer_idx": True,
            "tie_word_embeddings": False,
            "layer_norm_epsilon": 0.1,
        },
        byte_level_tokenizer,
        torch.float16,
        GPT2_PARTS,
    ),
    "bert": (
        transformers.BertConfig,
        {"num_attention_heads": 2, "intermediate_size": 12},
        word_piece_tokenizer,
        torch.float32,
        ("bert.encoder.layer.1.attention.self.query", "bert.encoder.layer.1.attention.output.dense"),
    ),
    "llama": (
        transformers.LlamaConfig,
        {
            "num_attention_heads": 4,
            "num_key_value_heads": 2,
            "head_dim": 4,
            "intermediate_size": 12,
            "attention_bias": True,
            "mlp_bias": True,
            "rope_parameters": {"rope_type": "default", "rope_theta": 50.0},
        },
        byte_fallback_tokenizer,
        torch.bfloat16,
        LLAMA_PARTS,
    ),
}


def record(name, config_class, settings, make_tokenizer, dtype, parts):
    folder, tokenizer = FOLDER / name, make_tokenizer()
    auto = AutoModelForMaskedLM if name == "bert" else AutoModelForCausalLM
    config = config_class(vocab_size=tokenizer.get_vocab_size(), bos_token_id=None, **SMALL, **settings)
    model = auto.from_config(config)
    torch.manual_seed(0)
    for parameter in model.parameters():  # norms and biases too, so that leaving one out shows
        parameter.normal_(0, 0.6)
    model.to(dtype).save_pretrained(folder, max_shard_size="8KB" if name == "llama" else "1GB")
    (folder / "generation_config.json").unlink(missing_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

    tokenizer.no_truncation()
    tokenizer.no_padding()
    text = "The cats ate the 魚 and the [MASK]" if name == "bert" else TEXT
    ids = tokenizer.encode(text).ids
    model = auto.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")

    def results():
        output = model(torch.tensor([ids]), output_attentions=True)
        probabilities = output.logits[0, -2 if name == "bert" else -1].softmax(-1)
        return {"weights": rounded(output.attentions[-1][0]), "probabilities": rounded(probabilities)}

    before = results()
    query, out = (model.get_submodule(part).weight for part in parts)
    query, out = (query, out) if name.startswith("gpt2") else (query.T, out.T)
    query[2, 1] = 5
    out[: len(out) // config.num_attention_heads] = 0
    return {"model": name, "text": text, "token_ids": ids, "before": before, "after": results()}


def rounded(tensor):
    return tensor.double().round(decimals=6).tolist()


def main():
    """The edits are in layer 1: w_q[2, 1] becomes 5, and head 0 is switched off."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    with torch.no_grad():
        cases = [json.dumps(record(name, *recipe), separators=",:") for name, recipe in MODELS.items()]
    (FOLDER / "recorded.json").write_text("[\n" + ",\n".join(cases) + "\n]\n")


if __name__ == "__main__":
    main()
