"""A lit configuration that describes other suites' configurations, and then ends lit.

recheck runs lit on a folder that holds this file as `lit.cfg`, beside `request.json`. The request
lists folders that have a configuration file, each after those above it. `answer.json` gets, for
each, the configuration as data and all that loading it looked at.
"""

from __future__ import annotations

import contextlib
import io
import json
import os
import re
import shutil
import sys
import traceback
from collections.abc import Callable
from typing import Any

import lit.discovery  # type: ignore[import-not-found]
import lit.formats  # type: ignore[import-not-found]

sys.path.insert(0, os.path.dirname(__file__))
from recheck_sites import adopt

PATTERN_PARSER: Any = sys.modules.get("re._parser") or sys.modules["sre_parse"]
STANDARD_LIBRARY = os.path.dirname(os.__file__)
# Python reports these events, but not what their results rest on.
UNFORESEEABLE = ("os.system", "os.exec", "os.fork", "os.spawn", "socket.", "ctypes.dlsym")
# lit only orders the tests by this file, and rewrites it in every run.
TIMES_FILE = ".lit_test_times.txt"


class Reads:
    """The files, variables and programs that Python looks at from now on."""

    def __init__(self) -> None:
        self.clear()
        sys.addaudithook(self.audit)
        for name in ("stat", "lstat", "access", "readlink"):
            self.watch(os, name, lambda path, *_, **__: self.add(self.probed, path))
        self.watch(type(os.environ), "__getitem__", self.add_variable)
        self.watch(type(os.environ), "__iter__", self.add_all_variables)

    def clear(self) -> None:
        self.files: set[str] = set()
        self.probed: set[str] = set()
        self.variables: set[str] | None = set()
        self.commands: list[list[str]] = []
        self.unforeseeable: str | None = None

    @staticmethod
    def watch(owner: Any, name: str, note: Callable[..., None]) -> None:
        original = getattr(owner, name)

        def watched(*arguments: Any, **keywords: Any) -> Any:
            note(*arguments, **keywords)
            return original(*arguments, **keywords)

        setattr(owner, name, watched)

    def add(self, paths: set[str], path: Any) -> None:
        if not isinstance(path, (str, bytes, os.PathLike)):
            return
        name = os.path.abspath(os.fsdecode(path))
        is_noise = name == os.devnull or name.endswith(TIMES_FILE) or "__pycache__" in name
        if is_noise or name.startswith(STANDARD_LIBRARY + os.sep):
            return
        if paths is self.files and name.startswith(("/dev/", "/proc/", "/sys/")):
            self.unforeseeable = name
        paths.add(name)

    def add_variable(self, _: Any, name: Any) -> None:
        if self.variables is not None:
            self.variables.add(os.fsdecode(name))

    def add_all_variables(self, _: Any) -> None:
        self.variables = None

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "os.listdir", "os.scandir"):
            self.add(self.files, arguments[0])
        elif event == "subprocess.Popen":
            program, words, _, variables = arguments
            found = shutil.which(os.fsdecode(program), path=(variables or os.environ).get("PATH"))
            if found:
                self.commands.append([found, *map(os.fsdecode, words[1:])])
        elif event.startswith(UNFORESEEABLE):
            self.unforeseeable = event

    def take(self, own_folder: str) -> dict[str, Any]:
        for module in list(sys.modules.values()):
            self.add(self.files, getattr(module, "__file__", None))
        found = {
            "files": sorted(name for name in self.files if not name.startswith(own_folder)),
            "probed": sorted(name for name in self.probed if not name.startswith(own_folder)),
            "variables": None if self.variables is None else sorted(self.variables),
            "commands": self.commands,
            "unforeseeable": self.unforeseeable,
        }
        self.clear()
        return found


def describe_substitution(pattern: str, value: Any) -> dict[str, Any]:
    parsed = PATTERN_PARSER.parse(pattern)
    runs = [""]
    for operation, argument in parsed:
        if operation is PATTERN_PARSER.LITERAL and not parsed.state.flags & re.IGNORECASE:
            runs[-1] += chr(argument)
        else:
            runs.append("")
    return {
        "pattern": pattern,
        "literal": max(runs, key=len),
        "is_literal": len(runs) == 1,
        "replacement": str(value),
        "has_groups": not isinstance(value, str),
    }


def substitutions_of(config: Any) -> list[Any]:
    return [*getattr(config.test_format, "extra_substitutions", []), *config.substitutions]


def describe_format(test_format: Any) -> Any:
    if getattr(type(test_format), "execute", None) is not lit.formats.ShTest.execute:
        return {"other": type(test_format).__name__}
    return "external-shell" if getattr(test_format, "execute_external", False) else "internal-shell"


def describe(folder: str, lit_config: Any, suites: Any, locals_: Any) -> dict[str, Any]:
    suite, inside = lit.discovery.getTestSuite(folder, lit_config, suites)
    config = lit.discovery.getLocalConfig(suite, inside, lit_config, locals_)
    substitutions = substitutions_of(config)
    is_inherited = inside and substitutions == substitutions_of(
        lit.discovery.getLocalConfig(suite, inside[:-1], lit_config, locals_)
    )
    tools = getattr(config, "llvm_tools_dir", None)
    return {
        "config": {
            "format": describe_format(config.test_format),
            "unsupported": bool(config.unsupported),
            "pipefail": bool(config.pipefail),
            "runs_beside_tests": suite.exec_root == suite.source_root,
            "features": sorted(config.available_features),
            "limit_to_features": sorted(config.limit_to_features),
            "suffixes": sorted(config.suffixes),
            "excludes": sorted(config.excludes),
            "environment": {name: str(value) for name, value in config.environment.items()},
            "tools": str(tools) if tools else None,
            "recursion_limit": config.recursiveExpansionLimit,
            "preamble": list(getattr(config.test_format, "preamble_commands", [])),
        },
        "roots": {"source": str(suite.source_root), "results": str(suite.exec_root)},
        "substitutions": None
        if is_inherited
        else [describe_substitution(*pair) for pair in substitutions],
    }


def is_built(request: Any, lit_config: Any, suites: Any) -> bool:
    """A suite whose site configuration comes from a template cannot be loaded without a build."""
    root, templates = request["root"], ("lit.site.cfg.py.in", "lit.site.cfg.in")
    has_site = adopt(root, request["sites"], request["is_site_named"], lit_config, suites)
    return has_site or not any(os.path.exists(os.path.join(root, name)) for name in templates)


def main(lit_config: Any) -> None:
    here = os.path.dirname(__file__)
    with open(os.path.join(here, "request.json"), "rb") as request_file:
        request = json.loads(os.fsdecode(request_file.read()))
    reads = Reads()
    suites: dict[Any, Any] = {}
    locals_: dict[Any, Any] = {}
    answers = []
    for folder in request["folders"]:
        answer: dict[str, Any] = {"config": None, "substitutions": None, "error": None}
        printed = io.StringIO()
        try:
            with contextlib.redirect_stderr(printed):
                errors = lit_config.numErrors
                if is_built(request, lit_config, suites):
                    answer.update(describe(folder, lit_config, suites, locals_))
                if lit_config.numErrors > errors:
                    answer["error"] = printed.getvalue()
        except SystemExit:
            answer["error"] = printed.getvalue()
        except Exception:  # noqa: BLE001
            answer["error"] = printed.getvalue() + traceback.format_exc()
        # lit makes this folder when it first runs a test.
        reads.probed.discard(answer.get("roots", {}).get("results"))
        answers.append({**answer, "reads": reads.take(here)})
    with open(os.path.join(here, "answer.json"), "w", encoding="utf-8") as file:
        json.dump(answers, file)
    os._exit(0)


main(globals()["lit_config"])
