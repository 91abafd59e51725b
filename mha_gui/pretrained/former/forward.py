"""Running a model on a text, only as far as is asked, with the user's edits in place."""

from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Self

import numpy as np

from mha_gui.basics.arrays import Array, frozen, peak
from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.engine.operations import Softmax
from mha_gui.pretrained.former.edits import Edits, same_edits, with_edits
from mha_gui.pretrained.former.model import Model, token_ids
from mha_gui.pretrained.former.tensors import Singles
from mha_gui.pretrained.heads import HeadSummary, summarize

_LARGEST_STREAM = 1e150  # a norm squares it


@dataclass(frozen=True, eq=False)
class ForwardPass:
    """Immutable: going further, or editing, gives a new pass that shares the layers it can."""

    model: Model
    text: str
    ids: tuple[int, ...]
    labels: tuple[str, ...]
    edits: Edits
    streams: tuple[Array, ...]  # what enters each layer reached so far; the last of all leaves the model
    heads: tuple[tuple[HeadSummary, ...], ...] = ()  # of each layer passed

    @classmethod
    def start(cls, model: Model, text: str) -> Self:
        ids = token_ids(model.name, model.family, model.vocabulary, text)
        with np.errstate(all="ignore"):
            stream = _checked(model.family.embed(model.tensors, ids), "The embeddings")
        return cls(model, text, ids, model.vocabulary.labels(ids), {}, (stream,))

    def edited(self, edits: Edits) -> Self:
        """With these edits in place of its own. Layers before the first difference are kept."""
        changed = [
            layer
            for layer in {*edits, *self.edits}
            if not same_edits(edits.get(layer, {}), self.edits.get(layer, {}))
        ]
        kept = min(changed, default=self.model.num_layers)
        return replace(self, edits=edits, streams=self.streams[: kept + 1], heads=self.heads[:kept])

    def up_to(self, layer: int, progress: Progress = unwatched) -> Self:
        """Run until the input of `layer` is known."""
        result, first = self, len(self.heads)
        for index in range(first, layer):

            def report(fraction: float, _: str, index: int = index) -> None:
                progress((index - first + fraction / 2) / (layer - first), f"Running layer {index}")

            result = result._through_next_layer(report)
        return result

    def finished(self, progress: Progress = unwatched) -> Self:
        return self.up_to(self.model.num_layers, progress)

    @property
    def is_finished(self) -> bool:
        return len(self.heads) == self.model.num_layers

    def original(self, layer: int) -> Document:
        """A layer that has been reached, without its own edits. Those of earlier layers show in x."""
        model, family, stream = self.model, self.model.family, self.streams[layer]
        earlier = " and ".join(str(index) for index in sorted(self.edits) if index < layer)
        return Document.create(
            title=f"{PurePath(model.name).name or model.name}, layer {layer}",
            description=f"Layer {layer} of {model.name}, reading “{_excerpt(self.text)}”. "
            f"x is what its attention receives{f', after edits to layer {earlier}' if earlier else ''}.",
            tokens=self.labels,
            x=frozen(self._norm(layer, 0, stream)) if family.norm_first else stream,
            num_heads=family.num_attention_heads,
            **family.attention(model.tensors, layer),
        )

    def document(self, layer: int) -> Document:
        return with_edits(self.original(layer), self.edits.get(layer, {}))

    @property
    def predicted_row(self) -> int | None:
        return self.model.family.predicted_row(self.model.tensors, self.labels)

    def probabilities(self) -> Array | None:
        """Of every token of the vocabulary, from a finished pass. None if the model predicts nothing."""
        if (row := self.predicted_row) is None:
            return None
        with np.errstate(all="ignore"):
            logits = self.model.family.logits(self.model.tensors, self.streams[self.model.num_layers][row])
        return Softmax().forward(_checked(logits.astype(np.float64), "The predictions"))

    def _through_next_layer(self, progress: Progress) -> Self:
        family, layer, stream = self.model.family, len(self.heads), self.streams[-1]
        trace = compute(self.document(layer), progress=progress)
        progress(1, "")
        where = f"The values in layer {layer}"
        with np.errstate(all="ignore"):
            stream = _checked(stream + trace.output, where)
            if family.norm_first:
                stream = stream + self._feed_forward(layer, self._norm(layer, 1, stream))
            else:
                stream = self._norm(layer, 0, stream)
                stream = self._norm(layer, 1, stream + self._feed_forward(layer, stream))
        streams = (*self.streams, _checked(stream, where))
        return replace(
            self,
            streams=streams,
            heads=(
                *self.heads,
                summarize(
                    trace.weights,
                    self.ids if trace.document.context is None else (),
                    trace.document.disabled_heads,
                ),
            ),
        )

    def _norm(self, layer: int, block: int, stream: Array) -> Array:
        family = self.model.family
        return family.norm(self.model.tensors, family.norms[block].format(layer), stream)

    def _feed_forward(self, layer: int, x: Array) -> Singles:
        return self.model.family.feed_forward(self.model.tensors, layer, x.astype(np.float32))


def _checked(values: Array, what: str) -> Array:
    if not peak(values) < _LARGEST_STREAM:
        raise InputError(f"{what} overflow or are not numbers: an edit is too large, or a weight is damaged.")
    return frozen(values)


def _excerpt(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 60 else f"{line[:59]}…"
