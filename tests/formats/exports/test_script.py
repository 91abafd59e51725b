import ast
import base64

import numpy as np
import pytest

from mha_gui.basics.errors import InputError
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.formats import exports
from mha_gui.formats.exports.script import script_lines
from mha_gui.formats.inputs_as_code import inputs_as_code
from tests.engine.graphs import random_document
from tests.examples import plain_document
from tests.formats.exports.samples import HOSTILE, every_option, hostile_document


def script_text(trace):
    return "\n".join(script_lines(trace))


def assignments(document):
    body = ast.parse(script_text(compute(document)).encode()).body
    return {ast.unparse(node.targets[0]): node.value for node in body if isinstance(node, ast.Assign)}


def test_labels_stay_text():
    assert ast.literal_eval(assignments(hostile_document())["tokens"]) == list(HOSTILE)


def test_large_arrays_go_in_as_bytes():
    document = plain_document(2, 130)
    assert base64.b64decode(assignments(document)["w_q"].args[2].value) == document.w_q.tobytes()


@pytest.mark.parametrize("document", every_option())
def test_inputs_as_code_make_the_same_document(document):
    exec(inputs_as_code(document), {}, names := {})
    del names["np"]
    if given := {name: names.pop(name) for name in ("q", "k", "v", "weights") if name in names}:
        names["given"] = given
    np.testing.assert_array_equal(compute(Document.create(**names)).output, compute(document).output)


def test_a_models_layer_is_exported_in_float64_and_a_large_model_is_refused(tmp_path, monkeypatch):
    values = random_document(1).values
    narrow = {k: v.astype(np.float32) if isinstance(v, np.ndarray) else v for k, v in values.items()}
    trace = compute(Document(narrow, dtype=np.float32))
    exports.export(trace.opened("0"), tmp_path / "a.py")
    assert "float32" not in (tmp_path / "a.py").read_text()
    monkeypatch.setattr(exports, "MOST_MODEL_WEIGHTS", 3)
    with pytest.raises(InputError, match="pretrained model"):
        exports.export(trace, tmp_path / "b.py")


@pytest.mark.frameworks
@pytest.mark.parametrize(
    "document",
    [*every_option(), *map(random_document, range(40, 200)), plain_document(130, 130, mask=np.tri(130).T)],
)
def test_pytorch_runs_it_to_every_step_of_ours(document, capsys):
    exec(script_text(trace := compute(document)), names := {})
    for step in document.graph.main_path:
        *path, name = step.name.split(".")
        np.testing.assert_allclose(names["_".join([name, *path])], trace.run.value(step), 1e-10, 1e-12)
    assert "PyTorch matches" in capsys.readouterr().out


@pytest.mark.frameworks
def test_its_assertion_catches_a_mistake():
    with pytest.raises(AssertionError, match="not close"):
        exec(script_text(compute(plain_document())).replace("**0.5", "**0.50001"), {})
