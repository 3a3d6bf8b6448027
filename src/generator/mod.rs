//! Generators turn the output of a test's RUN lines into its checks.

/// One of LLVM's update scripts, as recheck does its job.
#[derive(Debug, PartialEq, Eq)]
pub struct Generator {
    /// For `--generator`.
    pub name: &'static str,
    /// The script that a NOTE line names.
    pub script: &'static str,
}

pub const ALL: &[&Generator] = &[
    &Generator { name: "llc", script: "update_llc_test_checks.py" },
    &Generator { name: "mir", script: "update_mir_test_checks.py" },
];
