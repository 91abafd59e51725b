import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from mha_gui.basics.errors import InputError
from mha_gui.document.changes.placing import completed
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.formats.account import settle
from mha_gui.formats.sources import layer_names, read_fields
from mha_gui.formats.weights import open_questions, settled
from mha_gui.trained.matching import layer_document
from tests.examples import DATA, cases

X = np.loadtxt(DATA / "layers" / "x.csv", delimiter=",", dtype=np.float32)
PACKED = load_file(DATA / "layers" / "torch.safetensors")
TORCH_OUTPUT = cases("layers/expected")[0]["output"]


def separate(*modules):
    weights = [*np.split(PACKED["in_proj_weight"], 3), PACKED["out_proj.weight"]]
    biases = [*np.split(PACKED["in_proj_bias"], 3), PACKED["out_proj.bias"]]
    return {
        f"{module}.{kind}": array
        for kind, arrays in (("weight", weights), ("bias", biases))
        for module, array in zip(modules, arrays, strict=True)
    }


def file_output(path, layer=None, **additions):
    values = settled(completed(read_fields(path, layer), {"x": X, **additions}))
    return compute(Document.create(**values)).output


@pytest.mark.parametrize(
    "tensors",
    [
        PACKED,
        {"fc.weight": np.eye(8), **{f"encoder.self_attn.{name}": value for name, value in PACKED.items()}},
        separate("q_proj", "k_proj", "v_proj", "o_proj"),
        separate("W_query", "W_key", "W_value", "out_proj"),
        separate("a.wq", "a.wk", "a.wv", "a.wo"),
        separate("w_qs", "w_ks", "w_vs", "fc"),
        separate("query", "key", "value", "fc_out") | {"mask": np.tri(5), "rope.inv_freq": np.ones(2)},
        separate("to_q", "to_k", "to_v", "to_out.0"),
        separate("attn.linears.0", "attn.linears.1", "attn.linears.2", "attn.linears.3"),
        separate(
            *(f"0.attention.{name}" for name in ("self.query", "self.key", "self.value", "output.dense"))
        ),
        {
            "qkv.weight": PACKED["in_proj_weight"],
            **dict(zip(("q_bias", "k_bias", "v_bias"), np.split(PACKED["in_proj_bias"], 3), strict=True)),
            "proj.weight_orig": 2 * PACKED["out_proj.weight"],
            "proj.weight_mask": np.full((8, 8), 0.5),
            "proj.bias": PACKED["out_proj.bias"],
        },
        {
            "c_attn.weight": PACKED["in_proj_weight"].T.copy(),
            "c_attn.bias": PACKED["in_proj_bias"],
            "c_proj.weight": PACKED["out_proj.weight"].T.copy(),
            "c_proj.bias": PACKED["out_proj.bias"],
        },
    ],
)
def test_usual_names_give_pytorchs_output(tensors, tmp_path):
    save_file(tensors, tmp_path / "layer.safetensors")
    np.savez(tmp_path / "layer.npz", **tensors)
    for name in ("layer.safetensors", "layer.npz"):
        np.testing.assert_allclose(file_output(tmp_path / name, num_heads=2), TORCH_OUTPUT, atol=1e-5)


def test_what_a_file_does_not_record_is_stated_or_given(tmp_path):
    by_head = {
        name: array.reshape(3, 2, 4, -1).swapaxes(0, 1).reshape(array.shape) if "in_proj" in name else array
        for name, array in PACKED.items()
    }
    save_file(by_head, path := tmp_path / "model.safetensors")
    _, notes = settle(lambda: file_output(path, num_heads=2))
    assert "no causal mask, no RoPE or other positions and Q, K and V packed as three blocks" in notes[-1]
    output, notes = settle(
        lambda: file_output(path, num_heads=2, packing="per_head", causal=False, positions=None)
    )
    np.testing.assert_allclose(output, TORCH_OUTPUT, atol=1e-5)
    assert not any("Assumed" in note for note in notes)
    (tmp_path / "config.json").write_text('{"model_type": "swinv2"}')
    with pytest.raises(InputError, match="model_type 'swinv2'"):
        read_fields(path)


def test_bfloat16(tmp_path):
    save_file(
        {"in_proj_weight": np.array([[1.5], [2], [-3]], ml_dtypes.bfloat16)}, tmp_path / "a.safetensors"
    )
    assert read_fields(tmp_path / "a.safetensors")["w_v"].tolist() == [[-3]]


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        (PACKED | {"bias_k": np.ones(8)}, "add_bias_kv"),
        (PACKED | {"q_norm.weight": np.ones(4)}, "normalised queries"),
        (PACKED | {"in_proj_weight": np.ones((24, 8), np.int8)}, "I8"),
        (separate("q", "k", "v", "merge"), "merge.weight may or may not be the output projection"),
        (separate("q", "k", "v", "fc") | {"dense.weight": np.eye(8)}, "may or may not be"),
        (PACKED | {"logit_scale": np.ones((2, 1, 1))}, "holds logit_scale"),
        (PACKED | {"norm.weight": np.ones(8)}, "holds norm.weight"),
        (PACKED | {"bias": np.arange(25.0).reshape(5, 5)}, "holds bias"),
        (
            separate(*(f"1.{name}" for name in "qkvo")) | {"0.relative_attention_bias.weight": np.eye(2)},
            "relative position terms",
        ),
        ({"embedding.weight": np.eye(2)}, "no attention layer"),
    ],
)
def test_what_would_come_out_wrong_is_refused(tensors, message, tmp_path):
    save_file(tensors, tmp_path / "layer.safetensors")
    with pytest.raises(InputError, match=message):
        read_fields(tmp_path / "layer.safetensors")


@pytest.mark.frameworks
class TestAgainstFrameworks:
    @pytest.fixture
    def keras(self, monkeypatch):
        monkeypatch.setenv("KERAS_BACKEND", "torch")
        return pytest.importorskip("keras")

    @pytest.mark.parametrize("settings", [{}, {"bias": False}, {"batch_first": True}, {"kdim": 3, "vdim": 3}])
    def test_live_pytorch(self, settings):
        import torch

        torch.manual_seed(0)
        layer = torch.nn.MultiheadAttention(8, 4, **settings).double()
        for parameter in layer.parameters():
            torch.nn.init.normal_(parameter)
        x, context = (
            torch.randn(shape).double().unsqueeze(0 if layer.batch_first else 1)
            for shape in ((5, 8), (4, layer.kdim))
        )
        expected = layer(x, context, context)[0].squeeze().detach()
        np.testing.assert_allclose(
            compute(layer_document(layer, x, context=context)).output, expected, atol=1e-10
        )

    def test_pytorch_refusals(self):
        import torch

        for setting in ("add_bias_kv", "add_zero_attn"):
            with pytest.raises(InputError, match=setting):
                layer_document(torch.nn.MultiheadAttention(8, 2, **{setting: True}), X)
        with pytest.raises(InputError, match="a batch of 5, as the layer has batch_first=False"):
            layer_document(torch.nn.MultiheadAttention(8, 2), X[None])
        with pytest.raises(InputError, match="such as its self_attn"):
            layer_document(torch.nn.TransformerEncoderLayer(8, 2), X)

    @pytest.mark.parametrize("key", [None, "model", "state_dict"])
    def test_the_line_that_converts_a_pickle(self, key, tmp_path):
        import torch

        state = {name: torch.tensor(value) for name, value in PACKED.items()}
        checkpoint = {key: state, "epoch": 3, "loss": torch.ones(1), "optimizer": {"state": {}}}
        torch.save(checkpoint if key else state, tmp_path / "it's.pt")
        with pytest.raises(InputError, match="pickle") as refusal:
            read_fields(tmp_path / "it's.pt")
        exec(str(refusal.value).splitlines()[-1], {})
        np.testing.assert_allclose(
            file_output(tmp_path / "it's.safetensors", num_heads=2), TORCH_OUTPUT, atol=1e-5
        )

    @pytest.mark.filterwarnings("ignore::DeprecationWarning")
    def test_keras_live_and_saved(self, keras, tmp_path):
        layers = [
            keras.layers.MultiHeadAttention(2, 3, value_dim=5, output_shape=6, name="wide"),
            keras.layers.MultiHeadAttention(3, 2, use_bias=False, name="plain"),
            keras.layers.GroupQueryAttention(3, 4, 2, name="shared"),
        ]
        tokens = keras.Input((None, 8))
        model = keras.Model(tokens, [layer(tokens, tokens) for layer in layers])
        rng = np.random.default_rng(0)
        model.set_weights([rng.normal(size=weight.shape) / 2 for weight in model.get_weights()])
        model.save(tmp_path / "m.keras")
        model.save_weights(tmp_path / "m.weights.h5")
        assert layer_names(tmp_path / "m.keras") == ["plain", "shared", "wide"]
        for layer, batch in zip(layers, model(X[None]), strict=True):
            for output in (
                compute(layer_document(layer, X[None])).output,
                file_output(tmp_path / "m.keras", layer.name),
                file_output(tmp_path / "m.weights.h5", layer.name),
            ):
                np.testing.assert_allclose(output, batch[0].detach(), atol=1e-4)

    @pytest.mark.filterwarnings("ignore::DeprecationWarning")
    def test_keras_masks_are_read_where_recorded_and_asked_about_elsewhere(self, keras, tmp_path):
        class Block(keras.layers.Layer):
            def build(self, shape):
                self.attention = keras.layers.MultiHeadAttention(2, 3, name="inner")

            def call(self, x):
                return self.attention(x, x, use_causal_mask=True)

        layer = keras.layers.MultiHeadAttention(2, 3, sliding_window=2, name="outer")
        tokens = keras.Input((5, 8))
        model = keras.Model(tokens, [layer(tokens, tokens, use_causal_mask=True), Block()(tokens)])
        model.save(path := tmp_path / "m.keras")
        np.testing.assert_allclose(file_output(path, "outer"), model(X[None])[0][0].detach(), atol=1e-5)
        assert open_questions(read_fields(path, "outer")) == []
        assert open_questions(read_fields(path, "inner")) == ["causal", "window", "positions"]

    @pytest.mark.filterwarnings("ignore::DeprecationWarning")
    def test_keras_refusals(self, keras, tmp_path):
        layer, tokens = keras.layers.MultiHeadAttention(2, 3, use_gate=True), keras.Input((None, 8))
        keras.Model(tokens, layer(tokens, tokens)).save(tmp_path / "m.keras")
        with pytest.raises(InputError, match="use_gate"):
            layer_document(layer, X)
        with pytest.raises(InputError, match="use_gate"):
            read_fields(tmp_path / "m.keras")
