"""What should hold of any trace. The arithmetic here is plain Python, written apart from the product's."""

import math

import numpy as np
import pytest

from mha_gui.basics.cells import Cell
from mha_gui.document.addresses import index_of
from mha_gui.engine.expressions import Number
from mha_gui.explaining.arithmetic import Found, arithmetic, numbers_in
from tests.engine.graphs import random_cell

FUNCTIONS = {
    "+": lambda *terms: sum(terms),
    "-": lambda a, b: a - b,
    "×": lambda a, b: a * b,
    "/": lambda a, b: a / b,
    "^": pow,
    "square": lambda value: value**2,
    "negative": lambda value: -value,
    "maximum": max,
    "step": lambda value: float(value > 0),
    "Φ": lambda value: (1 + math.erf(value / math.sqrt(2))) / 2,
}


def evaluated(node):
    if isinstance(node, Number):
        return node.value
    return (FUNCTIONS.get(node.function) or getattr(math, node.function))(*map(evaluated, node.arguments))


def value_at(trace, cell):
    return trace.step(cell.step)[index_of(trace.find(cell.step), cell)]


def some_cells(trace, name, random, count=3):
    return (random_cell(trace.find(name), random) for _ in range(count))


def contains(region, cell: Cell):
    is_here = region.step == cell.step and region.head in (None, cell.head)
    return is_here and cell.row in region.rows and cell.column in region.columns


def check_explanations(trace, random):
    """Terms give the cell's value, hold the numbers of the cells they link to, and link only backward."""
    order = [step.name for step in trace.document.graph.steps]
    for step in trace.document.graph.steps:
        for cell in some_cells(trace, step.name, random, 2) if step.title and step.operation else ():
            found = arithmetic(trace, cell)
            assert found.words
            for stage in found.stages:
                assert evaluated(stage) == pytest.approx(value_at(trace, cell), rel=1e-9, abs=1e-9), cell
                for leaf in (leaf for leaf in numbers_in(stage) if isinstance(leaf, Found)):
                    assert leaf.value == pytest.approx(value_at(trace, leaf.cell), rel=1e-9, abs=1e-9)
                    assert any(contains(region, leaf.cell) for region in found.sources)
                    assert order.index(leaf.cell.step) < order.index(step.name)


def central_difference(loss, values, index):
    step = np.zeros_like(values)
    step[index] = 1e-6
    return (loss(values + step) - loss(values - step)) / 2e-6
