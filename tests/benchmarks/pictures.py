"""From an edit to the repainted window, with each layer of each preset open in turn. A frame is 16.7 ms."""

from functools import partial

import numpy as np

from mha_gui.basics.cells import Region
from mha_gui.document.changes.continuing import predicts_next_token, with_word
from mha_gui.document.changes.edits import with_values
from mha_gui.formats.presets import EXERCISES, presets
from tests.benchmarks.timing import medians, print_header, print_row
from tests.benchmarks.windows import benchmark_window, finished


def edit(window, random):
    """Sets a random cell of one of the open layer's inputs, or of the document's first if it has none."""
    session = window.session
    inputs = [step for step in session.layer.part.steps.values() if step.key and step.title]
    step = random.choice(inputs or list(session.document.inputs.values()))
    row, column = (int(random.integers(size)) for size in (1, *step.shape)[-2:])
    region = Region(step.name, range(row, row + 1), range(column, column + 1))
    assert session.edit("Edit", partial(with_values, region=region, values=random.normal()))
    finished(window)


def append(window, document):
    """Appends a token to the preset's text, and takes it away again: two repaints."""
    for each in (with_word(document, document.tokens[0]), document):
        window.session.edit("Append Token", each)
        finished(window)


def main():
    print_header("Preset", "Edit, median layer", "Edit, slowest layer", "A token appended")
    random = np.random.default_rng(0)
    for preset in presets():
        if preset.group == EXERCISES or not (document := preset.load()).has_layers:
            continue
        with benchmark_window(document) as window:
            token, times = "", {}
            if predicts_next_token(document):
                token = f"{medians(partial(append, window, document), rounds=2)[0] / 2:.1f} ms"
            for path, layer in document.parts.items():
                window.session.open_layer(path)
                times[f"{layer.type} {path}"] = medians(partial(edit, window, random), rounds=2)[0]
        slowest = max(times, key=times.get)
        median = np.median(list(times.values()))
        print_row(preset.title, f"{median:.1f} ms", f"{times[slowest]:.1f} ms ({slowest})", token)


if __name__ == "__main__":
    main()
