"""Tells lit which site configuration belongs to a suite, where it does not know by itself."""

from __future__ import annotations

import os
from typing import Any

import lit.discovery  # type: ignore[import-not-found]


def has_site(root: str, lit_config: Any) -> bool:
    found = lit.discovery.dirContainsTestSuite(root, lit_config)
    known = {os.path.realpath(source) for source in lit_config.params.get("config_map") or {}}
    return "lit.site." in os.path.basename(found) or os.path.realpath(found) in known


def adopt(root: str, sites: list[str], is_named: bool, lit_config: Any, suites: Any) -> bool:
    """Takes the first of `sites` that is for the suite in `root`. Says whether it now has one."""
    if has_site(root, lit_config) and not is_named:
        return True
    for site in sites:
        suite, _ = lit.discovery.getTestSuite(os.path.dirname(site), lit_config, suites)
        if os.path.realpath(suite.source_root) == os.path.realpath(root):
            # lit looks a folder up here before it searches it.
            suites[root] = suites[os.path.realpath(root)] = (suite, ())
            return True
    return has_site(root, lit_config)
