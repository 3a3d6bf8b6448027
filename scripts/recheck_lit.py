"""Lets `lit --update-tests` fix failing tests with recheck. It needs lit 22 or later.

With the wheel installed in lit's Python, or this file's folder added by `site.addsitedir`, end a
lit.cfg.py or lit.local.cfg with:

    import recheck_lit
    recheck_lit.install(lit_config)

recheck is taken from the RECHECK variable, else from PATH.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from typing import Any

# Other substitutions are regular expressions, which -D does not take.
PLAIN_NAME = re.compile(r"%(\w[\w-]*|\{[\w-]+\})")


def install(lit_config: Any) -> None:
    """Puts recheck before lit's other updaters, which still get the tests that it leaves."""
    if not getattr(lit_config, "update_tests", False):
        return
    if update not in lit_config.test_updaters:
        lit_config.test_updaters.insert(0, update)
    # lit gives a configuration file its `config` as a global.
    config = sys._getframe(1).f_globals.get("config")
    if getattr(getattr(config, "test_format", None), "execute_external", False):
        lit_config.warning(
            "lit calls no updater for tests that bash runs, so recheck will fix none here; "
            "set LIT_USE_INTERNAL_SHELL=1, or run `recheck fix --last-failed`"
        )


def suite_flags(config: Any) -> list[str]:
    """The flags that make recheck run a test's commands as this suite does."""
    flags = [f"--feature={feature}" for feature in sorted(config.available_features)]
    for name, value in config.substitutions:
        if PLAIN_NAME.fullmatch(name) and isinstance(value, str):
            flags.append(f"-D{name}={value}")
    llc = shutil.which("llc", path=config.environment.get("PATH"))
    tools = getattr(config, "llvm_tools_dir", None) or (llc and os.path.dirname(llc))
    return [*flags, f"--llvm-bin={tools}"] if tools else flags


def update(result: Any, test: Any, commands: list[str]) -> str | None:
    """Called by lit for a failed command. Returns what to tell the user, or None to pass."""
    program = os.environ.get("RECHECK") or "recheck"
    # lit already runs tests side by side.
    flags = ["--jobs=1", "--output-format=json", *suite_flags(test.config)]
    command = [program, "fix", *flags, "--", test.getFilePath()]
    try:
        ran = subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="replace", check=False
        )
    except OSError as error:
        return f"recheck could not start: {error}"
    if not ran.stdout:
        return f"recheck failed: {ran.stderr}"
    outcome = json.loads(ran.stdout)["tests"][0]
    if outcome["status"] == "updated":
        return f"recheck updated {outcome['path']}"
    # Another updater may know a hand-written test of which recheck can make nothing.
    if not outcome["fails"] or outcome["cause"] == "decision":
        return None
    lines = [f"recheck left {outcome['path']} alone:"]
    for message in outcome["diagnostics"]:
        lines.append(f"{message['severity']}: {message['message']}")
        lines.extend(f"{key}: {message[key]}" for key in ("help", "fix") if message[key])
    return "\n".join(lines)
