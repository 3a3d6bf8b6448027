"""recheck against LLVM's scripts and against the compilers alone."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from benchmark.measure import (
    Cost,
    Row,
    cost_row,
    measure,
    median_wall,
    seconds,
    speedup_row,
    verdict,
)
from benchmark.tests import SINGLE_TESTS, Test, around_median, copied_commands
from benchmark.workbench import SHAPES, Workbench, in_turns

COLD = "update --no-verify"
# For each generator: how many times faster than its script, and how many times the bare commands.
TARGETS: dict[str, tuple[float, float | None]] = {
    "opt": (4, 0.65),
    "analyze": (1.8, 1.15),
    "cc": (1.3, None),
    "mca": (4, 1.15),
    "mc": (100, None),
    "known-bits": (1, None),
}
# llvm-mc's script starts the tool for each line, so a few tests of about this size stand for it.
MC_LINES = 500
# `runs add` copies the lines of the first to the second.
PROCESSORS = ("gfx1100", "gfx1200")


@dataclass(frozen=True)
class Race:
    """Cold runs over the same tests."""

    ours: list[Cost]
    wall: float
    without_forks: float
    bare: float
    # The scripts' time in each turn.
    turns: list[float]

    @property
    def scripts(self) -> float:
        return sum(self.turns)

    def against_bare(self, what: str, target: float | None) -> Iterator[Row]:
        yield cost_row(f"{what}: cold, against the bare commands", self.wall, self.bare, target)
        yield cost_row("The same without forking", self.without_forks, self.bare, None)
        own = sum(cost.own_cpu for cost in self.ours)
        total = own + sum(cost.children_cpu for cost in self.ours)
        times, goal = f"{seconds(own)} of {seconds(total)}", verdict("under 5%", own < total / 20)
        yield "recheck's own CPU time in the first", times, f"{own / total:.1%}", goal


class Rows:
    """Each long run happens once, however many rows need it."""

    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
        self.runs_scripts = bool({"script", "warm"} & {*bench.options.rows})
        self.sample = bench.plain("llc", "mir")[: bench.options.tests]

    def race(self, name: str, tests: Sequence[Test]) -> Race:
        bench, ours, bare, scripts = self.bench, [], 0.0, []
        start_up, other = bench.start_up(name, tests), f"{name}-afresh"
        afresh = bench.start_up(other, tests)
        for turn in in_turns(tests):
            ours.append(bench.recheck(COLD, bench.stale_copy(name, turn), name))
            afresh += bench.recheck(COLD, bench.stale_copy(other, turn), other, forks=False).wall
            bare += bench.bare_commands(turn)
            scripts.append(bench.scripts_on(turn) if self.runs_scripts else 0.0)
        return Race(ours, start_up + sum(cost.wall for cost in ours), afresh, bare, scripts)

    @functools.cached_property
    def cold(self) -> Race:
        return self.race("llc", self.sample)

    def alike(self, name: str, tests: Sequence[Test]) -> Row:
        ours, theirs = self.bench.work / name, self.bench.work / "theirs"
        same = sum((ours / t.path).read_bytes() == (theirs / t.path).read_bytes() for t in tests)
        return f"{name}: tests that both wrote alike", "", f"{same} of {len(tests)}", ""

    def warm_check(self, name: str, tests: Sequence[Test]) -> float:
        folder = self.bench.stale_copy(name, tests)
        self.bench.recheck(COLD, folder, name)
        check = functools.partial(self.bench.recheck, "check", folder, name)
        check()
        return median_wall(5, check)

    def bare(self) -> Iterator[Row]:
        yield from self.cold.against_bare(f"llc and MIR, {len(self.sample)} tests", 0.85)

    def script(self) -> Iterator[Row]:
        pair = self.cold.wall, self.cold.scripts
        yield speedup_row("Cold, against update_any_test_checks.py", [pair], 1.8)
        yield self.alike("llc", self.sample)

    def verify(self) -> Iterator[Row]:
        cold = self.cold.wall
        # llc's output is cached by now, so the two runs differ by judging alone.
        without, judged = (
            self.bench.recheck(words, self.bench.stale_copy("llc", self.sample), "llc").wall
            for words in (COLD, "update")
        )
        added = judged - without
        goal = verdict("at most 20%", added / cold <= 0.2)
        yield "Judging every test", seconds(added), f"adds {added / cold:.0%} to cold", goal

    def warm(self) -> Iterator[Row]:
        scripts = self.cold.scripts
        pair = self.warm_check("llc", self.sample), scripts
        yield speedup_row("Warm `check`, against update_any_test_checks.py", [pair], 500)

    def single(self) -> Iterator[Row]:
        pairs = []
        for test in around_median(self.sample):
            theirs = median_wall(5, functools.partial(self.bench.script_on, test))
            check = functools.partial(self.bench.recheck, "check", self.bench.work / "one", "one")
            check()
            pairs.append((median_wall(21, check), theirs))
        yield speedup_row("One median test, warm, against its script", pairs, 15)

    def wide(self) -> Iterator[Row]:
        def cold(test: Test) -> Cost:
            # The tools and lit's configuration are known, as they are after any earlier run.
            folder = self.bench.stale_copy("wide", [test])
            with (folder / test.path).open("a") as file:
                file.write(f"!run{next(runs)} = !{{}}\n" if test.generator == "llc" else "")
            return self.bench.recheck(COLD, folder, "wide", cores=2)

        runs = iter(range(1 << 30))
        tests = around_median([test for test in self.bench.wide() if test.generator == "llc"])
        self.bench.start_up("wide", tests)
        pairs = [
            (
                median_wall(3, functools.partial(cold, test)),
                median_wall(3, functools.partial(self.bench.script_on, test, 2)),
            )
            for test in tests
        ]
        yield speedup_row("One edited test of ten or more RUN lines, 2 cores", pairs, 2)

    def memory(self) -> Iterator[Row]:
        tests = [test for test in self.bench.everything if test.generator in ("llc", "mir")]
        by_size = sorted(tests, key=lambda test: -test.size)
        # The peak depends on the largest tests at hand, so both runs have those.
        largest = len(by_size) // 100
        for tests in (by_size[:largest] + by_size[largest::4], by_size):
            peak = self.bench.recheck(COLD, self.bench.stale_copy("llc", tests), "llc").peak_mb
            what = f"Peak memory over {len(tests)} tests"
            yield what, "", f"{peak:.0f} MB", verdict("under 300 MB", peak < 300)

    def large(self) -> Iterator[Row]:
        size = max(test.size for test in self.bench.everything)
        for shape in SHAPES:
            one, ten = (self.bench.made_up(shape, times * size) for times in (1, 10))
            yield (
                f"{shape}: {10 * size / 1e6:.0f} MB against {size / 1e6:.1f} MB",
                f"{seconds(ten.wall)} against {seconds(one.wall)}",
                f"{ten.wall / one.wall:.1f} times; {ten.peak_mb:.0f} against {one.peak_mb:.0f} MB",
                "",
            )

    def runs(self) -> Iterator[Row]:
        bench, (old, new) = self.bench, PROCESSORS
        ours, bare, count = 0.0, 0.0, 0
        tests = [test for test in bench.plain("llc", "mir") if copied_commands(test, old, new)]
        for turn in in_turns(tests[: bench.options.tests]):
            folder = bench.stale_copy("runs", turn)
            bench.recheck("update", folder, "runs")
            add = f"runs add --where mcpu={old} --set mcpu={new}"
            ours += bench.recheck(add, folder, "runs").wall
            copies = [replace(test, commands=copied_commands(test, old, new)) for test in turn]
            bare += bench.bare_commands(copies)
            count += len(turn)
        if count:
            what = f"`runs add` of {new} to {count} tests, warm, against the new commands"
            yield cost_row(what, ours, bare, 1.3)
        tests = [test for test in bench.everything if test.generator in ("llc", "mir")]
        listing = [bench.options.recheck, "runs", "list", "@list"]
        wall = median_wall(5, functools.partial(measure, listing, bench.stale_copy("all", tests)))
        goal = verdict("at most 1 s", wall <= 1)
        yield f"`runs list` of {len(tests)} tests", seconds(wall), "", goal

    def before(self) -> Iterator[Row]:
        bench, ours, bare = self.bench, 0.0, 0.0
        if not bench.options.old:
            return
        tests = bench.plain("llc", "mir", "opt")[: bench.options.tests]
        for turn in in_turns(tests):
            folder, old = bench.stale_copy("before", turn), bench.options.old
            # This caches the old outputs alone.
            bench.recheck(f"{COLD} --check --before={old}", folder, "before")
            ours += bench.recheck(f"report --before={old}", folder, "before").wall
            bare += bench.bare_commands(turn)
        what = f"`report --before` of {len(tests)} tests, against the new compiler's commands"
        yield cost_row(what, ours, bare, 1.2)

    def generator(self, name: str) -> Iterator[Row]:
        tests = self.bench.plain(name)[: self.bench.options.tests]
        if name == "mc":
            tests = sorted(tests, key=lambda test: abs(test.lines - MC_LINES))[:SINGLE_TESTS]
        if not tests:
            return
        race, (speedup, cost) = self.race(name, tests), TARGETS[name]
        what = f"{name}, {len(tests)} tests"
        yield from race.against_bare(what, cost)
        if not self.runs_scripts:
            return
        yield speedup_row(f"{what}: cold, against the script", [(race.wall, race.scripts)], speedup)
        if name == "mc":
            # One test is quicker than loading lit's configuration, which happens once for a build.
            pairs = [(own.wall, script) for own, script in zip(race.ours, race.turns, strict=True)]
            yield speedup_row(f"{what}: the same for one, once lit has been asked", pairs, speedup)
        yield self.alike(name, tests)
        pair = self.warm_check(name, tests), race.scripts
        yield speedup_row(f"{what}: warm `check`, against the script", [pair], 200)
