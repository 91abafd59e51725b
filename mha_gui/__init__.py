"""A spreadsheet for multi-head attention. Importing this package imports no Qt."""

from mha_gui.core.api import multi_head_attention, trace
from mha_gui.core.checking.api import Diagnosis, assert_attention, check
from mha_gui.core.trace import Trace
from mha_gui.showing import show, show_layer

__all__ = [
    "Diagnosis",
    "Trace",
    "assert_attention",
    "check",
    "multi_head_attention",
    "show",
    "show_layer",
    "trace",
]
