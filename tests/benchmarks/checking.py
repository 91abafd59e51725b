"""What a diagnosis costs, in plain forward passes. Run: python -m tests.benchmarks.checking"""

import timeit
from functools import partial

import numpy as np

from mha_gui import multi_head_attention
from mha_gui.checking.investigation import diagnose
from tests.checking.switchable import arguments, run
from tests.examples import plain_document


def bare_numpy(x, w_q, w_k, w_v, w_o, num_heads):
    q, k, v = ((x @ w).reshape(len(x), num_heads, -1).swapaxes(0, 1) for w in (w_q, w_k, w_v))
    scores = q @ k.mT / np.sqrt(q.shape[-1])
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return (powers / powers.sum(axis=-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape) @ w_o


def seconds(work, number):
    return min(timeit.repeat(work, number=number, repeat=7)) / number


def main():
    print("| Document | Result | Diagnosis | In calls of `multi_head_attention` | In bare NumPy passes |")
    print("| --- | --- | --- | --- | --- |")
    for label, document in {
        "30 x 32, 4 heads": plain_document(30, 32, 4),
        "30 x 32, 32 heads": plain_document(30, 32, 32),
        "30 x 32, 4 heads, causal, RoPE": plain_document(30, 32, 4, causal=True, positions="rope"),
        "30 x 32, 16 heads, causal, RoPE": plain_document(30, 32, 16, causal=True, positions="rope"),
    }.items():
        inputs = arguments(document)
        ours = seconds(partial(multi_head_attention, **inputs), 50)
        bare = seconds(partial(bare_numpy, *list(inputs.values())[:6]), 50)
        for name, result in {
            "right": run(document)["output"],
            "one mistake": run(document, "softmax_axis")["output"],
            "two mistakes": run(document, "swapped_q_k", "merge_without_transpose")["output"],
            "unknown": run(document)["output"] + document.x / 2,
        }.items():
            cost = seconds(partial(diagnose, document, result.round(4)), 1)
            in_bare = "" if document.causal else f"{cost / bare:.0f}"  # the bare pass has no options
            print(f"| {label} | {name} | {cost * 1000:.0f} ms | {cost / ours:.0f} | {in_bare} |")


if __name__ == "__main__":
    main()
