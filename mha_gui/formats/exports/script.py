"""A PyTorch script that holds the inputs, takes a line for each step, and asserts our output."""

import base64
from collections.abc import Iterator

import numpy as np

from mha_gui.basics.arrays import peak
from mha_gui.document.trace import Trace
from mha_gui.engine.graph import Graph, Step, Values
from mha_gui.formats.exports.outline import named_numbers, sections, settings_of
from mha_gui.formats.inputs_as_code import array_code
from mha_gui.layers.layer import Layer, parted

# Python needs about a kilobyte to compile each number, so larger arrays go in as bytes.
_MOST_LITERAL_VALUES = 16_384
_PACKED_AT_ONCE = 57 * 1024  # bytes. 57 of them make a line of base64

_UNPACK = """
def unpack(shape, dtype, text):
    return torch.frombuffer(bytearray(base64.b64decode(text)), dtype=dtype).reshape(shape)
"""


def script_lines(trace: Trace) -> Iterator[str]:
    """A line or a few at a time, each without its line break: the whole can run to a gigabyte."""
    document = trace.document
    steps = document.graph.main_path
    packs = any(step.size > _MOST_LITERAL_VALUES for step in steps if step.key or step is steps[-1])
    functions = [_UNPACK * packs, *(step.operation.definition for step in steps if step.operation)]
    notes = {name: document.values[name] for name in ("title", "tokens") if name in document.values}
    yield '"""An example in PyTorch, step by step, checked against the output of mha-gui."""\n'
    yield "import base64\n\n" * packs + "import torch\n\n"
    yield from (f"{function.strip()}\n\n" for function in dict.fromkeys(functions) if function)
    yield "# Weights are (in, out): transpose them for torch.nn.Linear."
    yield from _assigned(notes)
    for layer, own in sections(document):
        for paragraph in _section(document.graph, layer, own):
            if first := next(paragraph, None):
                yield f"\n{first}"
                yield from paragraph
    if steps[-1].name != "output":
        yield f"\noutput = {_variable(steps[-1])}"
    yield "\n"
    yield from _tensor("expected_output", trace.output)
    yield f"torch.testing.assert_close(output, expected_output, rtol=0, atol={_tolerance(trace):.0e})"
    yield 'print(output)\nprint("PyTorch matches mha-gui.")'


def _section(graph: Graph, layer: Layer | None, steps: list[Step]) -> Iterator[Iterator[str]]:
    """A layer's settings, then its inputs, then its steps."""
    heading = [f"# Layer {layer.path}: {layer.type}"] if layer and layer.path else []
    settings = (settings_of(layer) if layer else {}) | named_numbers(steps)
    yield iter([*heading, *_assigned(settings)])
    yield (line for s in steps if s.operation is None for line in _tensor(_variable(s), graph.source(s)))
    yield (
        f"{_variable(step)} = {step.operation.code(*map(_variable, step.operands))}  # {step.shape}"
        for step in steps
        if step.operation
    )


def _assigned(values: dict[str, object]) -> list[str]:
    return [f"{name} = {list(each) if isinstance(each, tuple) else each!r}" for name, each in values.items()]


def _variable(step: Step) -> str:
    """1.0.weights as weights_1_0."""
    path, name = parted(step.name)
    return f"{name}_{path.replace('.', '_')}" if path else name


def _tensor(name: str, array: Values) -> Iterator[str]:
    if array.size <= _MOST_LITERAL_VALUES:
        yield f"{name} = torch.tensor({array_code(array, 'torch')}, dtype=torch.{array.dtype})"
        return
    yield f'{name} = unpack({array.shape}, torch.{array.dtype}, """'
    packed = np.ascontiguousarray(array).data.cast("B")
    for start in range(0, len(packed), _PACKED_AT_ONCE):
        yield base64.encodebytes(packed[start : start + _PACKED_AT_ONCE]).decode().rstrip()
    yield '""")'


def _tolerance(trace: Trace) -> float:
    """Rounding errors grow with the numbers that are summed, even where those cancel."""
    last = trace.find("output")
    terms = [np.nan_to_num(trace.run.value(operand)) for operand in last.operands[:2]]
    return 1e-10 * max(peak(trace.output), min(float(np.prod([*map(peak, terms)])), 1e300), 1e-290)
