"""The models that we suggest. Any other of their families opens too."""

from typing import NamedTuple


class Suggestion(NamedTuple):
    name: str
    summary: str
    download_bytes: int
    text: str  # to try first; none for a model of pictures


_CAT = "The cat ate the fish because it was"
SUGGESTIONS = (
    Suggestion(
        "distilbert/distilgpt2", "A small GPT-2: 6 layers, predicts the next token", 354_180_431, _CAT
    ),
    Suggestion(
        "openai-community/gpt2",
        "GPT-2: 12 layers, predicts the next token",
        549_461_092,
        "When Mary and John went to the store, John gave a drink to",
    ),
    Suggestion(
        "sentence-transformers/all-MiniLM-L6-v2", "A small BERT: 6 layers, looks both ways", 91_335_235, _CAT
    ),
    Suggestion(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "A small Llama: 30 layers, grouped heads, RoPE",
        271_165_969,
        _CAT,
    ),
    Suggestion(
        "google-t5/t5-small",
        "A small T5: an encoder and a decoder, translates",
        243_433_615,
        "translate English to German: The house is wonderful.",
    ),
    Suggestion("google/vit-base-patch16-224", "ViT: 12 layers, names what a picture shows", 346_363_677, ""),
)


def download_size_text(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
