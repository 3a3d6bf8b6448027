# Fails a pull request whose generated tests are stale, and annotates them.
# Set the repository variable RECHECK_GIT_URL to where you get recheck from.
name: Generated tests

on: pull_request

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Build llc, FileCheck and recheck
        env:
          RECHECK_GIT_URL: ${{ vars.RECHECK_GIT_URL }}
        run: |
          cmake -S llvm -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DLLVM_ENABLE_ASSERTIONS=ON
          ninja -C build llc opt FileCheck not split-file
          cargo install --locked --git "$RECHECK_GIT_URL" --root build
          tar -cf tools.tar build/bin/{llc,opt,FileCheck,not,split-file,recheck}
      - uses: actions/upload-artifact@v4
        with:
          name: tools
          path: tools.tar

  check:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      RECHECK_CACHE_DIR: ${{ github.workspace }}/.recheck-cache
      SHARD: ${{ matrix.shard }}/4
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: tools
      - run: tar -xf tools.tar
      # Entries are keyed by the compiler's bytes, so an old cache is at worst of no use.
      - uses: actions/cache@v4
        with:
          path: .recheck-cache
          key: recheck-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: recheck-${{ matrix.shard }}-
      - name: Check
        run: build/bin/recheck check --shard "$SHARD" --output-format github llvm/test/CodeGen
      - name: Make a patch
        if: failure()
        run: build/bin/recheck check --shard "$SHARD" --diff llvm/test/CodeGen >fix.patch || true
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: fix-${{ matrix.shard }}
          path: fix.patch
