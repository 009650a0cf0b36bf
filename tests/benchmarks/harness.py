"""Time contenders on the same work, each run in a new process, interleaved."""

import statistics
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from time import perf_counter


@dataclass
class Case:
    """One piece of work. The first contender is ours.

    A contender is a picklable function of no arguments. It does its own imports and set-up, times
    only the work, and returns ``(seconds, evidence)``; the evidence shows that the work was done.
    """

    title: str
    contenders: dict


def seconds(work, repeats=1):
    """The median time of `work()`, and its last result."""
    times = []
    for _ in range(repeats):
        start = perf_counter()
        result = work()
        times.append(perf_counter() - start)
    return statistics.median(times), result


def in_new_process(function):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function).result()


def run(case, repeats):
    """Print a Markdown row for each contender: median time, and that time over ours."""
    runs = {name: [] for name in case.contenders}
    for _ in range(repeats):
        for name, function in case.contenders.items():
            runs[name].append(in_new_process(function))
    medians = {name: statistics.median(time for time, _ in found) for name, found in runs.items()}
    ours = next(iter(medians.values()))
    for name, median in medians.items():
        evidence = runs[name][-1][1]
        print(f"| {case.title} | {name} | {median:.4g} s | {median / ours:.2f} | {evidence} |")
    return medians
