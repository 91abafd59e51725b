"""Settings that outlive a run and apply to every window."""

from functools import cache
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal

TEXT_SIZES = (80, 90, 100, 115, 130, 150, 175, 200)


def settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "mha-gui", "mha-gui")


class Preferences(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.decimals: int = _stored("decimals", 4, tuple(range(9)))
        self.text_size: int = _stored("text_size", 100, TEXT_SIZES)
        self.appearance: str = _stored("appearance", "system", ("system", "light", "dark"))

    def set(self, name: str, value: int | str) -> None:
        setattr(self, name, value)
        settings().setValue(name, value)
        self.changed.emit()


@cache
def preferences() -> Preferences:
    return Preferences()


def _stored(name: str, default: Any, choices: tuple[Any, ...]) -> Any:
    text = str(settings().value(name))
    return next((choice for choice in choices if str(choice) == text), default)
