import math
import re
import subprocess

import pytest

from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.formats.exports import export
from mha_gui.formats.exports.tex import tex_source
from tests.engine.graphs import random_document
from tests.examples import cases, plain_document
from tests.formats.exports.samples import every_option, hostile_document


def test_it_prints_the_documented_weights_and_output():
    source = tex_source(compute(Document.create(**cases("documented")[2])))
    plain = re.sub(r"\\cellcolor\{.*?\}", "", source)
    assert r"\Token{cat} & 0.0454 & 0.7679 & 0.1867" in plain
    assert "0.2321 & 0.9546" in plain.partition(r"\section*{Output}")[2]


@pytest.mark.parametrize("seed", range(60))
def test_each_worked_entry_adds_up(seed):
    examples = re.findall(r"For example, .*? \$= (.*) = (.*)\$", tex_source(compute(random_document(seed))))
    assert examples or seed % 2  # an embedding alone has no arithmetic
    functions = {**vars(math), "step": lambda z: z > 0, "Phi": lambda z: (1 + math.erf(z / 2**0.5)) / 2}
    for sides in (sides for sides in examples if "dots" not in sides[0]):
        python = re.sub(r"\\operatorname\{(\w+)\}", r"\1", ",".join(sides))
        python = python.translate(str.maketrans("{}", "()")).replace("^", "**").replace("\\", "")
        working, result = eval(re.sub("cdot|times", "*", python), functions)
        assert working == pytest.approx(result, abs=3e-3, rel=3e-3)


def test_a_head_names_the_columns_that_it_shares():
    source = tex_source(compute(plain_document(3, 8, 4).refit(num_kv_heads=2)))
    assert "It reads columns 6 to 7 of $Q$, columns 2 to 3 of $K$ and columns 4 to 7 of $V$." in source


def test_an_exercise_states_its_goal_and_not_its_solution():
    goal = {"expected_output": [[0.625, None]], "decimals": 2, "hint": "Look at V."}
    source = tex_source(compute(plain_document(1, 2, 1).replace(**goal, solution={"x": [[777, 777]]})))
    assert all(part in source for part in ("{Goal}", r"0.625 & \cdot", "within $0.01$", "Look at V."))
    assert "777" not in source


def test_labels_stay_text():
    source = tex_source(compute(hostile_document()))
    for label in ("=1+1", r"\textless{}s\textgreater{}", r"50\%\_\$"):
        assert rf"\Token{{{label}}}" in source
    assert source.count(r"\end{document}") == 1
    assert "\0" not in source


def test_a_large_example_stays_a_readable_length():
    source = tex_source(compute(plain_document(100, 64, 64)))
    assert r"\ddots" in source
    assert re.findall(r"section\*\{Head (\d+)", source) == [*"01234567", "63"]


def compiled_text(document, engine, folder):
    export(compute(document), folder / "a.tex")
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "a.tex"]
    assert subprocess.run(command, cwd=folder, capture_output=True).returncode == 0
    log = (folder / "a.log").read_text(errors="replace")
    assert not re.findall("Missing character.*|Overfull.*", log)
    return subprocess.check_output(["pdftotext", "a.pdf", "-"], cwd=folder).decode()


@pytest.mark.frameworks
@pytest.mark.parametrize(
    "document",
    [
        *every_option(),
        plain_document(30, 32, 32),
        plain_document(16).replace(tokens=["😀猫" * 50] * 16, title="長" * 200),
    ],
)
def test_it_compiles(document, tmp_path):
    assert "output" in compiled_text(document, "pdflatex", tmp_path)


@pytest.mark.frameworks
@pytest.mark.parametrize("engine", ["pdflatex", "xelatex", "lualatex"])
def test_labels_reach_the_page(engine, tmp_path):
    text = compiled_text(hostile_document(), engine, tmp_path)
    assert all(label in text for label in ("=1+1", "<s>", "50%_$", "café", "a--b\\"))
    assert "猫" in text or "[U+732B]" in text
