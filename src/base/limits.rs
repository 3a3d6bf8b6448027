//! The sizes past which recheck refuses an input. `docs/compatibility.md` lists them for users.

/// The size of a test file. LLVM's largest are about 12 MiB.
pub const FILE_BYTES: u64 = 256 << 20;
/// What one command may print on one stream.
pub const OUTPUT_BYTES: usize = 256 << 20;
/// The length of a RUN line once its substitutions are expanded.
pub const EXPANDED_RUN_BYTES: usize = 1 << 20;
/// The length of all RUN lines of a test once their substitutions are expanded.
pub const EXPANDED_SCRIPT_BYTES: usize = 16 << 20;
/// The number of `DEFINE` names in a test.
pub const DEFINITIONS: usize = 1000;
/// The number of RUN lines in a test.
pub const RUN_LINES: usize = 2000;
/// The nesting of `%if` and of parentheses in a condition.
pub const NESTING: usize = 64;
/// The number of generated RUN lines among which `share` and `--fix-prefixes` choose prefixes.
pub const SOLVED_RUN_LINES: usize = 128;
/// The bytes that expanding the templates of an llvm-mc test may produce on the way.
pub const TEMPLATE_BYTES: usize = 16 << 20;
