"""Making one undo step of imported numbers."""

from collections.abc import Callable, Mapping
from typing import Any

from mha_gui.document.changes.placing import Placed, with_fields
from mha_gui.document.document import Document
from mha_gui.document.keys import LABEL_KEYS
from mha_gui.formats import sources
from mha_gui.formats.account import settle
from mha_gui.formats.pasted import QKV, described
from mha_gui.layers.layer import given_key
from mha_gui.ui.shell.window import MainWindow
from mha_gui.ui.widgets.waiting import wait_for


def place(window: MainWindow, text: str, change: Callable[[Document], Placed], summary: str) -> None:
    """Apply `change` off the interface thread, and say what else it changed."""
    session = window.session
    session.settle()
    before = session.document
    document, side_effects = wait_for(window, text, lambda _: change(before))
    if session.edit(text, document):
        session.tell(f"{summary} {side_effects}".strip())


def place_fields(window: MainWindow, text: str, values: Mapping[str, Any], notes: list[str]) -> None:
    """Set some keys of the open document, and say what they now are."""
    window.session.settle()
    fields, more = settle(lambda: _as_changes(window.session.document, values))
    summary, layer = " ".join([f"Took {described(fields)}.", *notes, *more]), window.session.layer.part
    fields = {layer.prefix * (key in layer.declaration.keys) + key: value for key, value in fields.items()}
    place(window, text, lambda document: with_fields(document, fields), summary)


def key_behind(document: Document, step: str) -> str:
    """The key that holds a table's numbers."""
    found = document.graph.named.get(step)
    return step if found is None else found.key or given_key(found.name)


def check_fit(document: Document, values: Mapping[str, Any]) -> None:
    """Raises unless the keys make a document, or go into this one with nothing else resized."""
    if not sources.lacking(values):
        Document.create(**sources.whole_fields({}, values))
    else:
        unlabelled = {LABEL_KEYS[key]: None for key in values.keys() & LABEL_KEYS}
        document.replace(**unlabelled | _as_changes(document, values))


def _as_changes(document: Document, values: Mapping[str, Any]) -> dict[str, Any]:
    changes = {given_key(key) if key in QKV else key: value for key, value in values.items()}
    return sources.with_mask_rows(changes, len(values["x"]) if "x" in values else document.num_queries)
