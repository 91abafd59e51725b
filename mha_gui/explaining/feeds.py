"""What an input cell goes on to change."""

from dataclasses import dataclass

from mha_gui.basics.cells import Cell, Region, region_of
from mha_gui.document.trace import Trace
from mha_gui.explaining.lookup import projected_from


@dataclass(frozen=True)
class Feeds:
    direct: tuple[Region, ...]  # the cells whose arithmetic holds this one
    onward: tuple[Region, ...]  # the weights that it reaches through them
    words: str


def feeds(trace: Trace, cell: Cell) -> Feeds:
    document = trace.document
    row, column = range(cell.row, cell.row + 1), range(cell.column, cell.column + 1)
    queries, keys = range(document.num_queries), range(document.num_keys)
    if cell.step == "mask":
        scores = region_of(cell._replace(step="scores", head=0))._replace(head=None)
        words = "1 lets this query attend to this key, and 0 blocks it, in every head."
        return Feeds((scores,), (Region("weights", row, keys),), words)
    if cell.step in ("x", "context"):
        letters = [letter for letter in "qkv" if projected_from(document, letter).startswith(cell.step)]
        direct = tuple(Region(letter, row, range(trace.step(letter).shape[1])) for letter in letters)
        if document.positions == "sinusoidal":
            direct = (region_of(cell._replace(step=f"{cell.step}_positioned")),)
        as_query, as_key = Region("weights", row, keys), Region("weights", queries, row)
        onward, effect = {
            "q": ((as_query,), "what this token attends to"),
            "kv": ((as_key,), "how much this token is attended to, and what it hands over"),
            "qkv": (
                (as_query, as_key),
                "what this token attends to, who attends to it, and what it hands over",
            ),
        }["".join(letters)]
        return Feeds(direct, onward, f"So it changes {effect}.")
    letter = cell.step[2]
    step = "output" if letter == "o" else letter
    fed = (Region(step, range(len(trace.step(step))), column),)
    if letter == "o":
        head = f" It multiplies what head {cell.row // document.d_v} gives." if cell.step == "w_o" else ""
        return Feeds(fed, (), f"It leaves the attention weights as they are.{head}")
    owner = cell.column // (document.d_v if letter == "v" else document.d_k)
    heads = (
        [owner] if letter == "q" else [head for head, read in enumerate(trace.kv_of_head) if read == owner]
    )
    who = f"head {heads[0]}" if len(heads) == 1 else f"heads {heads[0]} to {heads[-1]}"
    if letter == "v":
        return Feeds(fed, (), f"So it changes the values mixed by {who}, and leaves the weights as they are.")
    onward = tuple(Region("weights", queries, keys, head) for head in heads)
    return Feeds(
        fed, onward, f"So it changes the {'queries' if letter == 'q' else 'keys'} and weights of {who}."
    )
