# recheck runs the tests side by side itself, so each hook is started once. It picks the tests
# among the files as lit would, whatever their suffixes.
- id: recheck-check
  name: recheck check
  description: Fail if a test fails, or its generated FileCheck lines are stale.
  entry: recheck check --hook
  language: rust
  require_serial: true
- id: recheck-update
  name: recheck update
  description: Regenerate a test's generated FileCheck lines.
  entry: recheck update --hook
  language: rust
  require_serial: true
- id: recheck-lint
  name: recheck lint
  description: Find dead prefixes, unchecked functions and merge conflicts, without a compiler.
  entry: recheck lint --hook
  language: rust
  require_serial: true
