"""Runs recheck, LLVM's scripts and the bare commands on stale copies of a tree's tests."""

from __future__ import annotations

import argparse
import shlex
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmark.measure import Cost, measure
from benchmark.tests import SCRIPTS, Test, find_tests, made_up, spoiled

TURNS = 10
WITHOUT_FORKS = ("env", "RECHECK_NO_FORK=1")
WIDE_RUN_LINES = 10
SHAPES = ("Assembly, short functions", "Assembly, one function", "MIR, one function")
SITE_FILES = {"llvm": "test/lit.site.cfg.py", "clang": "tools/clang/test/lit.site.cfg.py"}
# The build's own configuration, for tests in another folder.
SITE_CONFIGURATION = """import os
lit_config.load_config(config, {site!r})
config.test_source_root = os.path.dirname(__file__)
"""


def in_turns(tests: Sequence[Test]) -> list[Sequence[Test]]:
    """A margin can be smaller than a shared machine's drift over a minute, so rivals take turns."""
    return [tests[turn::TURNS] for turn in range(min(TURNS, len(tests)))]


def configure_lit(tree: Path, folder: Path) -> None:
    """Gives a folder for copies of a tree's tests that tree's lit configuration."""
    for file in tree.glob("*/test/**/lit.local.cfg"):
        copy = folder / file.relative_to(tree)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    for project, site in SITE_FILES.items():
        if (folder / project / "test").exists():
            text = SITE_CONFIGURATION.format(site=str(tree / "build" / site))
            (folder / project / "test/lit.site.cfg.py").write_text(text)


class Workbench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options = options
        self.work = work
        self.everything = find_tests(options.tree)
        self.build: Path = options.tree / "build"
        self.uses_lit = (self.build / "bin/llvm-lit").exists() and not options.no_lit_config
        # The scripts keep their compiled modules, outside the tree. recheck's lit writes none, so
        # with this variable it would compile Python's own library in every run.
        self.python = ["env", f"PYTHONPYCACHEPREFIX={work}/bytecode", sys.executable]

    def plain(self, *generators: str) -> list[Test]:
        return [test for test in self.everything if test.commands and test.generator in generators]

    def wide(self) -> list[Test]:
        tests = [t for t in self.plain("llc", "mir") if len(t.commands or ()) >= WIDE_RUN_LINES]
        return tests or sys.exit(f"no test has {WIDE_RUN_LINES} RUN lines; leave out `wide`")

    def stale_copy(self, name: str, tests: Sequence[Test]) -> Path:
        """A folder whose `list` names these tests. Its lit configuration is written only once."""
        tree, folder = self.options.tree, self.work / name
        if not folder.exists():
            folder.mkdir()
            if self.uses_lit:
                configure_lit(tree, folder)
        for test in tests:
            (folder / test.path).parent.mkdir(parents=True, exist_ok=True)
            (folder / test.path).write_bytes(spoiled((tree / test.path).read_bytes()))
        (folder / "list").write_text("".join(f"{test.path}\n" for test in tests))
        return folder

    def recheck(
        self,
        words: str,
        folder: Path,
        cache: str,
        cores: int | None = None,
        binary: str = "",
        forks: bool = True,
    ) -> Cost:
        """`cache` names a cache, which is empty the first time."""
        flags = [f"--jobs={cores or self.options.jobs}", f"--cache-dir={self.work}/cache-{cache}"]
        flags += [f"--llvm-bin={self.build}/bin"] if self.uses_lit else []
        program = [*([] if forks else WITHOUT_FORKS), binary or self.options.recheck]
        return measure([*program, *words.split(), *flags, "@list"], folder, cores)

    def start_up(self, name: str, tests: Sequence[Test]) -> float:
        """What one cold run pays once, for lit's configuration: this shard holds no test."""
        words = f"update --no-verify --shard=1/{1 << 60}"
        return self.recheck(words, self.stale_copy(name, tests), name).wall

    def script_on(self, test: Test, cores: int | None = None) -> Cost:
        command = [*self.python, self.options.utils / SCRIPTS[test.generator], test.path]
        return measure(command, self.stale_copy("one", [test]), cores)

    def scripts_on(self, tests: Sequence[Test]) -> float:
        utils = self.options.utils
        command = [*self.python, utils / "update_any_test_checks.py", "--utc-dir", utils]
        folder = self.stale_copy("theirs", tests)
        return measure([*command, f"--jobs={self.options.jobs}", "@list"], folder).wall

    def bare_commands(self, tests: Sequence[Test]) -> float:
        folder = self.stale_copy("bare", tests)
        largest_first = sorted(tests, key=lambda test: -test.size)
        commands = [command for test in largest_first for command in test.commands or ()]
        (folder / "commands").write_text("\0".join(commands), "latin1")
        xargs = ["xargs", "-0", "-a", "commands", "-n1", f"-P{self.options.jobs}", "sh", "-c"]
        return measure(xargs, folder).wall

    def made_up(self, shape: str, size: int, binary: str = "") -> Cost:
        folder = Path(tempfile.mkdtemp(dir=self.work))
        for name, text in zip(("test.ll", "output"), made_up(shape, size), strict=True):
            (folder / name).write_text(text)
        (folder / "llc").write_text(f"#!/bin/sh\nexec cat {shlex.quote(str(folder))}/output\n")
        (folder / "llc").chmod(0o755)
        flags = ["--no-verify", "--no-cache", f"--llvm-bin={folder}"]
        return measure([binary or self.options.recheck, *flags, "test.ll"], folder)
