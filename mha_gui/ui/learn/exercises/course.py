"""The exercises that ship with the program, and which of them have been solved."""

from mha_gui.formats.presets import EXERCISES, Preset, presets
from mha_gui.ui.state.preferences import settings


def course() -> list[Preset]:
    return [preset for preset in presets() if preset.group == EXERCISES]


def was_solved(preset: Preset) -> bool:
    return settings().contains(_key(preset))


def remember_solved(preset: Preset) -> None:
    settings().setValue(_key(preset), True)


def _key(preset: Preset) -> str:
    return "solved/" + preset.path.stem.partition("-")[2]  # without its number, which may change
