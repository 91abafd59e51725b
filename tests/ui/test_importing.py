import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu
from safetensors.numpy import load_file

from mha_gui.cli import main
from mha_gui.formats import documents
from mha_gui.ui import app
from tests.examples import DATA, assert_same_document, cases, plain_document
from tests.ui.driving import (
    LEFT,
    NO_MODIFIER,
    choosing,
    click_cell,
    clicking,
    find,
    on_dialog,
    press,
    settled,
    shown,
    table,
    type_into,
)

LAYERS = DATA / "layers"
START = plain_document(tokens=3)


@pytest.fixture
def window(open_window):
    yield open_window(START)
    QApplication.clipboard().clear()


def paste(window, text, step="x", row=0, column=0):
    QApplication.clipboard().setText(text)
    click_cell(table(window, step), row, column)
    press("Ctrl+V")
    settled(window)


def drop(window, onto, *paths, text=None):
    data = QMimeData()
    if text is None:
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    else:
        data.setText(text)
    point = onto.mapTo(window, onto.rect().center())
    how = (Qt.DropAction.CopyAction, data, LEFT, NO_MODIFIER)
    for event in (QDragEnterEvent(QPointF(point), *how), QDropEvent(QPointF(point), *how)):
        QApplication.sendEvent(window.windowHandle(), event)
        assert event.isAccepted()
    settled(window)


def choose(dialog, name, start):
    choice = find(dialog, name)
    choice.showPopup()
    row = choice.findText(start, Qt.MatchFlag.MatchStartsWith)
    choice.view().setCurrentIndex(choice.model().index(row, 0))
    QTest.keyClick(choice.view(), Qt.Key.Key_Return)


def test_a_block_pastes_at_the_cursor(window):
    paste(window, "7\t8\n9\t1/4\n", "w_k", 1, 2)
    expected = START.w_k.copy()
    expected[1:3, 2:] = [[7, 8], [9, 0.25]]
    assert_array_equal(shown(table(window, "w_k")), expected)


def test_copied_cells_paste_back_exactly(window):
    click_cell(table(window, "w_q"), 0, 0)
    press("Ctrl+A", "Ctrl+C")
    click_cell(table(window, "w_v"), 0, 0)
    press("Ctrl+V")
    assert_array_equal(shown(table(window, "w_v")), START.w_q)


def test_one_number_fills_the_selection(window):
    QApplication.clipboard().setText("0,5")
    click_cell(table(window, "x"), 1, 1)
    press("Shift+Right", "Shift+Down", "Ctrl+V")
    assert (shown(table(window, "x")) == 0.5).sum(axis=1).tolist() == [0, 2, 2]


def test_a_spreadsheets_column_of_decimal_commas(window):
    data = QMimeData()
    data.setText("0,5\n1,5\n")
    data.setHtml("<table><tr><td>0,5</td></tr><tr><td>1,5</td></tr></table>")
    QApplication.clipboard().setMimeData(data)
    click_cell(table(window, "x"), 0, 3)
    press("Ctrl+V")
    assert shown(table(window, "x"))[:2, 3].tolist() == [0.5, 1.5]


@pytest.mark.parametrize(
    ("text", "cursor", "shape"),
    [
        ("cat 1 2 3 4 5 6\ndog 6 5 4 3 2 1", (0, 0), (2, 6)),
        ("tensor([[1., 2.], [3., 4.]])", (0, 0), (2, 2)),
        ("1 2 3 4 5 6\n" * 5, (1, 2), (5, 6)),
    ],
)
def test_a_whole_matrix_resizes_the_document_in_one_step(window, text, cursor, shape):
    paste(window, text, "x", *cursor)
    assert shown(table(window, "output")).shape == shape
    assert f"w_q, w_k, w_v and w_o are now {shape[1]} x {shape[1]}" in window.notice.text()
    press("Ctrl+Z")
    assert_same_document(window.session.document, START)


@pytest.mark.parametrize(
    ("text", "cause"), [("1 2\n3", "Line 2 has 1 value"), ("1 2 3", "does not fit"), ("", "holds no text")]
)
def test_a_refused_paste_says_why_and_changes_nothing(window, text, cause):
    paste(window, text, "w_q", 3, 3)
    assert cause in window.notice.text() and window.notice.is_problem
    assert window.session.document is START


def test_assignments_load_a_whole_example(window):
    paste(window, "X = [[1, 0], [0, 1]]\nW_Q = W_K = [[0], [0]]\nW_V = np.array([[2], [4]])", "output")
    assert shown(table(window, "output")).tolist() == [[3], [3]]
    assert "one head" in window.notice.text()
    press("Ctrl+Z")
    assert window.session.document is START


def test_some_assignments_change_only_what_they_name(window):
    paste(window, f"num_heads = 4\nW_O = {np.eye(4).tolist()}")
    assert_same_document(window.session.document, START.replace(num_heads=4, w_o=np.eye(4)))


def test_open_asks_about_unsaved_work_and_is_listed_as_recent(window, tmp_path):
    other = plain_document(seed=1)
    documents.save(other, tmp_path / "a&b.json")
    type_into(table(window, "x"), 0, 0, "5")
    on_dialog(choosing(tmp_path / "a&b.json"), clicking("Discard"))
    press("Ctrl+O")
    assert_same_document(window.session.document, other)
    assert window.session.sheet.path == tmp_path / "a&b.json"
    window.session.undo()
    window.session.abandon(window.session.sheet)
    recent = next(menu for menu in window.findChildren(QMenu) if menu.title() == "Open &Recent")
    recent.aboutToShow.emit()
    assert recent.actions()[0].text().startswith("a&&b.json")
    recent.actions()[0].trigger()
    assert_same_document(window.session.document, other)


def test_import_asks_which_input(window, tmp_path):
    np.save(tmp_path / "weights.npy", np.eye(4))

    def as_w_v(dialog):
        choose(dialog, "import_as", "w_v")
        QTest.mouseClick(dialog.ok, LEFT)

    on_dialog(choosing(tmp_path / "weights.npy"), as_w_v)
    press("Ctrl+I")
    assert_same_document(window.session.document, START.replace(w_v=np.eye(4)))


def test_what_is_dropped_on_a_table_replaces_it(window, tmp_path):
    np.savetxt(tmp_path / "numbers.csv", np.eye(4), delimiter=",")
    drop(window, table(window, "w_k"), tmp_path / "numbers.csv")
    drop(window, table(window, "x"), text="[[1, 2, 3, 4]]")
    assert_same_document(window.session.document, START.replace(w_k=np.eye(4), x=[[1, 2, 3, 4]]))


def test_a_layer_dropped_with_its_input_needs_no_question(window):
    drop(window, window.attention, LAYERS / "model.keras", LAYERS / "x.csv")
    assert_allclose(shown(table(window, "output")), cases("layers/expected")[2]["output"], atol=1e-5)
    assert window.session.sheet.path is None  # saving must never overwrite the weights


def test_trained_weights_ask_for_heads_and_x(window):
    seen = []

    def answer(dialog):
        seen.append(dialog.ok.isEnabled())
        choose(dialog, "layer_heads", "2 heads")
        QApplication.clipboard().setText("1 2 3")
        choose(dialog, "layer_x", "From the clipboard")
        seen.extend([dialog.ok.isEnabled(), "needs 8 columns" in find(dialog, "layer_problem").text()])
        on_dialog(choosing(LAYERS / "x.csv"))
        choose(dialog, "layer_x", "From a file")
        QTest.mouseClick(dialog.ok, LEFT)

    on_dialog(answer)
    drop(window, window.attention, LAYERS / "torch.safetensors")
    assert seen == [False, False, True]
    assert_allclose(shown(table(window, "output")), cases("layers/expected")[0]["output"], atol=1e-5)


def test_what_weights_do_not_record_is_asked(window):
    def answer(dialog):
        choose(dialog, "layer_heads", "2 heads")
        choose(dialog, "layer_causal", "Causal")
        choose(dialog, "layer_positions", "RoPE, on halves")
        choose(dialog, "layer_packing", "Q, K and V of one head")
        QTest.mouseClick(dialog.ok, LEFT)

    on_dialog(answer)
    drop(window, window.attention, LAYERS / "torch.safetensors", LAYERS / "x.csv")
    document, packed = window.session.document, load_file(LAYERS / "torch.safetensors")["in_proj_weight"]
    assert (document.causal, document.positions) == (True, "rope")
    assert_array_equal(document.w_k.T, packed[[4, 5, 6, 7, 16, 17, 18, 19]])


def test_a_state_dict_with_x_opens_and_is_never_saved_over(window, tmp_path):
    def answer(dialog):
        choose(dialog, "layer_heads", "2 heads")
        QTest.mouseClick(dialog.ok, LEFT)

    x = np.loadtxt(LAYERS / "x.csv", delimiter=",")
    np.savez(tmp_path / "case.npz", x=x, **load_file(LAYERS / "torch.safetensors"))
    on_dialog(answer)
    drop(window, window.attention, tmp_path / "case.npz")
    assert_allclose(shown(table(window, "output")), cases("layers/expected")[0]["output"], atol=1e-5)
    assert window.session.sheet.path is None


def test_a_pickle_offers_its_line_to_copy(window, tmp_path):
    (tmp_path / "model.pt").write_bytes(b"")
    on_dialog(clicking("Copy"))
    drop(window, window.attention, tmp_path / "model.pt")
    assert QApplication.clipboard().text().startswith("import torch")


def test_a_bad_file_changes_nothing(window, tmp_path):
    (tmp_path / "cut.json").write_text('{"x": [[1')
    drop(window, window.attention, tmp_path / "cut.json")
    assert "cut.json" in window.notice.text() and "cut short" in window.notice.text()
    assert window.session.document is START


def test_the_command_line_opens_the_window_and_asks_which_layer(open_window, tmp_path, monkeypatch):
    np.savez(tmp_path / "two.npz", **{f"layers.{i}.in_proj_weight": np.full((6, 2), i) for i in (1, 2)})
    opened = []
    monkeypatch.setattr(app, "run_until_closed", lambda window: opened.append(settled(window).session.sheet))

    def second_layer(dialog):
        choose(dialog, "layer", "layers.2")
        QTest.mouseClick(dialog.ok, LEFT)

    on_dialog(second_layer)
    assert main([str(tmp_path / "two.npz"), "--num-heads", "2"]) == 0
    assert opened[0].document.w_v.tolist() == [[2, 2], [2, 2]]
    assert opened[0].path is None

    documents.save(START, tmp_path / "own.json")
    main([str(tmp_path / "own.json")])
    main([str(tmp_path / "own.json"), "--num-heads", "1"])
    assert [sheet.path for sheet in opened[1:]] == [tmp_path / "own.json", None]


def as_header(dialog):
    choose(dialog, "reading", "the first row as column numbers")
    QTest.mouseClick(dialog.ok, LEFT)


@pytest.mark.parametrize("words", [["x.csv"], ["w.py", "--x", "x.csv"], ["x.csv", "--assume", "header"]])
def test_the_command_line_leaves_two_readings_to_the_window(words, open_window, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.csv").write_text("0,1,2,3\n5,6,7,8\n1,1,1,1")
    (tmp_path / "w.py").write_text("W_Q = W_K = W_V = np.eye(4)")
    opened = []
    monkeypatch.setattr(
        app, "run_until_closed", lambda window: opened.append(settled(window).session.document)
    )
    if "--assume" not in words:
        on_dialog(as_header)
    assert main(words) == 0
    assert opened[0].x.tolist() == [[5, 6, 7, 8], [1, 1, 1, 1]]


def test_a_change_while_the_window_starts_is_not_saved_over_unasked(open_window, tmp_path, monkeypatch):
    path, real_open = tmp_path / "own.json", app.open_window
    documents.save(START, path)

    def open_after_a_change(*arguments):
        documents.save(START.replace(title="Theirs"), path)
        return real_open(*arguments)

    def save(window):
        on_dialog(lambda box: box.reject())
        window.saver.save()

    monkeypatch.setattr(app, "open_window", open_after_a_change)
    monkeypatch.setattr(app, "run_until_closed", save)
    main([str(path)])
    assert documents.load(path).title == "Theirs"


def test_a_table_with_two_readings_is_asked_about(window):
    on_dialog(as_header)
    drop(window, table(window, "x"), text="0,1,2,3\n5,6,7,8\n1,1,1,1")
    assert shown(table(window, "x")).tolist() == [[5, 6, 7, 8], [1, 1, 1, 1]]
    assert "Took x (2 x 4). Read the first row as column numbers. Passed over line 1" in window.notice.text()


def test_the_shape_of_the_table_settles_two_readings(window, tmp_path):
    (tmp_path / "w_q.csv").write_text("0,1,2,3\n" + "5,6,7,8\n" * 4)
    drop(window, window.attention, tmp_path / "w_q.csv")
    assert_same_document(window.session.document, START.replace(w_q=[[5, 6, 7, 8]] * 4))
    assert "w_q.csv: Read the first row as column numbers." in window.notice.text()


def test_a_pasted_padding_mask_serves_every_query(window):
    paste(window, "attention_mask = torch.tensor([[1, 1, 0]])")
    assert_same_document(window.session.document, START.replace(mask=[[1, 1, 0]] * 3))


def test_q_k_and_v_alone_open_as_the_inputs(window, tmp_path):
    paste(window, "Q = [[0, 0]]\nK = [[1, 2], [3, 4]]\nV = [[2], [4]]")
    assert shown(table(window, "output")).tolist() == [[3]]
    paste(window, "[[2, 0], [6, 2]]", "v")
    assert shown(table(window, "output")).tolist() == [[4, 1]]
    window.session.undo()
    window.session.undo()
    for name, text in {"q": "0", "k": "1\n2", "v": "5\n7"}.items():
        (tmp_path / f"{name}.csv").write_text(text)
    drop(window, window.attention, *tmp_path.glob("*.csv"))
    assert shown(table(window, "output")).tolist() == [[6]]


@pytest.mark.parametrize("padding", [0, 2**16])
def test_one_matrix_in_json_goes_where_it_is_pasted_however_long_the_text(window, padding):
    values = np.arange(16).reshape(4, 4)
    paste(window, '{"x": [' + " " * padding + str(values.tolist())[1:] + "}", "w_q")
    assert_array_equal(shown(table(window, "w_q")), values)
    assert_array_equal(window.session.document.x, START.x)
