"""What the benchmarks share."""

import statistics
import time


def medians(*jobs, rounds=5, repeats=8):
    """Each job's median time in ms. They take turns, so that a busy moment hits all of them alike."""
    times = [[] for _ in jobs]
    for _ in range(rounds):
        for job, taken in zip(jobs, times, strict=True):
            job()
            for _ in range(repeats):
                start = time.perf_counter()
                job()
                taken.append(1000 * (time.perf_counter() - start))
    return [statistics.median(taken) for taken in times]


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles):
    print_row(*titles)
    print_row(*["---"] * len(titles))
