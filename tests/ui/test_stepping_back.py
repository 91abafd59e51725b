"""A change whose computation fails leaves the session as it was, whenever the failure comes."""

import time

import pytest
from shiboken6 import delete

from mha_gui.basics.errors import InputError
from mha_gui.document.trace import compute
from mha_gui.ui.state import computing
from mha_gui.ui.state.history import Sheet
from mha_gui.ui.state.session import Session
from tests.examples import plain_document
from tests.ui.driving import settled, shown, table, type_into


@pytest.fixture(params=["at once", "within the wait", "later"])
def failing(request, monkeypatch):
    """The scales that cannot be computed, each with its error."""
    errors = {}

    def fallible(document, *rest):
        if document.scale in errors:
            time.sleep(0.08 if request.param == "later" else 0)
            raise errors[document.scale]
        return compute(document, *rest)

    monkeypatch.setattr(computing, "compute", fallible)
    if request.param != "at once":
        monkeypatch.setattr(computing, "_INSTANT_MULTIPLY_ADDS", 0)
        monkeypatch.setattr(computing, "_ONE_FRAME_MULTIPLY_ADDS", 0)
    return errors


def scaled(scale):
    return lambda document: document.replace(scale=scale)


def state(session):
    held = (session.sheet, session.document, session.sheet.document, session.sheet.revision, session.trace)
    return [*map(id, held), session.undo_stack, session.unsaved[:], session.pinned]


@pytest.fixture
def session(qtbot, failing):
    """At scale 2, with scale 1 to undo to and scale 3 to redo."""
    session = Session(Sheet(plain_document()))
    for scale in (1, 2, 3):
        session.edit(f"Scale {scale}", scaled(scale))
        qtbot.waitUntil(lambda: not session.busy)
    session.undo()
    qtbot.waitUntil(lambda: not session.busy)
    session.pin_baseline(True)
    yield session
    delete(session)  # left to the collector, it could go just as a queued signal reaches it


CHANGES = {
    "edit": (9, lambda session: session.edit("Bad", scaled(9))),
    "preview": (9, lambda session: session.preview("Bad", scaled(9))),
    "load": (9, lambda session: session.load("Bad", plain_document(scale=9), unsaved=True)),
    "undo": (1, Session.undo),
    "redo": (3, Session.redo),
}


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize(("error", "said"), [(MemoryError, "not enough memory"), (InputError("big"), "big")])
def test_a_failed_change_changes_nothing(session, failing, qtbot, name, error, said):
    scale, change = CHANGES[name]
    failing[scale], messages, before = error, [], state(session)
    session.refused.connect(messages.append)
    session.told.connect(lambda message, is_problem: is_problem and messages.append(message))
    change(session)
    qtbot.waitUntil(lambda: not session.busy)
    assert state(session) == before
    assert [said in message for message in messages] == [True]
    failing.clear()
    session.redo()
    assert session.document.scale == 3


def test_changes_in_quick_succession_go_back_to_the_last_that_computes(session, failing, qtbot):
    failing.update(dict.fromkeys((8, 9), MemoryError))
    for scale in (7, 8):
        session.edit(f"Scale {scale}", scaled(scale))
    session.load("Bad", plain_document(scale=9))
    qtbot.waitUntil(lambda: not session.busy)
    assert [step.text for step in session.undo_stack.done] == ["Scale 7", "Scale 2", "Scale 1"]
    assert (session.trace.document.scale, session.undo_stack.undone) == (7, ())


def test_the_window_says_why_and_shows_the_old_number(open_window, failing):
    window = open_window(plain_document(scale=5))
    before = shown(table(window, "w_v"))[0, 0]
    failing[5] = MemoryError
    type_into(table(window, "w_v"), 0, 0, "5")
    settled(window)
    assert "not enough memory" in window.notice.text()
    assert (window.session.document.w_v[0, 0], window.isWindowModified()) == (pytest.approx(before), False)


def test_undo_and_redo_pass_over_an_overflow_that_was_typed_over_in_time(session, failing, qtbot):
    failing[9] = InputError("big")
    for scale in (9, 4):
        session.edit(f"Scale {scale}", scaled(scale))
    for move, scale in [(session.undo, 2), (session.undo, 1), (session.redo, 2), (session.redo, 4)]:
        qtbot.waitUntil(lambda: not session.busy)
        move()
        qtbot.waitUntil(lambda: not session.busy)
        assert session.document.scale == scale


def test_redo_into_nothing_but_overflows_comes_back(session, failing, qtbot):
    failing.update(dict.fromkeys((8, 9), InputError("big")))
    for scale in (8, 9):
        session.edit(f"Scale {scale}", scaled(scale))
    for move in (session.undo, session.redo, session.redo):
        move()
        qtbot.waitUntil(lambda: not session.busy)
    assert session.trace.document.scale in (2, 3)  # 3 was there to redo, if both edits were refused in time
