"""bench/harness.h for Python: sides that take turns, and the rows that compare them."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

BUDGET_SECONDS = 1.0
LEAST_REPEATS = 3
SAMPLE_SECONDS = 0.02


@dataclass
class Side:
    run: Callable[[], Any]
    prepare: Callable[[], Any] | None = None  # untimed, right before every run


def wait_until_idle() -> None:
    """OpenBLAS's workers spin for a while after a call, and would slow the next side."""
    for _ in range(200):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.001:
            return


def sample(side: Side, runs: int) -> float:
    """The mean seconds of so many runs."""
    wait_until_idle()
    run = side.run
    if side.prepare is None:
        began = time.perf_counter()
        for _ in range(runs):
            run()
        return (time.perf_counter() - began) / runs
    seconds = 0.0
    for _ in range(runs):
        side.prepare()
        began = time.perf_counter()
        run()
        seconds += time.perf_counter() - began
    return seconds / runs


def measure(*sides: Side) -> list[float]:
    """Each side's median seconds. The first round is a warm-up, unless a run takes a second."""
    first = [sample(side, 1) for side in sides]
    is_slow = max(first) > 1
    samples = [[seconds] if is_slow else [] for seconds in first]
    runs = [1 if is_slow else 1 + int(SAMPLE_SECONDS / sample(side, 3)) for side in sides]
    deadline = time.perf_counter() + BUDGET_SECONDS
    while len(samples[0]) < LEAST_REPEATS or time.perf_counter() < deadline:
        for side, count, taken in zip(sides, runs, samples, strict=True):
            taken.append(sample(side, count))
    return [statistics.median(taken) for taken in samples]


def print_row(case: str, peer: str, seconds: list[float], must: float = 0, aim: float = 0) -> None:
    """seconds is Yoke's and then the peer's."""
    unit, scale = ("s", 1) if min(seconds) >= 1 else ("ms", 1e3)
    if min(seconds) < 1e-3:
        unit, scale = "us", 1e6
    figures = [f"{value * scale:.4g}" for value in seconds]
    targets = [f"{target:g}" if target else "-" for target in (must, aim)]
    ratio = f"{seconds[1] / seconds[0]:.2f}"
    print(case, peer, *figures, unit, ratio, *targets, sep="\t", flush=True)
