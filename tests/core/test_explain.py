import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mha_gui.basics.cells import Cell, region_of
from mha_gui.document.document import Document
from mha_gui.document.edits import with_values
from mha_gui.document.keys import INPUTS
from mha_gui.document.trace import STEP_NAMES, compute
from mha_gui.explaining.arithmetic import arithmetic
from mha_gui.explaining.expressions import Call, Number, Operation, Rest
from mha_gui.explaining.feeds import feeds
from mha_gui.explaining.lookup import applies, exists
from mha_gui.explaining.walk import walk
from tests.examples import cases, plain_document, varied_document

COMPUTED = [step for step in STEP_NAMES if step not in INPUTS]
FUNCTIONS = {"square": lambda value: value**2, "negative": lambda value: -value}
seeds = st.integers(0, 10**6)


def evaluated(node):
    if isinstance(node, Number | Rest):
        return node.value
    if isinstance(node, Call):
        return (FUNCTIONS.get(node.function) or getattr(math, node.function))(evaluated(node.argument))
    first, *others = map(evaluated, node.operands)
    if node.operator == "/":
        return first / others[0]
    return {"+": first + sum(others), "-": first - sum(others), "×": first * math.prod(others)}[node.operator]


def leaves(node):
    if isinstance(node, Operation):
        return [leaf for operand in node.operands for leaf in leaves(operand)]
    return leaves(node.argument) if isinstance(node, Call) else [node]


def value_at(trace, cell):
    values = trace.step(cell.step)
    return np.atleast_2d(values if cell.head is None else values[cell.head])[cell.row, cell.column]


def some_cells(trace, step, random, count=3):
    values = trace.step(step)
    has_heads = values.ndim == 3 or step == "entropy"
    rows, columns = np.atleast_2d(values[0] if has_heads else values).shape
    for _ in range(count):
        head = int(random.integers(len(values))) if has_heads else None
        yield Cell(step, int(random.integers(rows)), int(random.integers(columns)), head)


def contains(region, cell):
    is_here = region.step == cell.step and region.head in (None, cell.head)
    return is_here and cell.row in region.rows and cell.column in region.columns


def check_every_step(document, seed):
    trace, random = compute(document), np.random.default_rng(seed)
    for step in (step for step in COMPUTED if applies(document, step)):
        for cell in some_cells(trace, step, random):
            found = arithmetic(trace, cell)
            for stage in found.stages:
                assert evaluated(stage) == pytest.approx(value_at(trace, cell), rel=1e-9, abs=1e-9)
                for leaf in leaves(stage):
                    if isinstance(leaf, Number) and leaf.cell:
                        assert leaf.value == pytest.approx(value_at(trace, leaf.cell), rel=1e-9, abs=1e-9)
                        assert any(contains(region, leaf.cell) for region in found.sources)
                        assert leaf.cell.step in INPUTS or COMPUTED.index(leaf.cell.step) < COMPUTED.index(
                            step
                        )


@given(seeds)
def test_terms_give_the_value_and_link_only_to_earlier_steps_under_every_option(seed):
    check_every_step(varied_document(seed), seed)


@pytest.mark.parametrize("scale", [None, 300])
def test_long_sums_and_huge_scores_still_add_up(scale):
    check_every_step(plain_document(30, 32, 8, causal=True, scale=scale), 0)


def test_a_long_sum_keeps_its_largest_terms():
    x = [[1, -9, 2, 8, 0, 7, 3, -6]]
    ones = np.ones((8, 1))
    trace = compute(Document.create(x=x, w_q=ones, w_k=ones, w_v=ones, num_heads=1))
    *terms, rest = arithmetic(trace, Cell("q", 0, 0)).stages[0].operands
    assert [evaluated(term) for term in terms] == [-9, 8, 7, -6]
    assert rest == Rest(6, 4)


def test_the_documented_output_is_its_weights_times_its_values():
    trace = compute(Document.create(**cases("documented")[2]))
    numbers = leaves(arithmetic(trace, Cell("output", 0, 0)).stages[0])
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
    assert all(a < b for a, b in itertools.pairwise(STEP_NAMES.index(stop.cell.step) for stop in stops))
