"""A block of numbers as spreadsheets put it on the clipboard."""

from mha_gui.formats.copy_as import tab_separated

__all__ = ["tab_separated"]
