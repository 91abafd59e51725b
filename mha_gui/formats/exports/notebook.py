"""A trace as a notebook shows it: the exported web page, in a frame."""

import subprocess
import sys
import tempfile
from html import escape
from pathlib import Path

from mha_gui.basics.errors import InputError
from mha_gui.document.trace import Trace
from mha_gui.formats.exports import export


def framed_page(trace: Trace) -> str:
    """Another process draws it: Qt, once started here without a display, could never open a window."""
    with tempfile.TemporaryDirectory() as folder:
        source, page = Path(folder, "trace.npz"), Path(folder, "trace.html")
        try:
            export(trace, source)
        except InputError as error:
            return f"<p>{escape(str(error))}</p>"
        command = [sys.executable, "-m", "mha_gui", "export", str(source), str(page)]
        drawn = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if drawn.returncode:
            return f"<p>{escape(drawn.stderr)}</p>"
        style = "width: 100%; height: 720px; border: 0; resize: vertical"
        return (
            f'<div><iframe title="mha-gui" sandbox="allow-scripts" style="{style}" '
            f'srcdoc="{escape(page.read_text("utf-8"))}"></iframe></div>'
        )
