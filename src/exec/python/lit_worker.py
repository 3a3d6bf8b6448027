"""A lit configuration that never returns: it has this lit run the tests that recheck sends."""

from __future__ import annotations

import copy
import functools
import os
import re
import sys
from collections.abc import Callable
from typing import Any

import lit.discovery  # type: ignore[import-not-found]
import lit.Test  # type: ignore[import-not-found]
import lit.TestRunner  # type: ignore[import-not-found]

sys.path.insert(0, os.path.dirname(__file__))
from recheck_serve import Request, serve
from recheck_sites import adopt

WORD_START = r"(?<![^\s|;&(])(?:[^\s|;&(]*/)?"
FILECHECK = re.compile(rf"(?:{WORD_START}not\s+)?{WORD_START}FileCheck(?![^\s|;&)])")
SUITES: dict[Any, Any] = {}
LOCALS: dict[Any, Any] = {}


def wrap(name: str, around: Callable[..., Any]) -> None:
    setattr(lit.TestRunner, name, functools.partial(around, getattr(lit.TestRunner, name)))


def find_test(request: Request, lit_config: Any) -> Any:
    adopt(request["root"], request["sites"], request["is_site_named"], lit_config, SUITES)
    folder, name = os.path.split(request["path"])
    suite, inside = lit.discovery.getTestSuite(folder, lit_config, SUITES)
    config = lit.discovery.getLocalConfig(suite, inside, lit_config, LOCALS)
    return lit.Test.Test(suite, (*inside, name), config)


def configure(test: Any, request: Request) -> None:
    """Puts in the user's choices, and a scratch folder. recheck has decided that the test runs."""
    config = test.config = copy.copy(test.config)
    chosen = dict(request["replacements"])
    config.substitutions = [
        *((re.escape(name), value.replace("\\", "\\\\")) for name, value in request["overrides"]),
        *(
            (pattern, chosen.get(pattern, value) if isinstance(value, str) else value)
            for pattern, value in config.substitutions
        ),
    ]
    config.environment, config.available_features = request["variables"], set(request["features"])
    config.unsupported, config.limit_to_features = False, set()
    test.getMissingRequiredFeatures = test.getUnsupportedFeatures = list
    test.getExecPath = lambda: os.path.join(request["cwd"], test.path_in_suite[-1])


def run(test: Any, request: Request, lit_config: Any) -> dict[str, Any]:
    configure(test, request)
    real, stand_in = test.getSourcePath(), request["stand_in"]
    seen: dict[str, Any] = {"has_read_it": False, "commands": []}

    def read(original: Any, _: str, *rest: Any) -> Any:
        seen["has_read_it"] = True
        return original(stand_in or real, *rest)

    def expand(original: Any, *arguments: Any, **keywords: Any) -> list[str]:
        lines = list(original(*arguments, **keywords))
        if stand_in:
            # `%s.expected` is another file.
            own = re.compile(re.escape(real) + r"(?![\w.-])")
            lines = [own.sub(lambda _: str(stand_in), line) for line in lines]
        if recorder := request["recorder"]:
            wanted = enumerate(lines[: request["run_lines"]])
            lines = [FILECHECK.sub(f"sh {recorder} {index}", line) for index, line in wanted]
        return lines

    def watch(
        original: Any, command: Any, shell: Any, results: Any, *rest: Any, **more: Any
    ) -> Any:
        seen["commands"] = results
        return original(command, shell, results, *rest, **more)

    wrap("parseIntegratedTestScriptCommands", read)
    wrap("applySubstitutions", expand)
    wrap("executeShCmd", watch)
    result = test.config.test_format.execute(test, lit_config)
    code, output = result if isinstance(result, tuple) else (result.code, result.output)
    marks = re.findall(r"^(?:# |\+ : '|\+ echo ')?RUN: at line (\d+)", output, re.MULTILINE)
    marks = marks or re.findall(r"RUN: at line (\d+)", output)
    return {
        "passes": not code.isFailure,
        "has_read_it": seen["has_read_it"],
        "line": int(marks[-1]) if marks else None,
        "culprit": culprit(seen["commands"]),
        "output": output,
    }


def culprit(commands: list[Any]) -> dict[str, Any] | None:
    """The first command of the last RUN line that failed, if lit's own shell ran it."""
    starts = [index for index, ran in enumerate(commands) if ran.command.args[0] == "@echo"]
    for ran in commands[starts[-1] if starts else 0 :]:
        if ran.exitCode:
            words = (os.path.basename(str(word)) for word in ran.command.args)
            names = (word for word in words if word not in ("not", "!", "env", "--crash"))
            program = next((name for name in names if "=" not in name), "")
            return {"program": program, "status": ran.exitCode, "said": ran.stderr or ran.stdout}
    return None


def main(lit_config: Any) -> None:
    serve(
        lambda request: functools.partial(run, find_test(request, lit_config), request, lit_config)
    )


main(globals()["lit_config"])
