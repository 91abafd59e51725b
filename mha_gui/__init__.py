"""A spreadsheet for multi-head attention. Importing this package imports no Qt."""

from mha_gui.api import multi_head_attention, trace
from mha_gui.checking.api import Diagnosis, assert_attention, check, check_module
from mha_gui.document.trace import Trace
from mha_gui.pretrained.api import load, model_document, open_model
from mha_gui.showing import show, show_attentions, show_layer, show_model

__all__ = [
    "Diagnosis",
    "Trace",
    "assert_attention",
    "check",
    "check_module",
    "load",
    "model_document",
    "multi_head_attention",
    "open_model",
    "show",
    "show_attentions",
    "show_layer",
    "show_model",
    "trace",
]
