//! The rules of each command that only `--help` and the man page have room for.

pub const BY_COMMAND: &[(&str, &str)] = &[
    ("update", PATHS),
    ("fix", FIX),
    ("snapshot", SNAPSHOT),
    ("share", SHARE),
    ("runs", RUNS),
    ("lint", LINT),
    ("cache", CACHE),
];

const PATHS: &str = "\
A search passes over Inputs and Output folders, hidden names, links to folders, backups, and files
that only quote tests (.md, .rst, .patch, .diff, .expected). `SUITE :: path` is looked for as
suite/test/path, path and test/path, in and above each PATH and the working folder. With --since,
--staged, --from-lit, --last-failed or --conflicts, paths only narrow the selection, and no test is
converted. A long flag may be cut short while it stays unambiguous.

The scripts' options are saved in the NOTE, as the scripts do, and the command line beats the NOTE.
Filters are Python's regular expressions. --function cannot go with --include-generated-funcs.";

const FIX: &str = "\
Whatever is accepted, fix never changes what a -NOT forbids, makes a -DAG, changes a count, adds a
wildcard, or puts text where a regular expression stood. It removes no line with a variable or
outside a chain, adds at most 32 in one place, and renames no function, global or -mcpu. It does not
mend a crash, or a test with \\1 in a regular expression.";

const SNAPSHOT: &str = "\
It copies the build's tools, the build's libraries that they load, and clang's headers, but no
plugins. Each build folder has one snapshot, in recheck-snapshots beside the default cache, and the
earlier one stays until the new one is whole. Its commit is HEAD at that time, so build first. A
build whose tools find their libraries by an absolute path is refused; use --before=DIR.";

const SHARE: &str = "\
The search is greedy. It leaves the prefixes of a DEFINE, of a test with over 128 generated RUN
lines, and of MIR under LLVM 13 and 14. A block stays if a disabled RUN line names its prefix. With
--include-generated-funcs, RUN lines share a prefix only if they agree on all functions.";

const RUNS: &str = "\
Conditions:
  mcpu=gfx1100    also clang's -target-cpu and -mtriple=amdgpu11.00, but no other name of a processor
  mattr=+avx2     a member of the list, or -target-feature
  mtriple=riscv*  also -triple, -target, -march and the module's triple
  global-isel     the option, unless it is =0 or =false

Options count in continued lines, in a DEFINE and in the first branch of a %if. One that a suite's
substitution holds can be matched but not changed. A value stays one word. A processor or feature
that the compiler does not know is an error before any test is touched.

add copies neighbouring lines as one block, with later lines that read their scratch files, and
skips a line that the test has. A hand-written line is added if it passes under the prefixes that
are true of it; otherwise a split is proposed. remove refuses to leave a test without FileCheck, and
keeps directives that a disabled RUN line names. edit keeps the prefixes' names, and warns of one
that may have become false. rename-prefix refuses a test that has the new name.

list --output-format json gives version, run_lines, groups and tests.";

const LINT: &str = "\
Codes: dead-prefix, misspelt-prefix, unused-prefix, uncovered, saved-function, conflict-marker.

Taken as meant: checks that are switched off (FIXME-GCN:, XGCN:, COM:) or that another test reads,
gaps in hand-written tests or after --disable, and unchecked functions that the compiler may drop.
--fix leaves a test that counts its own lines, and a RUN line's only prefix.";

const CACHE: &str = "\
Size is space on disk. A run that leaves the cache over its cap evicts what was used longest ago.
--output-format json gives version, command, folder, entries, bytes and cap_bytes.";
