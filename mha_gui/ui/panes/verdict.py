"""The note beside the result tables: what they are compared with, and whether they match."""

import numpy as np
from PySide6.QtCore import Qt

from mha_gui.formats.presets import Preset
from mha_gui.learning.agreement import Agreement, agreement
from mha_gui.learning.exercises import is_exercise
from mha_gui.learning.targets import has_target
from mha_gui.ui.state.computing import is_instant
from mha_gui.ui.state.jobs import Worker
from mha_gui.ui.state.session import Session
from mha_gui.ui.widgets.labels import Readout

_EXPECTED = ("expected_output", "expected_weights")


class Verdict(Readout):
    def __init__(self, session: Session) -> None:
        super().__init__("Comparison", Qt.AlignmentFlag.AlignRight)
        self.setObjectName("verdict")
        self._session = session
        self._worker = Worker(self)
        session.trace_changed.connect(self._refresh)
        session.sheet_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session, trace = self._session, self._session.trace
        self._worker.cancel()
        self.colour = "quiet"
        if session.baseline is not None:
            self.setText("change from the baseline", "change")
        elif session.pinned is not None:
            self.setText("not compared: the baseline has other sizes or order", "not compared")
        elif session.busy or not has_target(trace.document) or is_exercise(trace.document):
            self.setText("")  # an exercise has a bar of its own
        elif is_instant(trace.document):
            self._judge(agreement(trace))
        else:
            self.setText("")
            self._worker.start(lambda progress: agreement(trace), self._judge)

    def _judge(self, result: Agreement | None) -> None:
        good, is_documented = result is not None and result.met, self._is_documented()
        verb = "✓ matches" if good else "edited away from" if is_documented else "differs from"
        which, what = ("documented", "result") if is_documented else ("expected", "values")
        self.colour = "good" if good else "quiet"
        self.setText(f"{verb} the {which} {what}", f"{verb} {which}", verb.removesuffix(" from"))

    def _is_documented(self) -> bool:
        """Whether the expected values are still those of a documented example."""
        preset, document = self._session.sheet.origin, self._session.document
        if not isinstance(preset, Preset) or document.training:  # a training target is no documented result
            return False
        pairs = [(getattr(document, key), getattr(preset.load(), key)) for key in _EXPECTED]
        return all(
            a is b or (a is not None and b is not None and np.array_equal(a, b, True)) for a, b in pairs
        )
