"""A spreadsheet for multi-head attention. Importing this package imports no Qt."""

from mha_gui.core.api import multi_head_attention, trace
from mha_gui.core.trace import Trace

__all__ = ["Trace", "multi_head_attention", "trace"]
