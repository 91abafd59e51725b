"""python -m tests.ui.long_walk STEPS [SEED] [--no-models]: the random walk, in a process of its own."""

import gc
import os
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import psutil
from PySide6.QtCore import QtMsgType, qInstallMessageHandler

from mha_gui.ui import process


def main(steps, seed=0, models=True):
    faults = []

    def note_qt_warning(kind, _context, message):
        if kind != QtMsgType.QtDebugMsg and "This plugin does not support" not in message:
            faults.append(message)

    process.dedicate()  # as `mha-gui` does, before the window's modules load
    from mha_gui.ui import app
    from tests.ui.endurance import Walk

    warnings.simplefilter("error")
    qInstallMessageHandler(note_qt_warning)
    sys.excepthook = lambda *error: faults.append("".join(traceback.format_exception(*error)))
    sys.unraisablehook = lambda error: faults.append(f"{error.exc_value!r} in {error.object!r}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(dict.fromkeys(["XDG_CONFIG_HOME", "XDG_DATA_HOME", "HF_HUB_CACHE"], folder))
        os.environ.update(HF_HUB_OFFLINE="1", QT_QPA_PLATFORM="offscreen")
        walk, memory, sizes = (
            Walk(app.open_window(), Path(folder), seed, models=models),
            psutil.Process().memory_info,
            [],
        )
        gc.freeze()  # as it does once its window is open
        for step in range(1, steps + 1):
            try:
                walk.step()
            except Exception:
                faults.append(traceback.format_exc())
            if faults:
                sys.exit(f"Step {step} failed.\n" + "\n".join(faults))
            sizes.append(memory().rss / 1e6)
            if step % 1000 == 0:
                print(f"step {step}: {sizes[-1]:.0f} MB, at most {max(sizes[-1000:]):.0f} MB", flush=True)


if __name__ == "__main__":
    main(*map(int, filter(str.isdigit, sys.argv[1:])), models="--no-models" not in sys.argv)
