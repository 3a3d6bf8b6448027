"""One recheck binary against another, in turns."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Callable, Iterator, Sequence

from benchmark.measure import Cost, Row, cost_row
from benchmark.tests import Test, around_median
from benchmark.workbench import SHAPES, Workbench, in_turns

TOLERANCE = 1.05


def compare(bench: Workbench, other: str) -> Iterator[Row]:
    sample = bench.plain("llc", "mir")[: bench.options.tests]
    binaries = {"new": str(bench.options.recheck), "old": other}
    peaks: list[list[float]] = []
    empty_caches = (f"empty{number}" for number in itertools.count())

    def run(side: str, words: str, tests: Sequence[Test] = (), cache: str = "") -> Cost:
        folder = bench.stale_copy(side, tests) if tests else bench.work / side
        return bench.recheck(words, folder, cache or side, binary=binaries[side])

    def medians(repeats: int, once: Callable[[str], Cost]) -> list[float]:
        times = [[once(side).wall for side in binaries] for _ in range(repeats)]
        return [statistics.median(column) for column in zip(*times, strict=True)]

    def row(what: str, pairs: Sequence[Sequence[float]]) -> Row:
        new, old = (sum(column) for column in zip(*pairs, strict=True))
        return cost_row(what, new, old, TOLERANCE)

    def over_sample(words: str) -> list[list[float]]:
        costs = [[run(side, words, turn) for side in binaries] for turn in in_turns(sample)]
        peaks.extend([cost.peak_mb for cost in turn] for turn in costs)
        return [[cost.wall for cost in turn] for turn in costs]

    def warm(tests: Sequence[Test], repeats: int) -> list[float]:
        for side in binaries:
            run(side, "update", tests)
            run(side, "check")
        return medians(repeats, lambda side: run(side, "check"))

    def wide(test: Test) -> list[float]:
        return medians(3, lambda side: run(side, "update --no-verify", [test], next(empty_caches)))

    def large(shape: str, size: int) -> list[float]:
        return medians(3, lambda side: bench.made_up(shape, size, binaries[side]))

    cold, judged = over_sample("update --no-verify"), over_sample("update")
    yield row("Cold", cold)
    yield row("Cold, and then judged", cold + judged)
    new, old = (statistics.mean(column) for column in zip(*peaks, strict=True))
    yield "Peak memory, mean of those turns", "", f"{new:.1f} MB against {old:.1f} MB", ""
    yield row("Warm `check`", [warm(sample, 21)])
    yield row("One median test, warm", [warm([test], 41) for test in around_median(sample)])
    yield row("One test of ten or more RUN lines, cold", [*map(wide, around_median(bench.wide()))])
    size = max(test.size for test in bench.everything)
    for shape in SHAPES:
        yield row(f"{shape}: {10 * size / 1e6:.0f} MB", [large(shape, 10 * size)])
