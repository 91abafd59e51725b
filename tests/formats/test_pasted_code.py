"""The interpreter gives what Python and NumPy give, or refuses by name."""

import numpy as np
import pytest

from mha_gui.basics.errors import InputError
from mha_gui.formats.account import settle
from mha_gui.formats.pasted import read_any

WEIGHTS = "W_Q = np.array([[1, 2], [3, 4]])\nW_K = np.array([[0, 1], [5, 0]])\nW_V = np.eye(2)\n"
ROWS = np.array([[1, 0], [0.5, 2], [3, 1]])
TOKENS = f"E = np.array({ROWS.tolist()})\n"


@pytest.mark.parametrize(
    "code",
    [
        "x = np.arange(12).reshape(3, -1).T / 10 - 2 ** -1",
        "n, d = 2, 6 // 2\nx = np.eye(n, d) + np.ones((n, d)) * np.sqrt(d)",
        "np.random.seed(4)\nn = np.random.rand(5)\nx = np.round(np.random.randn(2, 3) * 0.1, 2)",
        "rng = np.random.default_rng(seed=7)\nx = rng.normal(0, 2, (2, 2)) @ rng.integers(0, 9, size=(2, 3))",
        "from numpy import array, random\nrandom.seed(1)\nx = array(random.randint(3, size=(2, 2)))",
        "table = {'a': [1, 2], 'b': [3, 4]}\nx = np.array([table[word] for word in 'B a'.lower().split()])",
        "np.random.seed(0)\nt = {w: np.random.rand(2) for w in 'ab'}\nx = np.vstack(list(t.values()))",
        "x = np.zeros((3, 4))\nfor p in range(3):\n for i in range(0, 4, 2):\n  x[p, i] = np.sin(p / 9**i)",
        "x = np.array([[1, 2], [3, 4]])\nalias = x\nalias += 1\nx[0, 0] = 7.9\nx = x + x[::-1]",
        "x = np.array([[1.9, -2.9]], dtype=int)",
        "x = [[0.5] * 3] * 2",
        "x = np.ones((2, 2))\nnp.asarray(x)[0, 0] = 5\nx.flatten()[1] = 7",
        "def centred(a):\n    a = a.copy()\n    a -= 1\n    return a\nx = np.eye(2)\ny = centred(x)",
        "rows = []\nfor i in range(2):\n    rows.append([i, 1])\nx = np.array(rows)[[1, 0, 1]]",
        "if __name__ == '__main__':\n    x = np.tril(np.full((2, 2), 3.0), k=-1)\nelse:\n    x = [[1]]",
    ],
)
def test_code_gives_what_numpy_gives(code):
    names = {"np": np, "__name__": "__main__"}
    exec(code, names)
    np.testing.assert_array_equal(read_any(code)["x"], names["x"])


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("x = np.random.rand(2, 2)", "random, with no"),
        ("torch.manual_seed(0)\nx = torch.randn(2, 2)", "'randn' is not among"),
        ("np.random.seed(0)\nprint(np.random.beta(1, 2))\nx = np.random.rand(2, 2)", "line 2 draws"),
        (
            "r = np.random.default_rng(0)\ndef f(n):\n  return r.random(n)\nf(1)\nx = r.random((1, 1))",
            "line 4",
        ),
        ("x = np.eye(2)\nnp.fill_diagonal(x, 3)", "Line 2"),
        ("a = np.eye(2)\nx = a.T\na.fill(3)", "Line 3"),
        ("def clear(a):\n    a[0] = 0\nx = np.eye(2)\nclear(x)", "Line 4"),
        ("x = np.eye(2)\nif unknown:\n    x = np.eye(3)", "Line 2"),
        ("for i in range(2):\n    x = np.eye(2) * i", "one value after another"),
        ("def doubled(a):\n    a *= 2\n    return a\nx = np.eye(2)\ny = doubled(x)", "Line 5"),
        ("x = np.eye(2)\nboth = [x, 1]\nboth[0][0] = f()", "Line 3"),
        ("x = [[1, 2], ..., [3, 4]]", "left out"),
        ("x = torch.ones(2, 2)\ny = x.add_(3)", "Line 2"),
        ("x = np.load('x.npy')", "'load' is not among"),
        ("x = np.eye(2).__class__", "not understood"),
        ("x = np.zeros((10**6, 10**6))", "too large"),
        ("x = np.ones((90000, 1)) * np.ones(90000)", "too large"),
        ("x = np.ones((90000, 1)) @ np.ones((1, 90000))", "too large"),
        ("x = [[9**9**9]]", "x: Line 1"),
        ("x = np.eye(1)\nfor i in range(10**9):\n    x += 1", "too large"),
        ("a = [1]\n" + "a = [a, a, a, a]\n" * 30 + "x = np.array(a)", "nested too deeply"),
        (f"{TOKENS}{WEIGHTS}X = E\nN = norm(X)\nQ = N @ W_Q", "q is made from n, not from x"),
        (f"{TOKENS}{WEIGHTS}X = E\nQ = np.tanh(X @ W_Q)", "q is not the tokens times w_q"),
    ],
)
def test_what_cannot_be_followed_is_refused(code, cause):
    with pytest.raises(InputError, match=cause):
        read_any(code)


@pytest.mark.parametrize(
    ("code", "x", "is_transposed"),
    [
        ("Q = E.dot(W_Q)", ROWS, False),
        ("X = E\nQ = X @ W_Q.T", ROWS, True),
        ("X = E.T\nqueries = W_Q @ X", ROWS, True),
        ("X = E\nplaced = X + 1\nQ = np.matmul(placed, W_Q)", ROWS + 1, False),
        ("X = E\nQ = X @ W_Q\nX = X * 2", ROWS, False),
        ("X = E\nX.std()\npositions = np.arange(3)\nfor x in f(X):\n    q = x @ W_Q", ROWS, False),
        ("output = attention(E, W_Q, W_K, W_V)", ROWS, False),
    ],
)
def test_the_codes_own_product_tells_x_and_the_layout(code, x, is_transposed):
    values = read_any(TOKENS + WEIGHTS + code)
    np.testing.assert_array_equal(values["x"], x)
    assert values["w_q"].tolist() == ([[1, 3], [2, 4]] if is_transposed else [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("code", "mask"),
    [
        ("mask = np.triu(np.ones((2, 2)), k=1)", [[1, 0], [1, 1]]),
        ("mask = torch.tril(torch.ones(2, 2))", [[1, 0], [1, 1]]),
        ("mask = np.triu(np.ones((2, 2)), 1) * -1e9", [[1, 0], [1, 1]]),
        ("attn_mask = [[0, -np.inf], [float('-inf'), 0]]", [[1, 0], [0, 1]]),
        ("attention_mask = tensor([[1, 0]])", [[1, 0]]),
        ("key_padding_mask = [[False, True]]", [[1, 0]]),
        ("key_padding_mask = [True, False]\ncausal_mask = np.tri(2)", [[0, 0], [0, 1]]),
    ],
)
def test_masks_as_libraries_write_them(code, mask):
    values, notes = settle(lambda: read_any(f"x = [[1], [2]]\n{code}"))
    assert values["mask"].tolist() == mask
    assert notes


@pytest.mark.parametrize(
    ("code", "scale"),
    [("scale = np.sqrt(2)", None), ("scale = 2 ** -0.5", None), ("scale = 4\nscores = s / scale", 0.25)],
)
def test_a_scale_may_be_a_divisor(code, scale):
    assert read_any(WEIGHTS + code).get("scale") == scale


def test_matrices_that_go_unused_are_named():
    _, notes = settle(lambda: read_any(f"{TOKENS}{WEIGHTS}inputs = E\nW_ff = np.eye(2)\nQ = inputs @ W_Q"))
    assert notes == ["Took inputs as x.", "Passed over w_ff (line 6)."]


@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("temperature = 0.5\nuse_rope = True", "Passed over temperature (line 4) and use_rope (line 5)."),
        ("scores[np.triu_indices(2, 1)] = -np.inf", "Passed over the masking on line 4."),
        ("causal_mask = True", "Took causal_mask as causal."),
        ("n = 2\nx_in = np.eye(n)\nQ = x_in @ W_Q", "Took x_in as x."),
    ],
)
def test_what_would_change_the_result_is_never_left_unsaid(code, note):
    assert settle(lambda: read_any(WEIGHTS + code))[1] == [note]


def test_weights_stacked_by_head_go_side_by_side():
    values = read_any("W_Q = [np.full((2, 1), head) for head in range(3)]")
    assert (values["w_q"].tolist(), values["num_heads"]) == ([[0, 1, 2], [0, 1, 2]], 3)


PROSE = "Here is my code, which I can't get right:\n"


@pytest.mark.parametrize(
    "code",
    [
        "y = x; y[0] = 0",
        "y = x\nz = y.T\nz *= 2",
        "y = x[0]  # the first row\ny.fill(3)",
        "y = np.asarray(x)\nnp.fill_diagonal(y, 3)",
        "y = x.reshape(-1, 2)\ny[0, 0] += 1",
        "a, y = 1, 2\ny, a = x, a\ny[0] = 0",
        "y = x.reshape((1, 4)).T\ny[0] = 3",
        "z = y = x\nz[0] = 0",
        "both = [W_V, x]\nboth[1][0] = 0",
        "y = x.permute(1, 0)\ny[0] = 0",
        "def clear(row):\n    row[0] = 0\nclear(x)",
        "const y = x;\ny[0][0] = 5;",
    ],
)
def test_a_change_through_another_name_is_refused_amid_prose(code):
    with pytest.raises(InputError, match=r"(x|w_v): Line \d"):
        read_any(f"{PROSE}{WEIGHTS}x = np.eye(2)\n{code}")


@pytest.mark.parametrize(
    "code",
    [
        "y = x.copy()\ny[0] = 0",
        "y = x * 2\ny[0] = 0",
        f"y = x{'.t()' * 45} * 2\ny[0] = 0",
        "y = np.dot(W_V, x)\ny /= 2",
        "y = x\ny = np.ones(2)\ny[0] = 0",
        "y = x;\ny(1, 1) = 0;",
    ],
)
def test_a_change_to_a_copy_leaves_the_input_alone(code):
    assert read_any(f"{PROSE}{WEIGHTS}x = np.eye(2)\n{code}")["x"].tolist() == [[1, 0], [0, 1]]


def test_a_change_that_cannot_be_traced_is_said():
    code = "for (const row of x) {\n    row[0] = 0;\n}"
    _, notes = settle(lambda: read_any(f"{PROSE}x = np.eye(2)\n{WEIGHTS}{code}"))
    assert "Passed over the change to row (line 7)." in notes


@pytest.mark.parametrize(
    "code",
    [
        "x = np.eye(2)\nfor row in x:\n    row[0] = 3",
        "from numpy import eye as identity\nn, d = 2, 3\nx = identity(n, d)",
        "if 2 > 3:\n    x = np.eye(2)\nelse:\n    x = np.ones((1, 2))",
    ],
)
def test_python_amid_prose_gives_what_numpy_gives(code):
    exec(code, names := {"np": np})
    np.testing.assert_array_equal(read_any(f"{PROSE}{code}\nWhat is wrong?")["x"], names["x"])


@pytest.mark.parametrize("ending", ["", "\nThat's all, thanks!"])
@pytest.mark.parametrize(
    ("code", "step"),
    [
        ("Q = Q * 2", "q (line 6)"),
        ("K = rotated(X @ W_K)", "k (line 6)"),
        ("print(f(X))", "'print(f(X))' (line 6)"),
        ("print('scores', Q @ Q.T / 3)", "\"print('scores', Q @ Q.T / 3)\" (line 6)"),
        ("with no_grad():\n    print(f(X))", "'with no_grad():' (line 6)"),
        ("def run(n):\n    return f(X) * n\nprint(run(2))", "'print(run(2))' (line 8)"),
        ("for row in X:\n    print(f(row))", "'print(f(row))' (line 7)"),
        ("n = 3\nscores = Q @ Q.T / n", "scores (line 7)"),
    ],
)
def test_later_steps_are_never_passed_over_unsaid(code, step, ending):
    _, notes = settle(lambda: read_any(f"X = np.eye(2)\n{WEIGHTS}Q = X @ W_Q\n{code}{ending}"))
    assert f"Passed over {step}." in notes
    assert "steps are not followed" in notes[-1]


@pytest.mark.parametrize(
    "code", ["print('x:', X, Q.shape)", "print(f'{Q}')", "Q", "for row in X:\n    print(row)"]
)
def test_a_line_that_only_shows_a_value_is_no_step(code):
    assert settle(lambda: read_any(f"X = np.eye(2)\n{WEIGHTS}Q = X @ W_Q\n{code}"))[1] == []


def test_keys_and_values_from_another_matrix_make_it_the_context():
    code = f"{TOKENS}{WEIGHTS}A = np.eye(2)\nQ = A @ W_Q\nK = E @ W_K\n"
    np.testing.assert_array_equal(read_any(code + "V = E @ W_V")["context"], ROWS)
    with pytest.raises(InputError, match="different matrices"):
        read_any(code + "V = A @ W_V")


def test_a_printed_step_after_one_matrix_is_named():
    matrix, notes = settle(lambda: read_any("A = np.eye(2)\nprint(f(A))"))
    assert (matrix.values.tolist(), notes) == ([[1, 0], [0, 1]], ["Passed over 'print(f(A))' (line 2)."])


@pytest.mark.parametrize("opening", ["", PROSE])
@pytest.mark.parametrize(
    "holder", ["def attend(x):\n    {}", "class Layer:\n  def __init__(self, d):\n    self.{}"]
)
@pytest.mark.parametrize(
    ("code", "key", "expected"),
    [
        ("W_O = np.array([[0, 1], [2, 3]])", "w_o", [[0, 1], [2, 3]]),
        ("W_O = np.array(\n        [[0, 1], [2, 3]]\n    )", "w_o", [[0, 1], [2, 3]]),
        ("W_O = np.array([  # swaps\n        [0, 1],\n        [2, 3]])", "w_o", [[0, 1], [2, 3]]),
        ("b_q = np.array([-1, 2])", "b_q", [-1, 2]),
        ("W_O = 2 * np.eye(2)", "w_o", [[2, 0], [0, 2]]),
    ],
)
def test_an_input_written_out_in_a_function_is_read(opening, holder, code, key, expected):
    values = read_any(f"{opening}x = np.eye(2)\n{WEIGHTS}{holder.format(code)}")
    assert values[key].tolist() == expected and values["x"].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("opening", ["", PROSE])
@pytest.mark.parametrize(
    ("code", "name", "line"),
    [
        ("def attend(x):\n    num_heads = 2", "num_heads", 2),
        ("def attend(x):\n    d_k, n_heads = 1, 2", "n_heads", 2),
        ("def attend(x):\n    causal: bool = True", "causal", 2),
        ("class Layer:\n  def __init__(self, d):\n    self.scale = 0.25", "scale", 3),
        ("def attend(x, h=2):\n    return x", "h", 1),
        ("def attend(x, window):\n    return x\nattend(x, 2)", "window", 1),
        ("num_heads = 1\ndef attend(x):\n    num_heads = 2", "num_heads", 3),
        ("def attend(x):\n    scale = 1 / np.sqrt(2)", None, 0),
        ("def attend(x, num_heads=1):\n    return x\nattend(\n    x,\n    num_heads=2,\n)", None, 0),
        ("def attend(x):\n    W_O = np.eye(2)\n    num_heads = 2", None, 0),
    ],
)
def test_an_option_left_in_a_function_is_named(opening, code, name, line):
    before = f"{opening}x = np.eye(2)\n{WEIGHTS}"
    notes = " ".join(settle(lambda: read_any(before + code))[1])
    assert ("To use an option" in notes) == bool(name)
    assert not name or f"Passed over {name} (line {len(before.splitlines()) + line})." in notes


def test_an_input_that_its_function_then_changes_is_refused():
    with pytest.raises(InputError, match="w_o: Line 7"):
        read_any(f"x = np.eye(2)\n{WEIGHTS}def attend(x):\n    W_O = [[0, 1], [2, 3]]\n    W_O[0][0] = 5")


@pytest.mark.parametrize(
    "line", ["x = [[5, 6]]", "order = [1, 0]", "context = n.permute([1, 0])", '"""\n    W_O = [[1]]\n    """']
)
def test_a_function_that_holds_no_further_input_is_passed_over(line):
    values = read_any(f"np.random.seed(0)\nx = np.random.rand(2, 2)\n{WEIGHTS}def other(n):\n    {line}")
    np.testing.assert_array_equal(values["x"], np.random.RandomState(0).rand(2, 2))
    assert "w_o" not in values
