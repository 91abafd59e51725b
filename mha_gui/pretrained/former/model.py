"""An opened model: its settings, vocabulary and weights."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import psutil

from mha_gui.basics import limits
from mha_gui.basics.errors import InputError, counted
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.pretrained.files import ModelFiles, read_json
from mha_gui.pretrained.former.families import family_of
from mha_gui.pretrained.former.families.base import Family
from mha_gui.pretrained.former.tensors import Tensors
from mha_gui.pretrained.vocabulary import Vocabulary, read_vocabulary

_LONGEST_TOKEN = 256  # characters; lets a pasted book be refused without tokenizing it


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    family: Family
    vocabulary: Vocabulary
    tensors: Tensors

    @property
    def num_layers(self) -> int:
        return self.family.num_hidden_layers


def open_model(name: str, text: str, layer: int = 0, progress: Progress = unwatched) -> Model:
    """Open a Hugging Face name or a folder. Whatever can be refused is, before the weights are downloaded."""
    files = ModelFiles(name.strip(), progress)
    _check_text(text)
    progress(0, f"Opening {files.name}")
    config = files.read(files.required("config.json"), partial(read_json, kind=dict[str, Any]))
    family = family_of(files.name, config)
    check_layer(files.name, family, layer)
    _check_memory(files.name, family, 1)
    limits.check_width(family.hidden_size, f"A layer of {files.name}")
    vocabulary = read_vocabulary(files)
    token_ids(files.name, family, vocabulary, text)
    tensors = Tensors(files)
    # Fewer layers than the config says should show now, not when the last one is reached.
    tensors.get(f"{family.norms[0].format(family.num_hidden_layers - 1)}.weight", family.hidden_size)
    return Model(files.name, family, vocabulary, tensors)


def check_layer(name: str, family: Family, layer: int) -> None:
    if isinstance(layer, bool | float) or layer not in range(family.num_hidden_layers):
        raise InputError(f"layer is {layer!r}, but {name} has layers 0 to {family.num_hidden_layers - 1}.")


def token_ids(name: str, family: Family, vocabulary: Vocabulary, text: str) -> tuple[int, ...]:
    """The text's tokens, if the model and this computer can take them."""
    _check_text(text)
    our_most = min(limits.MAX_TOKENS, math.isqrt(limits.MAX_WEIGHTS // family.num_attention_heads))
    most = min(our_most, family.max_position_embeddings)
    advice = f"the limit for {name} is {counted(most, 'token')}. Shorten it."
    if len(text) > most * _LONGEST_TOKEN:
        raise InputError(f"The text has {len(text):,} characters; {advice}")
    ids = vocabulary.encode(text)
    if len(ids) > most:
        raise InputError(f"The text has {len(ids):,} tokens; {advice}")
    if not ids:
        raise InputError(f"The tokenizer of {name} finds no tokens in this text.")
    if max(ids) >= family.vocab_size:
        raise InputError(
            f"The tokenizer of {name} gives token {max(ids):,}, but the model has only {family.vocab_size:,}."
        )
    _check_memory(name, family, len(ids))
    return ids


def _check_text(text: str) -> None:
    if not isinstance(text, str) or not text.strip():
        raise InputError("The text is empty. Type a sentence for the model to read.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"Character {error.start + 1} of the text is not valid Unicode.") from None


def _check_memory(name: str, family: Family, tokens: int) -> None:
    width, inner = family.hidden_size, family.inner_size
    attention = 8 * (4 * width**2 + family.num_attention_heads * tokens**2 + 6 * tokens * width)
    feed_forward = 4 * (3 * width + 5 * tokens) * inner
    streams = 8 * tokens * width * family.num_hidden_layers
    # One layer is on show while another is computed, and streams are kept with and without the edits.
    needed = 2 * attention + feed_forward + 2 * streams
    if needed > (available := psutil.virtual_memory().available):
        job = f" for {tokens:,} tokens" if tokens > 1 else ""
        raise InputError(
            f"{name} needs about {limits.memory_text(needed)} of memory{job}, and "
            f"{limits.memory_text(available)} is free. Choose a smaller model or a shorter text, "
            "or close other programs."
        )
