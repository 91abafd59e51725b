import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QStyle, QStyleOptionComboBox

from mha_gui.basics.cells import Cell
from mha_gui.cli import main
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.formats import documents
from mha_gui.ui.state.preferences import TEXT_SIZES, preferences
from mha_gui.ui.vectors.dragging import with_tip
from mha_gui.ui.vectors.scene import Arrow, scene_of
from mha_gui.ui.widgets.theme import DARK, LIGHT
from tests.examples import cases, plain_document, varied_document
from tests.ui.driving import LEFT, click_heatmap, find, press, settled
from tests.ui.test_figures import rendered, svg_texts


def open_vectors(open_window, document):
    window = open_window(document)
    window.attention.show_step("vectors")
    view = find(settled(window), "vectors")
    QTest.keyClick(find(window, "vector_query"), Qt.Key.Key_Home)
    view.setFocus()
    return settled(window), view


def handle(view, *arrow):
    return next(each for each in view.handles if each.arrow == arrow)


@pytest.fixture
def three_words(open_window):
    return open_vectors(open_window, Document.create(**cases("documented")[2]))


@pytest.mark.parametrize("seed", range(12))
def test_the_picture_keeps_every_score_and_the_mix(seed):
    trace = compute(varied_document(seed).replace(disabled_heads=None))
    head, query = trace.document.num_heads - 1, trace.document.num_queries - 1
    scene = scene_of(trace, head, query)
    assert_allclose(scene.tips["k"] @ scene.tips["q"][query], trace.raw_scores[head, query], atol=1e-9)
    assert_allclose(trace.weights[head, query] @ scene.tips["v"], scene.output, atol=1e-9)


def test_the_plane_of_the_values_keeps_what_the_svd_does():
    trace = compute(plain_document(30, 32, 2))
    squares = np.linalg.svd(trace.v[:, 16:], compute_uv=False) ** 2
    assert scene_of(trace, 1, 0).value_plane.kept == pytest.approx(
        squares[:2].sum() / squares.sum(), abs=1e-4
    )


@pytest.mark.parametrize("positions", [None, "sinusoidal", "rope", "rope_interleaved"])
@pytest.mark.parametrize("step", "qkv")
def test_a_move_is_the_smallest_change_that_puts_the_tip_there(step, positions):
    document, arrow, name = plain_document(3, 8, 2, positions=positions), Arrow(step, 2), f"w_{step}"
    scene, wanted, weights = scene_of(compute(document), 1, 2), np.array([0.5, -2]), getattr(document, name)

    def tip(changed):
        return scene_of(compute(changed), 1, 2, scene, held=True).tip(arrow)

    nudged = [document.replace(**{name: weights + each.reshape(8, 8)}) for each in np.eye(64)]
    jacobian = np.array([tip(each) - scene.tip(arrow) for each in nudged]).T
    moved = with_tip(scene, arrow, wanted, document)
    assert_allclose(tip(moved), wanted)
    smallest = np.linalg.pinv(jacobian) @ (wanted - scene.tip(arrow))
    assert_allclose((getattr(moved, name) - weights).ravel(), smallest, atol=1e-9)


def test_rope_turns_an_arrow_by_its_position():
    ones, eye = np.tile([1.0, 0], (3, 1)), np.eye(2)
    document = Document.create(x=ones, w_q=eye, w_k=eye, w_v=eye, num_heads=1, positions="rope")
    scene = scene_of(compute(document), 0, 1)
    assert_allclose(scene.unturned["k"], ones)
    assert_allclose(scene.tips["k"], [[np.cos(p), np.sin(p)] for p in range(3)])


def test_dragging_a_tip_is_one_undo_step_and_escape_gives_it_up(three_words):
    window, view = three_words
    before, ate = window.session.document, handle(view, "k", 2)
    start = ate.tip.toPoint()
    end = start + QPoint(round(-0.5 / ate.unit), 0)
    assert view.grab().toImage().pixelColor(handle(view, "q", 0).tip.toPoint() - QPoint(30, 0)) != LIGHT.paper
    for ending in ("Escape", None):
        QTest.mousePress(view, LEFT, pos=start)
        QTest.mouseMove(view, (start + end) / 2)
        QTest.mouseMove(view, end)
        assert_allclose(settled(window).session.trace.k[2], [0.5, 1], atol=0.03)
        assert (handle(view, "k", 2).tip.toPoint() - end).manhattanLength() <= 3
        if ending:
            press(ending)
        QTest.mouseRelease(view, LEFT, pos=end)
        assert settled(window).session.can_undo == (ending is None)
    assert window.session.selection == Cell("raw_scores", 0, 2, 0)
    press("Ctrl+Z")
    assert_allclose(window.session.document.w_k, before.w_k)
    assert not window.session.can_undo


def test_the_keys_choose_a_query_and_move_an_arrow(three_words):
    window, _ = three_words
    press("Down", "Right", "Shift+Right")
    x, y = window.session.trace.q[1]
    assert 0 < x < 0.5
    assert y == pytest.approx(2)


def test_a_token_of_zeros_cannot_be_dragged_and_says_so(open_window):
    window, _ = open_vectors(open_window, plain_document(2).replace(x=np.zeros((2, 4))))
    press("Shift+Up")
    assert "t0 is all 0" in window.notice.text()
    assert not window.session.can_undo


def test_with_no_selection_it_opens_on_a_query_that_prefers_a_key(window):
    window.attention.show_step("vectors")
    scene = find(settled(window), "vectors").scene
    assert scene.weights.max() > 0.7
    assert len({scene.label(Arrow("k", row)) for row in range(5)}) == 5


def test_it_opens_on_the_selected_head_and_query_and_survives_shrinking(open_window):
    window = open_window(plain_document(6, 8, 4))
    click_heatmap(window.attention.canvas, 3, 5, 1)
    window.attention.show_step("vectors")
    view = find(settled(window), "vectors")
    assert (view.scene.head, view.scene.query) == (3, 5)
    window.session.edit("Shrink", plain_document(1, 1, 1))
    settled(window)
    assert [each.arrow for each in view.handles] == [("q", 0), ("k", 0), ("v", 0)]
    window.attention.show_step("weights")
    assert view.scene is None


@pytest.mark.usefixtures("qapp")
def test_the_command_draws_vectors_in_either_theme(tmp_path):
    documents.save(Document.create(**cases("documented")[2]), source := tmp_path / "a.json")
    options = ["--view", "vectors", "--query", "1", "--theme", "dark"]
    assert main(["export", str(source), str(path := tmp_path / "a.svg"), *options]) == 0
    assert {"query fish", "score 4", "0.77 × cat"} <= set(svg_texts(path))
    assert tuple(rendered(path)[0, 0]) == DARK.paper.getRgb()[:3]


def moved_tip(document, arrow, wanted):
    scene = scene_of(compute(document), 0, 1)
    return scene_of(compute(with_tip(scene, arrow, np.array(wanted), document)), 0, 1, scene, held=True).tip(
        arrow
    )


@pytest.mark.parametrize("step", "qk")
def test_a_tip_arrives_through_a_norm_an_offset_and_partial_rope(step):
    options = {
        "positions": "rope",
        "rope_dims": 2,
        "query_offset": 3,
        "q_norm": [1, 2, 1, 1],
        "k_norm": [1] * 4,
    }
    assert_allclose(moved_tip(plain_document(3, 8, 2, **options), Arrow(step, 1), [0.3, -0.6]), [0.3, -0.6])


def test_a_normed_tip_stays_on_its_circle_and_faces_the_pointer():
    tip = moved_tip(plain_document(3, 4, 2, q_norm=[1, 1]), Arrow("q", 1), [3.0, 4.0])
    assert_allclose(tip, np.array([0.6, 0.8]) * 2**0.5, atol=1e-2)


def test_without_weights_a_move_changes_the_given_matrix():
    document = Document.create(given={"q": np.eye(2), "k": np.eye(2), "v": np.eye(2)})
    assert_allclose(moved_tip(document, Arrow("v", 1), [2.0, 3.0]), [2, 3])


def test_a_move_among_layers_changes_the_open_one(open_window):
    eye = np.eye(2)
    layers = [{"type": "dense", "w": 2 * eye}, {"type": "attention", "w_q": eye, "w_k": eye, "w_v": eye}]
    window, view = open_vectors(open_window, Document.create(x=eye, layers=layers))
    press("Shift+Up")
    rise = view.scene.tip(Arrow("q", 0))[1]
    assert rise > 0
    assert_allclose(window.session.document.get("1.w_q"), [[1, rise / 2], [0, 1]])


@pytest.mark.parametrize("size", TEXT_SIZES)
def test_the_query_box_shows_its_longest_query_whole(three_words, size):
    window, _ = three_words
    preferences().set("text_size", size)
    box, option = find(settled(window), "vector_query"), QStyleOptionComboBox()
    box.initStyleOption(option)
    parts = QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField
    assert (
        box.fontMetrics().horizontalAdvance("1  fish") < box.style().subControlRect(*parts, box).width() - 2
    )


def test_the_labels_grow_with_the_text(three_words):
    window, view = three_words
    usual = handle(view, "q", 0).label.height()
    preferences().set("text_size", 150)
    settled(window).repaint()
    assert handle(view, "q", 0).label.height() > 1.25 * usual
