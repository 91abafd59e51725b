"""The window, on Qt and pyqtgraph."""

# pyqtgraph picks PyQt6 if it is installed, unless PySide6 is imported first.
import PySide6  # noqa: F401
