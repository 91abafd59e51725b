"""Each family, as its layers and the names of their tensors. The arithmetic is all the engine's.

A family yields stages: the embeddings, each block in turn, and whatever makes the prediction.
"""

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from mha_gui.basics.arrays import frozen
from mha_gui.pretrained.parts import LayerKeys, Parts, Prompt, residual

Stages = Iterator[list[LayerKeys]]


def gpt2(p: Parts, prompt: Prompt) -> Stages:
    yield [p.embedding("wte", prompt.ids, "wpe")]
    for h in (f"h.{i}" for i in p.blocks):
        yield [
            residual(p.layer_norm(f"{h}.ln_1"), p.attention(f"{h}.attn")),
            residual(p.layer_norm(f"{h}.ln_2"), *p.feed_forward(f"{h}.mlp.c_fc", f"{h}.mlp.c_proj")),
        ]
    yield p.next_token(p.layer_norm("ln_f"), "lm_head", "wte")


def neox(p: Parts, prompt: Prompt) -> Stages:
    yield [p.embedding("embed_in", prompt.ids)]
    for h in (f"layers.{i}" for i in p.blocks):
        mlp = p.feed_forward(f"{h}.mlp.dense_h_to_4h", f"{h}.mlp.dense_4h_to_h")
        yield [
            residual(p.layer_norm(f"{h}.input_layernorm"), p.attention(f"{h}.attention")),
            residual(
                p.layer_norm(f"{h}.post_attention_layernorm"), *mlp, parallel=p.config.use_parallel_residual
            ),
        ]
    head = "lm_head" if p.has("lm_head.weight") else "embed_out"
    yield p.next_token(p.layer_norm("final_layer_norm"), head, "embed_in")


def llama(p: Parts, prompt: Prompt) -> Stages:
    yield [p.embedding("embed_tokens", prompt.ids)]
    for h in (f"layers.{i}" for i in p.blocks):
        mlp = p.feed_forward(f"{h}.mlp.up_proj", f"{h}.mlp.down_proj", f"{h}.mlp.gate_proj")
        yield [
            residual(p.rms_norm(f"{h}.input_layernorm"), p.attention(f"{h}.self_attn")),
            residual(p.rms_norm(f"{h}.post_attention_layernorm"), *mlp),
        ]
    yield p.next_token(p.rms_norm("norm"), "lm_head", "embed_tokens")


def gemma3(p: Parts, prompt: Prompt) -> Stages:
    yield [p.embedding("embed_tokens", prompt.ids, table_scale=p.width**0.5)]
    for h in (f"layers.{i}" for i in p.blocks):
        names = ("input", "post_attention", "pre_feedforward", "post_feedforward")
        norms = [p.rms_norm(f"{h}.{name}_layernorm") for name in names]
        mlp = p.feed_forward(f"{h}.mlp.up_proj", f"{h}.mlp.down_proj", f"{h}.mlp.gate_proj")
        yield [
            residual(norms[0], p.attention(f"{h}.self_attn"), norms[1]),
            residual(norms[2], *mlp, norms[3]),
        ]
    yield p.next_token(p.rms_norm("norm"), "lm_head", "embed_tokens")


def bert(p: Parts, prompt: Prompt) -> Stages:
    """The tokens after the first [SEP] are the second sentence."""
    ids, head = prompt.ids, "cls.predictions"
    second = ids.index(p.special["sep"]) + 1 if p.special.get("sep") in ids else len(ids)
    segments = tuple(int(i >= second and p.config.type_vocab_size > 1) for i in range(len(ids)))
    yield from _bert_blocks(p, prompt, segment_ids=segments)
    if p.has(f"{head}.bias"):
        yield p.masked_token(
            ids,
            p.dense(f"{head}.transform.dense", p.width, p.width, p.activation),
            p.layer_norm(f"{head}.transform.LayerNorm"),
            p.prediction(f"{head}.decoder", _WORDS, f"{head}.decoder.bias", f"{head}.bias"),
        )


def roberta(p: Parts, prompt: Prompt) -> Stages:
    """Positions count on from the padding token's id, and skip padding."""
    ids, padding = prompt.ids, p.config.pad_token_id or 0
    counts = accumulate(int(each != padding) for each in ids)
    places = tuple(padding + count * (each != padding) for each, count in zip(ids, counts, strict=True))
    yield from _bert_blocks(p, prompt, position_ids=places, segment_ids=(0,) * len(ids))
    if p.has("lm_head.dense.weight"):
        yield p.masked_token(
            ids,
            p.dense("lm_head.dense", p.width, p.width, "gelu"),
            p.layer_norm("lm_head.layer_norm"),
            p.prediction("lm_head.decoder", _WORDS, "lm_head.decoder.bias", "lm_head.bias"),
        )


_WORDS, _PLACES = "embeddings.word_embeddings", "embeddings.position_embeddings"


def _bert_blocks(p: Parts, prompt: Prompt, **ids: tuple[int, ...]) -> Stages:
    segments = p.table("embeddings.token_type_embeddings", p.config.type_vocab_size)
    words = p.embedding(_WORDS, prompt.ids, _PLACES, segment_table=segments, **ids)
    yield [words, p.layer_norm("embeddings.LayerNorm")]
    for h in (f"encoder.layer.{i}" for i in p.blocks):
        yield [
            residual(p.attention(f"{h}.attention.self")),
            p.layer_norm(f"{h}.attention.output.LayerNorm"),
            residual(*p.feed_forward(f"{h}.intermediate.dense", f"{h}.output.dense")),
            p.layer_norm(f"{h}.output.LayerNorm"),
        ]


def distilbert(p: Parts, prompt: Prompt) -> Stages:
    yield [p.embedding(_WORDS, prompt.ids, _PLACES), p.layer_norm("embeddings.LayerNorm", 1e-12)]
    for h in (f"layer.{i}" for i in p.blocks):
        yield [
            residual(p.attention(f"{h}.attention")),
            p.layer_norm(f"{h}.sa_layer_norm", 1e-12),
            residual(*p.feed_forward(f"{h}.ffn.lin1", f"{h}.ffn.lin2")),
            p.layer_norm(f"{h}.output_layer_norm", 1e-12),
        ]
    if p.has("vocab_transform.weight"):
        yield p.masked_token(
            prompt.ids,
            p.dense("vocab_transform", p.width, p.width, p.activation),
            p.layer_norm("vocab_layer_norm", 1e-12),
            p.prediction("vocab_projector", _WORDS, "vocab_projector.bias"),
        )


def t5(p: Parts, prompt: Prompt) -> Stages:
    config = p.config

    def attention(h: str, tokens: int, name: str = "SelfAttention", **keys: str) -> LayerKeys:
        return residual(p.rms_norm(f"{h}.layer_norm"), p.attention(f"{h}.{name}", tokens, **keys))

    def feed_forward(h: str) -> LayerKeys:
        names = ("wi_1", "wo", "wi_0") if config.is_gated_act else ("wi", "wo")
        mlp = p.feed_forward(*(f"{h}.DenseReluDense.{name}" for name in names))
        return residual(p.rms_norm(f"{h}.layer_norm"), *mlp)

    yield [p.embedding("shared", prompt.ids)]
    for h in (f"encoder.block.{i}.layer" for i in p.blocks):
        yield [attention(f"{h}.0", len(prompt.ids)), feed_forward(f"{h}.1")]
    yield [p.rms_norm("encoder.final_layer_norm")]
    if not (config.is_encoder_decoder and p.has("decoder.final_layer_norm.weight")):
        return
    yield [p.embedding("shared", prompt.target_ids)]
    encoded = f"{2 * len(p.blocks) + 1}.output"
    for h in (f"decoder.block.{i}.layer" for i in range(config.num_decoder_layers or len(p.blocks))):
        yield [
            attention(f"{h}.0", len(prompt.target_ids)),
            attention(f"{h}.1", 0, "EncDecAttention", context_from=encoded),
            feed_forward(f"{h}.2"),
        ]
    is_scaled = (
        config.tie_word_embeddings if config.scale_decoder_outputs is None else config.scale_decoder_outputs
    )
    yield p.next_token(
        p.rms_norm("decoder.final_layer_norm", p.width**-0.5 if is_scaled else 1), "lm_head", "shared"
    )


def vit(p: Parts, prompt: Prompt) -> Stages:
    """The class token's row of x is zeros. Its vector and the patches' bias come with the positions."""
    assert prompt.patches is not None
    get, projection, rows = p.tensors.get, "embeddings.patch_embeddings.projection", len(prompt.patches)
    kernels = get(f"{projection}.weight", p.width, 3, *p.config.patch_shape)
    token, bias = get("embeddings.cls_token", 1, 1, p.width)[0], get(f"{projection}.bias", p.width)
    starts = np.vstack([token, *[bias] * (rows - 1)])
    yield [
        {"type": "dense", "w": kernels.reshape(p.width, -1).T},
        {"type": "positions", "position_table": frozen(starts + get(_PLACES, 1, rows, p.width)[0])},
    ]
    for h in (f"encoder.layer.{i}" for i in p.blocks):
        mlp = p.feed_forward(f"{h}.intermediate.dense", f"{h}.output.dense")
        yield [
            residual(p.layer_norm(f"{h}.layernorm_before"), p.attention(f"{h}.attention.attention")),
            residual(p.layer_norm(f"{h}.layernorm_after"), *mlp),
        ]
    if p.has("classifier.weight"):
        count, names = len(get("classifier.weight")), p.config.id2label or {}
        labels = tuple(names.get(str(i), f"class {i}") for i in range(count))
        classes = p.dense("classifier", p.width, count, "softmax") | {"labels": labels}
        yield [{"type": "select", "row": 0}, p.layer_norm("layernorm"), classes]
    else:
        yield [p.layer_norm("layernorm")]


class Family(NamedTuple):
    stages: Callable[[Parts, Prompt], Stages]
    prefix: str  # a pattern for what a model with a task's head puts before its tensors' names
    reads_pictures: bool = False


FAMILIES = {
    **dict.fromkeys(("gpt2", "gpt_bigcode"), Family(gpt2, "transformer")),
    "gpt_neox": Family(neox, "gpt_neox"),
    **dict.fromkeys(("llama", "mistral", "qwen2", "qwen3"), Family(llama, "model")),
    "gemma3_text": Family(gemma3, "model"),
    "bert": Family(bert, "bert"),
    "distilbert": Family(distilbert, "distilbert|transformer"),
    **dict.fromkeys(("roberta", "xlm-roberta", "camembert"), Family(roberta, "roberta")),
    "t5": Family(t5, "transformer"),
    "vit": Family(vit, "vit", reads_pictures=True),
}
