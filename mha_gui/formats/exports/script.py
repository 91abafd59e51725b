"""A PyTorch script that holds the inputs, takes only the steps this example uses, and asserts our output."""

import base64
from collections.abc import Iterator

from mha_gui.basics.arrays import Array, Mask, peak
from mha_gui.document.document import Document
from mha_gui.document.keys import INPUTS
from mha_gui.document.trace import Trace
from mha_gui.formats.copy_as import matrix_text

# Python needs about a kilobyte to compile each number, so larger arrays go in as bytes.
_MOST_LITERAL_VALUES = 16_384

_UNPACK = """
def unpack(shape, dtype, text):
    return torch.frombuffer(bytearray(base64.b64decode(text)), dtype=dtype).reshape(shape)
"""
_SPLIT_HEADS = """
def split_heads(matrix, count):  # (tokens, count * d) -> (count, tokens, d)
    return matrix.reshape(len(matrix), count, -1).transpose(0, 1)
"""
_ANGLES = """
def angles(length, width, theta):  # (length, column pairs)
    position = torch.arange(length, dtype=torch.float64)
    return torch.outer(position, theta ** (-torch.arange(0, width, 2, dtype=torch.float64) / width))
"""
_POSITIONS = {
    "sinusoidal": """
def add_positions(rows):  # sines in the even columns, cosines in the odd
    angle = angles(*rows.shape, 10000.0)
    return rows + torch.stack([angle.sin(), angle.cos()], dim=-1).flatten(1)[:, : rows.shape[1]]
""",
    "rope": """
def rotate(heads):  # column i pairs with column i + d_k / 2
    angle = angles(*heads.shape[1:], rope_theta)
    a, b = heads.chunk(2, dim=-1)
    return torch.cat([a * angle.cos() - b * angle.sin(), b * angle.cos() + a * angle.sin()], dim=-1)
""",
    "rope_interleaved": """
def rotate(heads):  # column 2i pairs with column 2i + 1
    angle = angles(*heads.shape[1:], rope_theta)
    a, b = heads[..., 0::2], heads[..., 1::2]
    pairs = [a * angle.cos() - b * angle.sin(), b * angle.cos() + a * angle.sin()]
    return torch.stack(pairs, dim=-1).flatten(-2)
""",
}


def script_text(trace: Trace) -> str:
    document = trace.document
    arrays = {name: value for name in (*INPUTS, "mask") if (value := getattr(document, name)) is not None}
    packs = any(array.size > _MOST_LITERAL_VALUES for array in (*arrays.values(), trace.output))
    functions = [_UNPACK] * packs + [_SPLIT_HEADS]
    if document.positions:
        functions += [_ANGLES, _POSITIONS[document.positions]]
    # Rounding errors grow with the numbers that are summed, even where those cancel.
    tolerance = 1e-10 * max(peak(trace.output), peak(trace.v) * document.peaks.get("w_o", 1), 1e-290)
    parts = [
        '"""Multi-head attention in PyTorch, step by step, checked against the output of mha-gui."""\n\n'
        + "import base64\n\n" * packs
        + "import torch",
        *(function.strip() for function in functions),
        "\n".join(_settings(document))
        + "\n\n# Weights are (in, out): transpose them for torch.nn.Linear.\n"
        + "\n".join(f"{name} = {_tensor(array)}" for name, array in arrays.items()),
        "\n".join(_steps(document)),
        f"expected_output = {_tensor(trace.output)}\n"
        f"torch.testing.assert_close(output, expected_output, rtol=0, atol={tolerance:.0e})\n"
        'print(output)\nprint("PyTorch matches mha-gui.")\n',
    ]
    return "\n\n\n".join(parts)


def _tensor(array: Array | Mask) -> str:
    if array.size > _MOST_LITERAL_VALUES:
        text = base64.encodebytes(array.tobytes()).decode()
        return f'unpack({array.shape}, torch.{array.dtype}, """\n{text}""")'
    text = matrix_text(array, "PyTorch").replace("float64", str(array.dtype))
    return text if array.ndim == 2 else text.replace("[\n    ", "").replace(",\n]", "")


def _settings(document: Document) -> Iterator[str]:
    values = document.as_dict()
    if document.uses_rope:
        values["rope_theta"] = document.rope_theta
    for name in (
        *("title", "tokens", "context_tokens", "num_heads", "num_kv_heads"),
        *("scale", "causal", "positions", "rope_theta", "disabled_heads"),
    ):
        if (value := values.get(name)) is not None:
            yield f"{name} = {list(value) if isinstance(value, tuple) else value!r}"


def _steps(document: Document) -> Iterator[str]:
    def projected(rows: str, letter: str) -> str:
        bias = "" if getattr(document, f"b_{letter}") is None else f" + b_{letter}"
        return f"{rows} @ w_{letter}{bias}"

    queries, keys = "x", "x" if document.context is None else "context"
    if document.positions == "sinusoidal":
        yield from (f"{name}_positioned = add_positions({name})" for name in dict.fromkeys((queries, keys)))
        queries, keys = f"{queries}_positioned", f"{keys}_positioned"
    kv_heads = "num_heads" if document.num_kv_heads is None else "num_kv_heads"
    yield f"q = split_heads({projected(queries, 'q')}, num_heads)"
    yield from (f"{letter} = split_heads({projected(keys, letter)}, {kv_heads})" for letter in "kv")
    if document.uses_rope:
        yield "q, k = rotate(q), rotate(k)"
    if document.num_kv_heads is not None:
        yield from (f"{name} = {name}.repeat_interleave(num_heads // num_kv_heads, dim=0)" for name in "kv")
    factor = "/ q.shape[-1] ** 0.5" if document.scale is None else "* scale"
    yield f"scores = q @ k.transpose(-2, -1) {factor}  # (heads, queries, keys)"
    if document.causal:
        yield "later = torch.ones(scores.shape[1:], dtype=torch.bool).triu(1)"
        yield "scores = scores.masked_fill(later, -torch.inf)"
    if document.mask is None:
        yield "weights = scores.softmax(dim=-1)"
    else:
        yield "scores = scores.masked_fill(~mask, -torch.inf)  # in mask, 1 means may attend"
        yield "weights = scores.softmax(dim=-1).nan_to_num(0.0)  # a fully blocked row weighs all zeros"
    yield "heads = weights @ v"
    if document.disabled_heads:
        yield "heads[disabled_heads] = 0"
    yield "concat = heads.transpose(0, 1).flatten(1)"
    yield f"output = {'concat' if document.w_o is None else projected('concat', 'o')}"
