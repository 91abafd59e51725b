"""Any file that holds a document, or part of one."""

from pathlib import Path
from typing import Any

from mha_gui.formats import documents
from mha_gui.formats.files import reading


def read_fields(path: Path) -> dict[str, Any]:
    """The keys that the file holds, for `Document.create`. Some that it needs may be missing."""
    with reading(path):
        if path.suffix.lower() == ".npz":
            return documents.npz_fields(documents.npz_arrays(path))
        return documents.json_fields(path.read_text("utf-8-sig"))
