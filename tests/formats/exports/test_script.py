import ast
import base64

import numpy as np
import pytest

from mha_gui.document.trace import compute
from mha_gui.formats.exports.script import script_text
from tests.examples import plain_document
from tests.formats.exports.samples import HOSTILE, every_option, hostile_document


def first_assignments(document):
    body = ast.parse(script_text(compute(document)).encode()).body
    return {ast.unparse(node.targets[0]): node.value for node in body[::-1] if isinstance(node, ast.Assign)}


@pytest.mark.parametrize("document", every_option())
def test_it_holds_every_input_exactly(document):
    assigned = first_assignments(document)
    for name, value in {**document.as_dict(), "expected_output": compute(document).output}.items():
        if name != "description" and (name != "rope_theta" or document.uses_rope):
            literal = assigned[name].args[0] if isinstance(value, np.ndarray) else assigned[name]
            assert np.array_equal(ast.literal_eval(literal), value)


def test_labels_stay_text():
    assert ast.literal_eval(first_assignments(hostile_document())["tokens"]) == list(HOSTILE)


def test_large_arrays_go_in_as_bytes():
    document = plain_document(2, 130)
    assert base64.b64decode(first_assignments(document)["w_q"].args[2].value) == document.w_q.tobytes()


@pytest.mark.frameworks
@pytest.mark.parametrize("document", [*every_option(), plain_document(130, 130, mask=np.tri(130).T)])
def test_pytorch_runs_it_to_our_output(document, capsys):
    names = {}
    exec(script_text(trace := compute(document)), names)
    np.testing.assert_allclose(names["weights"].numpy(), trace.weights, atol=1e-12)
    assert "PyTorch matches" in capsys.readouterr().out


@pytest.mark.frameworks
def test_its_assertion_catches_a_mistake():
    with pytest.raises(AssertionError, match="not close"):
        exec(script_text(compute(plain_document())).replace("** 0.5", "** 0.50001"), {})
