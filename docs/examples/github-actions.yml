# Fails a pull request that leaves a test failing or stale.
#
# At first it checks only the tests that the pull request touches, so old findings do not count.
# To cover them all, commit the file that this writes:
#   recheck check --baseline .recheck-baseline.json --write-baseline llvm/test/CodeGen
#
# Set the repository variable RECHECK_WHEEL to the address of the wheel.
name: Tests are fresh

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      RECHECK_CACHE_DIR: ${{ github.workspace }}/build/recheck-cache
      RECHECK_WHEEL: ${{ vars.RECHECK_WHEEL }}
    steps:
      # HEAD merges the pull request, and its first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - name: Build
        run: |
          pipx install "$RECHECK_WHEEL"
          cmake -S llvm -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DLLVM_ENABLE_ASSERTIONS=ON
          ninja -C build llvm-test-depends
      # Entries are keyed by the compiler's bytes, so an old cache is at worst of no use.
      - uses: actions/cache@v4
        with:
          path: build/recheck-cache
          key: recheck-${{ github.run_id }}
          restore-keys: recheck-
      - name: Check
        run: |
          scope=(--since HEAD~1 --allow-empty)
          if [ -f .recheck-baseline.json ]; then scope=(--baseline .recheck-baseline.json); fi
          check() { recheck check "${scope[@]}" "$@" llvm/test/CodeGen; }
          status=0
          check --output-format github || status=$?
          # GitHub shows only ten annotations of a kind. Indenting keeps a test's text from being markup.
          check --diff >fix.patch 2>findings.txt || true
          { printf '## recheck\n\n'; sed 's/^/    /' findings.txt | head -c 900000; } >>"$GITHUB_STEP_SUMMARY"
          exit "$status"
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: fix
          path: fix.patch
