"""GPT-2: a cold start to the first heatmap against transformers, and the window's memory at 512 tokens.

python -m tests.benchmarks.models
"""

import compileall
import gc
import importlib.util
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import mha_gui
from tests.benchmarks import windows  # noqa: F401 (it keeps the windows apart from the user's settings)
from tests.benchmarks.timing import print_header, print_row

MODEL = "openai-community/gpt2"
SENTENCE = "The cat ate the fish because it was"  # 8 tokens
LONG_TEXT = " ".join([SENTENCE] * 64)

OURS = """
import sys
from mha_gui.pretrained.api import model_reader
from mha_gui.ui.launch import model_window
layer = int(sys.argv[3])
window = model_window(model_reader(sys.argv[1], sys.argv[2], None, layer), layer)  # as mha-gui model does
from PySide6.QtWidgets import QApplication
canvas = window.attention.canvas
while canvas.picture is None or canvas.stale:
    QApplication.processEvents()
window.grab()
print(flush=True)
window.close()
"""
THEIRS = """
import sys, torch
from transformers import AutoModel, AutoTokenizer
ids = AutoTokenizer.from_pretrained(sys.argv[1])(sys.argv[2], return_tensors="pt")
model = AutoModel.from_pretrained(sys.argv[1], attn_implementation="eager")
with torch.no_grad():
    model(**ids, output_attentions=True).attentions[int(sys.argv[3])]
print(flush=True)
"""


def seconds_to_result(script, text, layer):
    """In a new process, up to the line that it prints. Offline, so that neither side waits for a server."""
    environment = {**os.environ, "HF_HUB_OFFLINE": "1"}
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", script, MODEL, text, str(layer)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment,
    ) as process:
        if not process.stdout.readline():
            raise SystemExit(f"This script failed:{script}")
        return time.perf_counter() - start


def cold_starts(rounds=3):
    compileall.compile_dir(Path(mha_gui.__file__).parent, quiet=1)  # as installing does, and did for theirs
    print_header("Tokens", "Layer", "To the painted window, s", "transformers, no picture, s", "Ratio")
    for tokens, text in ((8, SENTENCE), (512, LONG_TEXT)):
        for layer in (0, 11):
            times = [[seconds_to_result(side, text, layer) for side in (OURS, THEIRS)] for _ in range(rounds)]
            ours, theirs = map(statistics.median, zip(*times, strict=True))
            print_row(tokens, layer, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x")


def long_session():
    """Visit and edit every layer at 512 tokens, with the overview and both predictions kept up to date."""
    import resource

    from PySide6.QtWidgets import QApplication

    from mha_gui.ui.state.jobs import Worker

    window = mha_gui.show_model(MODEL, LONG_TEXT, block=False)
    session, turns = window.session, []
    gc.freeze()  # as a window does while it blocks

    def wait():
        while any(worker.busy for worker in window.findChildren(Worker)):
            start = time.perf_counter()
            time.sleep(0.002)
            QApplication.processEvents()
            turns.append(1000 * (time.perf_counter() - start))

    for block in session.sheet.model.blocks:
        session.open_layer(block.path)
        wait()
        session.layer.edit("Edit", lambda document: document.replace(w_q=document.w_q * 1.1))
        wait()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print_header(
        "Tokens", "Peak memory, MB", "Event loop while computing: 99th percentile, ms", "Longest, ms"
    )
    slow = statistics.quantiles(turns, n=100)[-1]
    print_row(session.document.num_queries, f"{peak / 1e6:.0f}", f"{slow:.0f}", f"{max(turns):.0f}")
    session.abandon(session.sheet)
    window.close()


def main():
    long_session()  # first, as it also downloads the model
    print()
    if importlib.util.find_spec("torch") and importlib.util.find_spec("transformers"):
        cold_starts()
    else:
        print("The cold start's comparison needs torch and transformers.")


if __name__ == "__main__":
    main()
