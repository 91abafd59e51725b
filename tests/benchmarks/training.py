"""How surely each optimizer reaches a reachable target, and how smoothly training plays in the window."""

import statistics
import time

import numpy as np

from mha_gui.document.trace import compute
from mha_gui.learning.optimizers import METHODS
from mha_gui.learning.training import Outcome, Training, parameters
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
    training = Training(document, method=method)
    while training.outcome is None and training.steps < MOST_STEPS:
        training.step()
    return training.steps if training.outcome is Outcome.REACHED else None


def play(tokens, width, heads):
    """Frames a second, and the longest time in ms for which the window took no input."""
    from PySide6.QtCore import QEventLoop, QTimer

    from tests.ui.driving import command, find, settled

    target = compute(plain_document(tokens, width, heads, seed=1)).output
    with benchmark_window(plain_document(tokens, width, heads, expected_output=target)) as window:
        command(window, "Train the Weights")
        find(settled(window), "optimizer").setCurrentText("Adam")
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
    for method, (title, _) in METHODS.items():
        steps = [count for document in documents if (count := steps_to_reach(document, method))]
        print_row(title, f"{len(steps)} of {len(documents)}", f"{statistics.median(steps):.0f}")
    print()
    print_header("Tokens, width, heads", "Frames a second", "Longest wait for input")
    for sizes in ((30, 32, 4), (30, 32, 32), (128, 512, 8), (512, 768, 12)):
        rate, wait = play(*sizes)
        print_row(", ".join(map(str, sizes)), f"{rate:.0f}", f"{wait:.0f} ms")


if __name__ == "__main__":
    main()
