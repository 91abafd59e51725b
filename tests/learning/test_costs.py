import pytest

from mha_gui.basics.errors import InputError
from mha_gui.document.trace import compute
from mha_gui.learning.costs import Costs
from mha_gui.learning.fitting.start import parameters
from tests.examples import varied_document

MIB, GIB = 2**20, 2**30


@pytest.mark.parametrize(
    ("tokens", "size"), [(512, MIB / 2), (4096, 32 * MIB), (32_768, 2 * GIB), (131_072, 32 * GIB)]
)
def test_the_original_transformer(tokens, size):
    sizes = Costs.typed(tokens, 512, 8, 8)
    assert sum(step.parameters for step in sizes.steps) == 1_048_576
    assert sizes.attention_bytes(16) == 8 * size
    assert sum(step.multiply_adds for step in sizes.steps) == 4 * tokens * 512**2 + 2 * tokens**2 * 512


def test_sharing_heads_shrinks_the_cache():
    sizes = Costs.typed(8192, 4096, 32, 8)
    assert sizes.cache_bytes(16) == 32 * MIB
    assert sizes.cache_bytes(16, 32) == 128 * MIB


@pytest.mark.parametrize("seed", range(20))
def test_the_figures_are_those_of_the_real_arrays(seed):
    document = varied_document(seed)
    trace, sizes = compute(document), Costs.of(document)
    shapes = {step.name: step.shape for step in sizes.steps}
    assert all(
        shapes[name] == trace.step(name.lower()).shape for name in ("Q", "K", "V", "weights", "output")
    )
    assert sum(step.parameters for step in sizes.steps) == sum(
        trace.step(name).size for name in parameters(document)
    )
    assert sizes.cache_bytes(64) == trace.k.nbytes + trace.v.nbytes
    assert sizes.attention_bytes(64) == trace.weights.nbytes


@pytest.mark.parametrize(
    ("heads", "kv_heads", "message"), [(7, 7, "do not divide"), (8, 3, "shared equally")]
)
def test_impossible_sizes_are_explained(heads, kv_heads, message):
    with pytest.raises(InputError, match=message):
        Costs.typed(10, 512, heads, kv_heads)
