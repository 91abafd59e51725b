"""The session's model, as the controls that change its text or its pinned tokens need it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mha_gui.basics.errors import InputError
from mha_gui.ui.state.session import Session

if TYPE_CHECKING:
    from mha_gui.pretrained.model import Model


def edited_model(session: Session) -> "Model":
    """With every edit, including one that was still being typed or dragged."""
    session.settle()
    assert session.sheet.model is not None
    return session.sheet.model.edited(session.document, session.trace)


def pin(session: Session, ids: Sequence[int]) -> None:
    model = edited_model(session)
    if tuple(ids) != model.pinned_ids:
        session.change_model("Pin Tokens", model.pinning(*(_readable(model, token) for token in ids)))


def _readable(model: "Model", token: int) -> str | int:
    """For the experiment's file: its label, if that means this very token."""
    try:
        return model.outcomes[token] if model.token_id(model.outcomes[token]) == token else token
    except InputError:
        return token
