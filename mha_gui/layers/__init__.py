"""The kinds of layer. Each is a short function over the engine's operations, with its keys and sentences."""

from mha_gui.layers.attention import ATTENTION
from mha_gui.layers.convolution import CONVOLUTION
from mha_gui.layers.dense import DENSE
from mha_gui.layers.embedding import EMBEDDING
from mha_gui.layers.norm import NORM
from mha_gui.layers.residual import RESIDUAL

KINDS = {kind.name: kind for kind in (ATTENTION, DENSE, NORM, RESIDUAL, CONVOLUTION, EMBEDDING)}
