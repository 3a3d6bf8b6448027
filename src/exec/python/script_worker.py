"""Runs the checkout's update scripts, and hands them the outputs that recheck already has."""

from __future__ import annotations

import contextlib
import functools
import glob
import importlib
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

from recheck_serve import Request, serve

Stages = list[list[str]]


@functools.cache
def load(script: str) -> CodeType | None:
    """The script's code, with the modules that it shares imported. `None` if it is not Python."""
    with open(script, "rb") as file:
        source = file.read()
    if source.startswith(b"#!") and b"python" not in source.split(b"\n", 1)[0]:
        return None
    folder = os.path.dirname(script)
    sys.path.insert(0, folder)
    for module in glob.glob(os.path.join(glob.escape(folder), "UpdateTestChecks", "[a-z]*.py")):
        # A script that needs a broken module will say so itself.
        with contextlib.suppress(Exception):
            importlib.import_module("UpdateTestChecks." + os.path.basename(module)[:-3])
    return compile(source, script, "exec")


def stages_of(words: list[str], names: set[str]) -> Stages:
    """A pipeline without what differs between a script's spelling of it and lit's."""
    stages: Stages = [[]]
    for before, word in zip(["|", *words], words):  # noqa: B905, RUF100
        if word == "|":
            stages.append([])
        elif before == "|":
            stages[-1].append(os.path.basename(word))
        elif word not in names and "-internal-isystem" not in (before, word):
            stages[-1].append(word)
    return stages


def replay(request: Request, counts: dict[str, int]) -> None:
    """From now on, a command whose output is known prints that instead of running."""
    test = request["test"]
    names = {test, request["path"], "<", "-", "-o", "-nostdsysteminc"}
    known = [(stages_of(words, names), file) for words, file in request["outputs"]]
    start = subprocess.Popen.__init__
    writers: dict[int, Stages] = {}

    def start_known(self: Any, args: Any, *rest: Any, **keywords: Any) -> None:
        stdin, stages = keywords.get("stdin"), []
        with contextlib.suppress(ValueError):
            words = shlex.split(args) if isinstance(args, str) else list(map(os.fsdecode, args))
            above = writers.get(id(stdin))
            if above or getattr(stdin, "name", None) == test or test in words:
                stages = (above or []) + stages_of(words, names)
        files = {file for own, file in known if own == stages}
        counts["replayed" if len(files) == 1 else "started"] += 1
        if len(files) == 1:
            args, keywords = ["cat", *files], {**keywords, "shell": False}
        start(self, args, *rest, **keywords)
        if self.stdout:
            writers[id(self.stdout)] = stages

    subprocess.Popen.__init__ = start_known  # type: ignore[method-assign]


def run(code: CodeType | None, request: Request) -> dict[str, Any]:
    os.chdir(request["cwd"])
    os.environ["PATH"] = request["search_path"]
    log = os.open(request["log"], os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    os.dup2(log, 1)
    os.dup2(log, 2)
    # The test comes first, where no list of values can swallow it.
    sys.argv = [request["script"], request["test"], *request["arguments"]]
    counts = {"replayed": 0, "started": 0}
    if not code:
        return {"status": subprocess.call(sys.argv), **counts}
    replay(request, counts)
    status = 0
    try:
        exec(code, {"__name__": "__main__", "__file__": request["script"]})  # noqa: S102
    except SystemExit as ending:
        if not isinstance(ending.code, (int, type(None))):
            print(ending.code, file=sys.stderr)
        status = int(bool(ending.code))
    sys.stderr.flush()
    return {"status": status, **counts}


def prepare(request: Request) -> Callable[[], Any]:
    return functools.partial(run, load(request["script"]), request)


serve(prepare)
