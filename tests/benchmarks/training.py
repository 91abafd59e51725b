"""How surely each optimizer reaches a target, `fit` beside PyTorch, and how smoothly Play runs."""

import statistics
import time
from functools import partial
from importlib.util import find_spec
from timeit import timeit

import numpy as np

from mha_gui.document.lessons import OPTIMIZERS
from mha_gui.document.trace import compute
from mha_gui.formats.presets import presets
from mha_gui.learning.fitting.settings import Settings
from mha_gui.learning.fitting.start import parameters
from mha_gui.learning.fitting.training import Outcome, Training
from tests.benchmarks.timing import print_header, print_row
from tests.benchmarks.windows import benchmark_window
from tests.examples import plain_document, varied_document

MOST_STEPS = 3000
SECONDS_OF_PLAY = 4


def reachable_targets():
    """What a random layer gives, to four decimals, starting from other random weights."""
    for seed in range(20):
        teacher, rng = compute(varied_document(seed)), np.random.default_rng(seed + 100)
        names = parameters(teacher.document)
        start = {name: rng.normal(size=teacher.step(name).shape) for name in names}
        for step in ("output", "weights"):
            document = teacher.document.replace(**start, **{f"expected_{step}": teacher.step(step)})
            if Training(document).outcome is None:
                yield document


def steps_to_reach(document, method):
    training = Training(document, settings=Settings.of(document, optimizer=method), most_steps=MOST_STEPS)
    while training.outcome is None:
        training.step()
    return training.steps if training.outcome is Outcome.REACHED else None


def compare_with_pytorch():
    """The same steps on both sides, without reading the examples before or scoring them after."""
    import torch

    from tests.learning import references

    print_header("Preset", "Steps", "fit", "Eager PyTorch, float32", "Ratio", "float64", "Ratio")
    for title, reference in (
        ("Handwritten digits", references.digits),
        ("Continuing a repeated sequence", references.repeats),
    ):
        document = next(preset for preset in presets() if preset.title == title).load()
        steps = document.training["steps"]
        theirs = [partial(reference, dtype=dtype) for dtype in (torch.float32, torch.float64)]
        rounds = [[timeit(begin(document, steps), number=1) for begin in (fit, *theirs)] for _ in range(5)]
        ours, *others = 1000 * np.median(rounds, axis=0)
        cells = (text for time in others for text in (f"{time:.0f} ms", f"{ours / time:.2f}"))
        print_row(title, f"{steps:,}", f"{ours:.0f} ms", *cells)
    print()


def fit(document, steps):
    training = Training(document, settings=Settings.of(document, steps=steps + 1))  # the last would score
    return lambda: [training.step() for _ in range(steps)]


def play(document):
    """Frames a second, and the longest time in ms for which the window took no input."""
    from PySide6.QtCore import QEventLoop, QTimer

    from tests.ui.driving import command, find, settled

    with benchmark_window(document) as window:
        command(window, "Train the Weights")
        settled(window)
        frames, beats, loop = [], [], QEventLoop()
        window.session.document_changed.connect(lambda: frames.append(time.perf_counter()))
        heartbeat = QTimer(interval=1)
        heartbeat.timeout.connect(lambda: beats.append(time.perf_counter()))
        heartbeat.start()
        QTimer.singleShot(1000 * SECONDS_OF_PLAY, loop.quit)
        find(window, "train_play").click()
        loop.exec()
        heartbeat.stop()
        window.session.settle()
    # The first steps are slow on purpose, so that they can be followed.
    return 1 / statistics.median(np.diff(frames[len(frames) // 2 :])), 1000 * np.diff(beats).max()


def main():
    documents = list(reachable_targets())
    print_header("Optimizer", f"Reached within {MOST_STEPS:,} steps", "Median steps")
    for method, title in OPTIMIZERS.items():
        steps = [count for document in documents if (count := steps_to_reach(document, method))]
        print_row(title, f"{len(steps)} of {len(documents)}", f"{statistics.median(steps):.0f}")
    print()
    if find_spec("torch"):
        compare_with_pytorch()
    played = {preset.title: preset.load() for preset in presets() if preset.load().training}
    for sizes in ((30, 32, 4), (30, 32, 32), (128, 512, 8), (512, 768, 12)):
        target = compute(plain_document(*sizes, seed=1)).output
        document = plain_document(*sizes, expected_output=target, training={"optimizer": "adam"})
        played["{} tokens, width {}, {} heads".format(*sizes)] = document
    print_header("Playing", "Frames a second", "Longest wait for input")
    for title, document in played.items():
        rate, wait = play(document)
        print_row(title, f"{rate:.0f}", f"{wait:.0f} ms")


if __name__ == "__main__":
    main()
