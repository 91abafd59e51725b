"""Every program at every size and precision. Run: python -m tests.checking.corpus [SEED]"""

import sys
from collections import Counter
from itertools import product

from mha_gui import check
from tests.checking.corpus import PRECISIONS, PROGRAMS, SIZES

COLUMNS = (
    "named",
    "unnamed",
    "wrongly named",
    "wrong called right",
    "right",
    "right called wrong",
    "no name",
)


def outcome(program, size, precision, seed=0):
    """One of COLUMNS. "no name" is the right answer for a stranger."""
    result, problem = program.run(size, precision, seed)
    diagnosis = check(result, **problem)
    if program.kind == "right":
        return "right" if diagnosis.match else "right called wrong"
    if diagnosis.match:
        return "wrong called right"
    if diagnosis.mistakes:
        # A mask mistake that blocks a whole row with -inf gives NaN too, and the report rightly says both.
        named = diagnosis.mistakes in ([program.kind], [program.kind, "blocked_row_nan"])
        return "named" if named else "wrongly named"
    return "no name" if program.kind == "stranger" else "unnamed"


def main(seed=0):
    counts = Counter()
    for program, size, precision in product(PROGRAMS, SIZES, PRECISIONS):
        found = outcome(program, size, precision, int(seed))
        counts.update([(precision, found), ("all", found)])
        if found not in ("named", "right", "no name"):
            print(f"{found}: {program} at {size} in {precision}", file=sys.stderr)
    print("| Precision |", " | ".join(COLUMNS), "|\n|", "--- | " * (len(COLUMNS) + 1))
    for precision in (*PRECISIONS, "all"):
        print(f"| {precision} |", " | ".join(str(counts[precision, column]) for column in COLUMNS), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
