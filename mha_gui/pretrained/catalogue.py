"""The models that we suggest. Any other of their families opens too."""

from typing import NamedTuple


class Suggestion(NamedTuple):
    name: str
    summary: str
    download_bytes: int


SUGGESTIONS = (
    Suggestion("distilbert/distilgpt2", "A small GPT-2: 6 layers, predicts the next token", 354_180_431),
    Suggestion("openai-community/gpt2", "GPT-2: 12 layers, predicts the next token", 549_461_092),
    Suggestion(
        "sentence-transformers/all-MiniLM-L6-v2", "A small BERT: 6 layers, looks both ways", 91_335_235
    ),
    Suggestion(
        "HuggingFaceTB/SmolLM2-135M-Instruct", "A small Llama: 30 layers, grouped heads, RoPE", 271_165_969
    ),
)


def download_size_text(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
