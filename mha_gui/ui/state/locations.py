"""Where files go: the recent ones, a suggested name, and the dialog that asks."""

import re
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from mha_gui.ui.state.history import Sheet
from mha_gui.ui.state.preferences import settings

_MOST_RECENT = 10


def recent_files() -> list[Path]:
    stored = settings().value("recent_files", [], list)
    return [Path(name) for name in stored] if isinstance(stored, list) else []


def remember(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    settings().setValue("recent_files", [str(each) for each in paths][:_MOST_RECENT])


def last_folder() -> Path:
    return next((path.parent for path in recent_files() if path.parent.is_dir()), Path.cwd())


def file_stem(sheet: Sheet) -> str:
    """A name for a file made from this sheet."""
    return (
        sheet.path.stem
        if sheet.path
        else re.sub(r"\W+", "-", sheet.name.lower()).strip("-")[:60] or "untitled"
    )


def ask_save_path(parent: QWidget, title: str, suggestion: Path, filters: dict[str, str]) -> Path | None:
    """`filters` maps each suffix to its description. A name typed without one gets the chosen filter's."""
    dialog = QFileDialog(parent, title, str(suggestion))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(filters.values()))
    dialog.selectNameFilter(filters[suggestion.suffix.lower()])
    # The dialog adds the suffix itself, so that it asks before overwriting the file that is really meant.
    dialog.setDefaultSuffix(suggestion.suffix)
    suffixes = {description: suffix for suffix, description in filters.items()}
    dialog.filterSelected.connect(lambda description: dialog.setDefaultSuffix(suffixes[description]))
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path
