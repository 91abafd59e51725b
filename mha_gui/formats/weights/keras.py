"""Keras MultiHeadAttention and GroupQueryAttention, whose kernels have a head axis."""

import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.errors import InputError, shape_text
from mha_gui.formats.extras import needing

PARTS = {"q": "query_dense", "k": "key_dense", "v": "value_dense", "o": "output_dense"}


def check_config(config: Mapping[str, Any]) -> None:
    for setting in ("use_gate", "sliding_window"):
        if config.get(setting):
            raise InputError(f"The layer has {setting}={config[setting]}, which mha-gui does not compute.")
    if (axes := config.get("attention_axes")) is not None and np.ravel(axes).tolist() not in ([1], [-2]):
        raise InputError(f"The layer has attention_axes={axes}; mha-gui attends along one axis of tokens.")


def layer_fields(variables: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    """From the kernel, and perhaps the bias, of each of `PARTS`."""
    values: dict[str, Any] = {}
    for letter, arrays in variables.items():
        if len(arrays) not in (1, 2) or "float" not in arrays[0].dtype.name:
            raise InputError(f"{PARTS[letter]} is quantised or has adapters, which mha-gui does not compute.")
        kernel, *bias = (np.asarray(array, dtype=np.float64) for array in arrays)
        if kernel.ndim != 3 or not kernel.size:
            raise InputError(
                f"The kernel of {PARTS[letter]} is {shape_text(kernel.shape)}; it should have three axes. "
                "An output_shape of several axes is not supported."
            )
        values[f"w_{letter}"] = kernel.reshape((-1, kernel.shape[2]) if letter == "o" else (len(kernel), -1))
        values.update({f"b_{letter}": array.ravel() for array in bias})
    heads, kv_heads = (variables[letter][0].shape[1] for letter in "qk")
    return {**values, "num_heads": heads, **({"num_kv_heads": kv_heads} if kv_heads != heads else {})}


class KerasFile:
    def __init__(self, weights: Any, configs: Mapping[str, Any]) -> None:
        self._weights, self._configs = weights, configs
        self._paths: dict[str, list[str]] = {}  # for each layer, the groups that hold its parts
        paths: list[str] = []
        weights.visit(paths.append)
        for path in paths:
            if found := re.fullmatch(r"(.*?_?)query_dense/vars", path):
                parts = [f"{found[1]}{part}/vars" for part in PARTS.values()]
                if all(part in paths for part in parts):
                    if f"{found[1].removesuffix('_')}_gate_dense" in paths:
                        parts.append("gate")
                    self._paths[self._name(found[1].removesuffix("_").rstrip("/"))] = parts

    def _name(self, path: str) -> str:
        """What its author called the layer, if that is recorded and unique, or else its path."""
        own = self._weights.get(f"{path}/vars")
        name = None if own is None else own.attrs.get("name")
        return name if isinstance(name, str) and name not in self._paths else path

    def names(self) -> list[str]:
        return list(self._paths)

    def fields(self, layer: str) -> dict[str, Any]:
        paths = self._paths[layer]
        check_config({"use_gate": "gate" in paths, **self._configs.get(layer, {})})
        variables = {}
        for letter, path in zip(PARTS, paths, strict=True):
            datasets = [dataset for _, dataset in sorted(self._weights[path].items())]
            for dataset in datasets:
                limits.check_width(int(dataset.size**0.5), f"w_{letter}")
            variables[letter] = [_array(dataset) for dataset in datasets]
        return layer_fields(variables)


@contextmanager
def opened(path: Path) -> Iterator[KerasFile]:
    with needing("layers", "Reading Keras weights"):
        import h5py
    with ExitStack() as stack:
        source: Any = stack.enter_context(path.open("rb"))
        configs: dict[str, Any] = {}
        try:
            if path.suffix.lower() == ".keras":
                archive = stack.enter_context(zipfile.ZipFile(source))
                json.loads(archive.read("config.json"), object_hook=lambda entry: _noted(entry, configs))
                source = BytesIO(archive.read("model.weights.h5"))
            yield KerasFile(stack.enter_context(h5py.File(source, "r")), configs)
        except InputError:
            raise
        except (zipfile.BadZipFile, KeyError, ValueError, OSError, RuntimeError) as error:
            raise InputError(f"This is not a whole Keras file; it may be cut short ({error}).") from error


def _noted(entry: dict[str, Any], configs: dict[str, Any]) -> dict[str, Any]:
    if "key_dim" in entry or "num_query_heads" in entry:
        configs[str(entry.get("name"))] = entry
    return entry


def _array(dataset: Any) -> Any:
    if dataset.attrs.get("dtype") != "bfloat16":
        return dataset[()]
    with needing("layers", "Reading bfloat16 weights"):
        import ml_dtypes
    return dataset[()].view(ml_dtypes.bfloat16)
