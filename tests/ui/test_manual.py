"""The manual's examples, run as they are written, and its links."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import mha_gui
from mha_gui.cli import main
from mha_gui.document.trace import compute
from mha_gui.ui import app
from tests.examples import DATA
from tests.ui.driving import settled

TOP = Path(__file__).parents[2]
PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", *sorted((TOP / "docs").glob("*.md"))]


def blocks(page, language):
    text = (TOP / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture
def shown(open_window, monkeypatch, tmp_path):
    """The trace of each window that an example opened and would have waited for."""
    traces = []

    def look_and_close(window):
        traces.append(settled(window).session.trace)
        window.close()

    monkeypatch.setattr(app, "run_until_closed", look_and_close)
    monkeypatch.chdir(tmp_path)
    return traces


def run(page, **names):
    """These are our own pages, and the names are those that they leave to the reader."""
    names["mha_gui"] = mha_gui
    for block in blocks(page, "python"):
        exec(block, names)
    return names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((\S+?)\)", page.read_text("utf-8"))
    ):
        if "://" not in target:
            path = page.parent / target if target else page
            assert path.exists(), target
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles]


def test_documents_compute(tmp_path):
    texts = [text for page in (TOP / "docs").glob("*.md") for text in blocks(page.name, "json")]
    assert texts
    for text in texts:
        (tmp_path / "typed.json").write_text(text, "utf-8")
        assert np.isfinite(compute(mha_gui.load(tmp_path / "typed.json")).output).all()


def test_the_python_interface(shown):
    names = run("python.md")
    np.testing.assert_array_equal(shown[0].output, names["output"])
    assert names["weights"][0, 0].tolist() == [1, 0, 0]


@pytest.mark.frameworks
def test_importing(shown, capsys):
    import torch

    Path("pasted.py").write_text(blocks("importing.md", "python")[0])
    assert main(["compute", "pasted.py", "--step", "v", "--json"]) == 0
    assert capsys.readouterr().out.replace(" ", "") == "[[1.0,0.0],[0.5,2.0]]\n"
    run("importing.md", np=np, torch=torch)
    assert shown[0].weights.shape == (2, 5, 5)


@pytest.mark.frameworks
def test_checking(capsys):
    import torch

    def my_attention(x, w_q, w_k, w_v, w_o, num_heads):
        q, k, v = (torch.tensor(x @ w).unflatten(1, (num_heads, -1)).transpose(0, 1) for w in (w_q, w_k, w_v))
        near = torch.ones(len(x), len(x)).tril().triu(-63).bool()
        return (
            torch.nn.functional.scaled_dot_product_attention(q, k, v, near).transpose(0, 1).flatten(1).numpy()
            @ w_o
        )

    x, *weights = np.random.default_rng(0).normal(size=(5, 8, 8))
    names = run(
        "checking.md",
        **dict(zip(("w_q", "w_k", "w_v", "w_o"), weights, strict=True)),
        x=x[None],
        my_output=my_attention(x, *weights, 2)[None],
        my_attention=my_attention,
        my_module=torch.nn.MultiheadAttention(8, 2, batch_first=True),
    )
    assert names["diagnosis"]
    assert "RoPE" in capsys.readouterr().out  # which that module lacks
    names["test_attention"]()


@pytest.mark.frameworks
@pytest.mark.network
def test_models(shown):
    from transformers import AutoModel, AutoTokenizer

    shutil.copy(DATA / "models/noise.png", "cat.jpg")
    shutil.copytree(DATA / "models/gpt2", "my-model")
    name = "distilbert/distilgpt2"
    tokenizer, model = (
        AutoTokenizer.from_pretrained(name),
        AutoModel.from_pretrained(name, attn_implementation="eager"),
    )
    run("models.md", model=model, tokenizer=tokenizer, inputs=tokenizer("The cat ate", return_tensors="pt"))
    ours, theirs = (
        trace.step(next(n for n in trace.run.graph.named if n.endswith(".weights"))) for trace in shown
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
    for line in "".join(blocks("models.md", "sh")).splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0, line


def test_the_tours_faulty_output_is_named(tmp_path, capsys):
    (tmp_path / "mine.txt").write_text(blocks("tour.md", "text")[0])
    (preset,) = TOP.glob("presets/*/*-three-words.json")
    assert main(["check", str(preset), str(tmp_path / "mine.txt")]) == 1
    assert "Scores not scaled" in capsys.readouterr().out
