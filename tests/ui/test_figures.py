import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QFontMetrics, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from mha_gui.cli import main
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.formats import documents
from mha_gui.ui.exporting.figure import figure_font
from mha_gui.ui.heatmaps import figure as figures
from mha_gui.ui.heatmaps.layout import all_cells
from mha_gui.ui.heatmaps.picture import PICTURED_STEPS, picture_of
from mha_gui.ui.widgets.theme import DARK, LIGHT
from tests.examples import DATA, assert_same_document, cases, plain_document, varied_document
from tests.formats.exports.samples import hostile_document

pytestmark = pytest.mark.usefixtures("qapp")


def figure_of(document, *view):
    return figures.heatmap_figure(picture_of(compute(document), *view), LIGHT)


def svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits(), dtype=int).reshape(image.height(), image.width(), 4)[..., :3]


def rendered(path):
    if path.suffix == ".pdf":
        subprocess.run(
            ["pdftoppm", "-png", "-r", "192", "-singlefile", path, path.with_suffix("")], check=True
        )
    if path.suffix != ".svg":
        return pixels(QImage(str(path.with_suffix(".png"))))
    renderer = QSvgRenderer(str(path))
    image = QImage(renderer.defaultSize() * 2, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        renderer.render(painter)
    return pixels(image)


@pytest.mark.parametrize("suffix", [".png", ".svg", pytest.param(".pdf", marks=pytest.mark.frameworks)])
@pytest.mark.parametrize("most_vector_cells", [figures.MOST_VECTOR_CELLS, 0])
@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_each_cell_has_the_colour_of_its_weight(theme, suffix, most_vector_cells, tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "MOST_VECTOR_CELLS", most_vector_cells)
    document = plain_document(3, context=np.arange(20).reshape(5, 4) / 5, causal=True)
    picture = picture_of(compute(document))
    figure = figures.heatmap_figure(picture, theme)
    layout = figures.roomy_layout(picture, all_cells(picture), QFontMetrics(figure_font()))
    figure.save(path := tmp_path / f"a{suffix}")
    image = rendered(path)
    zoom = image.shape[1] / figure.bounds.width()
    for (head, row, column), weight in np.ndenumerate(compute(document).weights):
        box = layout.box_of(head, range(row, row + 1), range(column, column + 1))
        corner = (box.topLeft() - figure.bounds.topLeft()) * zoom
        patch = image[round(corner.y() + 4 * zoom) :, round(corner.x() + 4 * zoom) :][:12, :12]
        if column > row:
            assert np.ptp(patch[..., 0]) > 12  # hatched
        else:
            assert np.abs(patch - theme.sequential[round(254 * weight), :3]).max() <= 2


def test_svg_is_vector_and_prints_the_documented_weights(tmp_path):
    figure_of(Document.create(**cases("documented")[2])).save(path := tmp_path / "a.svg")
    assert set(svg_texts(path)) >= {
        "cat",
        "fish",
        "query",
        "key",
        "weight",
        "0.5",
        "0.7679",
        "0.0454",
    }
    assert "<image" not in path.read_text("utf-8")


def test_labels_stay_text_in_svg(tmp_path):
    figure_of(hostile_document()).save(path := tmp_path / "a.svg")
    assert set(svg_texts(path)) >= {"=1+1", "<s>", "50%_$", "<r>&</r>"}
    assert "猫" in "".join(svg_texts(path))


def test_pdf_is_one_page_with_fonts_and_no_image(tmp_path):
    figure_of(hostile_document()).save(path := tmp_path / "a.PDF")
    content = path.read_bytes()
    assert len(re.findall(rb"/Type /Page\b", content)) == 1
    assert b"/ToUnicode" in content
    assert b"/Subtype /Image" not in content


@pytest.mark.parametrize("step", PICTURED_STEPS)
def test_nothing_is_cut_off_at_the_edges(step):
    long = plain_document(2).replace(tokens=["internationalization" * 3, "a"])
    for document in (long, plain_document(1, 1, 1), varied_document(PICTURED_STEPS.index(step))):
        image = pixels(figure_of(document, step).image())
        assert min(edge.min() for edge in (image[:6], image[-6:], image[:, :6], image[:, -6:])) == 255


@pytest.mark.parametrize(("suffix", "uses_qt"), [(".svg", True), (".tex", False)])
def test_the_command_needs_no_display_and_loads_qt_only_to_draw(suffix, uses_qt, tmp_path):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    script = "import sys; from mha_gui.cli import main; print(main(), 'PySide6' in sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", script, "export", DATA / "format-1.json", tmp_path / f"a{suffix}"],
        env={name: value for name, value in os.environ.items() if name not in hidden},
        capture_output=True,
        text=True,
    )
    assert (result.stdout, result.stderr) == (f"0 {uses_qt}\n", "")
    assert "=1+1" in (tmp_path / f"a{suffix}").read_text("utf-8")


def test_the_command_chooses_heads_and_step(tmp_path):
    documents.save(plain_document(heads=4), source := tmp_path / "a.json")
    options = ["--head", "3", "--head", "0", "--step", "scores"]
    assert main(["export", str(source), str(path := tmp_path / "a.svg"), *options]) == 0
    assert [text for text in svg_texts(path) if text.startswith(("head", "score"))] == [
        "head 3",
        "head 0",
        "score",
    ]


def test_an_exported_npz_opens_as_the_same_document(tmp_path):
    assert main(["export", str(DATA / "format-1.json"), str(tmp_path / "a.npz")]) == 0
    assert_same_document(documents.load(tmp_path / "a.npz"), documents.load(DATA / "format-1.json"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.gif", "should end in one of .png"),
        ("a.png --head 2", "numbered 0 to 1"),
        ("a.png --head 0 --step entropy", "leave --head out"),
        ("a.xlsx --head 0", "for figures"),
        ("a.png --view lines --step scores", "--step does not apply to the lines view"),
        ("missing/a.pdf", "Cannot write"),
    ],
)
def test_the_command_refuses_with_the_cause(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["export", str(DATA / "format-1.json"), *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("a.*"))
