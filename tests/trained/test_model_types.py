"""Each attention layer in a file that transformers saved, against what that layer gave inside its model."""

import numpy as np
import pytest

from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.formats import weights
from mha_gui.pretrained.families import FAMILIES
from mha_gui.trained.model_types import MODEL_TYPES

pytestmark = pytest.mark.frameworks

SMALL = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 2}
TEXT = {"vocab_size": 9, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
BOTH = TEXT | {"decoder_attention_heads": 4, "decoder_layers": 2, "decoder_start_token_id": 1}
PICTURE = {"image_size": 4, "patch_size": 2}
# The types that the recorded whole models leave out.
SETTINGS = {
    **dict.fromkeys(("bart", "mbart", "marian"), BOTH),
    "whisper": BOTH | {"num_mel_bins": 3, "max_source_positions": 5},
    **dict.fromkeys(("opt", "electra", "camembert"), TEXT),
    **dict.fromkeys(("deit", "dinov2"), PICTURE),
    "gpt_bigcode": TEXT | {"multi_query": False},
    "t5": TEXT | {"d_kv": 3},
}


def inputs_of(model_type, torch):
    if "image_size" in SETTINGS[model_type]:
        return {"pixel_values": torch.randn(1, 3, 4, 4)}
    ids = torch.arange(3, 8)[None]
    first = {"input_features": torch.randn(1, 3, 10)} if model_type == "whisper" else {"input_ids": ids}
    has_decoder = model_type == "t5" or "decoder_layers" in SETTINGS[model_type]
    return first | ({"decoder_input_ids": ids[:, :3]} if has_decoder else {})


@pytest.mark.parametrize("model_type", sorted(SETTINGS.keys() | MODEL_TYPES.keys() - FAMILIES.keys()))
def test_every_layer_opens_as_it_ran(model_type, tmp_path):
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, **SMALL | SETTINGS[model_type])
    model = transformers.AutoModel.from_config(config, attn_implementation="eager").eval()
    model.requires_grad_(False)
    for parameter in model.parameters():
        parameter.normal_(0, 0.4)
    model.save_pretrained(tmp_path)
    calls = []

    def note(module, arguments, named, output):
        x, context = named.get("hidden_states", *arguments[:1]), named.get("key_value_states")
        maps = next(each for each in output[::-1] if each is not None and each.ndim == 4)
        calls.append(({"x": x[0]} | ({} if context is None else {"context": context[0]}), maps[0]))

    for module in model.modules():
        is_attention = type(module).__name__.endswith("Attention")
        if is_attention and any(isinstance(part, torch.nn.Linear) for part in module.children()):
            module.register_forward_hook(note, with_kwargs=True)
    model(**inputs_of(model_type, torch), output_attentions=True)

    path = tmp_path / "model.safetensors"
    # In the order in which they run: the encoder first, and in a block, cross-attention last.
    names = sorted(weights.layer_names(path), key=lambda n: ("decoder" in n, n.replace("encoder_attn", "z")))
    assert len(names) >= 2
    for name, (inputs, expected) in zip(names, calls, strict=True):
        fields = weights.read_layer(path, name) | {key: rows.numpy() for key, rows in inputs.items()}
        assert weights.open_questions(fields) == []
        found = compute(Document.create(**weights.settled(fields))).weights
        np.testing.assert_allclose(found, expected, atol=1e-5, err_msg=name)
