"""From a name, or a saved experiment, to a model."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.pretrained import experiments
from mha_gui.pretrained.checkpoint import Checkpoint, Reading, model_layers
from mha_gui.pretrained.experiments import Experiment
from mha_gui.pretrained.files import Missing, ModelFiles
from mha_gui.pretrained.model import Model, layer_alone
from mha_gui.pretrained.parts import Prompt


def prepared(
    files: ModelFiles, text: str | None, target: str | None, image: Path | None, layer: int = 0
) -> tuple[Checkpoint, Reading]:
    """Whatever can be refused is, before the weights are downloaded."""
    try:
        checkpoint = Checkpoint(files)
        checkpoint.check_layer(layer)
        reading = checkpoint.reading(text, target, image)
        checkpoint.parts  # noqa: B018 (it downloads them)
    except Missing:
        if not files.updated():
            raise
        return prepared(files, text, target, image, layer)
    return checkpoint, reading


def one_layer(checkpoint: Checkpoint, reading: Reading, layer: int, progress: Progress) -> Document:
    """A block at a time, so that a model larger than the memory opens too."""
    if layer >= checkpoint.config.num_hidden_layers:  # a decoder's, which needs the whole encoder too
        return Model.of(checkpoint, reading, progress).layer_document(layer)
    x = reading.prompt.patches
    for passed, stage in enumerate(checkpoint.stages(reading)):
        trace = compute(model_layers(stage, tokens=reading.labels, x=x))
        if passed > layer:
            break
        progress(passed / (layer + 1), f"Running layer {passed}")
        x = trace.output
        checkpoint.parts.forget()
    path = next(path for path, part in trace.document.parts.items() if part.type == "attention")
    return layer_alone(trace, path, checkpoint, reading, str(layer))


def reopened(saved: Experiment, may_download: Callable[[str], bool], progress: Progress) -> Model:
    """At the revision that it was saved with, or else at the cached one."""
    exact = ModelFiles(saved.model, progress, saved.revision, may_download)
    cached = ModelFiles(saved.model, progress, None, may_download)
    image = None if saved.image is None else Path(saved.image)
    files = cached if cached.is_local and not exact.is_local else exact
    checkpoint, reading = prepared(files, saved.text, saved.target, image)
    if saved.ids:
        labels = checkpoint.vocabulary.labels(saved.ids)
        reading = reading._replace(prompt=Prompt(saved.ids, saved.target_ids), labels=labels)
    model = Model.of(checkpoint, reading, progress)
    notice = _what_changed(saved, model)
    try:
        model = model.edited(experiments.with_edits(model.original, saved.edits)).pinning(*saved.pinned)
    except InputError as error:
        raise InputError(f"{notice} {error}".strip()) from error
    return replace(model, patched_from=saved.patched_from, notice=notice)


def _what_changed(saved: Experiment, model: Model) -> str:
    changes = []
    if saved.fingerprint not in ("", model.checkpoint.parts.tensors.fingerprint()):
        changes.append(f"The weights of {saved.model} have changed since this experiment was saved.")
    if saved.image_fingerprint not in ("", model.source.picture_fingerprint):
        changes.append(f"The picture {saved.image} has changed since this experiment was saved.")
    return " ".join(changes)
