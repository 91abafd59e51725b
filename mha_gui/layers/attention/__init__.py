"""Multi-head attention. Shapes use n queries, m keys, H heads, G key-value heads, and widths d_k and d_v."""

from mha_gui.layers.attention.function import attention
from mha_gui.layers.attention.keys import KEYS, looks_ahead
from mha_gui.layers.attention.sentences import NOTES
from mha_gui.layers.declaration import Kind

ATTENTION = Kind("attention", attention, KEYS, NOTES, looks_ahead)
