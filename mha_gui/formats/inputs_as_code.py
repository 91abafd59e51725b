"""A document's inputs and options as NumPy code, for users to run their own attention on."""

import numpy as np

from mha_gui.basics.errors import InputError
from mha_gui.document.document import Document
from mha_gui.document.keys import MATRICES, OPTIONS
from mha_gui.formats.copy_as import matrix_text

_MOST_VALUES = 100_000


def inputs_as_code(document: Document) -> str:
    values = {k: v for k, v in document.as_dict().items() if k in (*MATRICES, "num_heads", *OPTIONS)}
    if (count := sum(np.size(value) for value in values.values())) > _MOST_VALUES:
        raise InputError(
            f"{count:,} numbers are too many to copy as code. Save the document as .npz instead."
        )
    lines = ["import numpy as np", ""]
    for name, value in values.items():
        code = repr(value)
        if isinstance(value, np.ndarray):
            code = matrix_text(value, "NumPy") if value.ndim == 2 else f"np.array({value.tolist()})"
        lines.append(f"{name} = {code}" + "  # 1 means may attend" * (name == "mask"))
    return "\n".join(lines) + "\n"
