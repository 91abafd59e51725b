"""A document's many examples or sequences: the one that its tables show, and batches to learn from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mha_gui.basics.arrays import refuse_where
from mha_gui.basics.errors import InputError, counted, quoted, shape_text
from mha_gui.document.document import Document
from mha_gui.engine.graph import Graph, Values
from mha_gui.learning.targets import Target

Numbers = NDArray[np.intp]
"""Of some examples, counted from 0."""

PROMPT_END = "|"
_CELLS_AT_ONCE = 2**21  # over all of a batch's steps; more would only take memory


class Batch(NamedTuple):
    """Examples that are computed together, along a first axis."""

    numbers: Numbers
    graph: Graph
    inputs: dict[str, Values]
    target: Target


class Examples(ABC):
    count: int
    graph: Graph  # for the longest one

    @abstractmethod
    def batches(self, numbers: Numbers, dtype: DTypeLike = np.float64) -> Iterator[Batch]: ...

    def _pieces(self, numbers: Numbers) -> Iterator[Numbers]:
        size = max(1, _CELLS_AT_ONCE // self._cells)
        return (numbers[start : start + size] for start in range(0, len(numbers), size))

    def _size_by(self, document: Document) -> None:
        """Take the graph and the sizes from a document that shows the longest example."""
        self.graph, self.multiply_adds = document.graph, document.multiply_adds
        self._cells = sum(step.size for step in self.graph.main_path if step.operands)


def example_count(document: Document) -> int:
    return len(document.sequences if document.examples is None else document.examples)


def examples_of(document: Document) -> Examples | None:
    if document.examples is not None:
        return _Answered(document)
    return _Sequences(document) if document.sequences else None


def with_example(document: Document, number: int) -> Document:
    """Copy one to the input. Edits there leave the examples as they are."""
    if document.examples is None:
        return document.refit(tokens=words_of(document.sequences[number])[0][:-1], chosen=number)
    x = np.atleast_2d(document.examples[number])
    if document.x is None or x.shape[1] != document.width:
        takes = "words" if document.x is None else counted(document.width, "column")
        raise InputError(f"The examples have {counted(x.shape[1], 'column')}, but the layers take {takes}.")
    return document.refit(x=x, chosen=number)


def shown_example(document: Document) -> int | None:
    """The chosen one, unless the input has been edited since. Of a sequence, any beginning will do."""
    number: int = document.chosen or 0
    if number >= example_count(document):
        return None
    if document.examples is None:
        words = words_of(document.sequences[number])[0][:-1]
        return number if document.tokens == tuple(words[: document.num_queries]) else None
    return number if np.array_equal(document.x, np.atleast_2d(document.examples[number])) else None


def differ_only_in_example(one: Document, other: Document) -> bool:
    """Whether they hold the same layers and examples, whatever their tables show."""
    names = {*one.values, *other.values} - {"x", "tokens", "chosen"}
    return example_count(one) > 0 and all(one.values.get(name) is other.values.get(name) for name in names)


def words_of(sequence: str) -> tuple[list[str], int]:
    """Its words, and how many at its start are not to be predicted."""
    words = sequence.split()
    if PROMPT_END not in words:
        return words, 1
    return [word for word in words if word != PROMPT_END], max(words.index(PROMPT_END), 1)


def _without_given(document: Document) -> Document:
    """Values typed over a result concern only the example that is shown."""
    return document.replace(given=None)


class _Answered(Examples):
    def __init__(self, document: Document) -> None:
        examples, answers = document.examples, document.answers
        self.count = len(examples)
        if answers is None or len(answers) != self.count:
            there = counted(0 if answers is None else len(answers), "answer")
            raise InputError(f"The document has {counted(self.count, 'example')} but {there}.", "answers")
        self._size_by(with_example(_without_given(document), 0))
        self._inputs = examples.reshape(self.count, -1, examples.shape[-1])
        shape = self.graph.named["output"].shape
        if answers.ndim == 1 and shape[1] > 1:
            wrong = (answers != answers.round()) | (answers < 0) | (answers >= shape[1])
            refuse_where(wrong, "answers", answers, f"the output's columns are classes 0 to {shape[1] - 1}")
            answers = np.equal.outer(answers, np.arange(shape[1])).astype(float)
        self._answers = answers.reshape(self.count, -1, answers.shape[-1] if answers.ndim > 1 else 1)
        if self._answers.shape[1:] != shape:
            sizes = f"{shape_text(self._answers.shape[1:])}, but the output is {shape_text(shape)}"
            raise InputError(f"Each answer is {sizes}.", "answers")

    def batches(self, numbers: Numbers, dtype: DTypeLike = np.float64) -> Iterator[Batch]:
        for piece in self._pieces(numbers):
            x, answers = self._inputs[piece].astype(dtype), self._answers[piece].astype(dtype)
            yield Batch(piece, self.graph, {"x": x}, Target(answers))


class _Sequences(Examples):
    """The answer to each word is the next one."""

    def __init__(self, document: Document) -> None:
        self._vocabulary = vocabulary = document.values.get("0.vocabulary", ())
        if document.output_width != len(vocabulary):
            raise InputError(
                "To learn from sequences, the first layer should be an embedding, and the last should have "
                "a column for each word of its vocabulary.",
                "sequences",
            )
        parsed = [words_of(sequence) for sequence in document.sequences]
        self.count = len(parsed)
        self._lengths = np.array([len(words) - 1 for words, _ in parsed])
        self._document, self._graphs = _without_given(document), dict[int, Graph]()
        self._size_by(self._of_length(max(1, self._lengths.max())))
        self._ids = np.zeros((self.count, self._lengths.max() + 1), dtype=int)
        self._scored = np.zeros(self._ids.shape, dtype=bool)
        rows = {word: row for row, word in enumerate(vocabulary)}
        for number, (words, prompt) in enumerate(parsed):
            if prompt >= len(words):
                raise InputError(f"sequences[{number}] leaves no word to predict.", "sequences")
            try:
                self._ids[number, : len(words)] = [rows[word] for word in words]
            except KeyError as error:
                problem = f"holds {quoted(error.args[0])}, which the vocabulary does not"
                raise InputError(f"sequences[{number}] {problem}.", "sequences") from None
            self._scored[number, prompt : len(words)] = True
        # Short ones can be padded to share a batch only if no word sees those after it.
        self._may_pad = not any(layer.looks_ahead for layer in document.parts.values())

    def _of_length(self, length: int) -> Document:
        return self._document.refit(tokens=self._vocabulary[:1] * int(length))

    def batches(self, numbers: Numbers, dtype: DTypeLike = np.float64) -> Iterator[Batch]:
        lengths = self._lengths[numbers]
        groups = [numbers] if self._may_pad else [numbers[lengths == each] for each in np.unique(lengths)]
        for piece in (piece for group in groups for piece in self._pieces(group)):
            length = int(self._lengths[piece].max())
            if length not in self._graphs:
                self._graphs[length] = self._of_length(length).graph
            ids, scored = self._ids[piece, : length + 1], self._scored[piece, 1 : length + 1, None]
            values = np.zeros((len(piece), length, len(self._vocabulary)), dtype)
            np.put_along_axis(values, ids[:, 1:, None], scored, axis=-1)
            yield Batch(piece, self._graphs[length], {"0.ids": ids[:, :-1]}, Target(values, scored))
