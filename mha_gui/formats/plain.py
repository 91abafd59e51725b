"""A block of numbers as spreadsheets put it on the clipboard."""

import msgspec

from mha_gui.basics.arrays import Array
from mha_gui.basics.progress import Progress, unwatched


def tab_separated(values: Array, progress: Progress = unwatched) -> str:
    lines = []
    for row, numbers in enumerate(values):
        progress(row / len(values), "Copying")
        # The JSON encoder writes the shortest exact text of a float ten times faster than repr.
        line = msgspec.json.encode((numbers + 0.0).tolist())[1:-1] + b","
        lines.append(line.replace(b".0,", b",")[:-1].replace(b",", b"\t"))
    return b"\n".join(lines).decode()
