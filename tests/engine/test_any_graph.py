"""Everything that is derived from a graph, held to a plain computation over random layers and options."""

from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mha_gui.basics.cells import region_of
from mha_gui.document.addresses import cell_at
from mha_gui.document.changes import edits
from mha_gui.document.document import Document
from mha_gui.document.patch import Patch
from mha_gui.document.trace import compute
from mha_gui.engine.backward import Backward
from mha_gui.engine.run import Run, evaluate
from mha_gui.explaining.feeds import ancestry
from mha_gui.explaining.lookup import exists
from mha_gui.explaining.naming import cell_name
from mha_gui.explaining.walk import walk
from mha_gui.formats import documents
from mha_gui.learning.loss import trainable
from tests.engine.graphs import changed, pick, random_cell, random_document
from tests.engine.properties import central_difference, check_explanations, contains, value_at
from tests.examples import assert_same_document


@pytest.fixture(params=range(88))
def case(request):
    """Half run with slabs of one cell, so that small documents take the paths of large ones."""
    with mock.patch("mha_gui.engine.run.SLAB_CELLS", 1 if request.param & 2 else 2**14):
        random = np.random.default_rng(request.param)
        yield random_document(request.param) if request.param < 80 else like_a_model(random), random


def like_a_model(random):
    """With the keys and layers that only pretrained models need."""

    def matrices(**shapes):
        return {key: random.normal(size=shape) / 2 for key, shape in shapes.items()}

    tables = matrices(table=(3, 4), position_table=(9, 4), segment_table=(2, 4))
    heads = matrices(w_q=(4, 4), w_k=(4, 4), w_v=(4, 4))
    gated = matrices(w=(4, 4), w_gate=(4, 4), b_gate=4)
    layers = [
        {"type": "embedding", "vocabulary": list("abc"), "table_scale": 2, **tables},
        {"type": "attention", **heads, "positions": "rope", "rope_speeds": [1, 0.3]},
        {"type": "residual", "layers": [{"type": "attention", **heads, "context_from": "0.output"}]},
        {"type": "residual", "layers": [{"type": "dense", **gated, "activation": "silu"}]},
        {"type": "positions", **matrices(position_table=(9, 4))},
        {"type": "select"},
    ]
    return Document.create(tokens=list("abca"), layers=layers)


def test_any_sequence_of_edits_and_undos_equals_a_fresh_computation(case):
    document, random = case
    trace, undo = compute(document), []
    for _ in range(12):
        if undo and random.random() < 0.25:
            patch, earlier = undo.pop()
            assert_same_document(patch.applied(earlier), document)
            document = patch.reverted(document)
            assert_same_document(document, earlier)
        else:
            earlier, document = document, changed(document, random)
            undo.append((Patch(earlier, document), earlier))
        if random.random() < 0.2:
            continue  # a newer edit arrived before this one was computed
        trace, names = compute(document, trace), [step.name for step in document.graph.steps]
        fresh = evaluate(document.graph, wanted=names)
        for name in [*random.permutation(names)[:8].tolist(), "output"]:
            assert_allclose(
                trace.step(name), fresh[trace.find(name).name], rtol=1e-11, atol=1e-11, err_msg=name
            )


def test_gradients_equal_central_differences(case):
    document, random = case
    graph, trace, names = document.graph, compute(document), trainable(document)
    direction, last = random.normal(size=trace.output.shape), graph.named["output"].name
    backward = Backward(graph, names)
    gradients = backward(trace.run, {"output": direction})
    plain = backward(Run(graph, evaluate(graph)), {"output": direction})
    for name in names:
        assert_allclose(plain[name], gradients[name], atol=1e-10)
        index = tuple(random.integers(size) for size in gradients[name].shape)
        slope = central_difference(
            lambda values: (evaluate(graph, {name: values})[last] * direction).sum(),  # noqa: B023
            trace.step(name),
            index,
        )
        assert gradients[name][index] == pytest.approx(slope, rel=1e-5, abs=1e-7), name


def test_a_batch_gives_what_its_items_give_alone_in_either_float_type(case):
    document, random = case
    graph, last, names = document.graph, document.graph.named["output"].name, trainable(document)[1:]
    if document.x is None:
        start, items = "0.ids", random.integers(3, size=(3, document.num_queries))
    else:
        start, items = "x", random.normal(size=(3, *document.x.shape))
    alone = [evaluate(graph, {start: item}) for item in items]
    together = evaluate(graph, {start: items})
    assert_allclose(together[last], [each[last] for each in alone], atol=1e-12)
    backward = Backward(graph, names)
    summed = [backward(Run(graph, each), {last: each[last]}) for each in alone]
    for name, gradient in backward(Run(graph, together), {last: together[last]}).items():
        assert_allclose(gradient, sum(each[name] for each in summed), atol=1e-9, err_msg=name)
    single = compute(Document(document.values, dtype=np.float32)).output
    assert single.dtype == np.float32
    assert_allclose(single, compute(document).output, atol=1e-3)


def test_explanations_add_up_and_the_walk_stops_at_real_cells(case):
    document, random = case
    trace = compute(document)
    check_explanations(trace, random)
    for path in document.parts:
        stops = walk(trace, path)
        assert stops[-1].cell.step.endswith("output")
        assert all(exists(trace, stop.cell) and cell_name(document, stop.cell) for stop in stops)
        assert_allclose(compute(trace.opened(path).document).output, trace.opened(path).output, atol=1e-12)


def test_nothing_outside_a_cells_ancestry_changes_it(case):
    document, random = case
    trace = compute(document)
    cell = random_cell(pick(random, [s for s in document.graph.steps if s.title and s.operation]), random)
    regions, edited = ancestry(document.graph, cell), document
    for name in trainable(document):
        for index in list(np.ndindex(document.inputs[name].shape))[::3]:
            other = cell_at(document.inputs[name], index)
            if not any(contains(region, other) for region in regions):
                edited = edits.with_values(edited, region_of(other), 7.0)
    assert value_at(compute(edited), cell) == pytest.approx(value_at(trace, cell), abs=1e-12)


def test_unless_a_layer_says_that_it_looks_ahead_the_last_token_changes_no_earlier_row(case):
    document, random = case
    if document.x is None:
        other = document.replace(tokens=[*document.tokens[:-1], "ab"[document.tokens[-1] == "a"]])
    else:
        other = document.replace(x=np.vstack([document.x[:-1], random.normal(size=document.width)]))
    before, after = compute(document), compute(other)
    for path, layer in document.parts.items():
        if layer.looks_ahead:
            break
        if layer.type != "residual":
            assert_allclose(after.opened(path).output[:-1], before.opened(path).output[:-1], atol=1e-12)


@pytest.mark.parametrize("suffix", [".json", ".npz"])
def test_it_is_saved_whole(case, suffix, tmp_path):
    documents.save(case[0], tmp_path / f"saved{suffix}")
    assert_same_document(documents.load(tmp_path / f"saved{suffix}"), case[0])
