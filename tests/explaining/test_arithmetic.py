import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mha_gui.basics.cells import Cell, region_of
from mha_gui.document.changes.edits import with_values
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.explaining.arithmetic import Rest, arithmetic, numbers_in
from mha_gui.explaining.feeds import feeds
from mha_gui.explaining.lookup import exists
from mha_gui.explaining.notation import equations
from mha_gui.explaining.walk import walk
from tests.engine.properties import check_explanations, contains, evaluated, some_cells
from tests.examples import cases, plain_document, varied_document

seeds = st.integers(0, 10**6)


@pytest.mark.parametrize("scale", [None, 300])
def test_long_sums_and_huge_scores_still_add_up(scale):
    check_explanations(compute(plain_document(30, 32, 8, causal=True, scale=scale)), np.random.default_rng(0))


def test_a_long_sum_keeps_its_largest_terms():
    x = [[1, -9, 2, 8, 0, 7, 3, -6]]
    ones = np.ones((8, 1))
    trace = compute(Document.create(x=x, w_q=ones, w_k=ones, w_v=ones, num_heads=1))
    *terms, rest = arithmetic(trace, Cell("q", 0, 0)).stages[0].arguments
    assert [evaluated(term) for term in terms] == [-9, 8, 7, -6]
    assert rest == Rest(6, count=4)


def test_the_documented_output_is_its_weights_times_its_values():
    trace = compute(Document.create(**cases("documented")[2]))
    numbers = numbers_in(arithmetic(trace, Cell("output", 0, 0)).stages[0])
    assert [round(number.value, 4) for number in numbers] == [0.0454, 1, 0.7679, 0, 0.1867, 1]


@given(seeds)
def test_an_input_changes_just_the_cells_it_is_said_to_feed(seed):
    document, random = varied_document(seed), np.random.default_rng(seed)
    trace = compute(document)
    for name in document.peaks:
        cell = next(some_cells(trace, name, random))
        moved, fed = compute(with_values(document, region_of(cell), 17.0)), feeds(trace, cell)
        for step in {region.step for region in fed.direct}:
            for row, column in np.argwhere(moved.step(step) != trace.step(step)):
                assert any(contains(region, Cell(step, row, column)) for region in fed.direct)
        for head, row, column in np.argwhere(~np.isclose(moved.scores, trace.scores)):
            assert any(contains(region, Cell("weights", row, column, head)) for region in fed.onward)


@given(seeds)
def test_the_walk_goes_from_x_to_the_output_in_order(seed):
    trace = compute(varied_document(seed))
    stops = walk(trace)
    assert all(exists(trace, stop.cell) for stop in stops)
    assert (stops[0].cell.step, stops[-1].cell.step) == ("x", "output")
    order = [step.name for step in trace.document.graph.steps]
    assert all(a < b for a, b in itertools.pairwise(order.index(stop.cell.step) for stop in stops))


@pytest.mark.parametrize("options", [{}, {"w_o": None}])
@pytest.mark.parametrize(("heads", "names"), [(1, "Q K V output"), (2, "Q K V heads output")])
def test_one_head_is_written_without_a_concatenation(heads, names, options):
    written = equations(plain_document(heads=heads, **options).parts[""])
    assert [symbol.text for symbol, _ in written] == names.split()
    assert ("function='concat'" in repr(written)) == (heads > 1)
