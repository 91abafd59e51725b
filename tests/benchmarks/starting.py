"""Start-up and each subcommand, as whole processes, beside the least that any such program costs."""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import mha_gui
from mha_gui.document.trace import compute
from mha_gui.formats import documents
from tests.benchmarks.timing import medians, print_header, print_row
from tests.examples import plain_document

PAINT_AND_EXIT = "\nfor _ in range(3): QApplication.processEvents()\nimport os; os._exit(0)"
EMPTY = """
from PySide6.QtWidgets import QApplication
import pyqtgraph
pyqtgraph.mkQApp()
view = pyqtgraph.GraphicsView()
view.resize(1440, 900)
view.show()"""
OURS = """
import mha_gui.cli.window
from mha_gui.ui import process
process.dedicate()
from mha_gui.ui.launch import launch
from PySide6.QtWidgets import QApplication
launch(block=False).resize(1440, 900)"""


def main():
    compileall.compile_dir(Path(mha_gui.__file__).parent, quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folders = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), name)
        environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, **folders}

        def process(*words):
            command = [sys.executable, *map(str, words)]
            return lambda: subprocess.run(command, env=environment, capture_output=True, check=True)

        print_header("Process", "Time", "Beside", "Time", "Ratio")

        def compare(title, ours, other_title, other):
            first, second = medians(ours, other, rounds=3, repeats=2)
            print_row(title, f"{first:.0f} ms", other_title, f"{second:.0f} ms", f"{first / second:.2f}")

        windows = [process("-c", script + PAINT_AND_EXIT) for script in (OURS, EMPTY)]
        compare("Start to the painted window", windows[0], "an empty pyqtgraph window", windows[1])
        for size in ((30, 32, 4), (512, 768, 12)):
            document, file, result = plain_document(*size), folder / "document.npz", folder / "result.npy"
            output = compute(document).output
            documents.save(document.replace(expected_output=output), file)
            np.save(result, output)
            loading = process("-c", f"import numpy; dict(numpy.load({str(file)!r}))")
            for command, *rest in (
                ["compute"],
                ["check", result],
                ["export", folder / "out.png"],
                ["fit", "--save", folder / "out.npz"],
            ):
                title = f"`{command}` at {', '.join(map(str, size))}"
                compare(
                    title, process("-m", "mha_gui", command, file, *rest), "NumPy loading the file", loading
                )


if __name__ == "__main__":
    main()
