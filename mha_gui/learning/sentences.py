"""From typed or pasted text to a language model's sequences and vocabulary."""

import re
import unicodedata

import numpy as np

from mha_gui.basics.errors import InputError
from mha_gui.document.document import Document
from mha_gui.document.lessons import MAX_EXAMPLES
from mha_gui.learning.examples import PROMPT_END, with_example, words_of
from mha_gui.learning.fitting.settings import Settings
from mha_gui.learning.fitting.start import afresh

MOST_WORDS = 2000  # in the vocabulary; with more, the preset would no longer train within a minute
_LONGEST_SENTENCE = 40  # words; a longer one is learned in pieces
_WORD = re.compile(r"""[.,;:!?|]|(?:[^\s.,;:!?|"“”„«»()\[\]]|(?<=\d)[.,:](?=\d))+""")
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"”»)\]]*\s+|[\r\n]+")


def sequences_in(text: str) -> list[str]:
    """In lower case, with punctuation as words of its own. A line break also ends a sentence."""
    text = unicodedata.normalize("NFC", text).lower().replace("’", "'").replace("\ufeff", "")
    sequences = []
    for sentence in _SENTENCE_END.split(text):
        words = _WORD.findall(sentence)
        for start in range(0, len(words) - 1, _LONGEST_SENTENCE):
            sequence = " ".join(words[start : start + _LONGEST_SENTENCE + 1])
            kept, prompt = words_of(sequence)
            sequences += [sequence] if prompt < len(kept) else []
    return sequences


def with_sentences(document: Document, text: str) -> Document:
    """If the words are other ones, the vocabulary follows them and the weights start afresh."""
    if not (sequences := sequences_in(text)):
        raise InputError("There is no sentence of two words or more to learn from.")
    if len(sequences) > MAX_EXAMPLES:
        raise InputError(f"There are {len(sequences):,} sentences; the limit is {MAX_EXAMPLES:,}.")
    vocabulary = sorted({word for sequence in sequences for word in sequence.split()} - {PROMPT_END})
    if len(vocabulary) > MOST_WORDS:
        raise InputError(f"The text has {len(vocabulary):,} different words; the limit is {MOST_WORDS:,}.")
    if tuple(sequences) == document.sequences:
        return document
    last = document.layer_of(document.graph.named["output"].name)
    if last.type != "dense" or "0.vocabulary" not in document.values:
        raise InputError("To learn from sentences, begin with an embedding and end with a dense layer.")
    own = Settings.of(document)
    held_out = own.held_out * len(sequences) // max(len(document.sequences), own.held_out + 1)
    settings = own._replace(held_out=held_out, expected_loss=None, expected_accuracy=None)
    changes = {"sequences": sequences, "training": settings._asdict(), "expected_output": None, "given": None}
    if set(vocabulary) == set(document.get("0.vocabulary")):
        return with_example(document.replace(**changes), 0)
    sizes = {"0.vocabulary": vocabulary, last.prefix + "w": np.zeros((len(last.w), len(vocabulary)))}
    sizes[last.prefix + "labels"] = None
    return with_example(afresh(document.refit(**changes, **sizes, tokens=vocabulary[:1]), settings), 0)
