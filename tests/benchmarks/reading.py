"""Pasting and opening a 768 x 768 matrix, against numpy.loadtxt on the same numbers as CSV."""

import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from mha_gui.formats.pasted import read_any
from mha_gui.formats.sources import read_any_file


def forms(rows):
    """Each form's name and text."""
    header = "".join(f",d{i}" for i in range(len(rows[0])))
    csv = "\n".join(",".join(row) for row in rows)
    yield "CSV", csv
    yield "spreadsheet copy", csv.replace(",", "\t").replace("\n", "\r\n")
    yield "CSV with labels", header + "".join(f"\nword{i},{','.join(row)}" for i, row in enumerate(rows))
    yield "semicolons, decimal commas", csv.replace(",", ";").replace(".", ",")
    yield "Python assignment", "w_q = [" + ",\n".join(f"[{', '.join(row)}]" for row in rows) + "]"


def main():
    matrix = np.random.default_rng(0).normal(size=(768, 768))
    print("| 768 x 768 as | Digits | numpy.loadtxt | Paste | Open |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        plain, path = Path(folder, "plain.csv"), Path(folder, "matrix.txt")
        for digits in (4, 17):
            rows = [[f"{value:.{digits}g}" for value in row] for row in matrix.tolist()]
            plain.write_text("\n".join(",".join(row) for row in rows))
            for name, text in forms(rows):
                path.write_text(text, newline="")
                jobs = (
                    partial(np.loadtxt, plain, delimiter=","),
                    partial(read_any, text),
                    partial(read_any_file, path),
                )
                rounds = [[timeit.timeit(job, number=1) for job in jobs] for _ in range(5)]
                baseline, paste, opening = np.min(rounds, axis=0)
                print(
                    f"| {name} | {digits} | {baseline * 1000:.0f} ms "
                    f"| {paste / baseline:.2f}x | {opening / baseline:.2f}x |"
                )


if __name__ == "__main__":
    main()
