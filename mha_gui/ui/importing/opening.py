"""Files: a document opens, a matrix goes into one, and what trained weights lack is asked for."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication

from mha_gui.basics.errors import InputError, listed
from mha_gui.document.document import Document
from mha_gui.formats import sources, weights
from mha_gui.formats.files import stamp_of
from mha_gui.formats.pasted import Pasted, described, lone_matrix, matrix_fields
from mha_gui.ui.importing import questions
from mha_gui.ui.importing.completion import ask_rest
from mha_gui.ui.importing.editing import check_fit, key_behind, place_fields
from mha_gui.ui.shell.saving import read_saved
from mha_gui.ui.shell.window import MainWindow
from mha_gui.ui.state.locations import remember
from mha_gui.ui.widgets.questions import Role, ask
from mha_gui.ui.widgets.waiting import reported

# A file, the layers that there are to choose from, and what it or its first layer holds.
_File = tuple[Path, list[str], Pasted | dict[str, Any]]


class Opener:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._session = window, window.session

    def ask_open(self) -> None:
        if paths := questions.ask_files(self._window, "Open", questions.OPEN_FILTERS):
            self.open(paths)

    def ask_import(self) -> None:
        if paths := questions.ask_files(self._window, "Import Matrix", questions.MATRIX_FILTERS):
            self.open(paths)

    def open(
        self,
        paths: Sequence[Path],
        target: str | None = None,
        *,
        layer: str | None = None,
        additions: Mapping[str, Any] | None = None,
        answers: Sequence[str] = (),
    ) -> None:
        """Several files make one document. A lone matrix goes to `target`, or where the user says."""
        with self.explaining_refusals():
            key = target and key_behind(self._session.document, target)
            try:
                self._open(paths, key, layer, dict(additions or {}), list(answers))
            except InputError as error:  # asking first which it is would read a large file twice
                if error.field != "model" or [path.suffix.lower() for path in paths] != [".json"]:
                    raise
                self._open_experiment(paths[0])

    def explaining_refusals(self) -> AbstractContextManager[None]:
        return reported(self._explain)

    def _open_experiment(self, path: Path) -> None:
        if self._window.saver.may_leave():
            stamp = stamp_of(path)
            if self._session.load(
                f"Open {path.name}", read_saved(self._window, path), path=path, stamp=stamp
            ):
                remember(path)

    def _open(
        self,
        paths: Sequence[Path],
        target: str | None,
        layer: str | None,
        additions: dict[str, Any],
        answers: list[str],
    ) -> None:
        main: tuple[Path, list[str], dict[str, Any]] | None = None
        parts, stamps = additions, {path: stamp_of(path) for path in paths}
        files, notes = questions.read_asking(
            self._window,
            "Opening",
            lambda: [_read(path, layer, additions) for path in paths],
            partial(_check_files_fit, self._session.document, target, additions),
            answers,
        )
        for path, layers, found in files:
            if not isinstance(found, Pasted) and _has_weights(found):
                if main is not None:
                    raise InputError(f"{main[0].name} and {path.name} both hold weights. Open one at a time.")
                main = (path, layers, found)
                continue
            given = self._part(path, found, target if len(paths) == 1 else None)
            if twice := given.keys() & parts.keys() if len(paths) > 1 else None:
                raise InputError(f"{path.name} gives {listed(sorted(twice))}, as another of the files does.")
            parts = given | parts
        if main is None and not sources.lacking(parts):
            main = (paths[0], [], {})
        if main is None:
            place_fields(self._window, "Import", parts, notes)
            return
        path, _, values = main
        own_file = path if not parts and sources.is_document(path, values) else None
        document, assumed = self._document(*main, parts)
        if own_file is None and not document.title:
            document = document.replace(title=path.name)
        before_asking = list(map(stamp_of, paths))
        if not self._window.saver.may_leave():
            return
        if list(map(stamp_of, paths)) != before_asking:  # the answer saved over a file that was just read
            self._open(paths, target, layer, additions, answers)
        elif self._session.load(f"Open {path.name}", document, path=own_file, stamp=stamps[path]):
            taken = [] if own_file else [f"Took {described(values | parts)}."]
            self._session.tell(" ".join([*taken, *notes, *assumed]))
            remember(path)

    def _part(self, path: Path, found: Pasted | dict[str, Any], target: str | None) -> dict[str, Any]:
        matrix = lone_matrix(found)
        if matrix is None or (target is None and not isinstance(found, Pasted)):
            assert isinstance(found, dict)
            if not found:
                raise InputError(f"{path.name} holds no inputs.")
            return found
        key = (
            target
            or sources.input_named(path)
            or questions.ask_input(self._window, path, matrix.values.shape)
        )
        return matrix_fields(key, matrix)

    def _document(
        self, path: Path, layers: list[str], values: dict[str, Any], parts: dict[str, Any]
    ) -> tuple[Document, list[str]]:
        if len(layers) > 1 or sources.lacking(values | parts) or weights.open_questions(values | parts):
            values, parts = ask_rest(self._window, path, layers, values, parts)
        try:
            return questions.read_asking(
                self._window, "Opening", lambda: Document.create(**sources.whole_fields(values, parts))
            )
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from error

    def _explain(self, message: str) -> None:
        """A message that ends in a line of code needs a way to copy it."""
        advice, _, code = message.partition("\n")
        if not code:
            self._session.complain(message)
            return
        answers = {"Copy the Line": Role.AcceptRole}
        if ask(self._window, "Open", f"{advice}\n\n{code}", answers, dismissal="Close") in answers:
            QApplication.clipboard().setText(code)


def _read(path: Path, layer: str | None, without: Collection[str]) -> _File:
    layers = sources.layer_names(path) if layer is None else []
    return path, layers, sources.read_any_file(path, layers[0] if layers else layer, without)


def _check_files_fit(
    document: Document, target: str | None, additions: dict[str, Any], files: list[_File]
) -> None:
    values: dict[str, Any] = {}
    for path, _, found in files:
        key = (target if len(files) == 1 else None) or sources.input_named(path)
        if isinstance(found, Pasted) and key is None:
            raise InputError("Which input it is has yet to be asked.")
        values |= matrix_fields(key or "", found) if isinstance(found, Pasted) else found
    check_fit(document, values | additions)


def _has_weights(values: Mapping[str, Any]) -> bool:
    """Whether it is a document, or lacks only its input and head count."""
    return set(sources.lacking(values)) <= {"x", "num_heads"}
