"""The kinds of layer. Each is a short function over the engine's operations, with its keys and sentences."""

from dataclasses import replace

from mha_gui.layers.attention import ATTENTION
from mha_gui.layers.attention.keys import CONTEXT_FROM
from mha_gui.layers.convolution import CONVOLUTION
from mha_gui.layers.dense import DENSE
from mha_gui.layers.embedding import EMBEDDING
from mha_gui.layers.norm import NORM
from mha_gui.layers.residual import RESIDUAL
from mha_gui.layers.rows import POSITIONS, SELECT

_AMONG_LAYERS = replace(ATTENTION, keys={**ATTENTION.keys, CONTEXT_FROM.name: CONTEXT_FROM})
KINDS = {
    kind.name: kind
    for kind in (_AMONG_LAYERS, DENSE, NORM, RESIDUAL, CONVOLUTION, EMBEDDING, POSITIONS, SELECT)
}
