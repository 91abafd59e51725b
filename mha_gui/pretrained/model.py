"""A pretrained model reading one text or picture, with the user's edits."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from mha_gui.basics.arrays import frozen
from mha_gui.basics.errors import InputError, counted, quoted
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.document import Document
from mha_gui.document.trace import Trace, compute
from mha_gui.engine.graph import Values
from mha_gui.pretrained import circuits, edits, experiments, generating
from mha_gui.pretrained.checkpoint import Checkpoint, Reading, excerpt
from mha_gui.pretrained.circuits import Attribution

Token = str | int
"""Its text, such as " Mary", or its id. For a classifier, a class's name or number."""


class Block(NamedTuple):
    """One attention layer. A layer's number is its place in `Model.blocks`."""

    path: str  # in the document
    kind: str  # "self" or, in the second half of a model like T5, "decoder" or "cross"
    label: str


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Immutable. It runs when a result is first read, and reuses what its parent computed."""

    checkpoint: Checkpoint
    source: Reading
    original: Document
    document: Document  # with the edits
    block_ends: tuple[str, ...]
    pinned: tuple[Token, ...] = ()  # a token, and perhaps the one that it is set against
    patched_from: str = ""  # the second text, or a picture's path
    notice: str = ""  # what opening a saved experiment found changed
    _traces: list[Trace] = field(default_factory=list)  # its parent's until it has run, and then its own

    @classmethod
    def of(cls, checkpoint: Checkpoint, source: Reading, progress: Progress = unwatched) -> Self:
        document, block_ends = checkpoint.document(source, progress)
        return cls(checkpoint, source, document, document, block_ends)

    def __repr__(self) -> str:
        return f"<{self.name} reading {excerpt(self.source)}>"

    @property
    def name(self) -> str:
        return self.checkpoint.name

    @property
    def text(self) -> str:
        return self.source.text

    @property
    def tokens(self) -> tuple[str, ...]:
        return self.source.labels

    @property
    def token_ids(self) -> tuple[int, ...]:
        return self.source.prompt.ids

    @property
    def patch_grid(self) -> tuple[int, int]:
        """A picture's rows and columns of patches, which follow the class token."""
        return self.checkpoint.config.patch_grid

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        blocks: list[Block] = []
        embeddings = 0
        for path, layer in self.original.parts.items():
            embeddings += layer.type == "embedding"
            if layer.type == "attention":
                kind = "cross" if layer.context_from else "decoder" if embeddings > 1 else "self"
                number = sum(block.kind == kind for block in blocks)
                words = kind.replace("self", "encoder") if self.checkpoint.has_target else ""
                blocks.append(Block(path, kind, f"{words} {number}".strip()))
        return tuple(blocks)

    def block(self, layer: int) -> Block:
        if isinstance(layer, bool | float) or layer not in range(len(self.blocks)):
            raise InputError(f"layer is {layer!r}, but {self.name} has layers 0 to {len(self.blocks) - 1}.")
        return self.blocks[layer]

    @property
    def results(self) -> Trace | None:
        """If it has run already."""
        return next((trace for trace in self._traces if trace.document is self.document), None)

    def run(self, progress: Progress = unwatched) -> Trace:
        if self.results is None:
            self._traces[:] = [compute(self.document, next(iter(self._traces), None), progress)]
        return self._traces[0]

    def weights(self, layer: int) -> Values:
        """One layer's attention, (H, n, m). For a long text it is made anew each time, to save memory."""
        step = self.document.graph.named[f"{self.block(layer).path}.weights"]
        return frozen(self.run().run.block(step, step.whole, {}))

    @cached_property
    def attentions(self) -> tuple[Values, ...]:
        return self._weights_of("self")

    @cached_property
    def decoder_attentions(self) -> tuple[Values, ...]:
        return self._weights_of("decoder")

    @cached_property
    def cross_attentions(self) -> tuple[Values, ...]:
        return self._weights_of("cross")

    @property
    def predicts(self) -> bool:
        return any(layer.type == "select" for layer in self.original.parts.values())

    @property
    def can_generate(self) -> bool:
        return self.predicts and (self.checkpoint.config.is_causal or self.checkpoint.has_target)

    @property
    def logits(self) -> Values | None:
        """Of the next token, the first mask token or the classes. None if the model predicts nothing."""
        return self.run().step(circuits.logits_step(self.document).name)[0] if self.predicts else None

    @property
    def outcomes(self) -> tuple[str, ...]:
        """A label for each logit."""
        self._check_predicts()
        return circuits.logits_step(self.original).axes[1].labels or ()

    @property
    def pinned_ids(self) -> tuple[int, ...]:
        return tuple(map(self.token_id, self.pinned))

    def token_id(self, token: Token) -> int:
        labels = self.outcomes
        if not isinstance(token, str):
            is_whole = isinstance(token, int | np.integer) and not isinstance(token, bool)
            if not (is_whole and 0 <= token < len(labels)):
                raise InputError(
                    f"{quoted(token)} is neither a token's text nor an id below {len(labels):,}."
                )
            return int(token)
        if not self.checkpoint.reads_pictures:
            return self.checkpoint.vocabulary.single(token, labels)
        for place, label in enumerate(labels):
            if token == label or token in label.split(", "):
                return place
        raise InputError(f"{self.name} has no class named {quoted(token)}.")

    def edited(self, document: Document, trace: Trace | None = None) -> Self:
        """With a changed copy of `document` or `original`, and that copy's trace if there is one already."""
        edits.check_fit(self.original, document)
        return replace(self, document=document, _traces=[trace] if trace else list(self._traces))

    def unedited(self) -> Self:
        """It holds no results either, so an undo history can keep many."""
        return replace(self, document=self.original, _traces=[])

    def pinning(self, token: Token | None = None, versus: Token | None = None) -> Self:
        """With the tokens that a saved experiment is about; with none, it is about no token."""
        if token is not None:
            self._ids(token, versus)
        pinned = () if token is None else (token,) if versus is None else (token, versus)
        return replace(self, pinned=pinned, _traces=list(self._traces))

    def patching_from(self, other: str | os.PathLike[str]) -> Self:
        """With the second text, or picture, that a saved experiment takes its patches from."""
        return replace(self, patched_from=os.fspath(other), _traces=list(self._traces))

    def without(self, *heads: tuple[int, int]) -> Self:
        """Another model, in which these (layer, head) give zeros too."""
        changes: dict[str, Any] = {}
        for pair in heads:
            if np.shape(pair) != (2,):
                raise InputError(f"{quoted(pair)} is not a (layer, head). Write without((9, 6), (10, 0)).")
            layer, head = pair
            key = f"{self.block(layer).path}.disabled_heads"
            changes[key] = [*changes.get(key, self.document.get(key)), head]
        return self.edited(self.document.replace(**changes))

    def reading(
        self,
        text: str | None = None,
        target: str | None = None,
        *,
        image: str | os.PathLike[str] | None = None,
    ) -> Self:
        """The same model and edits on other input. Edits that `edits.tied_to_text` names are left behind."""
        source = self.checkpoint.reading(text, target, None if image is None else Path(image).expanduser())
        return self._on(source, is_longer=False)

    def continued(self, ids: Sequence[int]) -> Self:
        """With these tokens after its text, or after its target. Every edit stays."""
        if not all(isinstance(each, int | np.integer) and each >= 0 for each in ids):
            raise InputError(f"{quoted(ids)} is not a list of token ids. token_id gives a token's.")
        return self._on(self.checkpoint.continued(self.source, ids), is_longer=True)

    def layer_document(self, layer: int) -> Document:
        """One attention layer with its input, as a document that needs no model."""
        block = self.block(layer)
        return layer_alone(self.run(), block.path, self.checkpoint, self.source, block.label)

    def attribution(self, token: Token, versus: Token | None = None) -> Attribution:
        """`token`'s logit less that of `versus`, split exactly among the parts that write it."""
        return circuits.attribution(self.run(), self._paths, self._ids(token, versus))

    def ablations(
        self, token: Token, versus: Token | None = None, *, progress: Progress = unwatched
    ) -> Values:
        """(layers, H): how that number changes when one head gives zeros."""
        return _last(self.sweep(token, versus, progress=progress))

    def patches(
        self, other_text: str, token: Token, versus: Token | None = None, *, progress: Progress = unwatched
    ) -> Values:
        """(layers, H): how it changes when one head gives what it gives on `other_text` (or picture)."""
        return _last(self.sweep(token, versus, other_text, progress))

    def sweep(
        self, token: Token, versus: Token | None, other: str | None = None, progress: Progress = unwatched
    ) -> Iterator[Values]:
        """`ablations`, or with `other` `patches`, as the map fills in. What is still to come is NaN."""
        ids, donor = self._ids(token, versus), None
        if other is not None:
            is_picture = self.checkpoint.reads_pictures
            model = self.reading(image=other) if is_picture else self.reading(other, self.source.target)
            if (count := len(model.tokens)) != len(self.tokens):
                raise InputError(
                    f"The other text has {counted(count, 'token')}; "
                    f"it should have {len(self.tokens)}, as this has."
                )
            donor = model.run(progress)
        return circuits.sweep(self.run(progress), self._paths, ids, donor, progress)

    def lens(self) -> Values:
        """(layers, vocabulary): the logits if the model stopped after each block. T5 has its decoder's."""
        self._check_predicts()
        decoder = [int(block.path.partition(".")[0]) for block in self.blocks if block.kind == "decoder"]
        return circuits.lens(
            self.run(), [end for end in self.block_ends if int(end) >= min(decoder, default=0)]
        )

    def generate(
        self,
        count: int,
        temperature: float = 0,
        *,
        seed: int | None = None,
        on_token: Callable[[int], None] = lambda token: None,
    ) -> list[int]:
        """The ids of `count` new tokens, or fewer if it ends the text. Greedy unless given a temperature."""
        return generating.generate(self, count, temperature, seed, on_token)

    def save(self, path: str | os.PathLike[str]) -> None:
        """The model's name and revision, the text, the pinned tokens and the edits, but no weights."""
        experiments.save(self, Path(path).expanduser())

    @property
    def _paths(self) -> list[str]:
        return [block.path for block in self.blocks]

    def _weights_of(self, kind: str) -> tuple[Values, ...]:
        return tuple(self.weights(layer) for layer, block in enumerate(self.blocks) if block.kind == kind)

    def _check_predicts(self) -> None:
        if not self.predicts:
            raise InputError(
                f"{self.name} predicts nothing here: it has no language head, or the text has no mask token."
            )

    def _ids(self, token: Token, versus: Token | None) -> list[int]:
        return [self.token_id(token)] + ([] if versus is None else [self.token_id(versus)])

    def _on(self, source: Reading, *, is_longer: bool) -> Self:
        fresh = self.of(self.checkpoint, source)
        document = edits.carried(self.original, self.document, fresh.original, is_longer=is_longer)
        pinned = self.pinned if fresh.predicts else ()
        return replace(fresh, document=document, pinned=pinned, patched_from=self.patched_from)


def layer_alone(trace: Trace, path: str, checkpoint: Checkpoint, source: Reading, label: str) -> Document:
    notes = {
        "title": f"{checkpoint.short_name}, layer {label}",
        "description": f"Layer {label} of {checkpoint.name}, reading {excerpt(source)}. "
        "x is what its attention receives.",
    }
    return Document.create(**trace.opened(path).document.as_dict() | notes)


def _last(maps: Iterator[Values]) -> Values:
    *_, last = maps
    return last
