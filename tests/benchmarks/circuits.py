"""Edits, ablations and generation in whole models, beside warm transformers in the same process.

python -m tests.benchmarks.circuits [NAME TOKENS]
"""

import importlib.util
import sys
from functools import partial
from itertools import count

import mha_gui
from mha_gui.basics.cells import Region
from mha_gui.document.changes.edits import with_values
from tests.benchmarks.timing import medians, print_header, print_row

SENTENCE = "When Mary and John went to the store, John gave a drink to"  # 14 tokens
GPT2, LLAMA = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
NEW_TOKENS = 32


def edit_in(model, layer):
    """Type a number into w_q, and read the new prediction."""
    cell, values = Region(f"{model.blocks[layer].path}.w_q", range(1), range(1)), count()
    return lambda: model.edited(with_values(model.document, cell, next(values) / 100)).logits


def compare(name, tokens):
    import torch
    import transformers

    text = " ".join([SENTENCE] * (tokens // 14) + ["to"] * (tokens % 14))
    ours = mha_gui.open_model(name, text)
    ours.run()
    theirs = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    ids = torch.tensor([ours.token_ids])
    middle, heads = len(ours.blocks) // 2, len(ours.blocks) * ours.checkpoint.config.num_attention_heads

    def report(task, goal, mine, other):
        goal = goal if (name, tokens) == (GPT2, 14) else ""
        print_row(
            ours.checkpoint.short_name,
            ids.shape[1],
            task,
            f"{mine:.1f}",
            f"{other:.1f}",
            f"{other / mine:.1f}x",
            goal,
        )

    def generate(count):
        lengths = {"min_new_tokens": count, "max_new_tokens": count}
        theirs.generate(ids, attention_mask=torch.ones_like(ids), do_sample=False, pad_token_id=0, **lengths)

    with torch.inference_mode():
        turns = {"rounds": 5, "repeats": 4} if tokens < 100 else {"rounds": 2, "repeats": 1}
        first, later, forward = medians(edit_in(ours, 0), edit_in(ours, middle), lambda: theirs(ids), **turns)
        report("An edit in layer 0", "1x", first, forward)
        report(f"An edit in layer {middle}", "2x", later, forward)
        if tokens < 100:
            (sweep,) = medians(lambda: ours.ablations(" Mary", " John"), rounds=1, repeats=2)
            report(f"All {heads} ablations, against as many passes", "5x", sweep, heads * forward)
        # From the text, as transformers starts, and not from the pass that is already there.
        (my_first, their_first), (mine, other) = (
            medians(lambda n=n: ours.reading(text).generate(n), partial(generate, n), rounds=2, repeats=1)
            for n in (1, NEW_TOKENS)
        )
        written = len(ours.generate(NEW_TOKENS))
        report("Each generated token, with reading the text", "2x", mine / written, other / NEW_TOKENS)
        report(
            "Each token after the first",
            "",
            (mine - my_first) / (written - 1),
            (other - their_first) / (NEW_TOKENS - 1),
        )


def main(name=None, tokens=14):
    if not (importlib.util.find_spec("torch") and importlib.util.find_spec("transformers")):
        print("This comparison needs torch and transformers.")
        return
    print_header("Model", "Tokens", "Task", "mha-gui, ms", "transformers, ms", "Ratio", "Goal")
    for case in [(name, int(tokens))] if name else [(GPT2, 14), (GPT2, 128), (GPT2, 512), (LLAMA, 14)]:
        compare(*case)


if __name__ == "__main__":
    main(*sys.argv[1:])
