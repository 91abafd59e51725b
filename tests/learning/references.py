"""The training presets as plain eager PyTorch, to compare results and speed with."""

import numpy as np
import torch
from torch.nn import functional

from mha_gui.learning.examples import words_of


def _leaves(document, dtype):
    names = [name for name in document.inputs if name != "x"]
    return {name: torch.tensor(document.get(name), dtype=dtype, requires_grad=True) for name in names}


def _batches(count, held_out, weights, size, steps):
    """One generator draws the split, the matrices of a fresh start, and each epoch's order."""
    random = np.random.default_rng(0)
    studied, batches = random.permutation(count)[: count - held_out], []
    for matrix in weights.values():
        if matrix.ndim == 2:
            random.standard_normal(matrix.shape)
    while len(batches) < steps:
        batches += torch.tensor(random.permutation(studied)).split(size)
    return batches[:steps]


def _descent(weights, optimizer, loss_of, batches):
    def train():
        for batch in batches:
            optimizer.zero_grad()
            loss_of(batch).backward()
            optimizer.step()
        return {name: each.detach().numpy() for name, each in weights.items()}

    return train


def digits(document, steps, dtype=torch.float64):
    """A function that takes the steps, and gives the weights."""
    w = _leaves(document, dtype)
    images, answers = torch.tensor(document.examples, dtype=dtype), torch.tensor(document.answers).long()

    held_out, size = document.training["held_out"], document.training.get("batch", len(images))

    def loss_of(batch):
        hidden = torch.addmm(w["0.b"], images[batch], w["0.w"]).relu()
        return functional.cross_entropy(torch.addmm(w["1.b"], hidden, w["1.w"]), answers[batch])

    return _descent(
        w, torch.optim.SGD(w.values(), 0.1), loss_of, _batches(len(images), held_out, w, size, steps)
    )


def repeats(document, steps, dtype=torch.float64):
    w, parsed = _leaves(document, dtype), [words_of(each) for each in document.sequences]
    ids = torch.tensor([[ord(letter) - ord("a") for letter in words] for words, _ in parsed])
    prompts = torch.tensor([prompt for _, prompt in parsed])
    answers = ids.masked_fill(torch.arange(21) < prompts[:, None], -100)[:, 1:]

    def loss_of(batch):
        x = functional.embedding(ids[batch, :-1], w["0.table"]) + w["0.position_table"]
        for layer in ("1.0", "2.0"):
            q, k, v = ((x @ w[f"{layer}.w_{n}"]).unflatten(-1, (2, 16)).transpose(1, 2) for n in "qkv")
            heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + heads.transpose(1, 2).flatten(2) @ w[f"{layer}.w_o"]
        return functional.cross_entropy((x @ w["3.w"] + w["3.b"]).flatten(0, 1), answers[batch].flatten())

    optimizer = torch.optim.Adam(w.values(), 0.01, betas=(0.9, 0.99), eps=1e-12)
    return _descent(w, optimizer, loss_of, _batches(len(ids), 256, w, 32, steps))
